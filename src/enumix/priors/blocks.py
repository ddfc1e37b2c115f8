"""The priors as users state them, in the data's units. The other modules here turn them into distributions."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from enumix.settings import Settings

type Matrix = list[list[float]]

DIFFUSE_VARIANCE = 1e10  # of a normal prior that is meant to say nothing


class Normal(Settings):
    """Each field is a number, one per term, or a class-by-term table."""

    mean: float | list[float] | Matrix = 0.0
    variance: PositiveFloat | list[PositiveFloat] | list[list[PositiveFloat]] | None = None
    covariance: Matrix | list[Matrix] | None = Field(None, description="In place of `variance`: term by term.")

    @model_validator(mode="after")
    def _one_spread(self) -> Self:
        if (self.variance is None) == (self.covariance is None):
            raise ValueError("give either `variance` or `covariance`")
        return self


class InverseWishart(Settings):
    """Density proportional to det(X)^(-(df + q + 1) / 2) exp(-tr(scale X^-1) / 2)."""

    df: float | list[float] = Field(description="A number, or one per class.")
    scale: float | Matrix | list[Matrix] = Field(description="That times the identity, a matrix, or one per class.")


type Scale = Annotated[float, Field(ge=1e-100, le=1e100)]


class HalfT(Settings):
    """A prior on each standard deviation, with LKJ on the correlations. `huang_wand` is a conjugate kind of half-t."""

    distribution: Literal["half_t", "half_normal", "half_cauchy", "huang_wand"]
    scale: Scale | list[Scale] | list[list[Scale]] = Field(
        description="A number, one per term, or a class-by-term table."
    )
    df: float | None = Field(None, ge=1, le=1e6, description="Of `half_t` (default 3) or `huang_wand` (default 2).")
    lkj: float | None = Field(None, ge=0.1, le=1e6, description="The shape. The default, 1, favours no correlations.")
    origin: float = Field(0, description="The time at which the growth terms are taken.")

    @model_validator(mode="after")
    def _keys_apply(self) -> Self:
        if self.df is not None and self.distribution in ("half_normal", "half_cauchy"):
            raise ValueError(f"{self.distribution} has no `df`: leave it out, or use half_t")
        if self.lkj is not None and self.distribution == "huang_wand":
            raise ValueError("huang_wand has its own prior on the correlations: leave out `lkj`, or use half_t")
        return self


def _in_its_form(value: Any) -> Any:
    """Check a mapping as the one block that it means, so that an error speaks of that block's keys."""
    if not isinstance(value, dict):
        return value
    return (HalfT if value.keys() & {"distribution", "lkj"} else InverseWishart).model_validate(value)


type Covariance = Annotated[InverseWishart | HalfT | Literal["flat", "zero", "identity"], BeforeValidator(_in_its_form)]


class InverseGamma(Settings):
    """Density proportional to x^(-shape - 1) exp(-scale / x). Each field is a number, or one per class."""

    shape: float | list[float]
    scale: NonNegativeFloat | list[NonNegativeFloat]


class Gamma(Settings):
    shape: PositiveFloat
    rate: PositiveFloat


class Beta(Settings):
    a: PositiveFloat
    b: PositiveFloat
