"""Classes that differ in spread alone. They describe whose scores vary more or less, and not kinds of person."""

import numpy as np

from enumix.families.rivals import Top
from enumix.numerics.arrays import Array

SPREADS = frozenset({"variance", "covariance", "residual_variance"})
APART = 1.75  # in Mahalanobis units. Two equal normal classes have a dip between them only from 2.


def groups_apart(top: Top) -> int:
    """How many groups remain when classes whose means lie close together are merged, the nearest first."""
    squared, shares = squared_distances(top), top.theta[:, 0].copy()
    np.fill_diagonal(squared, np.inf)
    while squared.min() < APART**2:
        kept, merged = np.unravel_index(squared.argmin(), squared.shape)
        weight = shares[kept] / (shares[kept] + shares[merged])
        to_centre = weight * squared[kept] + (1 - weight) * squared[merged] - weight * (1 - weight) * squared.min()
        squared[kept] = squared[:, kept] = to_centre
        shares[kept] += shares[merged]
        squared, shares = np.delete(np.delete(squared, merged, 0), merged, 1), np.delete(shares, merged)
    return len(shares)


def squared_distances(top: Top) -> Array:
    """Between the classes once all have the same spread.

    For normal classes the symmetric Kullback-Leibler divergence is the squared Mahalanobis distance, and every model
    has one.
    """
    model, theta, _ = top
    values, spreads = model.report(theta).copy(), [record.kind in SPREADS for record in model.records]
    values[:, spreads] = values[:, 0] @ values[:, spreads]
    members = model.membership(theta[None]) * model.weights[:, None]
    mean_fit = (members / members.sum(axis=0)).T @ model.log_joint(model.working(values))
    divergence = np.diag(mean_fit)[:, None] - mean_fit
    return np.nan_to_num(divergence + divergence.T, nan=np.inf, posinf=np.inf)
