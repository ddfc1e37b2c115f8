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
        "combinations": ("combinations of dependent items", "Dirichlet"),
        "loadings": ("loadings on the trait", "normal"),
    }
    profile_title = "Item profiles"

    @property
    def binary(self) -> bool:
        return all(len(categories) == 2 for categories in self.model.data.categories)

    @property
    def _unordered(self) -> tuple[str, ...]:
        """Two categories are a scale in either order."""
        data: Responses = self.model.data
        sizes = dict(zip(data.items, map(len, data.categories), strict=True))
        return tuple(item for item in data.unordered if sizes[item] > 2)

    def title(self) -> str:
        kind = "Factor mixture analysis" if self.model.analysis.trait else "Latent class analysis"
        return f"{kind} of {len(self.model.data.items)} items"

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
        if self.model.analysis.trait:
            return (
                "Within each class, the answers follow a graded response model: they are independent given one "
                "standard normal trait. Each class has its own logit thresholds, and all share the items' loadings. "
                "The probabilities reported are averages over the trait."
            )
        sets = "; and for ".join(map(listing, self.model.part.items.named_sets))
        return (
            "Each class has its own probabilities of giving each answer to each item. "
            "Within a class, the answers to different items are independent"
            + (f", except for {sets}. For those, each combination of answers has its own probability." if sets else ".")
        )

    def left_to_author(self) -> list[str]:
        return [
            "Why these items were chosen, and how their answers were coded.",
            "Why answers are missing, if any are.",
            *(["Any covariates, and how they were related to the classes."] * (not self.model.analysis.predictors)),
        ]

    def remedy(self, discrepancy: str, theta: Array) -> str:
        analysis = self.model.analysis
        pairs = unexplained_pairs(self.model, theta.mean(axis=0)) if discrepancy == "worst_item_pair" else []
        if not pairs:
            opening = "The items are more strongly associated than this model explains. There may be more classes, or "
            if analysis.trait:
                return f"{opening}more than one trait behind the items."
            instead = ", in place of `dependent`" * bool(analysis.dependent)
            return f"{opening}a continuous trait behind the items (`trait: true`{instead})."
        one, other = pairs[0].items
        advice = f", or allow it with `dependent: [[{one}, {other}]]`{', in place of the trait' * analysis.trait}"
        return (
            f"Even within classes, {one} and {other} are associated, more than any other pair. "
            f"If they ask nearly the same thing, drop one or merge them{advice}."
        )

    def own_labels(self) -> dict[str, Label]:
        """A binary item's lower category adds nothing to its higher one, nor does a threshold without a prior on it."""
        data: Responses = self.model.data
        labels = {}
        for name, _, kind, index, _ in self.model.part.parameters:
            item, categories = data.items[index[0]], data.categories[index[0]]
            if kind == "probability" and (index[1] or len(categories) != 2):
                labels[name] = Label(f"{item} = {categories[index[1]]}", "Item probabilities", 3)
            elif kind == "threshold" and "thresholds" in self.model.priors:
                labels[name] = Label(name, "Thresholds")
            elif kind == "loading":
                labels[name] = Label(item, "Loadings on the trait")
            elif kind == "association":
                measure = "phi" if len(categories) == len(data.categories[index[1]]) == 2 else "Cramér's V"
                labels[name] = Label(
                    f"{item} with {data.items[index[1]]} ({measure})", "Associations within a class", 3
                )
        return labels

    def curves(self, theta: Array) -> Curves:
        """Mean answers where all categories are in order, and else the probability of one answer to each item."""
        data: Responses = self.model.data
        items, probabilities = self.model.part.items, self._probabilities(theta)
        ticks, name = data.items, "Mean answer (0 first, 1 last category)"
        if self.binary or self._unordered:
            counts = items.split(self.model.part.answer_counts())
            shown = [1 if self.binary else int(own.argmax()) for own in counts]
            values = probabilities[:, :, np.arange(len(shown)), shown]
            answers = [categories[place] for categories, place in zip(data.categories, shown, strict=True)]
            if len(set(answers)) == 1:
                name = f"Probability of {answers[0]}"
            else:
                ticks, name = tuple(map(" = ".join, zip(data.items, answers, strict=True))), "Probability"
        else:
            values = probabilities @ np.arange(probabilities.shape[-1]) / np.maximum(items.sizes - 1, 1)
        return Curves(np.arange(len(ticks)), *band(values), "", name, ticks, (0.0, 1.0))

    def portrait(self, theta: Array, assigned: Array) -> Curves | Answers:
        if self.binary:
            return self.curves(theta)
        data: Responses = self.model.data
        return Answers(data.items, data.categories, self._probabilities(theta).mean(axis=0), self._unordered)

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
        if self._unordered:
            return (
                "Each bar divides a class's answers to one item. "
                f"The categories of {listing(self._unordered)} have no known order, and nor have their colours."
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
