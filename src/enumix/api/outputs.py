"""The files of an output folder."""

import json
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enumix.api.archive import NAME, STATED, Stored, posterior_name, write_archive
from enumix.api.folder import replacing
from enumix.data.writing import inert, write_csv

if TYPE_CHECKING:
    from enumix.api.result import Result

FORMAT = 2
ALWAYS = (
    *("criteria.csv", "estimates.csv", "membership.csv", "enumeration.csv", "summary.json"),
    *("report.html", "tables.docx", "tables.tex", NAME),
)
WRITERS = (
    *("enumix.report.fit.plots", "enumix.report.rendering", "enumix.report.word", "enumix.enumeration.tree"),
    *("matplotlib.backends.backend_pdf", "matplotlib.backends.backend_svg", "h5py", "h5netcdf"),
)


@contextmanager
def loading_writers(cores: int) -> Iterator[None]:
    """Import what `write_outputs` needs while the block's kernels run. Afterwards, it would leave other cores idle."""
    with ThreadPoolExecutor(1) as thread:
        thread.map(import_module, WRITERS if cores > 1 else ())
        yield


def write_outputs(result: "Result", folder: Path, cores: int, inputs: list[Path]) -> None:
    with replacing(folder, NAME, inputs) as staging:
        result.report.write(staging, cores, meanwhile=lambda: _write_results(result, staging))


def _write_results(result: "Result", folder: Path) -> None:
    """Only the recommended model has its log-likelihoods stored."""
    from enumix.enumeration.tree import save_posterior

    for each, place in ((result, folder), (result.stated, folder / STATED)):
        if each is not None:
            place.mkdir(exist_ok=True)
            _write_tables(each, place)
            for count, solution in each.solutions.items():
                if solution.fit is not None:
                    save_posterior(solution, place / posterior_name(count), log_likelihoods=each is result)
    _write_summary(result, folder)
    write_archive(Stored(result.enumeration, result.accounting, result.sensitivity, result.command), folder)


def _write_tables(result: "Result", folder: Path) -> None:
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


def _write_summary(result: "Result", folder: Path) -> None:
    text = json.dumps(_finite(summary(result)), indent=2, ensure_ascii=False)
    (folder / "summary.json").write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
    if result.accounting.dropped:
        write_csv(folder / "dropped.csv", result.dropped)


def guarded_ids(result: "Result") -> list[str]:
    """The ids that get an apostrophe in CSV files, because a spreadsheet would run them."""
    return [name for name in result.data.ids.tolist() if inert(name) != name]


def summary(result: "Result") -> dict[str, Any]:
    enumeration, accounting = result.enumeration, result.accounting
    recommendation, stated = enumeration.recommendation, enumeration.stated or enumeration
    return {
        "format": FORMAT,
        "recommended": recommendation.classes,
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
        "analysis": stated.analysis.model_dump(mode="json", by_alias=True),
        "seed": enumeration.seed,
        "command": result.command,
        "version": version("enumix"),
    }


def _fits(result: "Result") -> list[dict[str, Any]]:
    return [
        _without(solution.record(), "flags", "robust_loo", "robust_flags")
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
