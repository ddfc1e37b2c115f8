"""A latent class model to simulate from."""

import math
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from enumix.data.sets import Responses
from enumix.families.lca.spec import Link
from enumix.families.model import Model, Simulated
from enumix.families.population import SHARE_ROUNDING, Population, Rate, as_text, rate_alone
from enumix.membership.base import SHARE
from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items, distribution
from enumix.parts.categorical.simulation import draw_answers
from enumix.settings import Settings

MAX_ITEMS = 500
MAX_ANSWERS = 50_000_000

type Probability = Annotated[float, Field(ge=0, le=1)]


class TrueThresholds(Settings):
    """An answer is at most category k, counted from 0, with probability F(threshold k + 1)."""

    link: Link = "logit"
    values: list[list[float | list[float]]] = Field(description="Class by item: a number, or a rising list.")


class Missing(Settings):
    """Answers missing at random."""

    rate: Rate | list[Rate] = Field(description="The chance that an answer is missing: a number, or one per item.")
    first_answer: float = Field(
        0.0, description="If not 0, everyone answers u1, and each category up adds this to the others' log odds."
    )

    def draw(self, rng: np.random.Generator, answers: Array) -> Array:
        """(persons, items): which answers go missing."""
        rate = np.full(answers.shape[1], self.rate)
        if self.first_answer:
            rate[0] = 0.0
            with np.errstate(divide="ignore"):
                rate = distribution(np.log(rate / (1 - rate)) + self.first_answer * answers[:, :1], "logit")
        return rng.random(answers.shape) < rate


class LcaPopulation(Population):
    family: Literal["lca"] = "lca"
    probabilities: list[list[Probability | list[Probability]]] | None = Field(
        None, description="Class by item: the chance of a binary item's higher category, or a list over categories."
    )
    thresholds: TrueThresholds | None = Field(None, description="In place of `probabilities`.")
    missing: Missing | None = None

    @field_validator("missing", mode="before", json_schema_input_type=float | list[float] | Missing | None)
    @classmethod
    def _rate_alone(cls, value: Any) -> Any:
        return rate_alone(value)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.probabilities is None) == (self.thresholds is None):
            raise ValueError("give either `probabilities` or `thresholds`")
        key, table = "thresholds.values" if self.thresholds else "probabilities", self._table
        if len(table) != self.classes:
            raise ValueError(f"{key} needs one row per class, {self.classes} as in shares, not {len(table)}")
        items = len(table[0])
        if any(len(row) != items for row in table) or not 1 <= items <= MAX_ITEMS:
            raise ValueError(f"{key} must give every class the same number of items, from 1 to {MAX_ITEMS}")
        for number, column in enumerate(zip(*table, strict=True), 1):
            for entry in column:
                self._check_entry(f"{key} of item {number}", entry)
            if len({len(self._chances(entry)) for entry in column}) > 1:
                raise ValueError(f"{key} of item {number}: every class needs the same number of categories")
        if self.missing and isinstance(self.missing.rate, list) and len(self.missing.rate) != items:
            raise ValueError(f"missing needs a number or one per item, {items}, not {len(self.missing.rate)}")
        if self.n * items > MAX_ANSWERS:
            raise ValueError(f"n times the number of items is above the limit of {MAX_ANSWERS:,} answers")
        return self

    def _check_entry(self, place: str, entry: float | list[float]) -> None:
        if not isinstance(entry, list):
            return
        if self.thresholds:
            if not entry or any(later <= earlier for earlier, later in pairwise(entry)):
                raise ValueError(f"{place} must be a number or a rising list")
        elif len(entry) < 2 or abs(math.fsum(entry) - 1) > SHARE_ROUNDING:
            raise ValueError(f"{place}: a list covers two or more categories and sums to 1, not {math.fsum(entry):g}")

    @property
    def _table(self) -> list[list[float | list[float]]]:
        return self.thresholds.values if self.thresholds else self.probabilities or []

    def _simplest(self, entry: float | list[float]) -> float | list[float]:
        """A binary item is one number, however it was written."""
        return entry[-1] if isinstance(entry, list) and len(entry) == (1 if self.thresholds else 2) else entry

    @property
    def _simplest_table(self) -> list[list[float | list[float]]]:
        return [[self._simplest(entry) for entry in row] for row in self._table]

    def _chances(self, entry: float | list[float]) -> Array:
        """The probability of each category."""
        entry = self._simplest(entry)
        if self.thresholds:
            return np.diff(distribution(np.atleast_1d(entry), self.thresholds.link), prepend=0.0, append=1.0)
        return np.array(entry) / math.fsum(entry) if isinstance(entry, list) else np.array([1 - entry, entry])

    @property
    def items(self) -> Items:
        """Items are named u1, u2, ..., and their categories 0, 1, ..."""
        sizes = [len(self._chances(entry)) for entry in self._table[0]]
        names = tuple(f"u{number}" for number in range(1, len(sizes) + 1))
        return Items(names, tuple(tuple(map(str, range(size))) for size in sizes))

    def cell_probabilities(self) -> Array:
        """(classes, cells)."""
        return np.array([np.concatenate([self._chances(entry) for entry in row]) for row in self._table])

    @property
    def _missing(self) -> Missing | None:
        return self.missing if self.missing and np.any(self.missing.rate) else None

    def canonical(self) -> dict[str, Any]:
        values = super().canonical()
        if self.thresholds:
            values["thresholds"]["values"] = self._simplest_table
        else:
            values["probabilities"] = self._simplest_table
        if (missing := self._missing) is None:
            values.pop("missing", None)
        elif isinstance(missing.rate, list) and len(set(missing.rate)) == 1:
            values["missing"]["rate"] = missing.rate[0]
        return values

    def simulate(self, rng: np.random.Generator) -> Simulated:
        """Whoever is left with no answer is left out, as in a user's file."""
        items, classes = self.items, self.draw_classes(rng)
        answers = draw_answers(items, self.cell_probabilities(), classes, rng)
        if missing := self._missing:
            answers[missing.draw(rng, answers)] = -1
        data = Responses(self.person_ids(), answers, np.ones(self.n, dtype=np.int64), items.names, items.categories)
        answered = (answers >= 0).any(axis=1)
        return Simulated(data.select(answered), classes[answered])

    def truth(self, model: Model) -> Array:
        """Thresholds are on the model's link. A probability of 0 or 1 has none."""
        items, probabilities = self.items, self.cell_probabilities()
        theta = items.theta(probabilities, model.priors.get("thresholds", {}).get("link", "logit"))
        items.thresholds(theta)[np.isin(probabilities[:, items.bounds[items.binary]], (0, 1))] = np.nan
        known = dict(zip((SHARE, *items.parameters), (self.proportions, *theta.T), strict=True))
        return np.column_stack([known.get(record, np.full(self.classes, np.nan)) for record in model.records])

    def describe(self) -> str:
        sizes = self.items.sizes
        kind = "binary items" if (sizes == 2).all() else f"items with {', '.join(map(str, sizes))} categories"
        table = as_text(self._simplest_table)
        sentences = [
            self.describe_classes(),
            f"They answer {len(sizes)} {kind}, with class-by-item "
            + (f"{self.thresholds.link} thresholds {table}." if self.thresholds else f"probabilities {table}."),
        ]
        if missing := self._missing:
            rule = f"; u1 is complete, and each category up on it adds {missing.first_answer:g} to the log odds"
            sentences.append(
                f"Answers are missing with probability {as_text(missing.rate)}{rule if missing.first_answer else ''}."
            )
        return " ".join(sentences)


POPULATION = LcaPopulation
