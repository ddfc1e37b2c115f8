"""Giving a model's draws one consistent labelling, largest share first."""

import numpy as np

from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.posterior.criteria import batch_error
from enumix.posterior.relabelling import match, permutations, reorder
from enumix.sampling.fit import pooled

TIED_ERRORS = 4  # two shares within this many Monte Carlo errors are tied
TIED_AT_MOST = 0.02
PIVOTS = 32


def relabel(model: Model, theta: Array) -> Array:
    """`theta` (chains, draws, classes, columns) relabelled, unless priors that differ by class fix the labels."""
    if model.classes == 1 or not model.exchangeable:
        return theta
    draws = pooled(theta)
    features = _features(model, draws)
    draws = reorder(draws, permutations(features, _pivot(features, draws[..., 0])))
    return draws.take(_by_share(model, draws), axis=1).reshape(theta.shape)


def aligned(model: Model, theta: Array, target: Array) -> Array:
    """One `theta` with its classes in the order of those of `target` that they most resemble."""
    return theta[class_order(model, theta, model, target)]


def class_order(model: Model, theta: Array, other: Model, target: Array) -> Array:
    """That order, where `target` may be of another model that has the same parts."""
    return match(_features(model, theta), _features(other, target))


def _features(model: Model, theta: Array) -> Array:
    return np.concatenate([np.sqrt(theta[..., :1]), model.signature(theta)], axis=-1)


def _pivot(features: Array, shares: Array) -> Array:
    """A typical draw: of a few, the one nearest to the others, by each class's distance to its closest counterpart."""
    step = -(-len(features) // PIVOTS)
    few = features[::step]
    flat = pooled(few)
    squares = (flat**2).sum(axis=1)
    distances = (squares[:, None] + squares - 2 * flat @ flat.T).reshape(*few.shape[:2], *few.shape[:2])
    return few[np.einsum("abg,bg->a", distances.min(axis=1), shares[::step]).argmin()]


def _by_share(model: Model, draws: Array) -> Array:
    """By falling share. Shares too close for the draws to order are ordered by something that no seed changes.

    That is their size at the nearest maximum of the likelihood, if the analysis seeks maxima, and else by signature.
    """
    shares = draws[..., 0]
    order = np.argsort(-shares.mean(axis=0), kind="stable")
    gaps = -np.diff(shares[:, order], axis=1).T
    apart = [gap.mean() > min(TIED_ERRORS * batch_error(gap), TIED_AT_MOST) for gap in gaps]
    if all(apart):
        return order
    centre = draws.mean(axis=0)[order]
    sizes = np.zeros(model.classes)
    if model.analysis.starts:
        top, log_likelihood = model.maximise(centre, polish=True)
        if np.isfinite(log_likelihood):
            sizes = top[:, 0].round(4)
    signatures = model.signature(centre)
    ranges = np.ptp(signatures, axis=0)
    levels = signatures[:, np.flatnonzero(ranges >= ranges.max() / 3)[0]]
    return order[np.lexsort((-levels, -sizes, np.cumsum([0, *apart])))]
