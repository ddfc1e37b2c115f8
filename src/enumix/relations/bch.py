"""The estimator of Bolck, Croon and Hagenaars: class means, with weights that undo the errors of classification."""

import numpy as np

from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.relations.classes import Classes

LARGEST_CONDITION = 1e4


def classification_matrix(membership: Array, assigned: Array, counts: Array) -> Array:
    """(true class, assigned class): the chance of each assignment. `assigned` is (ids, classes) of 0 and 1."""
    members = membership.T * counts
    return members @ assigned / members.sum(axis=1, keepdims=True)


class BCH:
    """A weighted regression of the outcomes on the class and on adjusting variables, whose slopes classes share.

    `estimate` is (outcomes, classes): the means at the adjusting variables' own means. A person counts in every class,
    with the row of the inverse classification matrix that belongs to their most likely class.
    """

    def __init__(self, outcomes: Array, adjusting: Array, classes: Classes, counts: Array) -> None:
        """`outcomes` and `adjusting` have a row for each id. Those with any NaN are left out."""
        self.used = ~np.isnan(np.hstack([outcomes, adjusting])).any(axis=1)
        self._counts, self._kept = counts, counts * self.used
        self._assigned = classes.as_certain().membership
        self.outcomes, given = (np.where(self.used[:, None], values, 0.0) for values in (outcomes, adjusting))
        centred = given - np.average(given, axis=0, weights=self._kept)
        self.adjusting = centred / np.sqrt(np.average(centred**2, axis=0, weights=self._kept))
        columns = np.column_stack([np.ones(len(counts)), self.adjusting, self.outcomes])
        self._sums = (self._assigned.T * self._kept) @ columns
        self._products = (self.adjusting.T * self._kept) @ columns[:, 1:]

        if np.linalg.cond(classification_matrix(classes.membership, self._assigned, counts)) > LARGEST_CONDITION:
            raise InputError(
                "the classes overlap so much that the errors of classification cannot be undone, as when a class is "
                "nobody's most likely one; relate a solution with fewer classes"
            )
        inverse = self._inverse(classes)
        self.sizes = inverse.T @ self._sums[:, 0]
        if (self.sizes < 1).any():
            raise InputError(f"hardly anyone in class {self.sizes.argmin() + 1} has a value of it")
        coefficients = self.coefficients(classes)
        influence = np.linalg.inv(self._equations(inverse)[0]) @ self._terms(coefficients, inverse, classes.membership)
        count = len(inverse)
        self.estimate, self.influence = coefficients[:count].T, influence[:, :count].swapaxes(1, 2)
        self.slope_influence = influence[:, count:]

    def under(self, classes: Classes) -> Array:
        return self.coefficients(classes)[: len(self.sizes)].T

    def coefficients(self, classes: Classes) -> Array:
        """(classes + adjusting terms, outcomes): the means, then the slopes."""
        return np.linalg.solve(*self._equations(self._inverse(classes)))

    def _inverse(self, classes: Classes) -> Array:
        return np.linalg.inv(classification_matrix(classes.membership, self._assigned, self._counts))

    def _equations(self, inverse: Array) -> tuple[Array, Array]:
        """The two sides of the normal equations."""
        terms = self.adjusting.shape[1]
        sizes, adjusting, outcomes = np.split(inverse.T @ self._sums, [1, 1 + terms], axis=1)
        left = np.block([[np.diag(sizes[:, 0]), adjusting], [adjusting.T, self._products[:, :terms]]])
        return left, np.vstack([outcomes, self._products[:, terms:]])

    def _terms(self, coefficients: Array, inverse: Array, membership: Array) -> Array:
        """(ids, equations, outcomes): what a person adds to the equations, directly and through the matrix."""
        means, slopes = np.split(coefficients, [len(inverse)])
        weights, shares = self._assigned @ inverse, membership / (self._counts @ membership)
        design = np.column_stack([np.ones(len(weights)), self.adjusting])
        terms = np.zeros((len(weights), *coefficients.shape))
        for g, mean in enumerate(means):
            residuals = (self.outcomes - self.adjusting @ slopes - mean) * self.used[:, None]
            own = design[:, :, None] * residuals[:, None, :]
            totals = np.tensordot(weights.T * self._counts, own, 1)
            changes = shares * (weights[:, g, None] - (np.arange(len(means)) == g))
            added = weights[:, g, None, None] * own - np.tensordot(changes, totals, 1)
            terms[:, g] = added[:, 0]
            terms[:, len(means) :] += added[:, 1:]
        return terms
