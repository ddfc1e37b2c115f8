"""Statistics that grow with misfit, for posterior predictive checks."""

import math

import numpy as np

from enumix.families.growth.layout import Layout
from enumix.families.growth.persons import OwnCurves, Persons
from enumix.numerics.arrays import Array
from enumix.numerics.jit import jit

TIME_BINS = 8


class Discrepancies:
    """Of any outcomes on one set of persons and times."""

    def __init__(self, persons: Persons, time: Array, layout: Layout) -> None:
        self._persons, self._layout, self._own = persons, layout, OwnCurves(persons)
        informative = self._own.leverage < 1 - 1e-6
        self._informative = int(informative.sum())
        self._scale = informative / np.sqrt((1 - self._own.leverage).clip(1e-6))
        edges = np.unique(time)
        if len(edges) > TIME_BINS:
            edges = np.unique(np.quantile(time, np.arange(1, TIME_BINS + 1) / TIME_BINS, method="higher"))
        self._bin = np.searchsorted(edges, time)
        self._bin_sizes = np.bincount(self._bin)

    def of(self, outcome: Array, theta: Array) -> dict[str, float]:
        layout, shares, sizes = self._layout, theta[:, 0], self._bin_sizes
        centre = shares @ theta[:, layout.means]
        apart = theta[:, layout.means] - centre
        covariance = (apart.T * shares) @ apart
        covariance[: layout.q, : layout.q] += np.tensordot(shares, layout.covariances(theta), 1)
        sums = np.zeros((2, len(sizes)))
        _sum_deviations(self._persons, outcome, centre, covariance, shares @ theta[:, layout.variance], self._bin, sums)
        overall = sums.sum(axis=1) / len(outcome)
        between_times = (sums / sizes - overall[:, None]) ** 2 @ sizes / len(outcome)
        statistics = {"mean_curve": between_times[0], "spread_over_time": between_times[1] / overall[1] ** 2}
        if self._informative > 10:
            residual = self._own.residuals(outcome) * self._scale
            residual /= np.sqrt(residual @ residual / self._informative) + 1e-300
            squares = residual * residual
            statistics["residual_kurtosis"] = squares @ squares / self._informative
            statistics["residual_skewness"] = abs(squares @ residual) / self._informative
        return statistics


@jit
def _sum_deviations(
    persons: Persons, outcome: Array, centre: Array, covariance: Array, noise: Array, bins: Array, sums: Array
) -> None:
    """Sum by bin the outcomes' standardised distances from the mixture's mean curve, and their squares."""
    for t in range(len(outcome)):
        deviation, variance = outcome[t], noise[persons.slot[t]]
        for i in range(len(centre)):
            deviation -= persons.design[t, i] * centre[i]
            for j in range(len(centre)):
                variance += persons.design[t, i] * covariance[i, j] * persons.design[t, j]
        deviation /= math.sqrt(variance)
        sums[0, bins[t]] += deviation
        sums[1, bins[t]] += deviation * deviation
