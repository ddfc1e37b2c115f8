"""One data set and one model: several class counts, one recommendation."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock

from enumix.data.sets import Data
from enumix.enumeration import stages
from enumix.enumeration.recommendation import MOST_UNASKED, PLAIN, Rule, recommend
from enumix.enumeration.results import Enumeration, Solution
from enumix.errors import InputError
from enumix.families import family_of
from enumix.families.analysis import Analysis
from enumix.sampling.seeds import Purpose, child_seed
from enumix.sampling.workers import Workers, working

type Progress = Callable[[int, int, str], None]  # steps done, steps in all, and what is being done


class Steps:
    """Counts finished steps, from any thread."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._lock = progress, Lock()
        self._done, self._total, self._label = 0, 0, ""

    def expect(self, steps: int, label: str) -> None:
        self._total, self._label = self._total + steps, label
        self._tell()

    def passed[Result](self, result: Result) -> Result:
        with self._lock:
            self._done += 1
            self._tell()
        return result

    def _tell(self) -> None:
        if self._progress:
            self._progress(self._done, self._total, self._label)


class Fitter:
    """Fits models to one data set. A count's result depends on the seed, but not on the cores."""

    def __init__(self, data: Data, seed: int, workers: Workers, steps: Steps) -> None:
        self.data, self.seed, self.workers, self.steps = data, seed, workers, steps

    def enumerated(
        self,
        analysis: Analysis,
        counts: Iterable[int],
        label: str,
        rule: Rule = PLAIN,
        restarts: Mapping[int, int] | None = None,
        *,
        extend: bool = False,
    ) -> Enumeration:
        """Each count, scored and checked. With `extend`, one more is added for as long as the largest wins.

        `restarts` limits how often some counts' chains are run again.
        """

        def solve(count: int) -> Solution:
            seed = child_seed(self.seed, Purpose.COUNT, count)
            solution = self.steps.passed(
                stages.fit_count(self.data, analysis, count, seed, self.workers, (restarts or {}).get(count))
            )
            return self.steps.passed(stages.with_criteria_and_checks(solution, self.workers))

        solutions, waiting = list[Solution](), sorted(counts, reverse=True)  # the longest fits go first
        while True:
            self.steps.expect(2 * len(waiting), label)
            solutions += self.workers.map(solve, waiting)
            found = self.judged(analysis, solutions, rule)
            waiting = [max(found.solutions) + 1]
            if not (extend and found.recommendation.try_more and waiting[0] <= MOST_UNASKED):
                return found

    def judged(self, analysis: Analysis, solutions: Iterable[Solution], rule: Rule) -> Enumeration:
        by_count = {each.classes: each for each in sorted(solutions, key=lambda each: each.classes)}
        advice = recommend((each.candidate() for each in by_count.values()), rule)
        return Enumeration(self.data, analysis, self.seed, by_count, advice)

    def with_enough_draws(self, found: Enumeration, count: int | None = None) -> Enumeration:
        """That count sampled on or, without one, whichever is recommended: the longer chains may change that."""
        done = set[int]()
        while (chosen := count or found.recommendation.classes) and chosen not in done:
            done.add(chosen)
            self.steps.expect(1, "Sampling the recommended solution")
            longer = stages.with_more_draws(found.solutions[chosen], found.analysis.wanted_draws, self.workers)
            solutions = found.solutions | {chosen: self.steps.passed(longer)}
            found = self.judged(found.analysis, solutions.values(), found.recommendation.rule)
        return found

    def tested(self, found: Enumeration) -> Enumeration:
        """With each count's calibrated tests against the next, if asked for. The recommendation ignores them."""
        solutions = found.solutions

        def test(solution: Solution) -> Solution:
            is_largest = len(solutions) > 1 and solution.classes == max(solutions)
            return self.steps.passed(solution if is_largest else stages.with_tests(solution, self.workers))

        if not found.analysis.bootstrap:
            return found
        self.steps.expect(len(solutions), "Testing by simulation")
        tested = self.workers.map(test, reversed(solutions.values()))
        return replace(found, solutions={each.classes: each for each in reversed(tested)})


@contextmanager
def fitting(
    data: Data, analysis: Analysis, counts: list[int], seed: int, cores: int, progress: Progress | None
) -> Iterator[Fitter]:
    _check(data, analysis, counts)
    with working(cores) as workers:
        yield Fitter(data, seed, workers, Steps(progress))


def enumerate_classes(
    data: Data,
    analysis: Analysis,
    classes: Iterable[int],
    seed: int = 0,
    cores: int = 1,
    progress: Progress | None = None,
    *,
    extend: bool = False,
) -> Enumeration:
    """Fit each count of this one model. `search.run.search` also tries others."""
    analysis, counts = analysis.for_one_data_set().model_copy(update={"search": False}), sorted(set(classes))
    with fitting(data, analysis, counts, seed, cores, progress) as fitter:
        return fitter.tested(fitter.with_enough_draws(fitter.enumerated(analysis, counts, "Fitting", extend=extend)))


def _check(data: Data, analysis: Analysis, counts: list[int]) -> None:
    """Refuse, before anything is fitted, what is wrong with the request and not with one count's fit."""
    stated = analysis.sampler.start_classes if analysis.sampler else None
    if stated is not None and stated not in counts:
        raise InputError(f"sampler.start has values for {stated} classes, which is not among the numbers tried")
    for count in counts:
        analysis.check(count)
    family_of(analysis).model(data, analysis, counts[0])
