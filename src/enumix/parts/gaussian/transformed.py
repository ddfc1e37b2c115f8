"""Continuous indicators that are normal within a class once each has had its own rising transformation."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.data.sets import Profiles
from enumix.mixture.part import Parameter, Part
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros
from enumix.parts.gaussian.bending import ROOT, Bending, BendingClimber, BendingSampler, BendingScorer, Room
from enumix.parts.gaussian.checks import between
from enumix.parts.gaussian.part import NAME, Gaussian
from enumix.parts.gaussian.scoring import Pulls, Scores
from enumix.parts.gaussian.spec import IndicatorPriors
from enumix.parts.transformation import BEND_VARIANCE, MOST_BENDS, TABLE_FIELDS, TABLE_ROWS, Transformation

if TYPE_CHECKING:
    from enumix.mixture.graphs import Graph


class TransformedGaussian(Gaussian):
    """The means and covariances are those of the transformed indicators, which keep about their own units."""

    em_cycles = 100

    def __init__(self, data: Profiles, classes: int, priors: IndicatorPriors, *, correlated: bool, own: bool) -> None:
        self._observed = data.scores
        super().__init__(data, classes, priors, correlated=correlated, own=own)
        self.bend_variance = priors.transform.variance if priors.transform else BEND_VARIANCE
        self.priors["transform"] = {"variance": self.bend_variance}

    def _parameters(self, names: tuple[str, ...]) -> tuple[Parameter, ...]:
        columns = [column[~np.isnan(column)] for column in self.standardised(self._observed).T]
        self.transformations = [_between_values(column) for column in columns]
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

    def plain_transformations(self, theta: Array) -> list[dict[str, list[float]]]:
        """Each indicator's knots, in the user's units, and its bends at one class's `theta`."""
        rows = zip(self.transformations, self.bends(theta), self.units.centre, self.units.scale, strict=True)
        return [{"knots": (at + sd * each.knots).tolist(), "bends": bends.tolist()} for each, bends, at, sd in rows]

    def _each(self, method: Callable[[Transformation, Array, Array], Array], values: Array, theta: Array) -> Array:
        triples = zip(self.transformations, np.moveaxis(values, -1, 0), self.bends(theta), strict=True)
        return np.stack([method(*triple) for triple in triples], axis=-1)

    def to_normal(self, values: Array, theta: Array) -> Array:
        return self._each(Transformation.apply, values, theta)

    def from_normal(self, values: Array, theta: Array) -> Array:
        return self._each(Transformation.invert, values, theta)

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
        return Bending(self.scores, np.array(knots), self._bend_columns)

    def _rewritable(self) -> tuple[Scores, Room]:
        size, places = self.scores.values.shape
        rows = lane_zeros(2 * size + 3, places // WIDTH).reshape(-1, places)
        pulls = Pulls(rows[size : 2 * size], np.zeros((self.classes, size, size)))
        room = Room(pulls, rows[-3], rows[-2], np.zeros((2, ROOT + MOST_BENDS, MOST_BENDS)))
        return Scores(rows[:size], rows[-1], self.scores.incomplete), room

    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> BendingSampler:
        """The Jacobian is left out of the density, as it is the same in every class."""
        scores, room = self._rewritable()
        scores.values[:] = self.to_normal(self.scores.values.T, theta[0]).T
        return BendingSampler((self._sampler(scores, theta),), self._bending, room, 1 / self.bend_variance, np.zeros(2))

    def acceptance(self, sampler: BendingSampler) -> dict[str, float]:
        return {"transform": sampler.moves[0] / max(sampler.moves[1], 1)}

    def climber(self, climb: Climb, *, polish: bool) -> BendingClimber:
        scores, room = self._rewritable()
        return BendingClimber((self._climber(scores, climb),), self._bending, room, climb)

    def scorer(self, theta: Array, visits: Array, fineness: float) -> BendingScorer:
        tables = lane_zeros(self.layout.size, TABLE_ROWS, TABLE_FIELDS)
        return BendingScorer((super().scorer(theta, visits, fineness),), self._bending, tables)

    def plug_in(self, scorer: Any, visits: Array, theta: Array) -> Array:
        values = self.scores.values[:, visits].T
        log_slopes = self._each(Transformation.log_slope, values, theta[:, 0].mean(axis=0))
        return super().plug_in(scorer.normal[0], visits, theta) + np.where(np.isnan(values), 0, log_slopes).sum(axis=1)

    def graph(self) -> "Graph":
        return Part.graph(self)


def _between_values(values: Array) -> Transformation:
    """With each knot moved off its value. On a tied one, a peak in the slope would raise the likelihood for ever."""
    distinct, knots = np.unique(values), Transformation.of(values).knots
    edges = np.searchsorted(distinct, knots) + 1
    edges[0] = 0
    return Transformation(between(distinct)[edges])
