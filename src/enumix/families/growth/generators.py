"""The random parts of a growth population: residuals, outliers and dropout.

Products are summed term by term rather than by BLAS, whose rounding differs between processors.
"""

import math
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from enumix.families.population import Rate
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
    exchangeable: float | None = Field(None, gt=-1, lt=1, description="The same for any two occasions.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.ar1 is None) == (self.exchangeable is None):
            raise ValueError("give either `ar1` or `exchangeable`")
        return self

    @property
    def value(self) -> float:
        return self.ar1 or self.exchangeable or 0.0

    def matrix(self, occasions: int) -> Array:
        apart = np.abs(np.subtract.outer(np.arange(occasions), np.arange(occasions)))
        return self.value ** (apart if self.exchangeable is None else np.minimum(apart, 1))

    def describe(self) -> str:
        return f"{'an AR(1)' if self.exchangeable is None else 'an exchangeable'} correlation of {self.value:g}"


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
        rate = np.array(self.rate)[classes, None] if isinstance(self.rate, list) else self.rate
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
