"""One data set, several class counts, one recommendation."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from threading import Lock

from enumix.data.sets import Data
from enumix.enumeration import stages
from enumix.enumeration.recommendation import needs_robust, recommend
from enumix.enumeration.results import Enumeration, Solution
from enumix.errors import InputError
from enumix.families import family_of
from enumix.families.analysis import Analysis
from enumix.sampling.seeds import Purpose, child_seed
from enumix.sampling.workers import working

type Progress = Callable[[int, int, str], None]  # steps done, steps in all, and what is being done


class _Steps:
    """Counts finished steps, from any thread."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._lock = progress, Lock()
        self._done, self._total, self._label = 0, 0, ""

    def expect(self, steps: int, label: str) -> None:
        self._total, self._label = self._total + steps, label
        self._tell()

    def passed(self, solution: Solution) -> Solution:
        with self._lock:
            self._done += 1
            self._tell()
        return solution

    def _tell(self) -> None:
        if self._progress:
            self._progress(self._done, self._total, self._label)


def enumerate_classes(
    data: Data,
    analysis: Analysis,
    classes: Iterable[int],
    seed: int = 0,
    cores: int = 1,
    progress: Progress | None = None,
) -> Enumeration:
    """Fit each count. A count's result depends on the seed, but not on `cores` or on which other counts are tried."""
    analysis, counts = analysis.for_one_data_set(), sorted(set(classes), reverse=True)  # the longest fits go first
    _check(data, analysis, counts)
    steps = _Steps(progress)
    with working(cores) as workers:

        def solve(count: int) -> Solution:
            own_seed = child_seed(seed, Purpose.COUNT, count)
            solution = steps.passed(stages.fit_count(data, analysis, count, own_seed, workers))
            return steps.passed(stages.with_criteria_and_checks(solution, workers))

        def test(solution: Solution) -> Solution:
            is_largest = len(counts) > 1 and solution.classes == counts[0]
            return steps.passed(solution if is_largest else stages.with_tests(solution, workers))

        def add_robust(solution: Solution) -> Solution:
            robust = stages.with_robust(solution, workers).robust
            return steps.passed(replace(solution, robust=robust and stages.with_checks(robust, workers)))

        steps.expect(2 * len(counts), "Fitting")
        solutions = workers.map(solve, counts)
        if analysis.bootstrap:
            steps.expect(len(counts), "Testing by simulation")
            solutions = workers.map(test, solutions)
        if analysis.robust_fallback and analysis.robust() and needs_robust(each.candidate() for each in solutions):
            steps.expect(len(counts), "Fitting robust residuals")
            solutions = workers.map(add_robust, solutions)
    recommendation = recommend(solution.candidate() for solution in solutions)
    return Enumeration(data, analysis, seed, {each.classes: each for each in reversed(solutions)}, recommendation)


def _check(data: Data, analysis: Analysis, counts: list[int]) -> None:
    """Refuse, before anything is fitted, what is wrong with the request and not with one count's fit."""
    stated = analysis.sampler.start_classes if analysis.sampler else None
    if stated is not None and stated not in counts:
        raise InputError(f"sampler.start has values for {stated} classes, which is not among the counts tried")
    for count in counts:
        analysis.check(count)
    family_of(analysis).model(data, analysis, counts[-1])
