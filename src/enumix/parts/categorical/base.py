"""What the parts for categorical items have in common. Each begins its `theta` with the cells' probabilities."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from enumix.data.sets import Data, Responses
from enumix.errors import FitError, InputError
from enumix.mixture.part import Part
from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import TINY, Items
from enumix.posterior.blocks import spans

OFF_BOUNDARY = 1e-6  # added to the probabilities of a start, which could hardly move from 0
ROUNDING = 1.001e-3  # three probabilities of 0.333 sum to 1


class ItemPart(Part):
    data: Responses
    items: Items
    simulates_crowds = True

    def bind(self, data: Data) -> None:
        assert isinstance(data, Responses) and data.categories == self.items.categories
        if not len(data.answers):
            raise FitError("nobody answered any item")
        self.data = data

    def signature(self, theta: Array) -> Array:
        """The probability of every category but each item's lowest."""
        return np.delete(self.items.probabilities(theta), self.items.bounds[:-1], axis=-1)

    def answer_counts(self) -> Array:
        """(cells,) how many persons gave each answer."""
        pairs = zip(self.data.answers.T, self.items.sizes, strict=True)
        return np.concatenate([np.bincount(given + 1, self.data.counts, size + 1)[1:] for given, size in pairs])

    @cached_property
    def _by_item(self) -> Array:
        return self.data.answers.T.astype(np.int8, order="C")

    def _leaning(self, rng: np.random.Generator) -> Array:
        """(classes, cells) at random, each class's leaning towards a pattern unlike those of the classes before."""
        answers, chosen, chance, distance = self._by_item, list[int](), self.data.counts, np.inf
        for position in rng.random(self.classes).tolist():
            if chosen:
                distance = np.minimum(distance, (answers != answers[:, chosen[-1], None]).sum(axis=0, dtype=np.int16))
                chance = self.data.counts * (np.square(distance) + 1e-9)
            passed = chance.cumsum()
            chosen.append(passed.searchsorted(position * passed[-1]))
        given = self.data.answers[chosen].repeat(self.items.sizes, axis=1) == self.items.category
        return given * rng.exponential(2, (self.classes, 1)) + 0.1 + 0.9 * rng.random(given.shape)

    def plug_in(self, scorer: Any, visits: Array, theta: Array) -> Array:
        """At each person's posterior mean of their own probability of each answer that they gave."""
        means = scorer.tallies.sum(axis=-1).astype(float) / len(theta)
        return np.log(np.maximum(means, TINY)).sum(axis=1)

    @abstractmethod
    def two_way(self, shares: Array, theta: Array) -> Array:
        """(cells, cells): at one `theta`, the probability of giving both answers, to an item and to a later one."""

    def pair_residuals(self, data: Responses, shares: Array, theta: Array) -> Array:
        """(items, items) above the diagonal: Pearson's chi-square of each pair's table, among all who answered both."""
        items = self.items
        observed = np.zeros((items.cells, items.cells))
        for rows in spans(len(data.answers), items.cells):
            chosen = (data.answers[rows].repeat(items.sizes, axis=1) == items.category).astype(np.float32)
            observed += chosen.T @ (chosen * data.counts[rows, None].astype(np.float32))
        expected = items.totals(items.totals(observed).T) * self.two_way(shares, theta)
        terms, starts = (observed - expected) ** 2 / np.maximum(expected, TINY**0.5), items.bounds[:-1]
        return np.triu(np.add.reduceat(np.add.reduceat(terms, starts, axis=0), starts, axis=1), 1)

    def discrepancies(self, data: Data, shares: Array, theta: Array) -> dict[str, float]:
        """Association between items that the model leaves unexplained: over all pairs, and in the worst."""
        assert isinstance(data, Responses)
        if len(self.items.names) < 2:
            return {}
        residuals = self.pair_residuals(data, shares, theta)
        return {"item_pairs": float(residuals.sum()), "worst_item_pair": float(residuals.max())}

    def _stated_cells(self, values: Array, stated: Array) -> Array:
        """(classes, cells): an item's other categories share what those that the user stated leave."""
        items = self.items
        fixed = items.probabilities(values) * items.probabilities(stated)
        free = (items.probabilities(values) + OFF_BOUNDARY) * ~items.probabilities(stated)
        if fixed.min() < 0 or items.totals(fixed).max() > 1 + ROUNDING:
            raise InputError("sampler.start: an item's probabilities must be 0 or more, and sum to at most 1")
        cells = TINY + fixed + free * np.maximum(1 - items.totals(fixed), TINY) / np.maximum(items.totals(free), TINY)
        return cells / items.totals(cells)
