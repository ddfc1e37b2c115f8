"""The cells of an analysis that searches for its model, which takes all of a replicate's class counts at once."""

from enumix.data.sets import Data
from enumix.enumeration.results import Solution
from enumix.enumeration.stages import with_tests
from enumix.search.rival import STATED
from enumix.search.run import search
from enumix.study.cells import Series
from enumix.study.records import Notes


def searched(series: Series, replicate: int, data: Data) -> tuple[list[Solution], Notes]:
    """A model's solution at each count, with its criteria, and the columns in which each of them records the choice.

    With `search: true` that model is the chosen one. `robust_fallback` alone changes only the recommendation, so the
    stated model is recorded. As in any study, the maximum is sought only if it is asked for.
    """
    analysis, keeps_stated = series.analysis, not series.analysis.search
    if not analysis.starts:
        analysis = analysis.model_copy(update={"maximum_likelihood": False})
    found = search(data, analysis, series.counts, series.cell_seed(replicate), beside=keeps_stated)
    solutions, advice = list(found.solutions.values()), found.recommendation
    if found.stated:
        *smaller, largest = found.stated.solutions.values()
        solutions = [*map(with_tests, smaller), largest]
    model = found.search.model if found.search else STATED
    return solutions, {"chosen_model": model, "chosen_classes": advice.classes or 0, "evidence": advice.strength}
