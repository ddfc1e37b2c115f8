"""What a user would see in repeated measures, as numbers to set beside those of data simulated from a fit.

Nothing here knows the model, so every kind of outcome is checked in the same way.
"""

import numpy as np

from enumix.data.sets import Panel
from enumix.families.growth.waves import dropout_weights, waves_of
from enumix.numerics.arrays import Array

MOST_WAVES = 8
LEVELS = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
PILE_SHARE, PILE_COUNT = 0.01, 5  # the least that counts as a pile at the lowest or the highest value
FEWEST = 20  # persons behind a correlation, and residuals behind their moments


def piles(outcome: Array) -> tuple[bool, bool]:
    """Whether the outcomes pile up at their lowest value, and at their highest."""
    least = max(PILE_SHARE * len(outcome), PILE_COUNT)
    return bool((outcome == outcome.min()).sum() >= least), bool((outcome == outcome.max()).sum() >= least)


def cuts_between(outcome: Array) -> Array:
    """The points halfway between neighbouring values. A continuous model of rounded scores is judged fairly there."""
    distinct = np.unique(outcome)
    return (distinct[1:] + distinct[:-1]) / 2 if len(distinct) > 1 else distinct


class Summaries:
    """Of any outcomes at the persons and times of `data`, whose own outcomes set the cut points."""

    def __init__(self, data: Panel) -> None:
        self._data, self._wave = data, waves_of(data, MOST_WAVES)
        wave, outcome, waves = self._wave, data.outcome, int(self._wave.max()) + 1
        weights = dropout_weights(data, wave)
        self._weights, self._in_wave = weights / weights.sum(), weights / np.bincount(wave, weights)[wave]

        cuts = cuts_between(outcome)
        quantiles = np.array([np.quantile(outcome[wave == k], LEVELS, method="lower") for k in range(waves)])
        self._cuts = cuts[np.searchsorted(cuts, quantiles).clip(max=len(cuts) - 1)].T[:, wave]
        self._pile_cuts = cuts[[0, -1]][list(piles(outcome))]
        low, high = np.quantile(outcome, [0.025, 0.975])
        margin = (high - low) / 2 or np.inf
        self._range = low - margin, high + margin  # beyond it, one wild value would decide every moment

        self._cell = data.person * waves + wave
        self._cell_sizes = np.bincount(self._cell, minlength=data.persons * waves).reshape(-1, waves)
        self._seen, self._cell_weights = 1.0 * (self._cell_sizes > 0), self._by_cell(weights)
        self._pairs = np.nonzero(np.tril(self._seen.T @ self._seen >= FEWEST, -1))

        order = np.lexsort((data.time, data.person))
        before, middle, after = order[:-2], order[1:-1], order[2:]
        inner = (data.person[before] == data.person[after]) & (data.time[before] < data.time[after])
        self._triples = before, middle, after = before[inner], middle[inner], after[inner]
        self._along = (data.time[middle] - data.time[before]) / (data.time[after] - data.time[before])
        self._own: dict[str, Array] = {}

    def of(self, data: Panel) -> dict[str, Array]:
        if data.outcome is not self._data.outcome:
            return self._of(data.outcome)
        self._own = self._own or self._of(data.outcome)
        return self._own

    def _of(self, outcome: Array) -> dict[str, Array]:
        tame = outcome.clip(*self._range)
        mean = self._by_wave(tame)
        deviation = tame - mean[self._wave]
        sd = np.sqrt(self._by_wave(deviation * deviation))
        standard = deviation / (sd + 1e-9 * sd.max() + 1e-300)[self._wave]
        found = {"mean_curve": mean, "spread_over_time": sd}
        if len(self._pile_cuts):
            found["piles"] = np.concatenate([self._by_wave(outcome < cut) for cut in self._pile_cuts])
        found["skewness"] = self._by_wave(standard * standard * standard)
        found["distribution"] = (outcome < self._cuts) @ self._weights
        correlations = self._correlations(standard)
        if len(self._along) >= FEWEST:
            residual, weights = self._residuals(outcome), self._weights[self._triples[2]]
            weights = weights / weights.sum()
            residual -= weights @ residual
            residual /= np.sqrt(weights @ residual**2) + 1e-300
            squares = residual * residual
            found["residual_kurtosis"] = np.log1p([weights @ (squares * squares)])
            found["residual_skewness"] = np.arcsinh([weights @ (squares * residual)])
            # Long series are pooled into few waves, which would hide how neighbouring observations are related.
            correlations = np.append(correlations, weights @ self._residuals(standard) ** 2)
        return found | ({"correlations": correlations} if len(correlations) else {})

    def _by_wave(self, values: Array) -> Array:
        return np.bincount(self._wave, self._in_wave * values)

    def _by_cell(self, values: Array) -> Array:
        """(persons, waves) means, 0 where a person has no observation."""
        sizes = self._cell_sizes
        return np.bincount(self._cell, values, sizes.size).reshape(sizes.shape) / sizes.clip(1)

    def _correlations(self, standard: Array) -> Array:
        """Of each pair of waves, over those seen in both, who have their weights at the later one."""
        values, weights = self._by_cell(standard), self._cell_weights
        products = (weights * values).T @ values
        squares = ((weights * values * values).T @ self._seen) * (weights.T @ (values * values))
        return products[self._pairs] / (np.sqrt(squares[self._pairs]) + 1e-300)

    def _residuals(self, values: Array) -> Array:
        """Each observation's distance from the line through its two neighbours, in which a person's curve cancels."""
        (before, middle, after), along = self._triples, self._along
        return (values[middle] - (1 - along) * values[before] - along * values[after]) / np.sqrt(1 - along + along**2)
