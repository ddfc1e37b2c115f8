"""The stages that take a batch of cells from data to criteria. They add only files to what `enumix fit` runs."""

import platform
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from enumix.data.sets import Data
from enumix.data.store import from_arrays
from enumix.enumeration.results import Solution
from enumix.enumeration.stages import fit_cell, log_likelihood
from enumix.errors import InputError
from enumix.families.model import FAILURES
from enumix.numerics.arrays import Array
from enumix.posterior.reduction import criteria_rows
from enumix.sampling.fit import pooled
from enumix.study import pointwise
from enumix.study.cells import Series
from enumix.study.matching import match_classes
from enumix.study.parquet import write_columns
from enumix.study.records import Notes, Record, read_records, write_batch, write_records

LIBRARIES = ("numpy", "numba", "scipy", "pyarrow")

# What one odd data set may raise, foreseen or not. A fault of the machine is not among them: it must stop the job, or
# the cell would be kept as failed.
CELL_FAILURES = (*FAILURES, ValueError, LookupError, AssertionError)


def fit(series: Series, data: Path, draws: Path, kept: Path | None = None) -> None:
    """Fit each data set. Write the draws with the fit's summaries and, to `kept`, the draws as a table for users."""
    write_records(draws, (_fit_record(series, record) for record in read_records(data)))
    if kept:
        write_columns(kept, _draw_tables(series, data, draws))


def loglik(series: Series, data: Path, draws: Path, values: Path, points: Path) -> None:
    """Compute both pointwise log-likelihoods of every fit that has draws."""
    with pointwise.writing(values, points) as writer:
        for given, (notes, arrays) in zip(read_records(data), read_records(draws), strict=True):
            if arrays:
                model = series.family.model(from_arrays(given.arrays), series.analysis, series.classes)
                try:
                    writer.add(notes["replicate"], log_likelihood(model, pooled(arrays["theta"]), notes["fit"]["seed"]))
                except CELL_FAILURES as error:
                    writer.failures[notes["replicate"]] = _reason(error)


def criteria(series: Series, draws: Path, values: Path, points: Path, result: Path) -> None:
    """Reduce the log-likelihoods to criteria, and write all that is kept of each cell."""
    reader, cells = pointwise.Reader(values, points), []
    for notes, arrays in read_records(draws):
        replicate = notes["replicate"]
        failure = reader.failures.get(replicate)
        if arrays and failure is None:
            try:
                notes["criteria"] = [*criteria_rows(reader.blocks(replicate)), *notes["criteria"]]
            except FAILURES as error:
                failure = _reason(error)
        cells.append(notes if failure is None else _notes(replicate, _failed(series, replicate, failure)))
    versions = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
    write_batch(result, cells, versions | {"python": platform.python_version()})


def solve(series: Series, replicate: int, data: Data) -> Solution:
    """One cell's fit."""
    return fit_cell(data, series.analysis, series.classes, series.cell_seed(replicate), largest=not series.tested)


def _reason(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _failed(series: Series, replicate: int, reason: str) -> Solution:
    return Solution(series.classes, series.cell_seed(replicate), failure=reason)


def _notes(replicate: int, solution: Solution) -> Notes:
    return {
        "replicate": replicate,
        "fit": solution.record() | {"failed": solution.failure is not None, "accuracy": np.nan},
        "estimates": solution.estimate_columns(),
        "criteria": list(solution.criteria),
    }


def _fit_record(series: Series, given: Record) -> Record:
    replicate = given.notes["replicate"]
    if "failure" in given.notes:
        return Record(_notes(replicate, _failed(series, replicate, given.notes["failure"])), {})
    try:
        solution = solve(series, replicate, from_arrays(given.arrays))
    except InputError:
        raise
    except CELL_FAILURES as error:
        solution = _failed(series, replicate, _reason(error))
    notes = _notes(replicate, solution)
    model, population, classification = solution.model, series.population, solution.classification
    order = np.arange(series.classes)
    if model and classification and population and population.classes == series.classes:
        order, notes["fit"]["accuracy"] = match_classes(model, classification.membership, given.arrays["true"])
        rows = np.arange(len(notes["estimates"]["class"])).reshape(series.classes, -1)[order].ravel()
        matched = {name: column[rows] for name, column in notes["estimates"].items() if name != "class"}
        notes["estimates"] |= matched | {"truth": population.truth(model).ravel()}
    return Record(notes, {"theta": solution.fit.theta, "order": order} if solution.fit else {})


def _draw_tables(series: Series, data: Path, draws: Path) -> Iterator[dict[str, Array]]:
    """A row per chain, draw, class and parameter, in the user's units, with the classes in the estimates' order."""
    for given, (notes, arrays) in zip(read_records(data), read_records(draws), strict=True):
        if arrays:
            model = series.family.model(from_arrays(given.arrays), series.analysis, series.classes)
            values = model.report(arrays["theta"][:, :, arrays["order"]])
            chain, draw, label, parameter = np.indices(values.shape, dtype=np.int32).reshape(4, -1)
            yield {
                "replicate": np.full(values.size, notes["replicate"], dtype=np.int32),
                "chain": chain + 1,
                "draw": draw + 1,
                "class": label + 1,
                "parameter": np.array(model.parameters, dtype=object)[parameter],
                "value": values.ravel(),
            }
