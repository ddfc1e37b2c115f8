"""Reasons to doubt a solution that hold in every family."""

from collections.abc import Iterator

import numpy as np

from enumix.enumeration.results import Check, Classification, Estimates, Maximum
from enumix.errors import listing
from enumix.families.model import Model
from enumix.mixture.part import Flag
from enumix.numerics.arrays import Array
from enumix.posterior.criteria import pareto_threshold
from enumix.sampling.driver import RHAT_BOUND
from enumix.sampling.fit import Fit

TINY_PERSONS, TINY_SHARE = 10, 0.1  # a class is tiny below both
EMPTY_PERSONS, EMPTY_DRAWS = 1.5, 0.02  # a class vanishes if it is below the first in more draws than the second
SMALL_SHARE = 0.05
TWIN_INDEX = 10.0
UNSTABLE_RHAT = 1.1
FEW_EFFECTIVE_DRAWS = 100


def sampling_flags(model: Model, fit: Fit, estimates: Estimates, wanted: int = 0) -> Iterator[Flag]:
    """`wanted` is the effective draws that the chains were lengthened towards, if they were."""
    if not fit.converged:
        yield Flag("unconverged", f"The chains did not converge: {_why_unconverged(fit)}.")
    if fit.rivals:
        rivals = "; ".join(
            f"shares {', '.join(f'{share:.2f}' for share in rival.shares)} with a mean deviance "
            f"{abs(rival.excess_deviance):.1f} {'higher' if rival.excess_deviance >= 0 else 'lower'}"
            for rival in fit.rivals[:3]
        )
        more = f"; and {len(fit.rivals) - 3} more" if len(fit.rivals) > 3 else ""
        yield Flag("rival_modes", f"Some chains settled in other modes: {rivals}{more}.")
    if fit.divergences:
        yield Flag("divergences", f"{fit.divergences} draws of NUTS diverged, so the estimates may be biased.")
    rhat, ess = np.nan_to_num(estimates.rhat, nan=1.0), np.nan_to_num(estimates.ess, nan=np.inf)
    is_unstable = fit.converged and model.classes > 1 and rhat.max() > UNSTABLE_RHAT
    if is_unstable and wanted and fit.thin > 1:
        worst = f"R-hat is {rhat.max():.2f} for {_named(model, rhat.argmax())}"
        yield Flag("unsettled_classes", f"The classes do not settle, although the chains were lengthened: {worst}.")
    elif is_unstable:
        message = (
            f"The fit as a whole converged, but not each class: R-hat is {rhat.max():.2f} for "
            f"{_named(model, rhat.argmax())}. This is usual with a class too many."
        )
        yield Flag("unstable_classes", message)
    elif fit.converged and ess.min() < (wanted or FEW_EFFECTIVE_DRAWS):
        few = f"There are only {ess.min():.0f} effective draws of {_named(model, ess.argmin())}"
        if wanted:
            yield Flag("few_effective_draws", f"{few}, although the chains were lengthened up to their limit.")
        else:
            yield Flag("few_effective_draws", f"{few}, so this solution's intervals are rough.")
    if model.classes > 1 and model.exchangeable:
        empty = fit.draws[..., 0] * model.data.persons < min(EMPTY_PERSONS, TINY_SHARE / 5 * model.data.persons)
        if (share := empty.any(axis=1).mean()) > EMPTY_DRAWS:
            message = f"Class {empty.mean(axis=0).argmax() + 1} is all but empty in {share:.0%} of the draws."
            yield Flag("vanishing_class", message)


def _why_unconverged(fit: Fit) -> str:
    if fit.rhat > RHAT_BOUND:
        return f"R-hat of the overall fit is {fit.rhat:.2f} at attempt {fit.restarts + 1}, the last allowed"
    if fit.rivals or fit.psr is None:
        return "they ended in different modes"
    return f"the largest PSR is still {fit.psr:.3f} at the greatest length"


def _named(model: Model, flat_index: np.intp) -> str:
    number, column = divmod(int(flat_index), len(model.parameters))
    name = model.parameters[column]
    return name if name in model.shared or model.classes == 1 else f"{name} in class {number + 1}"


def class_flags(model: Model, classification: Classification) -> Iterator[Flag]:
    if model.classes == 1:
        return
    persons = model.data.persons
    for number, (size, assigned) in enumerate(zip(classification.sizes, classification.assigned, strict=True)):
        if assigned == 0:
            yield Flag("empty_class", f"Class {number + 1} is nobody's most likely class.")
        elif is_tiny(size, persons):
            ids = _members(model, classification.membership, number)
            yield Flag("tiny_class", f"Class {number + 1} is tiny: it holds about {size:.1f} persons.", ids)
        elif size < SMALL_SHARE * persons:
            yield Flag("small_class", f"Class {number + 1} holds only {size / persons:.1%} of the persons.")
    for first, second in np.argwhere(np.triu(classification.distinguishability < TWIN_INDEX)):
        message = (
            f"Classes {first + 1} and {second + 1} are twins: their distinguishability index is "
            f"{classification.distinguishability[first, second]:.0f} out of 100."
        )
        yield Flag("twin_classes", message)


def maximum_flags(model: Model, maximum: Maximum, *, beside_posterior: bool) -> Iterator[Flag]:
    """Beside a posterior, the maximum's tiny classes get their own kind: they say nothing against the draws."""
    if maximum.replicated < 2 and model.classes > 1:
        message = (
            f"Only one of {maximum.starts} starts reached the highest likelihood, so a higher one may exist: "
            "raise `maximum_likelihood.starts`."
        )
        yield Flag("maximum_not_replicated", message)
    sizes = maximum.theta[:, 0] * model.data.persons
    for number, size in enumerate(sizes):
        if beside_posterior and model.classes > 1 and is_tiny(size, model.data.persons):
            message = (
                f"At the maximum of the likelihood, class {number + 1} is tiny: it holds about {size:.1f} persons. "
                "AIC and BIC describe that solution."
            )
            yield Flag("tiny_class_at_maximum", message, _members(model, model.membership(maximum.theta[None]), number))


def is_tiny(size: float, persons: int) -> bool:
    return size < min(TINY_PERSONS, TINY_SHARE * persons)


def _members(model: Model, membership: Array, number: int) -> tuple[str, ...]:
    return tuple(model.data.ids[membership.argmax(axis=1)[model.point] == number].tolist())


def check_flags(checks: tuple[Check, ...]) -> Iterator[Flag]:
    if rejected := [check.name.replace("_", " ") for check in checks if check.rejected]:
        yield Flag("misfit", f"Data simulated from this solution are unlike the real data in: {listing(rejected)}.")


def pareto_flags(model: Model, pareto_k: Array, draws: int) -> Iterator[Flag]:
    by_id, threshold = pareto_k[model.point], pareto_threshold(draws)
    high = np.flatnonzero(by_id > threshold)
    if len(high):
        ids = tuple(model.data.ids[high[np.argsort(-by_id[high], kind="stable")]].tolist())
        message = (
            f"Pareto k is above {threshold:.2g} for {model.data.id_name} {listing(ids)}. The fit depends heavily on "
            "them, and their part of LOO is uncertain: check their data."
        )
        yield Flag("high_pareto_k", message, ids)
