"""The files of an output folder."""

import json
import math
import shutil
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from enumix.api.archive import FORMAT, write_archive
from enumix.api.contents import Contents
from enumix.api.folder import replacing
from enumix.api.layout import ARCHIVE, STATED
from enumix.data.writing import inert, write_csv
from enumix.enumeration.frames import scale_name
from enumix.errors import FitError, InputError

WRITERS = (
    *("enumix.report.fit.plots", "enumix.report.word", "enumix.enumeration.tree"),
    *("matplotlib.backends.backend_pdf", "matplotlib.backends.backend_svg"),
)


@contextmanager
def loading_writers(cores: int) -> Iterator[None]:
    """Import what `write_outputs` needs while the block's kernels run. Afterwards, it would leave other cores idle."""
    with ThreadPoolExecutor(1) as thread:
        thread.map(import_module, WRITERS if cores > 1 else ())
        yield


def write_outputs(result: Contents, folder: Path, inputs: list[Path]) -> None:
    """Write into a claimed folder. If that fails, the folder stays as it was, and the error says where the fit is."""
    if result.recommended is None and (folder / ARCHIVE).exists():
        raise FitError(f"no number of classes could be fitted, so the earlier fit in {folder} is kept")
    try:
        _write(result, folder, inputs)
    except (OSError, InputError) as error:
        cause = (
            ": ".join(map(str, filter(None, (error.filename, error.strerror)))) if isinstance(error, OSError) else ""
        )
        refuge = _rescued(result, folder, partial(_write, inputs=[]))
        outcome = f"It is saved in {refuge} instead" if refuge else "Nor could it be saved anywhere else"
        raise OSError(f"the fit could not be saved in {folder} ({cause or error}). {outcome}") from error
    except Exception as error:  # A fault of ours in a figure or a table must not cost the fit.
        if refuge := _rescued(result, folder, write_archive):
            error.add_note(f"The fit itself is saved in {refuge}, and `enumix.load` opens it.")
        raise


def _rescued(result: Contents, folder: Path, write: Callable[[Contents, Path], None]) -> Path | None:
    """A new folder that holds the fit: beside the one asked for or else, as that disk may be full, further off."""
    for parent in dict.fromkeys((folder.resolve().parent, Path.home(), Path(tempfile.gettempdir()))):
        with suppress(OSError):
            refuge = Path(tempfile.mkdtemp(prefix=f"{folder.resolve().name}_", dir=parent))
            try:
                write(result, refuge)
            except OSError:
                shutil.rmtree(refuge)
            else:
                return refuge
    return None


def _write(result: Contents, folder: Path, inputs: list[Path]) -> None:
    with replacing(folder, ARCHIVE, inputs) as staging:
        write_archive(result, staging)
        _write_tables(result, staging)
        if result.stated:
            _write_tables(result.stated, staging / STATED)
        _write_summary(result, staging)
        result.report.write(staging)


def _write_tables(result: Contents, folder: Path) -> None:
    membership = result.membership
    write_csv(folder / "enumeration.csv", result.table)
    write_csv(folder / "criteria.csv", result.criteria)
    write_csv(folder / "estimates.csv", result.estimates)
    write_csv(folder / "membership.csv", membership)
    if guarded_ids(result):
        membership.to_parquet(folder / "membership.parquet", index=False)
    if result.enumeration.tests:
        write_csv(folder / "tests.csv", result.tests)
    if len(result.downweighted.columns):
        write_csv(folder / "downweighted.csv", result.downweighted)


def _write_summary(result: Contents, folder: Path) -> None:
    text = json.dumps(_finite(summary(result)), indent=2, ensure_ascii=False)
    (folder / "summary.json").write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
    write_csv(folder / "models.csv", result.models)
    if result.accounting.dropped:
        write_csv(folder / "dropped.csv", result.dropped)


def guarded_ids(result: Contents) -> list[str]:
    """The ids that get an apostrophe in CSV files, because a spreadsheet would run them."""
    return [name for name in result.data.ids.tolist() if inert(name) != name]


def summary(result: Contents) -> dict[str, Any]:
    enumeration, accounting = result.enumeration, result.accounting
    recommendation, stated = enumeration.recommendation, enumeration.stated or enumeration
    return {
        "format": FORMAT,
        "recommended": recommendation.classes,
        "chosen": result.chosen,
        "class_names": result.choice.names if result.choice else [],
        "stated_recommended": stated.recommendation.classes,
        "recommendation": {"text": recommendation.text} | _without(recommendation._asdict(), "classes", "sentences"),
        "persons": accounting.persons_used,
        "observations": accounting.observations,
        "persons_read": accounting.persons_read,
        "missing": accounting.missing,
        "dropped": result.dropped.to_dict("records"),
        "notes": accounting.notes,
        "flags": result.flags.to_dict("records"),
        "fits": _fits(result),
        "stated": result.stated and {"flags": result.stated.flags.to_dict("records"), "fits": _fits(result.stated)},
        "data": accounting.source.plain(),
        "model": enumeration.analysis.model_dump(mode="json", by_alias=True),
        "scale": scale_name(enumeration.analysis),
        "analysis": stated.analysis.model_dump(mode="json", by_alias=True),
        "seed": enumeration.seed,
        "command": result.command,
        "version": version("enumix"),
    }


def _fits(result: Contents) -> list[dict[str, Any]]:
    return [
        _without(solution.record(), "flags")
        | {"verdict": solution.verdict, "priors": solution.model.priors if solution.model and solution.fit else None}
        for solution in result.solutions.values()
    ]


def _without(values: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def _finite(value: Any) -> Any:
    """JSON has no NaN and knows no NumPy."""
    if isinstance(value, dict):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(part) for part in value]
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
