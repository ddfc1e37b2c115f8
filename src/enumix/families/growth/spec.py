"""The analysis block of a growth mixture."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from enumix.families.analysis import Analysis
from enumix.families.growth.layout import MAX_TERMS
from enumix.families.priors import Priors
from enumix.settings import Settings

POLYNOMIAL = ("intercept", "slope", "quadratic", "cubic")

type Matrix = list[list[float]]


def term_names(degree: int, knots: list[float], loadings: Matrix | None) -> tuple[str, ...]:
    """With knots, each stretch of time has its own slope: `slope`, `slope2`, ... Loadings name their columns alike."""
    if loadings is None and not knots:
        return POLYNOMIAL[: degree + 1]
    terms = len(knots) + 2 if loadings is None else len(loadings[0])
    return ("intercept", "slope", *(f"slope{k}" for k in range(2, terms)))[:terms]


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


class InverseGamma(Settings):
    """Density proportional to x^(-shape - 1) exp(-scale / x). Each field is a number, or one per class."""

    shape: float | list[float]
    scale: NonNegativeFloat | list[NonNegativeFloat]


class Gamma(Settings):
    shape: PositiveFloat
    rate: PositiveFloat


class GrowthPriors(Priors):
    preset: Literal["default", "paper", "diffuse"] = "default"
    means: Normal | None = None
    covariance: InverseWishart | Literal["flat", "zero", "identity"] | None = Field(
        None, description="By name: `flat` is IW(-q - 1, 0), `zero` is IW(0, 0) and `identity` is IW(q + 1, I)."
    )
    residual_variance: InverseGamma | None = None
    df: Gamma | None = Field(None, description="The prior of the t distribution's degrees of freedom less 2.")


class GrowthAnalysis(Analysis):
    degree: int = Field(1, ge=0, le=3, description="Polynomial growth.")
    knots: list[float] = Field([], max_length=MAX_TERMS - 2, description="Piecewise linear growth: where it bends.")
    loadings: Matrix | None = Field(None, description="A fixed occasion-by-term matrix, in place of `degree`.")
    random_effects: list[str] = Field(["intercept", "slope"], description="The leading terms that vary in a class.")
    class_specific: list[Literal["covariance", "residual_variance"]] = []
    time_specific: list[Literal["residual_variance"]] = []
    residuals: Literal["normal", "student_t", "laplace"] = "normal"
    df: float | None = Field(None, gt=2, description="Fixes the degrees of freedom of `student_t`.")
    priors: GrowthPriors = GrowthPriors()

    @property
    def terms(self) -> tuple[str, ...]:
        return term_names(self.degree, self.knots, self.loadings)

    @property
    def random_terms(self) -> tuple[str, ...]:
        return self.terms[: len(self.random_effects)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_shape(self.degree, self.knots, self.loadings)
        names = self.terms + POLYNOMIAL[len(self.terms) :]
        if set(self.random_effects) != set(names[: len(self.random_effects)]):
            raise ValueError(
                f"random_effects must be the leading terms of {', '.join(self.terms)}, each once: "
                "any other choice would make the model depend on where time's zero lies"
            )
        if self.df is not None and self.residuals != "student_t":
            raise ValueError("df belongs to `residuals: student_t`")
        return self

    def check(self, classes: int) -> None:
        from enumix.families.growth.priors import stated_priors

        stated_priors(self, classes)

    def robust(self) -> Self | None:
        return self.model_copy(update={"residuals": "student_t"}) if self.residuals == "normal" else None


def check_shape(degree: int, knots: list[float], loadings: Matrix | None) -> None:
    """A curve is a polynomial, piecewise linear, or given by loadings."""
    if (degree != 1) + bool(knots) + (loadings is not None) > 1:
        raise ValueError("give only one of degree, knots and loadings")
    if knots != sorted(set(knots)):
        raise ValueError("knots must rise")
    if loadings is not None:
        widths = {len(row) for row in loadings}
        if len(widths) != 1:
            raise ValueError("loadings is ragged: give one row per occasion, each with one number per term")
        if not 1 <= min(widths) <= MAX_TERMS:
            raise ValueError(f"loadings must have 1 to {MAX_TERMS} columns")


ANALYSIS = GrowthAnalysis
