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
from enumix.sampling.workers import Workers, working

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
    """Fit each count. A count's result depends on the seed, but not on `cores` or on which other counts are tried.

    If another model is recommended, the result is what asking for that model gives, and `stated` has this one.
    """
    analysis, counts = analysis.for_one_data_set(), sorted(set(classes), reverse=True)  # the longest fits go first
    _check(data, analysis, counts)
    steps = _Steps(progress)
    with working(cores) as workers:
        found = _fitted(data, analysis, counts, seed, workers, steps, "Fitting")
        rival = analysis.robust() if analysis.robust_fallback else None
        if rival and needs_robust(each.candidate() for each in found.solutions.values()):
            found = _better(found, _fitted(data, rival, counts, seed, workers, steps, "Fitting robust residuals"))
        return _tested(found, workers, steps) if analysis.bootstrap else found


def _fitted(
    data: Data, analysis: Analysis, counts: list[int], seed: int, workers: Workers, steps: _Steps, label: str
) -> Enumeration:
    """One model's solutions, scored and checked, and the count that it favours."""

    def solve(count: int) -> Solution:
        own_seed = child_seed(seed, Purpose.COUNT, count)
        solution = steps.passed(stages.fit_count(data, analysis, count, own_seed, workers))
        return steps.passed(stages.with_criteria_and_checks(solution, workers))

    steps.expect(2 * len(counts), label)
    solutions = {each.classes: each for each in reversed(workers.map(solve, counts))}
    return Enumeration(data, analysis, seed, solutions, recommend(each.candidate() for each in solutions.values()))


def _better(stated: Enumeration, rival: Enumeration) -> Enumeration:
    paired = (replace(each, robust=rival.solutions[count]) for count, each in stated.solutions.items())
    advice = recommend(each.candidate() for each in paired)
    return replace(replace(rival, stated=stated) if advice.robust else stated, recommendation=advice)


def _tested(enumeration: Enumeration, workers: Workers, steps: _Steps) -> Enumeration:
    """With each count's calibrated tests against the next. They have no part in the recommendation."""
    solutions = enumeration.solutions

    def test(solution: Solution) -> Solution:
        is_largest = len(solutions) > 1 and solution.classes == max(solutions)
        return steps.passed(solution if is_largest else stages.with_tests(solution, workers))

    steps.expect(len(solutions), "Testing by simulation")
    tested = workers.map(test, reversed(solutions.values()))
    return replace(enumeration, solutions={each.classes: each for each in reversed(tested)})


def _check(data: Data, analysis: Analysis, counts: list[int]) -> None:
    """Refuse, before anything is fitted, what is wrong with the request and not with one count's fit."""
    stated = analysis.sampler.start_classes if analysis.sampler else None
    if stated is not None and stated not in counts:
        raise InputError(f"sampler.start has values for {stated} classes, which is not among the counts tried")
    for count in counts:
        analysis.check(count)
    family_of(analysis).model(data, analysis, counts[-1])
