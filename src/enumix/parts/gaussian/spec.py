"""The priors of continuous indicators as users state them, in the data's units."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from enumix.priors.blocks import InverseWishart, Normal
from enumix.settings import Settings


class Variances(Settings):
    """An inverse gamma prior on each indicator's variance: density proportional to x^(-shape - 1) exp(-scale / x)."""

    shape: float | list[float] = Field(description="A number, or one per class.")
    scale: NonNegativeFloat | list[NonNegativeFloat] | list[list[NonNegativeFloat]] = Field(
        description="A number, one per indicator, or a class-by-indicator table."
    )


class Bends(Settings):
    """A normal prior about 0 on each bend of a transformation."""

    variance: float = Field(ge=1e-6, le=1e4)


class IndicatorPriors(Settings):
    means: Normal | None = None
    variance: Variances | None = None
    covariance: InverseWishart | Literal["flat", "zero", "identity"] | None = Field(
        None, description="In place of `variance`. Independent indicators take the priors of its diagonal."
    )
    transform: Bends | None = None

    @model_validator(mode="after")
    def _one_prior_on_variances(self) -> Self:
        if self.variance and self.covariance:
            raise ValueError("give either `variance` or `covariance`")
        return self
