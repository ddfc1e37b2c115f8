"""A solution's estimates and its classification of persons."""

import numpy as np

from enumix.enumeration.results import Classification, Estimates, Maximum
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.posterior.diagnostics import diagnose
from enumix.posterior.summaries import distinguishability, entropy, mode, quantile
from enumix.sampling.fit import Fit, pooled

INTERVAL = 0.025, 0.975


def estimate(model: Model, fit: Fit | None, maximum: Maximum | None) -> Estimates:
    blank = np.full((model.classes, len(model.parameters)), np.nan)
    at_maximum = blank if maximum is None else model.report(maximum.theta)
    if fit is None:
        return Estimates(*[blank] * len(Estimates._fields))._replace(
            estimate=at_maximum, mean=at_maximum, ml=at_maximum
        )
    values = model.report(fit.theta)
    ascending = np.array(np.moveaxis(pooled(values), 0, -1), order="C")
    ascending.sort(axis=-1)
    mean, median, diagnostics = ascending.mean(axis=-1), quantile(ascending, 0.5), diagnose(values)
    if model.analysis.estimate == "mode":
        point = np.apply_along_axis(mode, -1, ascending)
    else:
        point = {"mean": mean, "median": median}[model.analysis.estimate]
    sd, (lower, upper) = ascending.std(axis=-1, ddof=1), (quantile(ascending, level) for level in INTERVAL)
    return Estimates(
        point, mean, sd, median, lower, upper, diagnostics.mcse, diagnostics.rhat, diagnostics.ess, at_maximum
    )


def classify(model: Model, theta: Array) -> Classification:
    """With class probabilities averaged over the draws `theta` (draws, classes, columns)."""
    membership, weights = model.membership(np.ascontiguousarray(theta)), model.weights
    members = (membership.argmax(axis=1) == np.arange(model.classes)[:, None]) * weights
    assigned = members.sum(axis=1)
    table = members @ membership / np.where(assigned > 0, assigned, np.nan)[:, None]
    sharpness = distinguishability(membership, weights)
    return Classification(membership, entropy(membership, weights), weights @ membership, assigned, table, sharpness)
