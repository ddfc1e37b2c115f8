"""Growth in a bounded, rounded, transformed, ordinal or counted outcome: its parameters, and what they give."""

from abc import ABC
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from enumix.data.sets import Data, Panel
from enumix.mixture.part import Parameter, Simulated
from enumix.numerics.arrays import Array
from enumix.parts.growth.base import PART, GrowthPart
from enumix.parts.growth.spec import GrowthKeys, PriorKeys
from enumix.parts.growth.units import Units
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.measures import Counts, Measure, Ordinal
from enumix.parts.outcomes.priors import own_prior
from enumix.parts.outcomes.scores import Scores


class Effects(NamedTuple):
    """A simulation's latent values."""

    classes: Array  # (persons,)
    deviations: Array  # (persons, q) from the class's means, in working units


class OutcomeModel(GrowthPart, ABC):
    """After the growth columns, `theta` has any dispersion or chance of an excess zero, and then the shape."""

    def __init__(self, data: Panel, keys: GrowthKeys, asked: PriorKeys, classes: int) -> None:
        kind = {"continuous": Scores, "ordinal": Ordinal}.get(keys.outcome_type, Counts)
        self.measure: Measure = kind(data, keys)
        self.has_residual_variance, self.scale_name = kind is Scores, self.measure.scale_name
        super().__init__(data, keys, asked, classes)
        measure, self.possible_values = self.measure, self.measure.possible_values
        if measure.kind == r.NEGATIVE_BINOMIAL:
            self.add_columns(Parameter("dispersion", PART, "dispersion", (), not self.layout.own_variance))
        if measure.kind == r.ZERO_INFLATED:
            self.add_columns(Parameter("zero_probability", PART, "probability"))
        self.spreads = slice(self.layout.variance.start, self.columns)
        self.shape = slice(self.columns, self.columns + measure.shapes)
        name, kind_name, first = ("threshold", "threshold", 1) if kind is Ordinal else ("transform", "bend", 0)
        for k in range(first, first + measure.shapes):
            self.add_columns(Parameter(f"{name}_{k + 1}", PART, kind_name, (k,), True))
        self.own_prior = own_prior(asked, measure)
        self.priors |= self.own_prior.block

    def rough_outcome(self, data: Panel) -> Array:
        return self.measure.rough(data.outcome)

    def new_units(self, data: Panel) -> Units:
        return Units.of(data, self.keys, self.rough_outcome(data), self.measure.unit)

    def bind(self, data: Data) -> None:
        assert isinstance(data, Panel)
        self.measure.check(data)
        super().bind(data)

    def report(self, theta: Array) -> Array:
        values = super().report(theta)
        if isinstance(self.measure, Ordinal) and self.measure.shapes:
            values[..., -self.measure.shapes :] = self.measure.thresholds(theta[..., self.shape])[..., 1:]
        return values

    def working(self, values: Array) -> Array:
        theta = super().working(values)
        if isinstance(self.measure, Ordinal):
            with np.errstate(invalid="ignore", divide="ignore"):  # `impossible` speaks of thresholds that do not rise
                theta[..., self.shape] = np.log(np.diff(theta[..., self.shape], prepend=0.0))
        return theta

    def impossible(self, theta: Array) -> str | None:
        spreads = theta[..., self.spreads]
        if not np.isfinite(theta[..., self.shape]).all():
            return "the thresholds do not rise from 0"
        if self.measure.kind == r.NEGATIVE_BINOMIAL and not (spreads > 0).all():
            return "a dispersion is not positive"
        if self.measure.kind == r.ZERO_INFLATED and not ((spreads > 0) & (spreads < 1)).all():
            return "a zero_probability is not between 0 and 1"
        return super().impossible(theta)

    def signature(self, theta: Array) -> Array:
        layout, spreads = self.layout, theta[..., self.spreads]
        if layout.variances or not spreads.shape[-1]:
            return super().signature(theta)
        own = 2 * spreads if self.measure.kind == r.ZERO_INFLATED else 0.5 * np.log(spreads + 0.1)
        return np.concatenate([super().signature(theta), own], axis=-1)

    def start(self, rng: np.random.Generator) -> Array:
        theta = super().start(rng)
        if not self.layout.variances:
            theta[:, self.spreads] = rng.uniform(0.05, 0.3)
        theta[:, self.shape] = self.measure.first_shape()
        return theta

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        theta, (first, second) = super().draw_prior(rng, draws), self.own_prior.spread
        if self.measure.kind == r.NEGATIVE_BINOMIAL:
            size = draws, self.classes if self.layout.own_variance else 1, 1
            theta[..., self.spreads] = rng.gamma(first, 1 / second, size)
        if self.measure.kind == r.ZERO_INFLATED:
            theta[..., self.spreads] = rng.beta(first, second, (draws, self.classes, 1))
        theta[..., self.shape] = self.own_prior.shape.draw(rng, draws)
        return theta

    def user_spreads(self, working: Array) -> Array:
        """(..., spreads) with a column of ones for a model that has none."""
        if not working.shape[-1]:
            return np.ones((*working.shape[:-1], 1))
        return working * self.units.scale**2 if self.layout.variances else working

    def simulate(self, theta: Array, persons: Simulated, rng: np.random.Generator) -> Simulated:
        classes, observations, q = persons.classes, self.observations, self.layout.q
        curves = self.draw_curves(theta, classes, rng)
        predictor = self.units.user_outcome(observations.curves(curves), observations.design)
        spread = self.user_spreads(theta[:, self.spreads])[classes[self.data.person], observations.slot]
        outcome = self.measure.draw(predictor, spread, theta[0, self.shape], rng)
        latent = Effects(classes, curves[:, :q] - theta[classes, :q])
        return persons._replace(data=replace(self.data, outcome=outcome), latent=latent)

    def mean_curves(self, theta: Array, time: Array, occasion: Array) -> Array:
        """The expected outcome, over the random effects."""
        terms = self.units.terms(time, occasion)[:, : self.layout.q] * self.units.scale
        variance = ((terms @ self.layout.covariances(theta)) * terms).sum(axis=-1).clip(0)
        slot = np.searchsorted(self.occasions, occasion).clip(max=len(self.occasions) - 1)
        spread = self.user_spreads(theta[..., self.spreads])[..., slot]
        mean = super().mean_curves(theta, time, occasion)
        return self.measure.expected(mean, variance, spread, theta[..., None, self.shape])
