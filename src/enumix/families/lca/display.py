"""A latent class model in words, and the tables behind its plots."""

from typing import Any, ClassVar

import numpy as np

from enumix.data.sets import Responses
from enumix.errors import listing
from enumix.families.display import REPLICATES, Answers, Comparison, Curves, Display, Label, band, spaced
from enumix.families.lca.pairs import unexplained_pairs
from enumix.numerics.arrays import Array


class LatentClassDisplay(Display[Any]):
    prior_names: ClassVar = Display.prior_names | {
        "probabilities": ("item probabilities", "Dirichlet"),
        "thresholds": ("item thresholds", "normal"),
    }
    profile_title = "Item profiles"
    remedies: ClassVar = {
        "item_pairs": "The items are more strongly associated than these classes explain. There may be more classes, "
        "or a continuous trait behind the items.",
    }

    @property
    def binary(self) -> bool:
        return all(len(categories) == 2 for categories in self.model.data.categories)

    def title(self) -> str:
        return f"Latent class analysis of {len(self.model.data.items)} items"

    def data_in_words(self) -> str:
        data: Responses = self.model.data
        sizes = sorted({len(categories) for categories in data.categories})
        kind = "binary items" if self.binary else f"items with {' or '.join(map(str, sizes))} categories"
        text = f"The data are the answers of {data.persons:,} persons to {len(data.items)} {kind}"
        text += f" ({listing(data.items, 12)})."
        asked = data.persons * len(data.items)
        if data.observations == asked:
            return f"{text} No answer is missing."
        complete = data.counts[(data.answers >= 0).all(axis=1)].sum()
        return (
            f"{text} Of the answers, {1 - data.observations / asked:.1%} are missing, and {complete:,} persons gave "
            "them all. Each person contributes the answers that they gave; the rest are taken to be missing at random."
        )

    def model_in_words(self) -> str:
        return (
            "Each class has its own probabilities of giving each answer to each item. "
            "Within a class, the answers to different items are independent."
        )

    def left_to_author(self) -> list[str]:
        return [
            "Why these items were chosen, and how their answers were coded.",
            "Why answers are missing, if any are.",
            "Any covariates, and how they were related to the classes.",
        ]

    def remedy(self, discrepancy: str, theta: Array) -> str:
        if discrepancy != "worst_item_pair":
            return super().remedy(discrepancy, theta)
        pair = unexplained_pairs(self.model, theta.mean(axis=0))[0].items
        return (
            f"Even within classes, {listing(pair)} are associated, more than any other pair. "
            "If they ask nearly the same thing, drop one or merge them."
        )

    def own_labels(self) -> dict[str, Label]:
        """A binary item's lower category adds nothing to its higher one, nor does a threshold without a prior on it."""
        data: Responses = self.model.data
        labels = {
            f"{item}={category}": Label(f"{item} = {category}", "Item probabilities", 3)
            for item, categories in zip(data.items, data.categories, strict=True)
            for category in categories[len(categories) == 2 :]
        }
        thresholds = [f"{item}$1" for item in data.items if "thresholds" in self.model.priors]
        return labels | {name: Label(name, "Thresholds") for name in thresholds if name in self.model.parameters}

    def curves(self, theta: Array) -> Curves:
        data: Responses = self.model.data
        probabilities = self._probabilities(theta)
        steps = np.array([max(len(categories) - 1, 1) for categories in data.categories])
        values = probabilities @ np.arange(probabilities.shape[-1]) / steps
        ticks, name = data.items, "Mean answer (0 first, 1 last category)"
        if self.binary:
            higher = [categories[1] for categories in data.categories]
            if len(set(higher)) == 1:
                name = f"Probability of {higher[0]}"
            else:
                ticks, name = tuple(map(" = ".join, zip(data.items, higher, strict=True))), "Probability"
        return Curves(np.arange(len(ticks)), *band(values), "", name, ticks, (0.0, 1.0))

    def portrait(self, theta: Array, assigned: Array) -> Curves | Answers:
        if self.binary:
            return self.curves(theta)
        return Answers(self.model.data.items, self.model.data.categories, self._probabilities(theta).mean(axis=0))

    def comparison(self, theta: Array, rng: np.random.Generator) -> Comparison:
        data, replicates = self.replicates(theta, rng)
        totals = 1 + sum(len(categories) - 1 for categories in data.categories)
        values = np.array(
            [np.bincount(each.answers.clip(0).sum(axis=1), each.counts, totals) for each in (data, *replicates)]
        )[:, None]
        name = "Items answered in the higher category" if self.binary else "Sum of the answers (first category = 0)"
        return Comparison(
            Curves(np.arange(totals), values[0], *band(values[1:])[1:], name, "Persons"),
            ("Observed",),
        )

    def portrait_note(self, sampled: bool) -> str:
        if self.binary:
            return (
                "Each class's chance of giving that answer to each item" + ", with 95% credible bands" * sampled + "."
            )
        return "Each bar divides a class's answers to one item, from the first category (light) to the last (dark)."

    def comparison_note(self) -> str:
        return (
            f"Points count the persons with each total. The band holds 95% of the counts in {REPLICATES} data sets "
            "simulated from the fit. Points well outside it show association that the classes do not explain."
            + self.sample_note()
        )

    def _probabilities(self, theta: Array) -> Array:
        """(draws, classes, items, most categories), padded with zeros."""
        data: Responses = self.model.data
        values = self.model.report(spaced(theta))
        padded = np.zeros((*values.shape[:2], len(data.items), max(map(len, data.categories))))
        for column, record in enumerate(self.model.records):
            if record.kind == "probability":
                padded[:, :, *record.index] = values[..., column]
        return padded


DISPLAY = LatentClassDisplay
