"""A solution's estimates and its classification of persons."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from enumix.enumeration.information import standard_errors
from enumix.enumeration.results import Classification, Estimates, Maximum, Solution
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.posterior.diagnostics import diagnose
from enumix.posterior.summaries import INTERVAL, distinguishability, entropy, mode, quantile
from enumix.sampling.fit import Fit, pooled


def at_maximum(model: Model, maximum: Maximum) -> Estimates:
    """For a fit without a posterior: the maximum, its standard errors, and Wald intervals."""
    point = model.report(maximum.theta)
    blank = np.full_like(point, np.nan)
    is_ridge = any(flag.kind == "not_identified" for flag in model.flags(maximum.theta[None]))
    sd = blank if is_ridge else standard_errors(model, maximum.theta)
    lower, upper = (point + NormalDist().inv_cdf(level) * sd for level in INTERVAL)
    return Estimates(point, point, sd, blank, lower, upper, blank, blank, blank, point)


def of_posterior(model: Model, fit: Fit, maximum: Maximum | None) -> Estimates:
    values = model.report(fit.theta)
    ascending = np.array(np.moveaxis(pooled(values), 0, -1), order="C")
    ascending.sort(axis=-1)
    mean, median, diagnostics = ascending.mean(axis=-1), quantile(ascending, 0.5), diagnose(values)
    if model.analysis.estimate == "mode":
        point = np.apply_along_axis(mode, -1, ascending)
    else:
        point = {"mean": mean, "median": median}[model.analysis.estimate]
    sd, (lower, upper) = ascending.std(axis=-1, ddof=1), (quantile(ascending, level) for level in INTERVAL)
    ml = np.full_like(mean, np.nan) if maximum is None else model.report(maximum.theta)
    return Estimates(point, mean, sd, median, lower, upper, diagnostics.mcse, diagnostics.rhat, diagnostics.ess, ml)


def in_order(solution: Solution, order: Array | list[int]) -> Solution:
    """With its draws, maximum and estimates such that class k is the former class `order[k]`.

    The estimates are made afresh, since some, such as the predictors' logits, are relative to the first class.
    """
    model, fit, maximum = solution.model, solution.fit, solution.maximum
    assert model is not None
    maximum = maximum and maximum._replace(theta=maximum.theta[order])
    if fit:
        fit = replace(fit, theta=np.ascontiguousarray(fit.theta[:, :, order]), membership=None)
        return replace(solution, fit=fit, maximum=maximum, estimates=of_posterior(model, fit, maximum))
    assert maximum is not None
    return replace(solution, maximum=maximum, estimates=at_maximum(model, maximum))


def classify(model: Model, membership: Array) -> Classification:
    """From the class probabilities (points, classes)."""
    weights = model.weights
    members = (membership.argmax(axis=1) == np.arange(model.classes)[:, None]) * weights
    assigned = members.sum(axis=1)
    table = members @ membership / np.where(assigned > 0, assigned, np.nan)[:, None]
    sharpness = distinguishability(membership, weights)
    return Classification(membership, entropy(membership, weights), weights @ membership, assigned, table, sharpness)
