"""The random parts of a growth population: effects, covariates, residuals, outliers and dropout.

Products are summed term by term rather than by BLAS, whose rounding differs between processors.
"""

import math
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from enumix.families.growth.measurement import by_person
from enumix.families.population import Rate, as_text
from enumix.numerics import skewed
from enumix.numerics.arrays import Array
from enumix.settings import Settings

type Distribution = Literal["normal", "student_t", "laplace", "lognormal"]


def root(covariance: Array) -> Array:
    """The lower Cholesky factor of a positive semidefinite matrix, with a zero column for each lost dimension."""
    rest = covariance.astype(float)
    factor = np.zeros_like(rest)
    for column in range(len(rest)):
        if rest[column, column] > 1e-12 * covariance[column, column]:
            factor[column:, column] = rest[column:, column] / math.sqrt(rest[column, column])
            rest -= np.outer(factor[:, column], factor[:, column])
    return factor


def combine(matrices: Array, vectors: Array) -> Array:
    """(persons, rows): each person's vector times one matrix (rows, columns), or their own (persons, rows, columns)."""
    total = matrices[..., 0] * vectors[:, :1]
    for column in range(1, vectors.shape[1]):
        total += matrices[..., column] * vectors[:, column, None]
    return total


def standard_residuals(
    rng: np.random.Generator, distribution: Distribution, df: float | None, persons: int, occasions: int
) -> Array:
    """(persons, occasions), uncorrelated, with mean 0 and variance 1. A person's t residuals share one scale."""
    if distribution == "laplace":
        return rng.laplace(scale=math.sqrt(0.5), size=(persons, occasions))
    normal = rng.standard_normal((persons, occasions))
    if distribution == "lognormal":
        return (np.exp(normal) - math.sqrt(math.e)) / math.sqrt(math.e * (math.e - 1))
    if df is not None:
        return normal * np.sqrt((df - 2) / rng.chisquare(df, size=(persons, 1)))
    return normal


class Correlation(Settings):
    """Of a person's residuals."""

    ar1: float | None = Field(None, gt=-1, lt=1, description="To the power of the number of occasions apart.")
    ar1_per_time: float | None = Field(None, ge=0, lt=1, description="To the power of the time between them.")
    exchangeable: float | None = Field(None, gt=-1, lt=1, description="The same for any two occasions.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError("give one of `ar1`, `ar1_per_time` and `exchangeable`")
        return self

    @property
    def value(self) -> float:
        return self.ar1 or self.ar1_per_time or self.exchangeable or 0.0

    def matrix(self, times: Array) -> Array:
        places = np.arange(len(times)) if self.ar1_per_time is None else times
        apart = np.abs(np.subtract.outer(places, places))
        return self.value ** (apart if self.exchangeable is None else np.minimum(apart, 1))

    def impose(self, residuals: Array, time: Array) -> Array:
        """On uncorrelated residuals at these times, both (persons, occasions)."""
        if self.ar1_per_time is None:
            return combine(root(self.matrix(time[0])), residuals)
        person, residuals = np.arange(len(time)), residuals.copy()
        for last, this in pairwise(np.argsort(time, axis=1).T):
            kept = self.value ** (time[person, this] - time[person, last])
            residuals[person, this] = kept * residuals[person, last] + np.sqrt(1 - kept**2) * residuals[person, this]
        return residuals

    def describe(self) -> str:
        unit = " per unit of time" * (self.ar1_per_time is not None)
        return f"{'an AR(1)' if self.exchangeable is None else 'an exchangeable'} correlation of {self.value:g}{unit}"


class SkewedEffects(Settings):
    """The distribution that `effects: skewed` fits: see `numerics/skewed.py`."""

    skewness: list[float] | list[list[float]] = Field([], description="Of the leading terms, or a row for each class.")
    tail_weight: float = Field(0.0, ge=0, le=1, description="Thickens the tails in every direction.")
    long_tail_weight: float = Field(0.0, ge=0, le=1, description="Lengthens the tail that the skew points to.")

    @property
    def tails(self) -> Array:
        return np.array([self.tail_weight, self.long_tail_weight])

    def leans(self, covariances: Array) -> Array:
        """(classes, terms), for these covariances (classes, terms, terms)."""
        wanted, given = np.zeros(covariances.shape[:2]), self.skewness
        rows = given if given and isinstance(given[0], list) else [given] * len(wanted)
        if len(rows) != len(wanted) or any(np.size(row) > wanted.shape[1] for row in rows):
            raise ValueError("effects.skewness needs at most one number per term, or one such row per class")
        for own, row in zip(wanted, rows, strict=True):
            own[: np.size(row)] = row
        sd = np.sqrt(covariances.diagonal(axis1=1, axis2=2))
        if (wanted[sd == 0] != 0).any():
            raise ValueError("effects.skewness is given for a term that does not vary")
        leans, most = sd * skewed.correlation_for(wanted, self.tails), skewed.skewness(np.ones(1), self.tails)[0]
        if np.abs(wanted).max() > most + 1e-9 or skewed.reach(leans, covariances).max() > 1 + 1e-6:
            raise ValueError(
                f"effects.skewness is out of reach: these tail weights allow up to {most:.3g} along one direction, "
                "which all the terms share by their correlations with it. Lower it, or raise long_tail_weight"
            )
        return leans

    def draw(self, rng: np.random.Generator, covariances: Array, classes: Array) -> Array:
        """(persons, terms), with mean 0."""
        leans = self.leans(covariances)
        roots = np.array([root(matrix - np.outer(lean, lean)) for matrix, lean in zip(covariances, leans, strict=True)])
        _, one_sided, scale = skewed.draw_scales(rng, len(classes), self.tails)
        normal = combine(roots[classes], rng.standard_normal((len(classes), leans.shape[1])))
        return leans[classes] * one_sided + scale * normal

    def describe(self) -> str:
        return (
            f"They have the skewness {as_text(self.skewness or 0)}, a tail weight of {self.tail_weight:g} and a "
            f"long tail weight of {self.long_tail_weight:g}."
        )


class Covariate(Settings):
    """Normal or, with a `probability`, 0 or 1. It is independent of everything else."""

    effect: float | list[float] = Field(0.0, description="On the outcome's level: a number, or one per class.")
    slope_effect: float | list[float] = Field(0.0, description="On its slope, likewise.")
    mean: float = 0.0
    sd: PositiveFloat = 1.0
    probability: float | None = Field(None, gt=0, lt=1, description="Of a 1.")
    varying: bool = Field(False, description="Whether it is drawn afresh at each occasion.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.probability and (self.mean, self.sd) != (0, 1):
            raise ValueError("give either `probability`, or `mean` and `sd`")
        return self

    def effects(self, classes: int) -> Array:
        """(classes, 2): on the level and on the slope."""
        return np.column_stack([np.full(classes, self.effect), np.full(classes, self.slope_effect)])

    def draw(self, rng: np.random.Generator, persons: int, occasions: int) -> Array:
        shape = persons, occasions if self.varying else 1
        values = rng.random(shape) < self.probability if self.probability else rng.normal(self.mean, self.sd, shape)
        return np.broadcast_to(1.0 * values, (persons, occasions))

    def describe(self, name: str) -> str:
        kind = f"normal with mean {self.mean:g} and SD {self.sd:g}"
        kind = f"1 with probability {self.probability:g} and else 0" if self.probability else kind
        slope = f" and {as_text(self.slope_effect)} on the slope" if np.any(self.slope_effect) else ""
        when = " at each occasion" * self.varying
        return f"The covariate {name} is {kind}{when}, with an effect of {as_text(self.effect)} on the level{slope}."


class Outliers(Settings):
    share: float = Field(ge=0, le=1, description="Each person's chance of having one occasion moved.")
    shifts: list[float] = Field([5.0, 8.0, 10.0], min_length=1, description="In residual SDs, equally likely.")

    def draw(self, rng: np.random.Generator, persons: int, occasions: int) -> Array:
        """(persons, occasions): how many residual standard deviations each outcome moves up."""
        moved = np.flatnonzero(rng.random(persons) < self.share)
        shifts = np.zeros((persons, occasions))
        shifts[moved, rng.integers(occasions, size=len(moved))] = rng.choice(sorted(self.shifts), size=len(moved))
        return shifts

    def describe(self) -> str:
        shifts = " or ".join(f"{shift:g}" for shift in self.shifts)
        return f"With chance {self.share:g}, a person has one outcome moved up by {shifts} residual SDs."


class Dropout(Settings):
    """Before each occasion after the first, those still in the study may leave for good."""

    rate: Rate | list[Rate] = Field(description="The chance of leaving: a number, or one per class.")
    last_outcome: float = Field(0.0, description="The change in its log odds per unit of the last outcome seen.")
    centre: float = Field(0.0, description="The last outcome at which the chance is `rate`.")

    def draw(self, rng: np.random.Generator, classes: Array, outcome: Array) -> Array:
        """(persons, occasions): whether each outcome is seen."""
        rate = by_person(self.rate, classes)
        with np.errstate(divide="ignore"):
            log_odds = np.log(rate) - np.log1p(-rate) + self.last_outcome * (outcome[:, :-1] - self.centre)
        stays = rng.logistic(size=log_odds.shape) > log_odds
        return np.column_stack([np.ones(len(outcome), dtype=bool), np.logical_and.accumulate(stays, axis=1)])

    def describe(self) -> str:
        rates = ", ".join(f"{rate:g}" for rate in np.atleast_1d(self.rate))
        text = f"Before each later occasion, persons drop out with chance {rates}"
        text += " by class" if isinstance(self.rate, list) else ""
        if self.last_outcome:
            text += f" after an outcome of {self.centre:g}; the log odds change by {self.last_outcome:g} per unit"
        return f"{text}."
