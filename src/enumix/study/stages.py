"""The stages that take a batch of cells from data to criteria. They add only files to what `enumix fit` runs."""

import platform
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from enumix.data.sets import Data
from enumix.data.store import from_arrays
from enumix.enumeration.estimates import in_order
from enumix.enumeration.results import Solution
from enumix.enumeration.stages import fit_cell, log_likelihood
from enumix.errors import InputError
from enumix.families.model import FAILURES, Model
from enumix.families.population import Population
from enumix.numerics.arrays import Array
from enumix.posterior.reduction import reduce_blocks, rows_of
from enumix.sampling.fit import pooled
from enumix.study import pointwise
from enumix.study.cells import Series
from enumix.study.matching import match_classes
from enumix.study.parquet import write_columns
from enumix.study.records import Notes, Record, read_notes, read_records, write_batch, write_records
from enumix.study.searching import searched

LIBRARIES = ("numpy", "numba", "scipy", "pyarrow")

# What one odd data set may raise; NumPy and SciPy refuse odd numbers with ValueError. Anything else is a bug or a
# fault of the machine. It must stop the job, or the cell would be kept as failed.
CELL_FAILURES = (*FAILURES, ValueError)


def fit(series: Series, data: Path, draws: Path, kept: Path | None = None) -> None:
    """Fit each data set. Write the draws with the fit's summaries and, to `kept`, the draws as a table for users."""
    write_records(draws, (record for given in read_records(data) for record in _fit_records(series, given)))
    if kept:
        write_columns(kept, _draw_tables(series, data, draws))


def loglik(series: Series, data: Path, draws: Path, values: Path, points: Path) -> None:
    """Compute both pointwise log-likelihoods of every fit that has draws."""
    with pointwise.writing(values, points) as writer:
        for model, (notes, arrays) in _with_draws(series, data, draws):
            try:
                writer.add(notes["replicate"], log_likelihood(model, pooled(arrays["theta"]), notes["fit"]["seed"]))
            except CELL_FAILURES as error:
                writer.failures[notes["replicate"]] = _reason(error)


def criteria(series: Series, draws: Path, values: Path, points: Path, result: Path) -> None:
    """Reduce the log-likelihoods to criteria, and write all that is kept of each cell."""
    reader, cells = pointwise.Reader(values, points), []
    for notes, has_draws in read_notes(draws):
        replicate = notes["replicate"]
        failure = reader.failures.get(replicate)
        if has_draws and failure is None:
            try:
                rows = rows_of(reduce_blocks(reader.blocks(replicate), notes["fit"]["parameters"]))
                notes["criteria"] = [*rows, *notes["criteria"]]
            except FAILURES as error:
                failure = _reason(error)
        cells.append(notes if failure is None else _notes(replicate, *_failed(series, replicate, failure)))
    versions = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
    write_batch(result, cells, versions | {"python": platform.python_version()})


def solve(series: Series, replicate: int, data: Data) -> tuple[list[Solution], Notes]:
    """A replicate's fit at each of the series's counts, and what a search chose."""
    if series.searches:
        return searched(series, replicate, data)
    seed = series.cell_seed(replicate)
    return [fit_cell(data, series.analysis, series.classes, seed, largest=not series.tested)], {}


def _reason(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _failed(series: Series, replicate: int, reason: str) -> list[Solution]:
    return [Solution(count, series.cell_seed(replicate), failure=reason) for count in series.counts]


def _notes(replicate: int, solution: Solution) -> Notes:
    persons = solution.model.data.persons if solution.model else 0
    return {
        "replicate": replicate,
        "fit": solution.record() | {"persons": persons, "failed": solution.failure is not None, "accuracy": np.nan},
        "estimates": solution.estimate_columns(),
        "criteria": list(solution.criteria),
    }


def _fit_records(series: Series, given: Record) -> Iterator[Record]:
    """A search has scored its own fits, so their draws do not go on to the later stages."""
    replicate = given.notes["replicate"]
    choice: Notes = {}
    if "failure" in given.notes:
        solutions = _failed(series, replicate, given.notes["failure"])
    else:
        try:
            solutions, choice = solve(series, replicate, from_arrays(given.arrays))
        except InputError:
            raise
        except CELL_FAILURES as error:
            solutions = _failed(series, replicate, _reason(error))
    for solution in solutions:
        notes = _notes(replicate, solution)
        notes["fit"] |= choice
        order = _set_against_truth(series, given, solution, notes)
        fit = None if series.searches else solution.fit
        yield Record(notes, {"theta": fit.theta, "order": order} if fit else {})


def _set_against_truth(series: Series, given: Record, solution: Solution, notes: Notes) -> Array:
    """At the true count, put the estimates in `notes` in the true classes' order, beside the truth. Gives the order."""
    model, population, classification = solution.model, series.population, solution.classification
    if not (model and classification and population and population.classes == solution.classes):
        return np.arange(solution.classes)
    order, notes["fit"]["accuracy"] = match_classes(model, classification.membership, given.arrays["true"])
    rows = np.arange(len(notes["estimates"]["class"])).reshape(solution.classes, -1)[order].ravel()
    matched = {name: column[rows] for name, column in notes["estimates"].items() if name != "class"}
    if model.analysis.predictors and order[0] != 0:  # Logits are contrasts with class 1, so they do not just move.
        matched = in_order(solution, order).estimate_columns()
    truth = series.truth(model, given.notes["truth"])
    truth[0, [record.kind == "logit" for record in model.records]] = np.nan  # The reference's are fixed, not recovered.
    notes["estimates"] |= matched | {"truth": truth.ravel()}
    if isinstance(population, Population) and (population.predictors or population.distal):
        from enumix.relations.recovery import estimate_rows

        if related := estimate_rows(solution, order, population):
            blank = np.full(len(related["class"]), np.nan)
            notes["estimates"] = {
                key: np.append(own, related.get(key, blank)) for key, own in notes["estimates"].items()
            }
    return order


def _with_draws(series: Series, data: Path, draws: Path) -> Iterator[tuple[Model, Record]]:
    """The fits that have draws, each with its model.

    The models are made together, in half the time that they take between large arrays, which empty the caches.
    """
    fitted = {notes["replicate"] for notes, has_draws in read_notes(draws) if has_draws}
    models = [series.model(from_arrays(arrays)) for notes, arrays in read_records(data) if notes["replicate"] in fitted]
    return zip(models, (record for record in read_records(draws) if record.arrays), strict=True)


def _draw_tables(series: Series, data: Path, draws: Path) -> Iterator[dict[str, Array]]:
    """A row per chain, draw, class and parameter, in the user's units, with the classes in the estimates' order."""
    for model, (notes, arrays) in _with_draws(series, data, draws):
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
