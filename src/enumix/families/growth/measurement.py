"""How a population's latent outcomes become the values that are recorded."""

from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from enumix.families.population import Rate, as_text
from enumix.numerics.arrays import Array
from enumix.settings import Settings

GREATEST_LOG_MEAN = 30.0  # of a count; NumPy draws none from a mean much larger

type Positives = PositiveFloat | list[PositiveFloat]
type Points = Annotated[list[float], Field(min_length=2)]

# The keys that only one type of outcome takes. It needs the first of its own.
OWN_KEYS = {
    "continuous": ("residual_variance", "transform", "whole_numbers", "floor", "ceiling"),
    "ordinal": ("thresholds", "link", "categories"),
    "negative_binomial": ("dispersion",),
    "zero_inflated_poisson": ("zero_probability",),
}


def _rises(values: list[float]) -> bool:
    return all(earlier < later for earlier, later in pairwise(values))


class Curve(Settings):
    """A rising function that is straight between its points, and goes on straight beyond them."""

    latent: Points
    outcome: Points

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if len(self.latent) != len(self.outcome) or not (_rises(self.latent) and _rises(self.outcome)):
            raise ValueError("`latent` and `outcome` need equally many numbers, both rising")
        return self


def _along(values: Array, x: list[float], y: list[float]) -> Array:
    piece = np.searchsorted(x[1:-1], values)
    return np.array(y)[piece] + (values - np.array(x)[piece]) * (np.diff(y) / np.diff(x))[piece]


class Measurement(Settings):
    outcome_type: Literal["continuous", "ordinal", "poisson", "negative_binomial", "zero_inflated_poisson"] = Field(
        "continuous", description="How the outcome is measured. `ordinal` includes binary."
    )
    transform: Literal["exp"] | Curve | None = Field(None, description="Takes a latent value to the outcome.")
    whole_numbers: bool = Field(False, description="Round the outcome.")
    floor: float | None = Field(None, description="Lower outcomes are recorded as this.")
    ceiling: float | None = Field(None, description="Higher outcomes are recorded as this.")
    link: Literal["logit", "probit"] = Field("logit", description="The link of an ordinal outcome.")
    thresholds: list[float] | None = Field(None, min_length=1, description="Between the categories, rising.")
    categories: list[float] | None = Field(None, description="Their values, rising. Default: 0, 1, 2, ...")
    dispersion: Positives | None = Field(None, description="Negative binomial: the variance is mean + this mean^2.")
    zero_probability: Rate | list[Rate] | None = Field(None, description="Of an extra 0: a number, or one per class.")

    @model_validator(mode="after")
    def _keys_suit_the_outcome(self) -> Self:
        for kind, keys in OWN_KEYS.items():
            if kind != self.outcome_type:
                self.refuse(keys, f"belongs to `outcome_type: {kind}`")
            elif getattr(self, keys[0]) is None:
                raise ValueError(f"{keys[0]} is missing, which `outcome_type: {kind}` needs")
        if self.thresholds and not _rises(self.thresholds):
            raise ValueError("thresholds must rise")
        if self.categories and (len(self.categories) != len(self.thresholds or []) + 1 or not _rises(self.categories)):
            raise ValueError("categories must rise, and be one more than the thresholds")
        if self.floor is not None and self.ceiling is not None and self.floor >= self.ceiling:
            raise ValueError("the floor must lie below the ceiling")
        return self

    def refuse(self, keys: tuple[str, ...], reason: str) -> None:
        """Raise ValueError for the first of these keys that does not have its default."""
        for key in keys:
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"{key} {reason}")

    @property
    def category_values(self) -> list[float]:
        return self.categories or list(range(len(self.thresholds or []) + 1))

    def record(self, latent: Array, classes: Array, rng: np.random.Generator) -> Array:
        """The outcomes (persons, occasions). A continuous outcome's `latent` includes the residuals."""
        if self.outcome_type == "continuous":
            return self._scores(latent)
        if self.thresholds:
            noise = rng.logistic(size=latent.shape) if self.link == "logit" else rng.standard_normal(latent.shape)
            return np.array(self.category_values, float)[np.searchsorted(self.thresholds, latent + noise)]
        mean = np.exp(latent.clip(max=GREATEST_LOG_MEAN))
        if self.dispersion is not None:
            dispersion = by_person(self.dispersion, classes)
            mean *= rng.gamma(1 / dispersion, dispersion, latent.shape)
        if self.zero_probability is not None:
            mean *= rng.random(latent.shape) >= by_person(self.zero_probability, classes)
        return rng.poisson(mean).astype(float)

    def _scores(self, latent: Array) -> Array:
        if isinstance(self.transform, Curve):
            latent = _along(latent, self.transform.latent, self.transform.outcome)
        elif self.transform:
            latent = np.exp(latent)
        scores = latent.round() + 0.0 if self.whole_numbers else latent  # -0.0 is 0.0
        return np.clip(scores, self.floor, self.ceiling)

    def describe_measurement(self) -> str:
        """Empty where the latent value is recorded as it is."""
        if self.thresholds:
            return (
                f"The outcome has the categories {as_text(self.category_values)}, by a {self.link} link with the "
                f"thresholds {as_text(self.thresholds)}."
            )
        if self.outcome_type != "continuous":
            extra = f" and the dispersion {as_text(self.dispersion)}" if self.dispersion else ""
            extra += f", or 0 with chance {as_text(self.zero_probability)}" if self.zero_probability else ""
            kind = "negative binomial" if self.dispersion else "Poisson"
            return f"The outcome is a {kind} count with the curve as its log mean{extra}."
        steps = {
            "exponentiated": self.transform == "exp",
            "put through a rising curve": isinstance(self.transform, Curve),
            "rounded": self.whole_numbers,
            f"given a floor of {self.floor or 0:g}": self.floor is not None,
            f"given a ceiling of {self.ceiling or 0:g}": self.ceiling is not None,
        }
        taken = [text for text, applies in steps.items() if applies]
        return f"Each outcome is {', then '.join(taken)}." if taken else ""


def by_person(values: float | list[float], classes: Array) -> Array:
    """(persons, 1) from a number, or one per class."""
    return np.array(values)[classes, None] if isinstance(values, list) else np.full((len(classes), 1), values)
