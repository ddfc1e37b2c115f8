"""A latent profile model to simulate from."""

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from enumix.data.sets import Profiles
from enumix.families.lca.population import MAX_ANSWERS, LcaPopulation, Probability
from enumix.families.population import Population, Rate, as_text
from enumix.families.profiles.spec import MAX_INDICATORS
from enumix.mixture.part import Simulated
from enumix.numerics.arrays import Array
from enumix.parts.gaussian.layout import draw_normals
from enumix.settings import Settings

if TYPE_CHECKING:
    from enumix.families.model import Model

type Matrix = list[list[float]]


class Bent(Settings):
    """A rising transformation as `transform` estimates it."""

    knots: list[float] = Field(min_length=2, description="Rising, in the scores' units.")
    bends: list[Annotated[float, Field(ge=-30, le=30)]] = Field(
        description="How much the logarithm of the slope changes between each two knots."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.bends) != len(self.knots) - 1 or any(later <= earlier for earlier, later in pairwise(self.knots)):
            raise ValueError("the knots must rise, and there must be one bend between each two")
        return self


type TrueScale = Literal["log", "none"] | Bent


class ProfilePopulation(Population):
    family: Literal["profiles"] = "profiles"
    means: Matrix = Field(description="Class by indicator.")
    covariance: float | list[float] | Matrix | list[Matrix] = Field(
        1.0, description="Within a class: a variance, one per indicator, a matrix, or one matrix per class."
    )
    transform: TrueScale | list[TrueScale] = Field(
        "none", description="The scale on which the indicators are normal: one for all, or one for each."
    )
    rounding: PositiveFloat | None = Field(None, description="Scores are rounded to multiples of this.")
    floor: float | None = Field(None, description="Lower scores are recorded as this.")
    ceiling: float | None = Field(None, description="Higher scores are recorded as this.")
    probabilities: list[list[Probability | list[Probability]]] | None = Field(
        None, description="Of any categorical items, as in a latent class population."
    )
    missing: Rate | list[Rate] = Field(0.0, description="A chance, or one for each indicator and then each item.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.means) != self.classes:
            raise ValueError(f"means needs one row per class, {self.classes} as in shares, not {len(self.means)}")
        if any(len(row) != self.size for row in self.means) or not 1 <= self.size <= MAX_INDICATORS:
            raise ValueError(f"means must give every class the same number of indicators, from 1 to {MAX_INDICATORS}")
        if self.n * self.size > MAX_ANSWERS:
            raise ValueError(f"n times the number of indicators is above the limit of {MAX_ANSWERS:,} scores")
        matrices = self.covariances()
        if not np.allclose(matrices, matrices.mT) or np.linalg.eigvalsh(matrices).min() <= 0:
            raise ValueError("covariance must be symmetric and positive definite; a square table is read as one matrix")
        if len(self.scales) != self.size:
            raise ValueError(f"transform needs one entry, or one for each of the {self.size} indicators")
        if self.floor is not None and self.ceiling is not None and self.floor >= self.ceiling:
            raise ValueError("floor must be below ceiling")
        columns = self.size + (len(items.items.names) if (items := self.item_population) else 0)
        if isinstance(self.missing, list) and len(self.missing) != columns:
            raise ValueError(
                f"missing needs a number or one per indicator and item, {columns}, not {len(self.missing)}"
            )
        return self

    @property
    def size(self) -> int:
        return len(self.means[0])

    @property
    def scales(self) -> list[TrueScale]:
        return self.transform if isinstance(self.transform, list) else [self.transform] * self.size

    @property
    def is_transformed(self) -> bool:
        return any(scale != "none" for scale in self.scales)

    @property
    def item_population(self) -> LcaPopulation | None:
        values = {"n": self.n, "shares": self.shares, "probabilities": self.probabilities}
        return LcaPopulation.parse(values) if self.probabilities else None

    def covariances(self) -> Array:
        """(classes, indicators, indicators). A table that is not square holds each class's variances."""
        size, classes = self.size, self.classes
        try:
            given = np.array(self.covariance, dtype=float)
        except ValueError:
            raise ValueError("covariance is ragged") from None
        if given.shape in ((size, size), (classes, size, size)):
            return np.broadcast_to(given, (classes, size, size))
        if given.shape not in ((), (size,), (classes, size)):
            raise ValueError(
                f"covariance needs a number, {size} variances, a {size} by {size} matrix, or one per class"
            )
        return np.broadcast_to(given, (classes, size))[..., None] * np.eye(size)

    def canonical(self) -> dict[str, Any]:
        """The covariance is written in its shortest form, however it was given."""
        values, matrices = super().canonical(), self.covariances()
        variances = np.diag(matrices[0])
        if (matrices != matrices[0]).any():
            values["covariance"] = matrices.tolist()
        elif np.count_nonzero(matrices[0]) > self.size:
            values["covariance"] = matrices[0].tolist()
        else:
            values["covariance"] = variances.tolist() if np.ptp(variances) else float(variances[0])
        return values

    def simulate(self, rng: np.random.Generator) -> Simulated:
        """Whoever is left with no value is left out, as in a user's file."""
        classes = self.draw_classes(rng)
        normal = draw_normals(np.array(self.means), self.covariances(), classes, rng)
        scores = np.column_stack([_scores(scale, column) for scale, column in zip(self.scales, normal.T, strict=True)])
        if self.rounding:
            scores = (np.round(scores / self.rounding) * self.rounding).round(12)
        scores = np.clip(scores, self.floor, self.ceiling)
        answers = np.empty((self.n, 0), dtype=np.int16)
        names, categories = tuple[str, ...](), tuple[tuple[str, ...], ...]()
        if population := self.item_population:
            from enumix.parts.categorical.simulation import draw_answers

            answers = draw_answers(population.items, population.cell_probabilities(), classes, rng)
            names, categories = population.items.names, population.items.categories
        gaps = rng.random((self.n, self.size + len(names))) < self.missing
        scores[gaps[:, : self.size]], answers[gaps[:, self.size :]] = np.nan, -1
        indicators = tuple(f"y{number}" for number in range(1, self.size + 1))
        persons = self.person_ids(), answers, np.ones(self.n, dtype=np.int64)
        data, kept = Profiles(*persons, names, categories, indicators=indicators, scores=scores), ~gaps.all(axis=1)
        return Simulated(data.select(kept), classes[kept])

    def truth(self, model: "Model") -> Array:
        """Means and covariances are on the model's scale, and have no truth where that is not the population's."""
        items = self.item_population
        values = items.truth(model) if items else np.full((self.classes, len(model.records)), np.nan)
        shift, stretch, bends = self._on_scale_of(model)
        means = shift + stretch * np.array(self.means)
        covariances = self.covariances() * np.outer(stretch, stretch)
        for column, record in enumerate(model.records):
            if record.kind == "share":
                values[:, column] = self.proportions
            elif record.kind == "mean":
                values[:, column] = means[:, *record.index]
            elif record.kind == "bend":
                values[:, column] = bends[record.index[0]][record.index[1]]
            elif record.kind in ("variance", "covariance"):
                entry = covariances[:, record.index[0], record.index[-1]]
                values[:, column] = np.nan if record.shared and np.ptp(entry) else entry
        return values

    def _on_scale_of(self, model: Any) -> tuple[Array, Array, list[Array]]:
        """The line from each indicator's normal scale to the model's transformed one, and the true bends.

        A fitted transformation holds the identity and the logarithm exactly, but not one with other knots.
        """
        if not model.analysis.transform:
            unknown = np.array([0.0 if scale == "none" else np.nan for scale in self.scales])
            return unknown, 1 + unknown, []
        lines, bends, part = [], [], model.gaussian
        for scale, fitted, centre, sd in zip(self.scales, part.scales, *part.units[:2], strict=True):
            standard = fitted.transformation.knots
            knots = centre + sd * standard
            if scale == "log" and knots[0] > 0:
                bends.append(-np.diff(np.log(knots)))
                lines.append(np.polyfit(np.log(knots), centre + sd * fitted.apply(standard, bends[-1]), 1))
            else:
                zero = 0.0 if scale == "none" else np.nan
                bends.append(np.full(len(knots) - 1, zero))
                lines.append(np.array([1 + zero, zero]))
        stretch, shift = np.transpose(lines)
        return shift, stretch, bends

    def mahalanobis(self) -> float | None:
        pooled, means = np.tensordot(self.proportions, self.covariances(), 1), np.array(self.means)
        gaps = np.array([means[one] - means[other] for one in range(self.classes) for other in range(one)])
        return float(np.sqrt((gaps * np.linalg.solve(pooled, gaps.T).T).sum(axis=1).min())) if len(gaps) else None

    def describe(self) -> str:
        scale = " on a transformed scale" * self.is_transformed
        sentences = [
            self.describe_classes(),
            f"They have {self.size} indicators that are normal within a class{scale}, with the class-by-indicator "
            f"means {as_text(self.means)} and the covariance {as_text(self.canonical()['covariance'])}.",
        ]
        if self.rounding:
            sentences.append(f"Scores are rounded to multiples of {self.rounding:g}.")
        sentences += [
            f"The {name} is {bound:g}." for name in ("floor", "ceiling") if (bound := getattr(self, name)) is not None
        ]
        if self.probabilities:
            sentences.append(f"They answer items with the class-by-item probabilities {as_text(self.probabilities)}.")
        if np.any(self.missing):
            sentences.append(f"Values are missing with probability {as_text(self.missing)}.")
        return " ".join(sentences)


def _scores(scale: TrueScale, normal: Array) -> Array:
    if isinstance(scale, str):
        return np.exp(normal) if scale == "log" else normal
    from enumix.parts.transformation import Transformation

    return Transformation(np.array(scale.knots)).invert(normal, np.array(scale.bends))


POPULATION = ProfilePopulation
