"""Each person's observations in working units, and their reduction to what a normal density needs.

With X the growth terms and y the outcomes, a person is the Gram matrix X'X and the features (1, y'y, X'y, and the lower
triangle of h h', where h is the first q entries of X'y). Given the Gram matrix the log density is linear in the
features, and their sums over a class are its sufficient statistics. Persons with the same Gram matrix form a pattern.
"""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array


class Observations(NamedTuple):
    """Sorted by person."""

    first: Array  # (persons + 1,) where each person's observations begin
    design: Array  # (observations, p + k)
    outcome: Array  # (observations,)
    slot: Array  # (observations,) the occasion's rank, where occasions have parameters of their own; else 0

    def curves(self, coefficients: Array) -> Array:
        """At each observation, the leading columns of the design times that person's row of `coefficients`."""
        occasions, values = np.diff(self.first), np.zeros(len(self.outcome))
        for column, own in zip(self.design.T, coefficients.T, strict=False):
            values += column * own.repeat(occasions)
        return values


class Moments(NamedTuple):
    pattern: Array  # (persons,)
    occasions: Array  # (patterns,) how many observations each member has
    gram: Array  # (patterns, p, p)
    features: Array  # (persons, features)


def moments(observations: Observations, p: int, q: int) -> Moments:
    terms, outcome, counts = observations.design[:, :p], observations.outcome, np.diff(observations.first)

    def sums(values: Array) -> Array:
        return np.add.reduceat(values, observations.first[:-1])

    gram = np.stack([sums(terms * column[:, None]) for column in terms.T], axis=1)
    keys = np.column_stack([counts, gram.reshape(len(counts), -1)])
    _, example, pattern = np.unique(keys.view(f"V{keys[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    cross = sums(terms * outcome[:, None])
    rows, columns = np.tril_indices(q)
    features = np.column_stack([np.ones(len(counts)), sums(outcome**2), cross, cross[:, rows] * cross[:, columns]])
    return Moments(pattern, counts[example], gram[example], np.ascontiguousarray(features))


class OwnCurves:
    """A least-squares curve through each person's own observations, which owes nothing to classes or random effects."""

    def __init__(self, observations: Observations, reduced: Moments) -> None:
        self._observations, terms = observations, observations.design[:, : reduced.gram.shape[1]]
        inverse = np.linalg.pinv(reduced.gram, rcond=1e-10, hermitian=True)
        by_row = inverse[reduced.pattern.repeat(np.diff(observations.first))]
        self._solver = np.einsum("nij,nj->in", by_row, terms, order="C")
        self.leverage = (self._solver * terms.T).sum(axis=0)

    def residuals(self, outcome: Array) -> Array:
        coefficients = np.add.reduceat(self._solver * outcome, self._observations.first[:-1], axis=1)
        return outcome - self._observations.curves(coefficients.T)

    def noise(self, outcome: Array) -> float:
        """The variance about these curves; a quarter of the whole where they leave no degrees of freedom."""
        freedom = len(outcome) - self.leverage.sum()
        return max(float((self.residuals(outcome) ** 2).sum() / freedom), 1e-8) if freedom > 4.5 else 0.25
