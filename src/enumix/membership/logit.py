"""Class probabilities that depend on predictors, by a multinomial logit.

Each class has its own coefficients of the centred and scaled predictors, and they sum to 0 over the classes. No class
is special, so draws are relabelled as usual; only `report` takes class 1 as the reference. The share is the mean
probability over the sample.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.data.sets import Data
from enumix.membership.base import SHARE, Membership
from enumix.membership.lane_climbers import LogitLanes
from enumix.membership.logit_steps import LogitClimber, LogitSampler, LogitScorer, new_logits
from enumix.mixture.arrays import in_lanes
from enumix.mixture.lane_em import BATCH
from enumix.mixture.part import Parameter, Simulated
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import lane_zeros
from enumix.posterior.blocks import spans

if TYPE_CHECKING:
    from enumix.mixture.graphs import Graph

CATEGORY_SCALE = 0.5  # the SD of a balanced dummy. A rare category's own would give its effect a far wider prior


class Logit(Membership):
    def __init__(self, data: Data, predictors: Sequence[str], classes: int, intercept_sd: float, sd: float) -> None:
        """The priors' SDs are those of a difference between two classes."""
        design = data.person_design(predictors)
        design.check()
        self.predictors, self.classes, terms = predictors, classes, 1 + len(design.names)
        centre = np.average(design.matrix, axis=0, weights=data.counts)
        spread = np.sqrt(np.average((design.matrix - centre) ** 2, axis=0, weights=data.counts))
        scale = np.where(np.isin(design.matrix, (0, 1)).all(axis=0), CATEGORY_SCALE, spread)
        self.to_user = np.diag(np.append(1.0, 1 / scale))
        self.to_user[0, 1:] = -centre / scale
        self.prior_sd = np.append(intercept_sd, np.full(terms - 1, sd)) / np.sqrt(2)
        self.priors = {"logits": {"intercept_sd": intercept_sd, "sd": sd}}
        names = ["logit", *(f"logit~{name}" for name in design.names)]
        self.parameters = (SHARE, *(Parameter(name, "membership", "logit", (k,)) for k, name in enumerate(names)))
        self.columns, self.free_parameters = 1 + terms, (classes - 1) * terms
        self.shared_coordinates = np.zeros(terms, dtype=bool)

    def bind(self, data: Data) -> None:
        self.data, self.design = data, self._design(data)
        self._weights = data.counts / data.counts.sum()
        self._logits = in_lanes(self.design, self.placed), in_lanes(data.counts, self.placed)

    def _design(self, data: Data) -> Array:
        """(ids, terms) in working units, the constant first."""
        return np.column_stack([np.ones(len(data.ids)), data.person_design(self.predictors).matrix]) @ self.to_user

    def probabilities(self, theta: Array, predictors: Array) -> Array:
        """(..., rows, classes) at `predictors` (rows, terms), dummy-coded and in the user's units."""
        return _softmax(np.column_stack([np.ones(len(predictors)), predictors]) @ self.to_user, theta)

    def chances(self, theta: Array, persons: Simulated) -> Array:
        return _softmax(self._design(persons.data), theta)

    def report(self, theta: Array) -> Array:
        contrasts = (theta[..., 1:] - theta[..., :1, 1:]) @ self.to_user.T
        return np.concatenate([theta[..., :1], contrasts], axis=-1)

    def working(self, values: Array) -> Array:
        coefficients = values[..., 1:] @ np.linalg.inv(self.to_user).T
        return np.concatenate([values[..., :1], coefficients - coefficients.mean(axis=-2, keepdims=True)], axis=-1)

    def complete(self, theta: Array) -> None:
        theta[..., 1:] -= theta[..., 1:].mean(axis=-2, keepdims=True)
        draws = theta.reshape(-1, *theta.shape[-2:])
        shares = [
            _softmax(self.design, draws[span]).mT @ self._weights
            for span in spans(len(draws), len(self.design) * self.classes)
        ]
        theta[..., 0] = np.concatenate(shares).reshape(theta.shape[:-1])

    def _with_coefficients(self, coefficients: Array) -> Array:
        theta = np.concatenate([coefficients[..., :1], coefficients], axis=-1)
        self.complete(theta)
        return theta

    def with_shares(self, shares: Array) -> Array:
        theta, logs = np.zeros((*shares.shape, self.columns)), np.log(shares)
        theta[..., 0], theta[..., 1] = shares / shares.sum(-1, keepdims=True), logs - logs.mean(-1, keepdims=True)
        return theta

    def with_values(self, theta: Array, values: Array, stated: Array) -> Array:
        if stated[0]:
            return self.with_shares(values[:, 0])
        return self._with_coefficients(self.working(values)[:, 1:])

    def free(self, theta: Array) -> Array:
        return theta[:, 1:]

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        return self._with_coefficients(rng.normal(0, self.prior_sd, (draws, self.classes, self.columns - 1)))

    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> LogitSampler:
        room = np.empty((3, self.columns - 1)), np.zeros(2)
        return LogitSampler(new_logits(theta, *self._logits), self.prior_sd**-2, *room)

    def acceptance(self, sampler: LogitSampler) -> dict[str, float]:
        return {"logits": float(sampler.moves[1] / sampler.moves[0])} if sampler.moves[0] else {}

    def climber(self, climb: Climb, *, polish: bool) -> LogitClimber:
        return LogitClimber(new_logits(climb.theta, *self._logits), climb.free, climb.score)

    def lane_climber(self, theta: Array, safe: Array) -> LogitLanes:
        (design, weights), classes, terms = self._logits, self.classes, self.columns - 1
        by_place = design.swapaxes(0, 1).reshape(terms, -1).astype(np.float32, order="C"), weights.ravel()
        sums = lane_zeros(classes, terms), lane_zeros(classes, terms, terms), lane_zeros(terms)
        return LogitLanes(theta, *by_place, lane_zeros(classes, BATCH, dtype=np.float32), *sums)

    def scorer(self, theta: Array, visits: Array, fineness: float) -> LogitScorer:
        return LogitScorer(theta, self.design)

    def graph(self) -> "Graph":
        from enumix.membership.pymc import logit_graph

        return logit_graph(self.design, self.classes, self.prior_sd, self.to_user)


def _softmax(design: Array, theta: Array) -> Array:
    """(..., rows, classes). The rows come last in memory, since NumPy is slow to reduce over a short last axis."""
    logits = theta[..., 1:] @ design.T
    odds = np.exp(logits - logits.max(axis=-2, keepdims=True))
    return (odds / odds.sum(axis=-2, keepdims=True)).mT
