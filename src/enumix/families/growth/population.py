"""A growth mixture to simulate from."""

from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.data.design import Variable
from enumix.data.sets import Panel
from enumix.families.growth import fleishman
from enumix.families.growth.covariances import closest_distance
from enumix.families.growth.generators import combine, root, standard_residuals
from enumix.families.growth.population_keys import PopulationKeys
from enumix.families.growth.truth import truth_of
from enumix.families.population import as_text
from enumix.mixture.part import Simulated
from enumix.numerics.arrays import Array
from enumix.parts.growth.curves import design

if TYPE_CHECKING:
    from enumix.families.model import Model


class GrowthPopulation(PopulationKeys):
    def simulate(self, rng: np.random.Generator) -> Simulated:
        shape = (self.n, self.occasions)
        classes = self.draw_classes(rng)
        time, rows, latent = self._draw_cubics(rng, classes) if self._cubic else self._draw_curves(rng, classes)
        values = np.empty((*shape, len(self.covariates)))
        for k, name in enumerate(sorted(self.covariates)):
            values[..., k] = self.covariates[name].draw(rng, *shape)
            latent += values[..., k] * self._shift(self.covariates[name].effects(self.classes)[classes], rows)
        outcome = self.record(latent, classes, rng)
        seen = dropout.draw(rng, classes, outcome) if (dropout := self._dropout) else np.ones(shape, dtype=bool)
        named: dict[str, Any] = {"variables": tuple(map(Variable, sorted(self.covariates))), "values": values[seen]}
        person, occasion = np.nonzero(seen)
        data = Panel(self.person_ids(), person, occasion, time[seen], outcome[seen], **named if values.size else {})
        return Simulated(data, classes)

    def _shift(self, effects: Array, rows: Array) -> Array:
        """What one unit of a covariate adds, from each person's effects on the level and the slope."""
        return effects[:, :1] + (effects[:, 1:] * rows[..., 1] if len(self.terms) > 1 else 0.0)

    def _draw_curves(self, rng: np.random.Generator, classes: Array) -> tuple[Array, Array, Array]:
        """By person and occasion: the time, the row of the design, and the latent outcome."""
        shape = (self.n, self.occasions)
        if self.effects:
            effects = self.effects.draw(rng, self.covariances(), classes)
        else:
            roots = np.array([root(matrix) for matrix in self.covariances()])
            effects = combine(roots[classes], rng.standard_normal((self.n, len(self.terms))))
        residuals = standard_residuals(rng, self.residuals, self.df, *shape)
        shifts = outliers.draw(rng, *shape) if (outliers := self._outliers) else 0.0
        occasion = np.indices(shape)[1]
        time = self.planned[occasion]
        if self.time_jitter:
            time += self.time_jitter * (2 * rng.random(shape) - 1)
        if correlation := self._correlation:
            residuals = correlation.impose(residuals, time)
        rows = design(time.ravel(), occasion.ravel(), self.degree, self.knots, self.loadings).reshape(*shape, -1)
        curves = combine(rows, np.array(self.means)[classes] + effects)
        return time, rows, curves + np.sqrt(self.residual_variances())[classes] * (residuals + shifts)

    def _draw_cubics(self, rng: np.random.Generator, classes: Array) -> tuple[Array, Array, Array]:
        """The same, with the means and covariances of those curves and the stated skewness and kurtosis."""
        assert self._cubic
        (sd, correlations), normal = self._normal_correlations(), rng.standard_normal((self.n, self.occasions))
        for g, matrix in enumerate(correlations):
            normal[classes == g] = combine(root(matrix), normal[classes == g])
        means = combine(self.design, np.array(self.means)[classes])
        return (
            np.tile(self.planned, (self.n, 1)),
            self.design,
            means + sd[classes] * fleishman.bent(normal, self._cubic),
        )

    def truth(self, model: "Model") -> Array:
        return truth_of(self, model)

    def mahalanobis(self) -> float | None:
        return closest_distance(np.array(self.means), self.covariances())

    def outcome_distance(self) -> float | None:
        """At the planned times, before any transformation, rounding or bound."""
        if self.outcome_type != "continuous":
            return None
        return closest_distance(np.array(self.means) @ self.design.T, self.outcome_covariances())

    def describe(self) -> str:
        values = self.canonical()
        variance = values.get("residual_variance")
        curve = ("Flat", "Linear", "Quadratic", "Cubic")[self.degree] + " curves"
        if not self.polynomial:
            curve = f"Curves that bend at {as_text(self.knots)}" if self.knots else f"Loadings {as_text(self.loadings)}"
        residuals = {"student_t": f"Student t ({self.df or 0:g} df)", "laplace": "Laplace"}
        sentences: list[Any] = [
            self.describe_classes(),
            f"{curve} at times {as_text(self.planned.tolist())}"
            + (f", each moved by up to {self.time_jitter:g}." if self.time_jitter else "."),
            f"The terms ({', '.join(self.terms)}) have means {as_text(self.means)} and "
            + (
                f"covariance {as_text(values['covariance'])}."
                if values["covariance"]
                else "do not vary within a class."
            ),
            self.effects.describe() if self.effects else "",
            *(covariate.describe(name) for name, covariate in self.covariates.items()),
            variance
            and f"Residuals are {residuals.get(self.residuals, self.residuals)}, with variance "
            + (f"{as_text(variance['by_time'])} by occasion" if isinstance(variance, dict) else as_text(variance))
            + (f" and {self._correlation.describe()}." if self._correlation else "."),
            self._cubic
            and f"The outcomes have those means and covariances, but a skewness of {self.skewness:g} and an excess "
            f"kurtosis of {self.kurtosis:g} within a class.",
            self.describe_measurement(),
            *(part.describe() for part in (self._outliers, self._dropout) if part),
        ]
        return " ".join(filter(None, sentences))


POPULATION = GrowthPopulation
