"""Which files in a results folder are the study's own. A run replaces and deletes those, and no others.

A batch's files are known by the digest in their names. The summaries have plain names, which a user's file may have
too, so each summary job lists its files in .stamps/written.json before it writes them.
"""

import json
import re
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from enumix.data.writing import whole
from enumix.errors import InputError, listing
from enumix.pipeline.calling import BATCH_STAGES, SUMMARY_STAGES
from enumix.report.study.captions import CAPTIONS
from enumix.study.spares import SPARES

TABLES = (
    *("criteria.parquet", "fits.parquet", "estimates.parquet", "selections.parquet"),
    *("conditions.csv", "convergence.csv", "diagnostics.csv", "flags.csv", "batches.csv"),
    *("selection_rates.csv", "correct_rates.csv", "comparisons.csv", "recommendations.csv", "search_rates.csv"),
    *("recovery.csv", "recovery_proper.csv"),
    *("choice_differences.csv", "recovery_differences.csv", "joint_choices.csv", "joint_rates.csv"),
)
PROVENANCE = "provenance.json"
REPORTS = ("report.html", "headline.txt", "tables.docx", "tables.tex")
FIGURE = re.compile(rf"({'|'.join(CAPTIONS)})(_\d+)?\.(png|pdf)")
INTERMEDIATE = re.compile(r"g\d+-[0-9a-f]{16}-\d+-\d+\.(data|draws|loglik\.parquet|points\.parquet)")
PARTIAL = re.compile(r"\.\d+\.partial\..+")  # as `whole` names them
LIST = ".stamps/written.json"


def written(folder: Path) -> dict[str, list[str]]:
    """By summary stage, the paths from the folder of the files that it wrote."""
    with suppress(OSError, ValueError):
        return json.loads((folder / LIST).read_text(encoding="utf-8"))
    # Results of format 1 need no list, and one is lost when a folder is copied without its hidden files.
    try:
        provenance = json.loads((folder / PROVENANCE).read_text(encoding="utf-8"))
        tables = [PROVENANCE, *provenance["tables"], *provenance.get("study_files", ())]
        if "cells_computed_with" not in provenance:
            return {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    reports = REPORTS if "study_files" in provenance else REPORTS[:2]
    found = {"aggregate": tables, "figures": _named_like_figures(folder), "report": list(reports)}
    _record(folder, found)  # Snakemake deletes provenance.json before it is written again.
    return found


def check_room(folder: Path, names: Iterable[str]) -> None:
    """Refuse, before any job starts, a folder in which a user's file has the name of one that the run will write."""
    names = [*TABLES, PROVENANCE, *REPORTS, *names, *_named_like_figures(folder)]
    folders = {"cells", "logs", "figures", ".stamps", *(f"logs/{stage}" for stage in BATCH_STAGES)}
    logs = [f"logs/{stage}.log" for stage in SUMMARY_STAGES if not _is_log(folder / "logs" / f"{stage}.log", stage)]
    _refuse_others(folder, [*names, *logs, *(name for name in sorted(folders) if (folder / name).is_file())])


def make_room(stamp: Path, names: Collection[str], spared: Collection[str] = ()) -> None:
    """Let the summary stage of this stamp write these files, and remove its earlier ones but for those `spared`.

    What later stages made from the earlier files goes too, so that the folder never mixes two studies.
    """
    folder, stage, stages = folder_of(stamp), stamp.name.partition("-")[0], list(SUMMARY_STAGES)
    _refuse_others(folder, names)
    own = written(folder)
    for stale in stages[stages.index(stage) :]:
        for path in stamp.parent.glob(f"{stale}-*"):
            _remove(path)
        for name in {*own.pop(stale, ())} - {*spared}:
            if not Path(name).is_absolute() and ".." not in Path(name).parts:  # The folder may come from anyone.
                (folder / name).unlink(missing_ok=True)
    _record(folder, own | {stage: sorted(names)})


def folder_of(stamp: Path) -> Path:
    return stamp.parents[1]


def remove_leftovers(folder: Path, temporary: Path, needed: Collection[Path] = ()) -> None:
    """Of a run that was killed: half-written files, and intermediates that no job of this run reads."""
    places = ("", "figures/", "plugins/", ".stamps/", "data/", "draws/", "loglik/", "points/", "cells/*/")
    hidden = [*(path for place in places for path in folder.glob(f"{place}.*")), *temporary.glob(".*")]
    leftovers = {path for path in hidden if PARTIAL.fullmatch(path.name) or path.name == SPARES}
    leftovers.update(folder.glob(".stamps/redo-*"))
    for path in (leftovers | {path for path in temporary.glob("*") if INTERMEDIATE.fullmatch(path.name)}) - {*needed}:
        _remove(path)


def clear_temporary(folder: Path, temporary: Path) -> None:
    remove_leftovers(folder, temporary)
    with suppress(OSError):  # It holds something else, or was never made.
        temporary.rmdir()


def _refuse_others(folder: Path, names: Iterable[str]) -> None:
    own = {name for files in written(folder).values() for name in files}
    if others := [name for name in names if name not in own and (folder / name).exists(follow_symlinks=False)]:
        raise InputError(
            f"{folder} holds {listing(others, 4)}, which no study wrote and this one would replace: "
            f"move {'them' if others[1:] else 'it'}, or choose another folder with --out or `results`"
        )


def _named_like_figures(folder: Path) -> list[str]:
    return [f"figures/{path.name}" for path in sorted(folder.glob("figures/*")) if FIGURE.fullmatch(path.name)]


def _is_log(path: Path, stage: str) -> bool:
    """A job's log begins with its stage and time, or is empty if the job was killed."""
    return path.is_file() and bool(re.match(rf"{stage}: [\d.]+ s|\Z".encode(), path.read_bytes()))


def _record(folder: Path, own: dict[str, list[str]]) -> None:
    with whole(folder / LIST) as partial:
        partial.write_text(json.dumps(own), encoding="utf-8")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
