"""A latent class model to simulate from."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, cast

import numpy as np
from pydantic import Field, field_validator, model_validator

from enumix.data.sets import Responses
from enumix.errors import InputError
from enumix.families.lca.dependence import Dependence
from enumix.families.lca.pairs import dependent_items
from enumix.families.lca.spec import Link, Loading
from enumix.families.population import SHARE_ROUNDING, Population, Rate, as_text, rate_alone
from enumix.mixture.part import Simulated
from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items, distribution
from enumix.parts.categorical.simulation import draw_answers
from enumix.parts.trait import graded
from enumix.settings import Settings

if TYPE_CHECKING:
    from enumix.families.model import Model

MAX_ITEMS = 500
MAX_ANSWERS = 50_000_000

type Probability = Annotated[float, Field(ge=0, le=1)]


def numbered_items(sizes: list[int]) -> Items:
    """Items are named u1, u2, ..., and their categories 0, 1, ..."""
    names = tuple(f"u{number}" for number in range(1, len(sizes) + 1))
    return Items(names, tuple(tuple(map(str, range(size))) for size in sizes))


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
    dependent: list[Dependence] = Field([], description="Sets of items that are associated within a class.")
    loadings: Loading | list[Loading] | None = Field(
        None, description="On a standard normal trait: a number, or one per item. The table then holds at a trait of 0."
    )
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
        self._check_dependence()
        return self

    def _check_dependence(self) -> None:
        if self.loadings is not None and self.dependent:
            raise ValueError("give `loadings` or `dependent`, not both")
        if isinstance(self.loadings, list) and len(self.loadings) != len(self._table[0]):
            raise ValueError(f"loadings needs a number or one per item, {len(self._table[0])}")
        try:
            items = self.items
        except InputError as error:
            raise ValueError(str(error)) from None
        if sorted(each.items for each in self.dependent) != sorted(items.named_sets):
            raise ValueError("dependent: name each item once, and a set's items in the population's order")
        self._theta()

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
        plain = numbered_items([len(self._chances(entry)) for entry in self._table[0]])
        return dependent_items(plain.names, plain.categories, [each.items for each in self.dependent])

    @property
    def link(self) -> Link:
        return self.thresholds.link if self.thresholds else "logit"

    def stated_cells(self) -> Array:
        """(classes, cells) the probabilities at a trait of 0."""
        return np.array([np.concatenate([self._chances(entry) for entry in row]) for row in self._table])

    def cell_probabilities(self) -> Array:
        """(classes, cells) over all values of the trait."""
        if self.loadings is None:
            return self.stated_cells()
        thresholds, loadings = self._graded()
        return graded.averaged(self.items, thresholds[None], loadings[None, None], self.link)[0]

    def _graded(self) -> tuple[Array, Array]:
        """The thresholds (classes, all of them) and the loadings (items,)."""
        loadings = np.full(len(self._table[0]), self.loadings or 0.0)
        if self.thresholds:
            return np.array([np.hstack(row) for row in self._table]), loadings
        return graded.thresholds_of(self.items, self.stated_cells()), loadings

    def _theta(self, link: Link = "logit") -> Array:
        """As `Items` lays it out."""
        items, stated = self.items, {tuple(each.items): each for each in self.dependent}
        theta = items.theta(cells := self.cell_probabilities(), link)
        items.probabilities(theta)[...] = cells  # not rescaled, so that rounding changes no data set
        for joint, names in zip(items.sets, items.named_sets, strict=True):
            table = stated[tuple(names)].association(joint, self.classes)
            theta[:, joint.columns] = items.with_margins(table, joint, cells)
        items.complete(theta, link)
        return theta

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
        if self.loadings is None:
            answers = draw_answers(items, self._theta(), classes, rng)
        else:
            answers = graded.draw_graded(items, *self._graded(), classes, rng, self.link)
        if missing := self._missing:
            answers[missing.draw(rng, answers)] = -1
        data = Responses(self.person_ids(), answers, np.ones(self.n, dtype=np.int64), items.names, items.categories)
        answered = (answers >= 0).any(axis=1)
        return Simulated(data.select(answered), classes[answered])

    def by_name(self, link: Link = "logit") -> dict[str, Array]:
        """The parameters of a model without a trait, each (classes,). A probability of 0 or 1 has no threshold."""
        items, theta = self.items, self._theta(link)
        items.thresholds(theta)[np.isin(theta[:, items.bounds[items.binary]], (0, 1))] = np.nan
        return {"share": self.proportions} | {each.name: theta[:, k] for k, each in enumerate(items.parameters)}

    def truth(self, model: "Model") -> Array:
        """Thresholds are on the model's link. A trait that is generated by probits has no true logits."""
        known = self.by_name(model.priors.get("thresholds", {}).get("link", "logit"))
        values = np.column_stack([known.get(name, np.full(self.classes, np.nan)) for name in model.parameters])
        kinds = np.array([record.kind for record in model.records])
        if "loading" in kinds:
            thresholds, loadings = self._graded()
            scale = 1.0 if self.link == "logit" else np.nan
            values[:, kinds == "threshold"] = np.where(abs(thresholds) < 100, scale * thresholds, np.nan)
            values[:, kinds == "loading"] = scale * cast(Any, model).part.oriented(loadings)
        return values

    def describe(self) -> str:
        sizes = self.items.sizes
        kind = "binary items" if (sizes == 2).all() else f"items with {', '.join(map(str, sizes))} categories"
        table = as_text(self._simplest_table)
        sentences = [
            self.describe_classes(),
            f"They answer {len(sizes)} {kind}, with class-by-item "
            + (f"{self.thresholds.link} thresholds {table}." if self.thresholds else f"probabilities {table}."),
            *(each.describe() for each in self.dependent),
        ]
        if self.loadings is not None:
            sentences.append(f"Those hold at 0 on a standard normal trait, with loadings {as_text(self.loadings)}.")
        if missing := self._missing:
            rule = f"; u1 is complete, and each category up on it adds {missing.first_answer:g} to the log odds"
            sentences.append(
                f"Answers are missing with probability {as_text(missing.rate)}{rule if missing.first_answer else ''}."
            )
        return " ".join(sentences)


POPULATION = LcaPopulation
