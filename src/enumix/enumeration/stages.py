"""The steps that take one class count from data to criteria. A study puts files between them; `run` does not."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from enumix.data.sets import Data
from enumix.enumeration import doubts
from enumix.enumeration.bootstrap import calibrated_tests
from enumix.enumeration.checks import predictive_checks
from enumix.enumeration.estimates import at_maximum, classify, of_posterior
from enumix.enumeration.maximum import find_maximum
from enumix.enumeration.results import Estimates, Maximum, Solution
from enumix.errors import FitError, InputError
from enumix.families import family_of
from enumix.families.analysis import Analysis
from enumix.families.model import FAILURES, Model
from enumix.mixture.part import Flag
from enumix.numerics.arrays import Array
from enumix.posterior.blocks import Block
from enumix.posterior.criteria import MAXIMUM, Peak, rows
from enumix.posterior.reduction import reduce_blocks, rows_of
from enumix.sampling.driver import lengthened, sample
from enumix.sampling.fit import Fit
from enumix.sampling.labels import aligned
from enumix.sampling.seeds import Purpose, generator
from enumix.sampling.workers import SERIAL, Workers


def fit_cell(data: Data, analysis: Analysis, classes: int, seed: int, *, largest: bool) -> Solution:
    """A study's fit of one data set and count, with the calibrated tests if asked for."""
    solution = fit_count(data, analysis, classes, seed)
    return solution if largest else with_tests(solution)


def fit_count(
    data: Data, analysis: Analysis, classes: int, seed: int, workers: Workers = SERIAL, most_restarts: int | None = None
) -> Solution:
    """Sample, maximise, estimate, classify and flag. A fit that cannot be completed comes back as its `failure`."""
    try:
        model = family_of(analysis).model(data, analysis, classes)
    except (InputError, *FAILURES) as error:
        return Solution(classes, seed, failure=str(error))
    if reason := model.unidentified():
        return Solution(classes, seed, model, f"not identified: {reason}", flags=(Flag("not_identified", reason),))
    fit = partial(_by_sampling, most_restarts=most_restarts) if analysis.sampler else _by_maximum
    return _guarded(Solution(classes, seed, model), lambda model: fit(model, seed, workers))


def log_likelihood(model: Model, theta: Array, seed: int) -> Iterator[Block]:
    """Both pointwise log-likelihoods at the draws `theta` (draws, classes, columns)."""
    return model.pointwise(theta, generator(seed, Purpose.CONDITIONAL))


def with_criteria(solution: Solution) -> Solution:
    """Add the posterior's criteria, and the persons on whom they rest too heavily."""

    def score(model: Model) -> Solution:
        theta, kept = solution.theta, solution.saved_likelihoods
        blocks: Iterable[Block] = log_likelihood(model, theta, solution.seed)
        blocks = list(blocks) if kept else blocks
        reduced = reduce_blocks(blocks, model.free_parameters)
        marginal = reduced["marginal"]
        criteria = sorted((*rows_of(reduced), *solution.criteria), key=lambda row: row.likelihood != "marginal")
        return replace(
            solution,
            criteria=tuple(criteria),
            pointwise_loo=-2 * marginal.left_out,
            pareto_k=marginal.pareto_k,
            blocks=tuple(block for block in blocks if block.likelihood in kept),
            flags=(*solution.flags, *doubts.pareto_flags(model, marginal.pareto_k, len(theta))),
        )

    return solution if solution.fit is None else _guarded(solution, score)


def with_checks(solution: Solution, workers: Workers = SERIAL) -> Solution:
    """Add the predictive checks. A conflict of priors and data comes first, as it explains other flags."""

    def check(model: Model) -> Solution:
        checks = predictive_checks(model, solution.theta, solution.seed, workers)
        conflict = [Flag("prior_conflict", message)] if solution.fit and (message := model.prior_conflict()) else []
        return replace(solution, checks=checks, flags=(*conflict, *solution.flags, *doubts.check_flags(checks)))

    return solution if solution.failure else _guarded(solution, check)


def with_criteria_and_checks(solution: Solution, workers: Workers) -> Solution:
    """Both at once, since the criteria can use only one core."""
    steps: list[Callable[[Solution], Solution]] = [with_criteria, partial(with_checks, workers=workers)]
    scored, checked = workers.map(lambda step: step(solution), steps)
    if scored.failure or checked.failure:
        return scored if scored.failure else checked
    return replace(scored, checks=checked.checks, flags=tuple(dict.fromkeys((*checked.flags, *scored.flags))))


def with_tests(solution: Solution, workers: Workers = SERIAL) -> Solution:
    """Add the calibrated tests against one more class, if the analysis asks for them and that model exists."""
    model = solution.model
    if model is None or solution.failure or not model.analysis.bootstrap:
        return solution
    try:
        larger = family_of(model.analysis).model(model.data, model.analysis, model.classes + 1)
        reason = larger.unidentified()
    except InputError as error:
        reason = str(error)
    if reason:
        flag = Flag("not_tested", f"This solution could not be tested against one more class: {reason}.")
        return replace(solution, flags=(*solution.flags, flag))
    return replace(solution, tests=calibrated_tests(solution, larger, workers))


def with_more_draws(solution: Solution, wanted: int, workers: Workers = SERIAL) -> Solution:
    """Sampled on until each parameter has so many effective draws, and then described, scored and checked afresh."""
    model, fit = solution.model, solution.fit
    if model is None or fit is None or not solution.record()["parameter_ess"] < wanted:
        return solution
    try:
        fit = lengthened(model, fit, wanted, workers)
    except FAILURES:
        return solution
    kept = [flag for flag in solution.flags if flag.kind == "no_maximum"]
    return with_criteria_and_checks(_of_posterior(model, solution.seed, fit, solution.maximum, kept, wanted), workers)


def _guarded(solution: Solution, step: Callable[[Model], Solution]) -> Solution:
    assert solution.model is not None
    try:
        return step(solution.model)
    except FAILURES as error:
        return Solution(solution.classes, solution.seed, solution.model, str(error) or type(error).__name__)


def _by_sampling(model: Model, seed: int, workers: Workers, most_restarts: int | None) -> Solution:
    assert model.analysis.sampler is not None
    fit, maximum, flags = sample(model, seed, workers, most_restarts), None, []
    if model.analysis.starts:
        try:
            maximum = _maximum_beside(model, fit, seed, workers)
        except FAILURES as error:
            flags.append(Flag("no_maximum", f"AIC and BIC are missing: {error}."))
    return _of_posterior(model, seed, fit, maximum, flags, model.analysis.sampler.effective_draws or 0)


def _of_posterior(model: Model, seed: int, fit: Fit, top: Maximum | None, flags: list[Flag], wanted: int) -> Solution:
    maximum = top and top._replace(theta=aligned(model, top.theta, fit.draws.mean(axis=0)))
    estimates = of_posterior(model, fit, maximum)
    flags = [*doubts.sampling_flags(model, fit, estimates, wanted), *flags]
    return _described(model, seed, fit, maximum, estimates, flags)


def _maximum_beside(model: Model, fit: Fit, seed: int, workers: Workers) -> Maximum:
    maximum = find_maximum(model, seed, model.analysis.starts, fit.draws, workers)
    if -2 * maximum.log_likelihood > fit.deviance.mean() + 1:
        raise FitError("the posterior fits better than any maximum found, so the likelihood may have no upper bound")
    return maximum


def _by_maximum(model: Model, seed: int, workers: Workers) -> Solution:
    maximum = find_maximum(model, seed, model.analysis.starts, workers=workers)
    return _described(model, seed, None, maximum, at_maximum(model, maximum), [])


def _described(
    model: Model, seed: int, fit: Fit | None, maximum: Maximum | None, estimates: Estimates, flags: list[Flag]
) -> Solution:
    """A solution with its classification, the doubts about its classes, and the criteria of its maximum."""
    solution = Solution(model.classes, seed, model, fit=fit, maximum=maximum, estimates=estimates)
    known = fit.membership if fit else None
    classification = classify(model, model.membership(solution.theta) if known is None else known)
    flags, criteria = [*flags, *doubts.class_flags(model, classification), *model.flags(solution.theta)], []
    if maximum:
        flags += doubts.maximum_flags(model, maximum, beside_posterior=fit is not None)
        chances = model.membership(maximum.theta[None]) if fit else classification.membership
        peak = Peak(-2 * maximum.log_likelihood, model.free_parameters, model.data.persons, chances, model.weights)
        criteria = rows(MAXIMUM, peak, "marginal")
    return replace(solution, classification=classification, flags=tuple(flags), criteria=tuple(criteria))
