"""The keys of a growth population: their checks, the arrays that they stand for, and their canonical form."""

from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from enumix.families.growth import fleishman
from enumix.families.growth.covariances import padded, trimmed
from enumix.families.growth.generators import (
    Correlation,
    Covariate,
    Distribution,
    Dropout,
    Outliers,
    SkewedEffects,
)
from enumix.families.growth.measurement import Measurement
from enumix.families.population import Population, rate_alone
from enumix.numerics.arrays import Array
from enumix.parts.growth.curves import design
from enumix.parts.growth.layout import MAX_TERMS
from enumix.parts.growth.spec import POLYNOMIAL, check_shape, term_names
from enumix.priors.blocks import Matrix
from enumix.settings import Settings

MAX_OCCASIONS = 1_000
MAX_OUTCOMES = 20_000_000


class ByTime(Settings):
    by_time: list[float] | Matrix = Field(description="One per occasion, or a class-by-occasion table.")


class PopulationKeys(Measurement, Population):
    family: Literal["growth"] = "growth"
    times: list[float] = Field([], max_length=MAX_OCCASIONS, description="The planned occasions, rising.")
    means: Matrix = Field(description="Class by term. The number of terms sets the polynomial's degree.")
    knots: list[float] = Field([], max_length=MAX_TERMS - 2, description="Piecewise linear growth: where it bends.")
    loadings: Matrix | None = Field(None, max_length=MAX_OCCASIONS, description="A fixed occasion-by-term matrix.")
    covariance: Matrix | float | list[Matrix | float] = Field(description="0, a matrix, or one of these per class.")
    effects: SkewedEffects | None = Field(None, description="The shape of the random effects. Default: normal.")
    covariates: dict[str, Covariate] = Field({}, description="Variables that shift the curve, by name.")
    residual_variance: float | list[float] | Matrix | ByTime | None = Field(
        None, description="Of a continuous outcome: one, one per class, or `by_time`."
    )
    residuals: Distribution = "normal"
    df: float | None = Field(None, gt=2, description="The degrees of freedom of `student_t` residuals.")
    residual_correlation: Correlation | None = None
    outliers: Outliers | None = None
    dropout: Dropout | None = None
    time_jitter: NonNegativeFloat = Field(0.0, description="Each time moves uniformly by up to this, either way.")
    skewness: float = Field(0.0, ge=-10, le=10, description="Of the outcome at each occasion, within a class.")
    kurtosis: float = Field(0.0, ge=-2, le=100, description="Likewise: the excess over the normal's.")

    @field_validator("dropout", mode="before", json_schema_input_type=float | list[float] | Dropout | None)
    @classmethod
    def _rate_alone(cls, value: Any) -> Any:
        return rate_alone(value)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_curve()
        self._check_shapes()
        self._check_covariates()
        for key in ("dispersion", "zero_probability"):
            if isinstance(values := getattr(self, key), list):
                self._check_per_class(key, values)
        if (self.df is None) == (self.residuals == "student_t"):
            raise ValueError("`residuals: student_t` and `df` go together: give both or neither")
        correlation = self.residual_correlation
        if correlation and (correlation.exchangeable or 0) * (self.occasions - 1) <= -1:
            raise ValueError(f"residual_correlation: {self.occasions} occasions cannot all correlate this negatively")
        if self.dropout and isinstance(self.dropout.rate, list):
            self._check_per_class("dropout", self.dropout.rate)
        if self.n * self.occasions > MAX_OUTCOMES:
            raise ValueError(f"n times the number of occasions is above the limit of {MAX_OUTCOMES:,} outcomes")
        if self._cubic:
            self._normal_correlations()
        return self

    def _check_shapes(self) -> None:
        covariances, _ = self.covariances(), self.residual_variances()
        if self.effects:
            self.effects.leans(covariances)
        if self.outcome_type != "continuous":
            keys = ("residuals", "residual_correlation", "outliers", "skewness", "kurtosis")
            self.refuse(keys, "belongs to `outcome_type: continuous`")
        if self._cubic:
            self.refuse(("effects", "residuals", "outliers", "time_jitter"), "cannot go with `skewness` or `kurtosis`")

    def _check_covariates(self) -> None:
        if twice := self.covariates.keys() & (self.predictors | self.distal).keys():
            raise ValueError(f"`{min(twice)}` cannot be both a covariate and a predictor or distal outcome")
        for name, covariate in self.covariates.items():
            for key, values in covariate:
                if isinstance(values, list):
                    self._check_per_class(f"covariates.{name}.{key}", values)
            if np.any(covariate.slope_effect) and len(self.terms) < 2:
                raise ValueError(f"covariates.{name}.slope_effect needs a curve that has a slope")

    def _check_per_class(self, key: str, values: list, hint: str = "") -> None:
        if len(values) != self.classes:
            raise ValueError(f"{key} needs one entry per class, {self.classes} as in shares, not {len(values)}{hint}")

    def _check_curve(self) -> None:
        check_shape(1, self.knots, self.loadings)
        if not self.occasions:
            raise ValueError("times is missing: give the time of each occasion, such as [0, 1, 2, 3]")
        if any(later <= earlier for earlier, later in pairwise(self.times)):
            raise ValueError("times must rise")
        if self.loadings is not None and len(self.loadings) != self.occasions:
            raise ValueError(f"loadings has {len(self.loadings)} rows for {self.occasions} times")
        if self.loadings is not None and self.time_jitter:
            raise ValueError("time_jitter cannot move fixed loadings: give one or the other")
        if any(not self.planned[0] < knot < self.planned[-1] for knot in self.knots):
            raise ValueError("knots must lie between the first and the last of the times")
        self._check_per_class("means", self.means)
        if len({len(row) for row in self.means}) > 1:
            raise ValueError("means is ragged: give every class one number per term")
        if not self.means[0] or len(self.means[0]) != len(self.terms):
            wanted = POLYNOMIAL if self.polynomial else self.terms
            raise ValueError(f"means has {len(self.means[0])} numbers per class, but the terms are {', '.join(wanted)}")

    @property
    def polynomial(self) -> bool:
        return self.loadings is None and not self.knots

    @property
    def degree(self) -> int:
        return len(self.means[0]) - 1 if self.polynomial else 1

    @property
    def terms(self) -> tuple[str, ...]:
        return term_names(self.degree, self.knots, self.loadings)

    @property
    def occasions(self) -> int:
        return len(self.times or self.loadings or [])

    @property
    def planned(self) -> Array:
        """The planned times. Loadings need none, and then count their occasions from 0."""
        return np.array(self.times or range(self.occasions), dtype=float)

    @property
    def design(self) -> Array:
        """(occasions, terms) at the planned times."""
        return design(self.planned, np.arange(self.occasions), self.degree, self.knots, self.loadings)

    def covariances(self) -> Array:
        """(classes, terms, terms), zero for the terms that a smaller matrix leaves out."""
        given: Any = self.covariance
        if not isinstance(given, list) or all(isinstance(row, list) and _numbers(row) for row in given):
            return np.array([padded(given, len(self.terms), "covariance")] * self.classes)
        self._check_per_class("covariance", given, " (a single matrix is a list of rows)")
        return np.array(
            [padded(matrix, len(self.terms), f"covariance of class {k}") for k, matrix in enumerate(given, 1)]
        )

    def residual_variances(self) -> Array:
        """(classes, occasions). Only a continuous outcome's are above 0."""
        given: Any = self.residual_variance
        if given is None:
            return np.zeros((self.classes, self.occasions))
        if isinstance(given, ByTime):
            rows = [given.by_time] * self.classes if _numbers(given.by_time) else given.by_time
        else:
            each = given if isinstance(given, list) else [given] * self.classes
            rows = [row if isinstance(row, list) else [row] * self.occasions for row in each]
        self._check_per_class("residual_variance", rows, "; for one per occasion, write {by_time: [...]}")
        if any(np.size(row) != self.occasions for row in rows):
            raise ValueError(f"residual_variance by time needs one number for each of the {self.occasions} occasions")
        if np.min(rows) <= 0:
            raise ValueError("residual_variance must be above 0")
        return np.array(rows, dtype=float)

    def outcome_covariances(self) -> Array:
        """(classes, occasions, occasions) of the latent outcomes at the planned times, given any covariates."""
        sd = np.sqrt(self.residual_variances())
        correlation = self._correlation.matrix(self.planned) if self._correlation else np.eye(self.occasions)
        return self.design @ self.covariances() @ self.design.T + sd[:, :, None] * correlation * sd[:, None]

    def canonical(self) -> dict[str, Any]:
        values = super().canonical()
        values["covariance"] = _once([trimmed(matrix) for matrix in self.covariances()])
        variances = self.residual_variances()
        constant = (variances == variances[:, :1]).all()
        if self.residual_variance is not None:
            values["residual_variance"] = (
                _once(variances[:, 0].tolist()) if constant else {"by_time": _once(variances.tolist())}
            )
        if self.loadings is not None and self.times == list(range(self.occasions)):
            del values["times"]
        for key in ("residual_correlation", "outliers", "dropout"):
            values.pop(key, None)
        if correlation := self._correlation:
            values["residual_correlation"] = correlation.model_dump(exclude_none=True)
        if outliers := self._outliers:
            ordered = outliers.model_copy(update={"shifts": sorted(outliers.shifts)})
            values["outliers"] = ordered.model_dump(exclude_defaults=True)
        if dropout := self._dropout:
            simplest = {"rate": _once(np.atleast_1d(dropout.rate).tolist())}
            simplest |= {} if dropout.last_outcome else {"centre": 0.0}
            values["dropout"] = dropout.model_copy(update=simplest).model_dump(exclude_defaults=True)
        return values

    # A correlation, share or rate of 0 is the same population as none, and so gives the same data.

    @property
    def _correlation(self) -> Correlation | None:
        return self.residual_correlation if self.residual_correlation and self.residual_correlation.value else None

    @property
    def _outliers(self) -> Outliers | None:
        return self.outliers if self.outliers and self.outliers.share else None

    @property
    def _dropout(self) -> Dropout | None:
        return self.dropout if self.dropout and np.any(self.dropout.rate) else None

    @property
    def _cubic(self) -> tuple[float, float, float] | None:
        return fleishman.cubic(self.skewness, self.kurtosis) if self.skewness or self.kurtosis else None

    def _normal_correlations(self) -> tuple[Array, Array]:
        """By class: the outcomes' SDs, and the correlations of the normal variables whose cubics they are."""
        assert self._cubic
        covariances = self.outcome_covariances()
        sd = np.sqrt(covariances.diagonal(axis1=1, axis2=2)).round(12)
        wanted = (covariances / sd[:, :, None] / sd[:, None]).round(10)
        return sd, np.array([fleishman.normal_correlations(matrix, self._cubic) for matrix in wanted])


def _numbers(values: list) -> bool:
    return not any(isinstance(value, list) for value in values)


def _once(per_class: list) -> Any:
    """The one value that all classes share, or else the list."""
    return per_class[0] if all(value == per_class[0] for value in per_class) else per_class
