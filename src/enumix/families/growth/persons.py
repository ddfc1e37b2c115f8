"""Each person's observations, reduced once to what the density needs.

With X the design and y the outcomes, a person is the Gram matrix X'X and the features (1, y'y, X'y, and the lower
triangle of h h', where h is the first q entries of X'y). Given the Gram matrix the log density is linear in the
features, and their sums over a class are its sufficient statistics. Persons with the same Gram matrix form a pattern.
"""

from typing import NamedTuple

import numpy as np

from enumix.families.growth.layout import Layout
from enumix.numerics.arrays import Array


class Persons(NamedTuple):
    first: Array  # (persons + 1,) where each person's observations begin
    design: Array  # (observations, p)
    outcome: Array  # (observations,)
    slot: Array  # (observations,)
    pattern: Array  # (persons,)
    gram: Array  # (patterns, p, p)
    features: Array  # (persons, features)

    def curves(self, coefficients: Array) -> Array:
        """At each observation, the curve with that person's row of `coefficients` (persons, p)."""
        occasions, values = np.diff(self.first), np.zeros(len(self.outcome))
        for term, own in zip(self.design.T, coefficients.T, strict=True):
            values += term * own.repeat(occasions)
        return values


def reduce_persons(person: Array, design: Array, outcome: Array, slot: Array, layout: Layout) -> Persons:
    counts = np.bincount(person)
    first = np.concatenate([[0], np.cumsum(counts)])

    def sums(values: Array) -> Array:
        return np.add.reduceat(values, first[:-1])

    gram = np.stack([sums(design * column[:, None]) for column in design.T], axis=1)
    keys = np.column_stack([counts, gram.reshape(len(counts), -1)])
    _, example, pattern = np.unique(keys.view(f"V{keys[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    cross = sums(design * outcome[:, None])
    rows, columns = np.tril_indices(layout.q)
    features = np.column_stack([np.ones(len(counts)), sums(outcome**2), cross, cross[:, rows] * cross[:, columns]])
    return Persons(first, design, outcome, slot, pattern, gram[example], np.ascontiguousarray(features))


class OwnCurves:
    """A least-squares curve through each person's own observations, which owes nothing to classes or random effects."""

    def __init__(self, persons: Persons) -> None:
        self._persons = persons
        inverse = np.linalg.pinv(persons.gram, rcond=1e-10, hermitian=True)
        by_row = inverse[persons.pattern.repeat(np.diff(persons.first))]
        self._solver = np.einsum("nij,nj->in", by_row, persons.design, order="C")
        self.leverage = (self._solver * persons.design.T).sum(axis=0)

    def residuals(self, outcome: Array) -> Array:
        coefficients = np.add.reduceat(self._solver * outcome, self._persons.first[:-1], axis=1)
        return outcome - self._persons.curves(coefficients.T)

    def noise(self, outcome: Array) -> float:
        """The variance about these curves; a quarter of the whole where they leave no degrees of freedom."""
        freedom = len(outcome) - self.leverage.sum()
        return max(float((self.residuals(outcome) ** 2).sum() / freedom), 1e-8) if freedom > 4.5 else 0.25
