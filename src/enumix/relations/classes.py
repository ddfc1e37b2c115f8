"""The fitted classes, and how their uncertainty passes into anything that is estimated from them.

Every variance here is a sum of squared influences: how far one more copy of a person would move an estimate. A person
moves it directly, and also by moving the fit's parameters, by their covariance times the person's score.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import logsumexp

from enumix.enumeration.results import Solution
from enumix.mixture.part import Simulated
from enumix.numerics.arrays import Array
from enumix.posterior.thinning import evenly

STEP = 1e-3  # in the free coordinates, in which a person's information is near 1
LEAST_INFORMATION = 0.01  # a direction with less is redundant, or runs along a bound such as a probability of 0
SAME_CLASSES = 0.1  # of the persons' probability may lie in other classes at the maximum than under the posterior
COVARIANCE_DRAWS = 500


class Classes(NamedTuple):
    """Each field is (ids, classes)."""

    log_density: Array  # of a person's observations, given the class
    membership: Array

    def as_certain(self) -> "Classes":
        """As if everyone's most likely class were their true one."""
        assigned = np.eye(self.membership.shape[1])[self.membership.argmax(axis=1)]
        return Classes(np.where(assigned > 0, 0.0, -np.inf), assigned)


class Estimator(Protocol):
    estimate: Array
    influence: Array  # (ids, *estimate.shape) with the fit's parameters held

    def under(self, classes: Classes) -> Array:
        """The estimate under slightly different parameters of the fit."""


class FittedClasses:
    """At the maximum of the likelihood if it has the posterior's classes, and otherwise at the posterior mean."""

    def __init__(self, solution: Solution, order: Array | None = None) -> None:
        """`order` lists the fitted classes in the order that is wanted."""
        assert solution.model is not None and solution.classification is not None
        self.model, self.counts = solution.model, solution.model.data.counts
        self._order = np.arange(solution.classes) if order is None else order
        self._draws: Array | None = None
        if solution.maximum is not None and self._has_the_classes(solution.maximum.theta, solution):
            self._theta = solution.maximum.theta
        else:
            self._draws = evenly(solution.theta, COVARIANCE_DRAWS)
            self._theta = self.model.completed(solution.theta.mean(axis=0))
        self.classes = self._evaluate(self._theta)[0]

    @property
    def basis(self) -> str:
        return "maximum of the likelihood" if self._draws is None else "posterior mean"

    def _has_the_classes(self, theta: Array, solution: Solution) -> bool:
        """Whether no class has traded more than a few of its members."""
        assert solution.classification is not None
        reported = solution.classification.membership[self.model.point][:, self._order]
        moved = self.counts @ np.abs(self._evaluate(theta)[0].membership - reported) / 2
        return solution.fit is None or bool(
            moved.sum() < SAME_CLASSES * self.counts.sum()
            and (moved < 3 * SAME_CLASSES * (self.counts @ reported)).all()
        )

    def _evaluate(self, theta: Array) -> tuple[Classes, Array]:
        """The classes at one `theta`, and each point's log-likelihood."""
        model, membership = self.model, self.model.membership_model
        joint = model.log_joint(theta)
        total = logsumexp(joint, axis=1, keepdims=True)
        chances = membership.chances(model.own(theta, membership), Simulated(membership.data, np.empty(0)))
        density = joint - np.log(np.maximum(chances, np.finfo(float).tiny))
        by_id = (values[model.point][:, self._order] for values in (density, np.exp(joint - total)))
        return Classes(*by_id), total[:, 0]

    def covariances(self, estimators: Sequence[Estimator]) -> list[Array]:
        """Of each flattened estimate, with the uncertainty in the classes. Derivatives are central differences."""
        climber = self.model.climber(self._theta)
        centre = climber.position()

        def at(position: Array) -> list[Array]:
            gradient = climber.move_to(position)[1]
            classes, log_likelihood = self._evaluate(climber.theta)
            return [gradient, log_likelihood, *(estimator.under(classes).ravel() for estimator in estimators)]

        differences = (
            [(up - down) / (2 * STEP) for up, down in zip(at(centre + step), at(centre - step), strict=True)]
            for step in STEP * np.eye(len(centre))
        )
        hessian, scores, *slopes = (np.array(rows) for rows in zip(*differences, strict=True))
        spread = self._parameter_covariance(hessian)
        return [
            covariance(estimator, self.counts, (scores.T @ (spread @ slope))[self.model.point])
            for estimator, slope in zip(estimators, slopes, strict=True)
        ]

    def _parameter_covariance(self, hessian: Array) -> Array:
        if self._draws is not None:
            return np.cov([self.model.climber(draw).position() for draw in self._draws], rowvar=False)
        information, directions = np.linalg.eigh(-(hessian + hessian.T) / 2)
        free = information > LEAST_INFORMATION
        return directions[:, free] / information[free] @ directions[:, free].T


def covariance(estimator: Estimator, counts: Array, through_the_fit: Array | float = 0.0) -> Array:
    influence = estimator.influence.reshape(len(counts), -1) + through_the_fit
    return (influence.T * counts) @ influence
