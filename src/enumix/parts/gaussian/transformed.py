"""Continuous indicators that are normal within a class once each has had its own rising transformation."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.data.sets import Profiles
from enumix.mixture.part import Parameter, Part
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros
from enumix.parts.gaussian.bending import BendingClimber, BendingSampler, BendingScorer
from enumix.parts.gaussian.bends import ROOT, Bending, Room, transform_scores
from enumix.parts.gaussian.part import NAME, Gaussian
from enumix.parts.gaussian.scales import WEIGHTS, Scale, moments
from enumix.parts.gaussian.scoring import Derivatives, Scores
from enumix.parts.gaussian.spec import IndicatorPriors
from enumix.parts.transformation import BEND_VARIANCE, MOST_BENDS, TABLE_FIELDS, TABLE_ROWS

if TYPE_CHECKING:
    from enumix.mixture.graphs import Graph


class TransformedGaussian(Gaussian):
    """The means and covariances are those of the transformed indicators, which keep about their mean and SD."""

    def __init__(self, data: Profiles, classes: int, priors: IndicatorPriors, *, correlated: bool, own: bool) -> None:
        self._observed = data.scores
        super().__init__(data, classes, priors, correlated=correlated, own=own)
        self.em_cycles = 100
        self.bend_variance = priors.transform.variance if priors.transform else BEND_VARIANCE
        self.priors["transform"] = {"variance": self.bend_variance}

    def _parameters(self, names: tuple[str, ...]) -> tuple[Parameter, ...]:
        columns = [column[~np.isnan(column)] for column in self.standardised(self._observed).T]
        self.scales = [Scale.of(column) for column in columns]
        self.transformations = [scale.transformation for scale in self.scales]
        self._guess = np.concatenate([each.guess(own) for each, own in zip(self.transformations, columns, strict=True)])
        self._bend_columns = self.layout.columns + np.cumsum([0, *(each.size for each in self.transformations)])
        bends = [
            Parameter(f"{name}_transform_{k + 1}", NAME, "bend", (j, k), True)
            for j, name in enumerate(names)
            for k in range(self.transformations[j].size)
        ]
        return (*super()._parameters(names), *bends)

    def bends(self, theta: Array) -> list[Array]:
        """Each indicator's, (..., bends)."""
        return np.split(theta, self._bend_columns, axis=-1)[1:-1]

    def as_population(self, theta: Array) -> dict[str, Any]:
        """A population's keys at one `theta`. Its transformations are the bare ones, which no line follows."""
        layout, bends, (centre, sd) = self.layout, self.bends(theta[0]), self.units[:2]
        intercept, slope = np.transpose([scale.line(own) for scale, own in zip(self.scales, bends, strict=True)])
        rows = zip(self.transformations, bends, centre, sd, strict=True)
        return {
            "means": (centre + sd * (layout.means(theta) - intercept) / slope).tolist(),
            "covariance": (layout.covariances(theta) * np.outer(sd / slope, sd / slope)).tolist(),
            "transform": [
                {"knots": (at + by * each.knots).tolist(), "bends": own.tolist()} for each, own, at, by in rows
            ],
        }

    def _transformed(self, values: Array, theta: Array) -> tuple[Array, Array]:
        """Standardised values (rows, indicators) on the normal scale, and each row's log Jacobian."""
        rows, size = values.shape
        before, after = lane_zeros(2, size + 1, -(-rows // WIDTH)).reshape(2, size + 1, -1)
        before[:size, :rows] = values.T
        raw, result = (Scores(each[:size], each[size], self.scores.incomplete) for each in (before, after))
        transform_scores(self._bending._replace(scores=raw), np.array([theta]), result)
        return after[:size, :rows].T, after[size, :rows]

    def to_normal(self, values: Array, theta: Array) -> Array:
        return self._transformed(values, theta)[0]

    def from_normal(self, values: Array, theta: Array) -> Array:
        triples = zip(self.scales, np.moveaxis(values, -1, 0), self.bends(theta), strict=True)
        return np.stack([scale.invert(own, bends) for scale, own, bends in triples], axis=-1)

    def start(self, rng: np.random.Generator) -> Array:
        """Part of the way to normal margins: all of it would flatten real classes."""
        return self._start(rng, np.append(np.zeros(self.layout.columns), rng.random() * self._guess))

    def with_values(self, theta: Array, values: Array, stated: Array) -> Array:
        """Stated means are those of the scores as they are, unless bends are stated too."""
        result, first = super().with_values(theta, values, stated), self.layout.columns
        if self.layout.means(stated).any():
            result[:, first:] *= stated[first:]
        return result

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        bends = rng.normal(0, np.sqrt(self.bend_variance), (draws, 1, len(self._guess)))
        return np.concatenate([super().draw_prior(rng, draws), bends.repeat(self.classes, axis=1)], axis=-1)

    @cached_property
    def _bending(self) -> Bending:
        knots = [np.pad(each.knots, (0, MOST_BENDS - each.size), mode="edge") for each in self.transformations]
        quantiles = lane_zeros(self.layout.size + 1)
        quantiles[:] = [*(scale.quantiles for scale in self.scales), WEIGHTS]
        return Bending(
            self.scores, np.array(knots), self._bend_columns, quantiles, np.column_stack(moments(quantiles[:-1]))
        )

    def _rewritable(self) -> tuple[Scores, Room]:
        size, places = self.scores.values.shape
        rows = lane_zeros(2 * size + 3, places // WIDTH).reshape(-1, places)
        derivatives = Derivatives(rows[size : 2 * size], np.zeros((self.classes, size, size)))
        room = Room(derivatives, rows[-3], rows[-2], np.zeros((2, ROOT + MOST_BENDS, MOST_BENDS)))
        return Scores(rows[:size], rows[-1], self.scores.incomplete), room

    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> BendingSampler:
        """The Jacobian is left out of the density, as it is the same in every class."""
        scores, room = self._rewritable()
        scores.values[:] = self.to_normal(self.scores.values.T, theta[0]).T
        return BendingSampler((self._sampler(scores, theta),), self._bending, room, 1 / self.bend_variance, np.zeros(2))

    def acceptance(self, sampler: BendingSampler) -> dict[str, float]:
        return {"transform": float(sampler.moves[0] / max(sampler.moves[1], 1))}

    def climber(self, climb: Climb, *, polish: bool) -> BendingClimber:
        scores, room = self._rewritable()
        return BendingClimber((self._climber(scores, climb),), self._bending, room, climb)

    def scorer(self, theta: Array, visits: Array, fineness: float) -> BendingScorer:
        room = lane_zeros(self.layout.size, TABLE_ROWS, TABLE_FIELDS), lane_zeros(self.layout.size, 3)
        return BendingScorer((super().scorer(theta, visits, fineness),), self._bending, *room)

    def plug_in(self, scorer: Any, visits: Array, theta: Array) -> Array:
        log_jacobians = self._transformed(self.scores.values[:, visits].T, theta[:, 0].mean(axis=0))[1]
        return super().plug_in(scorer.normal[0], visits, theta) + log_jacobians

    def graph(self) -> "Graph":
        return Part.graph(self)
