"""A population's predictors of class and distal outcomes, for every family."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from enumix.data.design import Variable
from enumix.data.sets import Data, Panel, Profiles
from enumix.numerics.arrays import Array
from enumix.settings import Settings

if TYPE_CHECKING:
    from enumix.mixture.part import Simulated

SOLVING_PERSONS = 1 << 16  # over whom the logits' intercepts are made to give the shares

type Chance = Annotated[float, Field(gt=0, lt=1)]


class Predictor(Settings):
    """Standard normal over the whole population or, with a `probability`, 0 or 1."""

    logits: list[Annotated[float, Field(ge=-10, le=10)]] = Field(description="Its coefficient in each class.")
    probability: Chance | None = Field(None, description="Of a 1.")

    def draw(self, rng: np.random.Generator, persons: int) -> Array:
        return 1.0 * (rng.random(persons) < self.probability) if self.probability else rng.standard_normal(persons)

    def describe(self, name: str) -> str:
        kind = f"1 with probability {self.probability:g} and else 0" if self.probability else "standard normal"
        return f"The predictor {name} is {kind}, with the logit coefficients {_listed(self.logits)}."


class Distal(Settings):
    """Normal within each class or, with `probabilities`, 0 or 1."""

    means: list[float] | None = Field(None, description="One per class.")
    sd: PositiveFloat | list[PositiveFloat] = Field(1.0, description="A number, or one per class.")
    probabilities: list[Chance] | None = Field(None, description="Of a 1, in each class.")
    correlation: float = Field(0.0, gt=-1, lt=1, description="Within a class, with the person's mean score.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.means is None) == (self.probabilities is None):
            raise ValueError("give either `means` or `probabilities`")
        if self.probabilities and self.correlation:
            raise ValueError("`correlation` goes with `means`")
        return self

    def draw(self, rng: np.random.Generator, classes: Array, level: Array) -> Array:
        """`level` is each person's mean score, standardised within their class."""
        if self.means is None:
            return 1.0 * (rng.random(len(classes)) < np.array(self.probabilities)[classes])
        noise = self.correlation * level + np.sqrt(1 - self.correlation**2) * rng.standard_normal(len(classes))
        return np.array(self.means)[classes] + np.full(len(self.means), self.sd)[classes] * noise

    def describe(self, name: str) -> str:
        if self.means is None:
            return f"The distal outcome {name} is 1 with the probabilities {_listed(self.probabilities or [])}."
        tied = f", and a correlation of {self.correlation:g} with the mean score" * bool(self.correlation)
        spread = _listed(np.atleast_1d(self.sd).tolist())
        return f"The distal outcome {name} has the means {_listed(self.means)} and the SD {spread}{tied}."


def _listed(values: list[float]) -> str:
    return ", ".join(f"{value:g}" for value in values)


def check_external(predictors: dict[str, Predictor], distal: dict[str, Distal], classes: int) -> None:
    if both := predictors.keys() & distal.keys():
        raise ValueError(f"`{min(both)}` cannot be both a predictor and a distal outcome")
    for name, variable in (predictors | distal).items():
        for key, values in variable:
            if isinstance(values, list) and len(values) != classes:
                raise ValueError(f"{name}.{key} has {len(values)} numbers, but there are {classes} classes")


def _draw(predictors: dict[str, Predictor], rng: np.random.Generator, persons: int) -> Array:
    return np.column_stack([np.ones(persons), *(each.draw(rng, persons) for each in predictors.values())])


def _chances(design: Array, coefficients: Array) -> Array:
    linear = design @ coefficients.T
    odds = np.exp(linear - linear.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def logits(shares: Array, predictors: dict[str, Predictor]) -> Array:
    """(classes, 1 + predictors) against the first class, with the intercepts under which the classes have `shares`."""
    coefficients = np.column_stack([np.log(shares), *(each.logits for each in predictors.values())])
    design = _draw(predictors, np.random.default_rng(0), SOLVING_PERSONS)
    for _ in range(200):
        shortfall = np.log(shares / _chances(design, coefficients).mean(axis=0))
        coefficients[:, 0] += shortfall
        if np.abs(shortfall).max() < 1e-4:
            break
    return coefficients - coefficients[0]


def with_external(
    persons: "Simulated",
    shares: Array,
    predictors: dict[str, Predictor],
    distal: dict[str, Distal],
    rng: np.random.Generator,
) -> "Simulated":
    """The same persons with these variables added. The predictors are drawn given the class, by rejection."""
    if not predictors and not distal:
        return persons
    data, classes = persons.data, persons.classes
    design, waiting = np.empty((len(classes), 1 + len(predictors))), np.arange(len(classes))
    coefficients = logits(shares, predictors)
    while len(waiting):
        design[waiting] = _draw(predictors, rng, len(waiting))
        chance = _chances(design[waiting], coefficients)[np.arange(len(waiting)), classes[waiting]]
        waiting = waiting[rng.random(len(waiting)) >= chance]
    level = _level(data, classes)
    values = np.column_stack([design[:, 1:], *(each.draw(rng, classes, level) for each in distal.values())])
    values = values[data.person] if isinstance(data, Panel) else values
    variables = (*data.variables, *map(Variable, [*predictors, *distal]))
    values = np.hstack([data.values_at(np.arange(len(values))), values])
    return persons._replace(data=replace(data, variables=variables, values=values))


def _level(data: Data, classes: Array) -> Array:
    if isinstance(data, Panel):
        level = np.bincount(data.person, data.outcome) / np.bincount(data.person)
    else:
        scores = data.scores if isinstance(data, Profiles) else np.where(data.answers < 0, np.nan, data.answers)
        level = np.nansum(scores, axis=1) / np.maximum(np.isfinite(scores).sum(axis=1), 1)
    for g in np.unique(classes):
        own = level[classes == g]
        level[classes == g] = (own - own.mean()) / (own.std() or 1.0)
    return level
