"""Indicators with a floor or a ceiling. No profile model has those, and a pile of tied scores passes for a class.

So the count is settled on a copy of the data in which each pile is spread over the tail that it hides.
"""

from dataclasses import replace

import numpy as np

from enumix.data.sets import Data, Profiles
from enumix.families.rivals import piled_ends
from enumix.numerics.arrays import Array

LEAST_PILE = 0.04  # the share of an indicator's scores
SWEEPS = 20


def without_piles(data: Data, rng: np.random.Generator) -> Profiles | None:
    """Each piled score drawn from beyond its bound, given the person's other scores. None if there is no pile."""
    if not isinstance(data, Profiles):
        return None
    sides = np.zeros(data.scores.shape)  # -1 on a floor and 1 on a ceiling
    for indicator, column in enumerate(data.scores.T):
        for sign, (value, _) in piled_ends(column[~np.isnan(column)], LEAST_PILE).items():
            sides[column == value, indicator] = sign
    sides[:, (sides != 0).sum(axis=0) > 0.9 * (~np.isnan(data.scores)).sum(axis=0)] = 0  # no tail can be made out
    if not sides.any():
        return None
    from scipy.special import ndtri

    ranks = [_edges(column) for column in data.scores.T]
    below, above = (ndtri(np.column_stack(each)) for each in zip(*ranks, strict=True))
    normal, scores = _normal_scores(below, above, rng), data.scores.copy()
    for column, own, side in zip(scores.T, normal.T, sides.T, strict=True):
        inner = np.flatnonzero((side == 0) & ~np.isnan(column))
        for sign in np.unique(side[side != 0]):
            # The scores go on beyond the bound with the slope that the nearest third of them has.
            near, pile = inner[np.argsort(-sign * own[inner])[: max(3, len(inner) // 3)]], side == sign
            edge = sign * (sign * own[pile]).min()
            slope = (column[near] - column[pile][0]).sum() / (own[near] - edge).sum()
            column[pile] += slope * (own[pile] - edge)
    return replace(data, scores=scores)


def _edges(column: Array) -> tuple[Array, Array]:
    """The shares of the scores below each, and up to it. A missing score could be anywhere."""
    known, missing = np.sort(column[~np.isnan(column)]), np.isnan(column)
    below, up_to = (np.searchsorted(known, column, side) / len(known) for side in ("left", "right"))
    return np.where(missing, 0, below), np.where(missing, 1, up_to)


def _normal_scores(below: Array, above: Array, rng: np.random.Generator) -> Array:
    """A draw within these limits from a Gaussian copula, whose correlations are estimated along the way."""
    from scipy.special import ndtr, ndtri

    values, precision = np.zeros(below.shape), np.eye(below.shape[1])
    for _ in range(SWEEPS):
        for own, row in enumerate(precision):
            centre, sd = values[:, own] - values @ row / row[own], row[own] ** -0.5
            low, high = (ndtr((limit[:, own] - centre) / sd) for limit in (below, above))
            drawn = centre + sd * ndtri((low + (high - low) * rng.random(len(low))).clip(1e-9, 1 - 1e-9))
            values[:, own] = drawn.clip(below[:, own], above[:, own])
        precision = np.linalg.inv(0.99 * np.atleast_2d(np.corrcoef(values.T)) + 0.01 * np.eye(len(precision)))
    return values
