"""A growth mixture to simulate from."""

import math
from itertools import combinations, pairwise
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from enumix.data.sets import Panel
from enumix.families.growth.generators import (
    Correlation,
    Distribution,
    Dropout,
    Outliers,
    combine,
    root,
    standard_residuals,
)
from enumix.families.growth.spec import GrowthAnalysis
from enumix.families.model import Model, Simulated
from enumix.families.population import Population, as_text, rate_alone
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


class GrowthPopulation(Population):
    family: Literal["growth"] = "growth"
    times: list[float] = Field([], max_length=MAX_OCCASIONS, description="The planned occasions, rising.")
    means: Matrix = Field(description="Class by term. The number of terms sets the polynomial's degree.")
    knots: list[float] = Field([], max_length=MAX_TERMS - 2, description="Piecewise linear growth: where it bends.")
    loadings: Matrix | None = Field(None, max_length=MAX_OCCASIONS, description="A fixed occasion-by-term matrix.")
    covariance: Matrix | float | list[Matrix | float] = Field(description="0, a matrix, or one of these per class.")
    residual_variance: float | list[float] | Matrix | ByTime = Field(description="One, one per class, or `by_time`.")
    residuals: Distribution = "normal"
    df: float | None = Field(None, gt=2, description="The degrees of freedom of `student_t` residuals.")
    residual_correlation: Correlation | None = None
    outliers: Outliers | None = None
    dropout: Dropout | None = None
    time_jitter: NonNegativeFloat = Field(0.0, description="Each time moves uniformly by up to this, either way.")

    @field_validator("dropout", mode="before", json_schema_input_type=float | list[float] | Dropout | None)
    @classmethod
    def _rate_alone(cls, value: Any) -> Any:
        return rate_alone(value)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_curve()
        self.covariances()
        self.residual_variances()
        if (self.df is None) == (self.residuals == "student_t"):
            raise ValueError("`residuals: student_t` and `df` go together: give both or neither")
        correlation = self.residual_correlation
        if correlation and (correlation.exchangeable or 0) * (self.occasions - 1) <= -1:
            raise ValueError(f"residual_correlation: {self.occasions} occasions cannot all correlate this negatively")
        if self.dropout and isinstance(self.dropout.rate, list):
            self._check_per_class("dropout", self.dropout.rate)
        if self.n * self.occasions > MAX_OUTCOMES:
            raise ValueError(f"n times the number of occasions is above the limit of {MAX_OUTCOMES:,} outcomes")
        return self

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

    def covariances(self) -> Array:
        """(classes, terms, terms), zero for the terms that a smaller matrix leaves out."""
        given: Any = self.covariance
        if not isinstance(given, list) or all(isinstance(row, list) and _numbers(row) for row in given):
            return np.array([_padded(given, len(self.terms), "covariance")] * self.classes)
        self._check_per_class("covariance", given, " (a single matrix is a list of rows)")
        return np.array(
            [_padded(matrix, len(self.terms), f"covariance of class {k}") for k, matrix in enumerate(given, 1)]
        )

    def residual_variances(self) -> Array:
        """(classes, occasions)."""
        given: Any = self.residual_variance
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

    def canonical(self) -> dict[str, Any]:
        values = super().canonical()
        values["covariance"] = _once([_trimmed(matrix) for matrix in self.covariances()])
        variances = self.residual_variances()
        constant = (variances == variances[:, :1]).all()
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

    def simulate(self, rng: np.random.Generator) -> Simulated:
        shape = (self.n, self.occasions)
        classes = self.draw_classes(rng)
        roots = np.array([root(matrix) for matrix in self.covariances()])
        growth = np.array(self.means)[classes] + combine(roots[classes], rng.standard_normal((self.n, len(self.terms))))
        residuals = standard_residuals(rng, self.residuals, self.df, *shape)
        if correlation := self._correlation:
            residuals = combine(root(correlation.matrix(self.occasions)), residuals)
        if outliers := self._outliers:
            residuals += outliers.draw(rng, *shape)
        person, occasion = np.indices(shape)
        time = self.planned[occasion]
        if self.time_jitter:
            time += self.time_jitter * (2 * rng.random(shape) - 1)
        rows = design(time.ravel(), occasion.ravel(), self.degree, self.knots, self.loadings).reshape(*shape, -1)
        outcome = combine(rows, growth) + np.sqrt(self.residual_variances())[classes] * residuals
        seen = dropout.draw(rng, classes, outcome) if (dropout := self._dropout) else np.ones(shape, dtype=bool)
        return Simulated(Panel(self.person_ids(), person[seen], occasion[seen], time[seen], outcome[seen]), classes)

    def truth(self, model: Model) -> Array:
        assert isinstance(model.analysis, GrowthAnalysis)
        values = self.true_values(model.analysis)
        return np.column_stack([values.get(name, np.full(self.classes, np.nan)) for name in model.parameters])

    def true_values(self, analysis: GrowthAnalysis) -> dict[str, Array]:
        """Each parameter of that analysis that has a true value: its value in each class."""
        variances = self.residual_variances()
        values = {"share": self.proportions}
        values |= {f"residual_variance_{k}": column for k, column in enumerate(variances.T, 1)}
        if (variances == variances[:, :1]).all():
            values["residual_variance"] = variances[:, 0]
        if self.df is not None:
            values["df"] = np.full(self.classes, self.df)
        if (change := self._change_of_terms(analysis)) is not None:
            means, covariances = np.array(self.means) @ change.T, change @ self.covariances() @ change.T
            for row, term in enumerate(analysis.terms):
                values |= {term: means[:, row], f"{term}_variance": covariances[:, row, row]}
                for column, earlier in enumerate(analysis.terms[:row]):
                    values[f"{earlier}_{term}_covariance"] = covariances[:, row, column]
        return values

    def _change_of_terms(self, analysis: GrowthAnalysis) -> Array | None:
        """(its terms, ours): how the analysis writes our curves. None where its terms mean something else."""
        if (analysis.knots, analysis.loadings) == (self.knots, self.loadings):
            return np.eye(len(analysis.terms), len(self.terms))
        if analysis.loadings is not None and len(analysis.loadings) < self.occasions:
            return None
        grid = self.planned, np.arange(self.occasions)
        ours = design(*grid, self.degree, self.knots, self.loadings)
        theirs = design(*grid, analysis.degree, analysis.knots, analysis.loadings)
        change, _, rank, _ = np.linalg.lstsq(theirs, ours)
        return change.round(10) if rank == len(change) and np.allclose(theirs @ change, ours) else None

    def mahalanobis(self) -> float | None:
        """In the growth terms, by each pair's average covariance. Infinite where they differ in a fixed direction."""
        means, covariances = np.array(self.means), self.covariances()
        pairs = combinations(range(self.classes), 2)
        return min(
            (_distance(means[a] - means[b], (covariances[a] + covariances[b]) / 2) for a, b in pairs), default=None
        )

    def describe(self) -> str:
        values = self.canonical()
        variance = values["residual_variance"]
        curve = ("Flat", "Linear", "Quadratic", "Cubic")[self.degree] + " curves"
        if not self.polynomial:
            curve = f"Curves that bend at {as_text(self.knots)}" if self.knots else f"Loadings {as_text(self.loadings)}"
        residuals = {"student_t": f"Student t ({self.df or 0:g} df)", "laplace": "Laplace"}
        sentences = [
            self.describe_classes(),
            f"{curve} at times {as_text(self.planned.tolist())}"
            + (f", each moved by up to {self.time_jitter:g}." if self.time_jitter else "."),
            f"The terms ({', '.join(self.terms)}) have means {as_text(self.means)} and "
            + (
                f"covariance {as_text(values['covariance'])}."
                if values["covariance"]
                else "do not vary within a class."
            ),
            f"Residuals are {residuals.get(self.residuals, self.residuals)}, with variance "
            + (f"{as_text(variance['by_time'])} by occasion" if isinstance(variance, dict) else as_text(variance))
            + (f" and {self._correlation.describe()}." if self._correlation else "."),
            *(part.describe() for part in (self._outliers, self._dropout) if part),
        ]
        return " ".join(sentences)


def _numbers(values: list) -> bool:
    return not any(isinstance(value, list) for value in values)


def _padded(given: Matrix | float, terms: int, name: str) -> Array:
    """A checked covariance matrix, filled with zeros to cover all the terms."""
    if not isinstance(given, list):
        if given != 0 and terms > 1:
            raise ValueError(f"{name} must be 0 or a matrix, such as [[{given:g}]] or [[{given:g}, 0], [0, 0.1]]")
        given = [[given]]
    size = len(given)
    if any(len(row) != size for row in given):
        raise ValueError(f"{name} is ragged or not square: each of its {size} rows needs {size} numbers")
    if size > terms:
        raise ValueError(f"{name} has {size} rows, but means has only {terms} terms")
    matrix = np.zeros((terms, terms))
    matrix[:size, :size] = given
    if not np.allclose(matrix, matrix.T, rtol=1e-9, atol=0):
        raise ValueError(f"{name} is not symmetric")
    scale = np.sqrt(np.abs(np.diag(matrix)))
    scale[scale == 0] = 1e-12
    if np.linalg.eigvalsh(matrix / np.outer(scale, scale))[0] < -1e-9:
        raise ValueError(
            f"{name} has a negative eigenvalue ({np.linalg.eigvalsh(matrix)[0]:.3g}): "
            "a variance is below 0, or a covariance is too large for its variances"
        )
    return matrix


def _trimmed(matrix: Array) -> Matrix | float:
    """The smallest way to write a covariance matrix."""
    size = len(np.trim_zeros(np.diag(matrix), "b"))
    return matrix[:size, :size].tolist() if size else 0.0


def _once(per_class: list) -> Any:
    """The one value that all classes share, or else the list."""
    return per_class[0] if all(value == per_class[0] for value in per_class) else per_class


def _distance(difference: Array, covariance: Array) -> float:
    steps = np.linalg.lstsq(factor := root(covariance), difference)[0]
    return float(np.linalg.norm(steps)) if np.allclose(factor @ steps, difference, atol=1e-12) else math.inf


POPULATION = GrowthPopulation
