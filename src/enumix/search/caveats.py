"""What the other models say about the answer: where they differ from it, and how much that should count."""

from collections.abc import Iterator
from math import isfinite

import numpy as np

from enumix.enumeration.recommendation import Caveat, Recommendation, in_words
from enumix.enumeration.results import Solution
from enumix.errors import listing
from enumix.families.rivals import Top
from enumix.mixture.part import Flag
from enumix.posterior.criteria import total
from enumix.sampling.labels import class_order
from enumix.search.judging import ALIKE, FAR
from enumix.search.rival import Rival
from enumix.search.screen import Screen

CLEAR_ERRORS = 2.0  # the least lead over another model with fewer classes, in standard errors, for strong evidence
SHIFT_ERRORS, SHIFT_SHARE = 2.0, 0.1


def against_stated(chosen: Rival, count: int, stated: Recommendation) -> Iterator[Caveat]:
    ignored = listing(feature.ignored for feature in chosen.features if feature.ignored) or "that"
    if stated.classes == count and not stated.try_more:
        yield Caveat(f"Ignoring {ignored} would suggest the same number.")
    elif stated.classes and not (stated.try_more and stated.classes <= count):
        number = "one" if stated.classes == 1 else stated.classes
        yield Caveat(f"Ignoring {ignored} would suggest {number}{' or more' * stated.try_more}.")


def from_overlap(chosen: Rival, count: int) -> Iterator[Caveat]:
    if chosen.peaks.get(count, count) < count:
        which = "The classes" if count == 2 else "Some classes"
        yield Caveat(f"{which} overlap without a dip between them, as parts of one uneven group would.", "moderate")


def from_held_models(screen: Screen, chosen: Rival, count: int) -> Iterator[Caveat]:
    """The best model that the user's own choices ruled out, if it fits far better or alone scores the data rightly."""
    own = screen.best(chosen)[0]
    held = [rival for rival in screen.rivals if rival.obstacle and isfinite(screen.best(rival)[0])]
    for rival in sorted(held, key=lambda rival: screen.best(rival)):
        value, classes = screen.best(rival)
        if rival.analysis.measure != screen.measure:
            verdict = "would suit such scores better"
        elif own - value > FAR:
            verdict = f"fits far better, by {own - value:,.0f} in penalised deviance,"
        else:
            continue
        sentence = (
            f"A model with {rival.phrase}{',' * (',' in rival.phrase)} {verdict} and suggests {in_words(classes)}."
        )
        yield Caveat(
            f"{sentence} It was not chosen because {rival.obstacle}.", "moderate" if classes == count else "weak"
        )
        return


def from_close_models(screen: Screen, chosen: Rival, count: int) -> Iterator[Caveat]:
    """The nearest other model with another count. A feature explains less than the classes do if it is far behind."""
    if count not in chosen.maxima:
        return
    own, own_count = screen.best(chosen)
    others = [
        (screen.value(rival, classes), classes, rival)
        for rival in screen.rivals
        if rival is not chosen and not rival.obstacle and rival.analysis.measure == screen.measure
        for classes in screen.counts
        if rival.is_sound(classes)
        and screen.rule.allows(classes)
        and classes != count
        and (classes < count or classes == screen.best(rival)[1] != own_count)
    ]
    for value, classes, rival in sorted(others, key=lambda other: other[:2]):
        gap, error = _gap(rival.maxima[classes], chosen.maxima[count])
        other = f"{in_words(classes)} {_differing(rival, chosen)}"
        fewer, more = (rival, chosen) if classes < count else (chosen, rival)
        is_continuum = any(feature.continuum for feature in fewer.features if feature not in more.features)
        if is_continuum and (value - own < ALIKE or abs(gap) < error):
            yield Caveat(f"The data cannot tell classes from a continuum: {other} would fit about as well.", "weak")
        elif value - own < ALIKE:
            yield Caveat(f"The models that fit well disagree: {other} would fit about as well.", "weak")
        elif classes < count and gap < CLEAR_ERRORS * error and screen.best(rival)[1] == classes:
            yield Caveat(f"The lead over {other} is only {gap / error:.1f} standard errors.", "moderate")
        else:
            continue
        return


def _gap(other: Top, own: Top) -> tuple[float, float]:
    """By how much the other's AIC is higher, and the standard error of that."""
    differences = 2 * (own.model.log_likelihoods(own.theta) - other.model.log_likelihoods(other.theta))
    gap, error = total(differences, own.model.weights)
    return gap + 2 * (other.model.free_parameters - own.model.free_parameters), error


def _differing(rival: Rival, chosen: Rival) -> str:
    added = [feature.phrase for feature in rival.features if feature not in chosen.features]
    lacking = [feature.phrase for feature in chosen.features if feature not in rival.features]
    return f"with {listing(added)}" if added else f"without {listing(lacking)}"


def shift_flags(without: Solution, given: Solution) -> Iterator[Flag]:
    """Whether adding the predictors has changed the classes themselves."""
    before, after = without.model, given.model
    if not (before and after and without.estimates and given.estimates) or before.classes == 1:
        return
    order = class_order(after, given.theta.mean(axis=0), before, without.theta.mean(axis=0))
    moves = (
        given.estimates.mean[order][:, list(map(after.parameters.index, before.parameters))] - without.estimates.mean
    )
    shifts = np.nan_to_num(np.abs(moves) / np.where(without.estimates.sd > 0, without.estimates.sd, np.nan))
    if shifts.max() > SHIFT_ERRORS or np.abs(moves[:, 0]).max() > SHIFT_SHARE:
        g, column = np.unravel_index(shifts.argmax(), shifts.shape)
        message = (
            f"Adding the predictors shifts the classes: {before.parameters[column]} in class {order[g] + 1} moves by "
            f"{shifts.max():.1f} standard errors, and a share by up to {np.abs(moves[:, 0]).max():.2f}. A predictor "
            "may act on the outcomes directly. To keep the classes as they were, fit without it and use `relate`."
        )
        yield Flag("classes_shift", message)
