"""How far apart a solution's classes lie, whatever the model."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from enumix.families.rivals import Top
from enumix.numerics.arrays import Array

SPREADS = frozenset({"variance", "covariance", "residual_variance"})
APART = 1.75  # in Mahalanobis units. Classes nearer than this that have their own variances differ mainly in those.


def squared_distances(top: Top) -> Array:
    """(classes, classes) once each pair has the same spread.

    For normal classes the symmetric Kullback-Leibler divergence is the squared Mahalanobis distance, and every model
    has one.
    """
    model, theta, _ = top
    joint, squared = model.log_joint(theta), np.zeros((model.classes, model.classes))
    members = np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True)) * model.weights[:, None]
    members /= members.sum(axis=0)
    spreads = np.array([record.kind in SPREADS and not record.shared for record in model.records])
    for one, other in combinations(range(model.classes), 2):
        if spreads.any():
            values = model.report(theta).copy()
            values[:, spreads] = np.average(values[[one, other]][:, spreads], axis=0, weights=values[[one, other], 0])
            joint = model.log_joint(model.working(values))
        log_ratio = joint[:, one].clip(-1e6) - joint[:, other].clip(-1e6)
        squared[one, other] = squared[other, one] = (members[:, one] - members[:, other]) @ log_ratio
    return np.nan_to_num(squared, nan=1e6)


def groups_apart(squared: Array, shares: Array) -> int:
    """How many groups remain when classes whose means lie close together are merged."""
    return _after_merging(squared, shares, lambda distances, _: distances - APART)


def peaks(squared: Array, shares: Array) -> int:
    """How many groups remain when classes without a dip in the density between them are merged."""
    return _after_merging(squared, shares, _room_for_a_dip)


def _room_for_a_dip(distances: Array, log_odds: Array) -> Array:
    """Positive where two normal classes give two modes: the less equal they are, the further apart they must lie."""
    root = np.sqrt((distances**2 - 4).clip(0))
    greatest_log_odds = distances * root / 2 - 2 * np.log((distances.clip(2) + root) / 2)
    return greatest_log_odds - np.abs(log_odds) + (distances - 2).clip(max=0)


def _after_merging(squared: Array, shares: Array, room: Callable[[Array, Array], Array]) -> int:
    """In the pair with the least `room` the larger class takes in the smaller, for as long as that is negative."""
    distances, shares = np.sqrt(squared.clip(0)), shares.copy()
    while True:
        rooms = room(distances, np.log(shares[:, None] / shares))
        np.fill_diagonal(rooms, np.inf)
        if not rooms.min() < 0:
            return len(shares)
        smaller, larger = sorted(np.unravel_index(rooms.argmin(), rooms.shape), key=shares.__getitem__)
        shares[larger] += shares[smaller]
        distances, shares = np.delete(np.delete(distances, smaller, 0), smaller, 1), np.delete(shares, smaller)
