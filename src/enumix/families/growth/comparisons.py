"""The data beside data simulated from a fit, for figures. The data alone set the axes, so that models can be compared.

`outcomes` is (1 + replicates, observations): the data's, then the replicates'.
"""

import numpy as np

from enumix.data.sets import Panel
from enumix.families.display import Comparison, Curves, band
from enumix.families.growth.summaries import cuts_between
from enumix.families.growth.waves import dropout_weights, means_by, waves_of
from enumix.numerics.arrays import Array

MOST_WAVES, MOST_PANELS = 12, 6
PERCENTILES = (90, 50, 10)
MOST_SHARES = 4  # lines in a figure
BINS = 20
MOST_VALUES = 40  # that each get a bin: even bins would take one and two of them by turns


def has_few_values(data: Panel) -> bool:
    """Whether percentiles would say little, because they can take so few values."""
    return len(np.unique(np.quantile(data.outcome, np.linspace(0.02, 0.98, 49), method="lower"))) <= 7


def _beside(x: Array, values: Array, x_name: str, y_name: str) -> Curves:
    return Curves(x, values[0], *band(values[1:])[1:], x_name, y_name)


def over_time(data: Panel, outcomes: Array) -> Comparison:
    """Percentiles at each wave or, of an outcome with few values, the shares above some of them."""
    wave = waves_of(data, MOST_WAVES)
    weights, times = dropout_weights(data, wave), means_by(wave, data.time)
    groups = [np.flatnonzero(wave == k) for k in np.argsort(times)]
    if has_few_values(data):
        distinct, cuts = np.unique(data.outcome), cuts_between(data.outcome)
        levels = np.quantile(data.outcome, np.linspace(0.05, 0.9, MOST_SHARES), method="lower")
        at = np.unique(np.searchsorted(cuts, levels).clip(max=len(cuts) - 1))
        above = outcomes[:, None] > cuts[at, None]
        values = [np.average(above[..., rows], axis=-1, weights=weights[rows]) for rows in groups]
        names, y_name = tuple(f"Above {value:.4g}" for value in distinct[at]), f"Share of {data.outcome_name}"
    else:
        values = [
            np.percentile(outcomes[:, rows], PERCENTILES, axis=1, weights=weights[rows], method="inverted_cdf").T
            for rows in groups
        ]
        names = tuple("Median" if level == 50 else f"{level}th percentile" for level in PERCENTILES)
        y_name = data.outcome_name
    return Comparison(_beside(np.sort(times), np.stack(values, axis=-1), data.time_name, y_name), names)


def at_each_wave(data: Panel, outcomes: Array) -> Comparison:
    """A histogram for each wave, as a line: the share of the outcomes that lie nearest to each x."""
    wave, centres = waves_of(data, MOST_PANELS), _bin_centres(data.outcome)
    weights, times = dropout_weights(data, wave), means_by(wave, data.time)
    weights, shape = weights / np.bincount(wave, weights)[wave], (len(times), len(centres))
    cells = wave * len(centres) + np.searchsorted(cuts_between(centres), outcomes)
    shares = np.array([np.bincount(row, weights, shape[0] * shape[1]).reshape(shape) for row in cells])
    names = []
    for own in (data.time[wave == k] for k in np.argsort(times)):
        ends = dict.fromkeys(f"{end:.4g}" for end in (own.min(), own.max()))
        names.append(f"{data.time_name}: {' to '.join(ends)}")
    return Comparison(_beside(centres, shares[:, np.argsort(times)], data.outcome_name, "Share"), tuple(names))


def _bin_centres(outcome: Array) -> Array:
    """A pile at either end falls on a centre, and two more on each side show what a model puts beyond the data."""
    low, high = np.quantile(outcome, 0.005, method="lower"), np.quantile(outcome, 0.995, method="higher")
    inner = np.unique(outcome.clip(low, high) if high > low else outcome)
    if len(inner) > BINS and (inner % 1 == 0).all():
        width = np.ceil((high - low) / BINS)
        steps = width * np.arange((high - low) // width + 2)
        inner = high - steps[::-1] if (outcome == high).sum() > (outcome == low).sum() else low + steps
    elif len(inner) > min(MOST_VALUES, max(BINS, len(outcome) // 5)):
        inner = np.linspace(low, high, BINS)
    beyond = (np.median(np.diff(inner)) if len(inner) > 1 else 1.0) * np.arange(1, 3)
    return np.r_[inner[0] - beyond[::-1], inner, inner[-1] + beyond]
