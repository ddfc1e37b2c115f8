"""Observations grouped by time, for the checks and figures that look at each wave."""

import numpy as np

from enumix.data.sets import Panel
from enumix.numerics.arrays import Array

NEWTON_STEPS = 8
GREATEST_WEIGHT = 10.0


def waves_of(data: Panel, most: int) -> Array:
    """Each observation's wave, from 0. Where times are too many, a wave is a stretch that holds its share of them."""
    for key in (data.time, data.occasion):
        distinct, wave = np.unique(key, return_inverse=True)
        if len(distinct) <= most:
            return wave
    cuts = np.quantile(data.time, np.arange(1, most) / most)
    return np.unique(np.searchsorted(cuts, data.time, side="right"), return_inverse=True)[1]


def means_by(wave: Array, values: Array) -> Array:
    return np.bincount(wave, values) / np.bincount(wave)


def dropout_weights(data: Panel, wave: Array) -> Array:
    """A weight for each observation that undoes dropout which follows from the last outcome seen.

    Such dropout does a fit no harm, but those who stay are then unlike persons simulated from it. These are stabilised
    inverse probability weights (Robins, Hernan and Brumback 2000), from a logistic regression of leaving on the last
    outcome's standing in its wave. They are near 1 where persons leave at random.
    """
    order = np.lexsort((data.time, data.person))
    first = np.searchsorted(data.person, data.person)
    visit, stays = np.arange(data.observations) - first, np.append(np.diff(data.person) == 0, False)
    standing = data.outcome - means_by(wave, data.outcome)[wave]
    standing = np.clip(standing / (np.sqrt(means_by(wave, standing**2))[wave] + 1e-300), -3, 3)[order]
    rate = means_by(visit, stays)[visit]
    open_ = (rate > 0) & (rate < 1)
    if not open_.any():
        return np.ones(data.observations)

    x, stayed, group = standing[open_], stays[open_], np.unique(visit[open_], return_inverse=True)[1]
    linear, slope = np.log(rate[open_] / (1 - rate[open_])), 0.0
    for _ in range(NEWTON_STEPS):  # on the slope, under a standard normal prior, and on an intercept for each visit
        chance = 1 / (1 + np.exp(-linear))
        information = chance * (1 - chance) + 1e-3
        total = np.bincount(group, information)
        centred = x - (np.bincount(group, information * x) / total)[group]
        change = ((stayed - chance) @ centred - slope) / (information @ centred**2 + 1)
        linear += change * centred + (np.bincount(group, stayed - chance) / total)[group]
        slope += change
    steps, weights = np.zeros(data.observations), np.empty(data.observations)
    steps[open_] = np.log(rate[open_]) + np.logaddexp(0, -linear)
    before = np.cumsum(steps) - steps
    weights[order] = np.exp(np.minimum(before - before[first], np.log(GREATEST_WEIGHT)))
    return weights
