"""The two-step estimator of Bakk and Kuha: a multinomial logit for the class, with each class's density held fixed."""

import numpy as np
from scipy.special import softmax

from enumix.errors import FitError
from enumix.families.priors import Logits
from enumix.numerics.arrays import Array
from enumix.relations.classes import Classes

SEPARATED = 20.0  # the standard error of a log odds ratio per SD, beyond which the maximum lies at infinity
MOST_STEPS, LONGEST_STEP, TOLERANCE = 100, 2.0, 1e-10


class TwoStep:
    """`estimate` is (1 + terms, classes) in the predictors' units: the intercept first, and 0 for the first class.

    Where a predictor separates a class from the others, a weak normal prior keeps the estimate finite.
    """

    def __init__(self, predictors: Array, classes: Classes, counts: Array) -> None:
        """`predictors` is (ids, terms). Those with any NaN are left out."""
        self.used = ~np.isnan(predictors).any(axis=1)
        self._counts, given = counts[self.used], predictors[self.used]
        self.centre = np.average(given, axis=0, weights=self._counts)
        scale = np.sqrt(np.average((given - self.centre) ** 2, axis=0, weights=self._counts))
        self._design = np.column_stack([np.ones(len(given)), (given - self.centre) / scale])
        self._to_user = np.diag(np.append(1.0, 1 / scale))
        self._to_user[0, 1:] = -self.centre / scale

        density, shares = classes.log_density[self.used], counts @ classes.membership + 0.5
        start = np.zeros((self._design.shape[1], len(shares) - 1))
        start[0] = np.log(shares[1:] / shares[0])
        self._precision = np.zeros((start.size, start.size))
        self.separated = not self._climb(start, density)
        if self.separated:
            # Independent priors on all the classes' coefficients, as a prior on their differences from the first.
            variances = np.append(Logits().intercept_sd, np.full(len(scale), Logits().sd)) ** 2 / 2
            self._precision = np.kron(np.diag(1 / variances), np.eye(len(shares) - 1) - 1 / len(shares))
            if not self._climb(start, density):
                raise FitError("the predictors' effects on the classes cannot be estimated")
        self.estimate = self._reported(self._coefficients)
        scores = self._design[:, :, None] * self._residuals(self._coefficients, density)[:, None, :]
        self.influence = np.zeros((len(counts), *self.estimate.shape))
        self.influence[self.used] = self._reported(
            (scores.reshape(len(given), -1) @ self._inverse).reshape(scores.shape)
        )

    @property
    def posterior_covariance(self) -> Array:
        """Of the flattened estimate, from the curvature. Under separation, influences would understate it."""
        reported = self._reported(np.eye(len(self._inverse)).reshape(-1, *self._coefficients.shape))
        reported = reported.reshape(len(reported), -1)
        return reported.T @ self._inverse @ reported

    def under(self, classes: Classes) -> Array:
        step = self._inverse @ self._gradient(self._coefficients, classes.log_density[self.used])
        return self._reported(self._coefficients + step.reshape(self._coefficients.shape))

    def _reported(self, coefficients: Array) -> Array:
        return np.insert(self._to_user @ coefficients, 0, 0.0, axis=-1)

    def _logits(self, coefficients: Array) -> Array:
        return self._design @ np.insert(coefficients, 0, 0.0, axis=1)

    def _residuals(self, coefficients: Array, density: Array) -> Array:
        """(persons, classes - 1): the class probabilities after a person's observations, less those before."""
        logits = self._logits(coefficients)
        return (softmax(logits + density, axis=1) - softmax(logits, axis=1))[:, 1:]

    def _gradient(self, coefficients: Array, density: Array) -> Array:
        score = (self._design.T * self._counts) @ self._residuals(coefficients, density)
        return score.ravel() - self._precision @ coefficients.ravel()

    def _objective(self, coefficients: Array, density: Array) -> float:
        logits, flat = self._logits(coefficients), coefficients.ravel()
        each = np.logaddexp.reduce(logits + density, axis=1) - np.logaddexp.reduce(logits, axis=1)
        return float(self._counts @ each - flat @ self._precision @ flat / 2)

    def _information(self, coefficients: Array, density: Array) -> Array:
        """What known classes would give, less what is missing because they are not known."""
        terms, others = coefficients.shape
        information, logits = np.zeros((terms, others, terms, others)), self._logits(coefficients)
        before, after = (softmax(values, axis=1)[:, 1:] for values in (logits, logits + density))
        for g, h in np.ndindex(others, others):
            weights = before[:, g] * ((g == h) - before[:, h]) - after[:, g] * ((g == h) - after[:, h])
            information[:, g, :, h] = (self._design.T * (self._counts * weights)) @ self._design
        return information.reshape(self._precision.shape) + self._precision

    def _climb(self, coefficients: Array, density: Array) -> bool:
        """Newton's method, turned uphill where the surface is not concave. Gives whether it found a finite maximum."""
        for _ in range(MOST_STEPS):
            sizes, directions = np.linalg.eigh(self._information(coefficients, density))
            gradient = self._gradient(coefficients, density)
            self._coefficients = coefficients
            self._inverse = directions / np.maximum(np.abs(sizes), 1e-12) @ directions.T
            step = (self._inverse @ gradient).reshape(coefficients.shape)
            if gradient @ step.ravel() < TOLERANCE:
                return bool(sizes[0] > 0 and np.diag(self._inverse).max() < SEPARATED**2)
            step *= min(1, LONGEST_STEP / np.abs(step).max())
            height = self._objective(coefficients, density)
            while self._objective(coefficients + step, density) < height - 1e-12 * abs(height):
                step /= 2
            coefficients = coefficients + step
        return False
