"""The keys that describe a growth model and its priors, and which of them go together."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, StrictBool, model_validator

from enumix.data.source import Names
from enumix.parts.growth.layout import MAX_TERMS
from enumix.priors import blocks
from enumix.priors.blocks import Matrix
from enumix.settings import Settings

POLYNOMIAL = ("intercept", "slope", "quadratic", "cubic")
COUNTS = ("poisson", "negative_binomial", "zero_inflated_poisson")
MEASURED = ("outcome_type", "floor", "ceiling", "transform", "whole_numbers")  # the features of `parts/outcomes`

# Each feature of a model, with the later ones that it may be combined with. Covariates go with all.
COMBINES = {
    "outcome_type": (),
    "floor": ("ceiling", "transform", "whole_numbers", "time_specific"),
    "ceiling": ("transform", "whole_numbers", "time_specific"),
    "transform": ("whole_numbers", "time_specific"),
    "whole_numbers": ("time_specific",),
    "effects": ("time_specific",),
    "residual_correlation": ("student_t",),
    "free_loadings": ("student_t", "laplace", "time_specific"),
    "student_t": ("time_specific",),
    "laplace": ("time_specific",),
    "time_specific": (),
}

type Loadings = Matrix | Literal["free"] | None


def term_names(degree: int, knots: list[float], loadings: Loadings) -> tuple[str, ...]:
    """With knots, each stretch of time has its own slope: `slope`, `slope2`, ... Loadings name their columns alike."""
    if not isinstance(loadings, list) and not knots:
        return POLYNOMIAL[: degree + 1]
    terms = len(loadings[0]) if isinstance(loadings, list) else len(knots) + 2
    return ("intercept", "slope", *(f"slope{k}" for k in range(2, terms)))[:terms]


def check_shape(degree: int, knots: list[float], loadings: Loadings) -> None:
    """A curve is a polynomial, piecewise linear, or given by loadings."""
    if (degree != 1) + bool(knots) + (loadings is not None) > 1:
        raise ValueError("give only one of degree, knots and loadings")
    if knots != sorted(set(knots)):
        raise ValueError("knots must rise")
    if isinstance(loadings, list):
        widths = {len(row) for row in loadings}
        if len(widths) != 1:
            raise ValueError("loadings is ragged: give one row per occasion, each with one number per term")
        if not 1 <= min(widths) <= MAX_TERMS:
            raise ValueError(f"loadings must have 1 to {MAX_TERMS} columns")


class Correlation(Settings):
    """A beta distribution of the correlation between two residuals."""

    a: PositiveFloat = 1.0
    b: PositiveFloat = 1.0
    lag: PositiveFloat | None = Field(None, description="The time between the two. Default: the data's median gap.")


class PriorKeys(Settings):
    preset: Literal["default", "paper", "diffuse"] = "default"
    means: blocks.Normal | None = Field(None, description="Of the growth terms, at the means of any covariates.")
    covariates: blocks.Normal | None = Field(None, description="Of their effects: those on the level come first.")
    covariance: blocks.Covariance | None = Field(
        None, description="By name: `flat` is IW(-q - 1, 0), `zero` is IW(0, 0) and `identity` is IW(q + 1, I)."
    )
    residual_variance: blocks.InverseGamma | None = None
    df: blocks.Gamma | None = Field(None, description="The prior of the t distribution's degrees of freedom less 2.")
    residual_correlation: Correlation | None = None
    loadings: blocks.Normal | None = Field(None, description="Of the free time scores, between the first and last.")
    thresholds: blocks.Normal | None = Field(None, description="Of the logarithms of the gaps between thresholds.")
    transform: blocks.Normal | None = Field(None, description="Of the transformation's bends.")
    dispersion: blocks.Gamma | None = Field(None, description="Of the negative binomial's dispersion.")
    zero_probability: blocks.Beta | None = Field(None, description="Of the chance of an excess zero.")


class GrowthKeys(Settings):
    degree: int = Field(1, ge=0, le=3, description="Polynomial growth.")
    knots: list[float] = Field([], max_length=MAX_TERMS - 2, description="Piecewise linear growth: where it bends.")
    loadings: Loadings = Field(
        None, description="In place of `degree`: an occasion-by-term matrix, or `free` for estimated time scores."
    )
    random_effects: list[str] = Field(["intercept", "slope"], description="The leading terms that vary in a class.")
    effects: Literal["normal", "skewed"] = Field("normal", description="The distribution of the random effects.")
    covariates: Names = Field((), description="Columns that shift the outcome's level. They may change over time.")
    slope_covariates: Names = Field((), description="Columns that change the outcome's slope.")
    class_specific: list[Literal["covariance", "residual_variance", "covariates"]] = Field(
        [], description="What each class has its own of."
    )
    time_specific: list[Literal["residual_variance"]] = Field([], description="What each occasion has its own of.")
    residuals: Literal["normal", "student_t", "laplace"] = Field("normal", description="The residuals' distribution.")
    df: float | None = Field(None, gt=2, description="Fixes the degrees of freedom of `student_t`.")
    residual_correlation: Literal["ar1"] | None = Field(
        None, description="Two residuals have a correlation to the power of the time between them."
    )
    outcome_type: Literal["continuous", "ordinal", "poisson", "negative_binomial", "zero_inflated_poisson"] = Field(
        "continuous", description="How the outcome is measured. `ordinal` includes binary."
    )
    link: Literal["logit", "probit"] = Field("logit", description="The link of an ordinal outcome.")
    floor: float | StrictBool | None = Field(
        None, description="A value at it stands for any at or below it. `false` states that there is none."
    )
    ceiling: float | StrictBool | None = Field(
        None, description="A value at it stands for any at or above it. `false` states that there is none."
    )
    transform: bool = Field(False, description="Estimate a rising transformation of the outcome.")
    whole_numbers: bool = Field(False, description="A score stands for the interval that rounds to it.")

    @property
    def terms(self) -> tuple[str, ...]:
        return term_names(self.degree, self.knots, self.loadings)

    @property
    def random_terms(self) -> tuple[str, ...]:
        return self.terms[: len(self.random_effects)]

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """The floor and the ceiling, with None where there is none."""
        return (None if self.floor is False else self.floor), (None if self.ceiling is False else self.ceiling)

    @property
    def features(self) -> dict[str, str]:
        """How this model departs from normal growth: names from `COMBINES`, each as the user would state it."""
        found = {
            "outcome_type": self.outcome_type != "continuous" and f"outcome_type: {self.outcome_type}",
            "floor": self.bounds[0] is not None and "floor",
            "ceiling": self.bounds[1] is not None and "ceiling",
            "transform": self.transform and "transform",
            "whole_numbers": self.whole_numbers and "whole_numbers",
            "effects": self.effects == "skewed" and "effects: skewed",
            "residual_correlation": self.residual_correlation and "residual_correlation: ar1",
            "free_loadings": self.loadings == "free" and "loadings: free",
            self.residuals: self.residuals != "normal" and f"residuals: {self.residuals}",
            "time_specific": bool(self.time_specific) and "time_specific",
        }
        return {name: stated for name, stated in found.items() if stated}

    @model_validator(mode="before")
    @classmethod
    def _bounds_are_numbers(cls, values: object) -> object:
        """Pydantic would take `true` for 1."""
        if not isinstance(values, dict):
            return values
        if stated := [key for key in ("floor", "ceiling") if values.get(key) is True]:
            raise ValueError(f"{stated[0]} is a value of the outcome, such as 0, or `false`")
        return values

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
        if self.link != "logit" and self.outcome_type != "ordinal":
            raise ValueError("link belongs to `outcome_type: ordinal`")
        floor, ceiling = self.bounds
        if floor is not None and ceiling is not None and floor >= ceiling:
            raise ValueError("the floor must lie below the ceiling")
        if self.whole_numbers and any(bound % 1 for bound in (floor, ceiling) if bound is not None):
            raise ValueError("with `whole_numbers`, a floor or a ceiling must be a whole number")
        if len(self.random_effects) > 3 and (named := [self.features[k] for k in MEASURED if k in self.features]):
            raise ValueError(f"`{named[0]}` allows at most 3 random effects")
        if self.slope_covariates and len(self.terms) < 2:
            raise ValueError("slope_covariates need a curve that has a slope")
        if self.effects == "skewed" and not 1 <= len(self.random_terms) <= 3:
            raise ValueError("`effects: skewed` needs 1 to 3 random effects")
        if self.outcome_type not in ("continuous", "negative_binomial") and "residual_variance" in self.class_specific:
            raise ValueError(f"`outcome_type: {self.outcome_type}` has no residual variance to make class-specific")
        for key in ("covariates", "slope_covariates"):
            if len(set(named := getattr(self, key))) < len(named):
                raise ValueError(f"{key} names a column twice")
        return self

    @model_validator(mode="after")
    def _features_combine(self) -> Self:
        features = list(self.features.items())
        for k, (name, stated) in enumerate(features):
            for other, beside in features[k + 1 :]:
                if other not in COMBINES[name]:
                    raise ValueError(f"`{stated}` cannot be combined with `{beside}`: leave one of them out")
        return self
