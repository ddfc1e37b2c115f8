"""The cells of an analysis that searches for its model, which takes all of a replicate's class counts at once."""

from enumix.data.sets import Data
from enumix.enumeration.results import Solution
from enumix.search.rival import STATED
from enumix.search.run import search
from enumix.study.cells import Series
from enumix.study.records import Notes


def searched(series: Series, replicate: int, data: Data) -> tuple[list[Solution], Notes]:
    """A model's solution at each count, with its criteria, and the columns in which each of them records the choice.

    With `search: true` that model is the chosen one. `robust_fallback` alone changes only the recommendation.
    """
    found = search(data, series.analysis, series.counts, series.cell_seed(replicate))
    advice, recorded = found.recommendation, found if series.analysis.search else found.stated or found
    model = found.search.model if found.search else STATED
    choice = {"chosen_model": model, "chosen_classes": advice.classes or 0, "evidence": advice.strength}
    return [recorded.solutions[count] for count in series.counts], choice
