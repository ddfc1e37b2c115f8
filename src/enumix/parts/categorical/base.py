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

CANDIDATES = 60  # persons among whom starts choose, beside one for each start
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

    @abstractmethod
    def starts(self, rng: np.random.Generator, count: int) -> Array:
        """(count, classes, columns): so many of `start`."""

    def start(self, rng: np.random.Generator) -> Array:
        return self.starts(rng, 1)[0]

    @cached_property
    def _favour(self) -> Array:
        """(points,) by which to draw candidates, so that some are unusual even if nearly everyone answers alike."""
        usual = [counts.argmax() for counts in self.items.split(self.answer_counts())]
        unusual = np.square((self.data.answers != usual).sum(axis=1))
        return unusual + np.average(unusual, weights=self.data.counts) + 1e-9

    def _leaning(self, rng: np.random.Generator, count: int) -> Array:
        """(count, classes, cells) at random. Each class leans towards a person unlike those of the classes before.

        As in k-means++, a person's chance goes by their squared distance from the nearest of those. It is measured for
        a sample of candidates, whose weights undo the favour by which they were drawn.
        """
        passed = (self.data.counts * self._favour).cumsum()
        points = passed.searchsorted(passed[-1] * rng.random(CANDIDATES + count))
        cells = (self.data.answers[points].repeat(self.items.sizes, axis=1) == self.items.category).astype(np.float32)
        weights, answered = 1 / self._favour[points], cells.sum(axis=1)
        apart = weights * (np.square(answered[:, None] + answered - 2 * (cells @ cells.T)) + 1e-9)
        chosen, chance = np.empty((count, self.classes), int), weights[None]
        for g in range(self.classes):
            passed = chance.cumsum(axis=1)
            chosen[:, g] = (passed < rng.random((count, 1)) * passed[:, -1:]).sum(axis=1)
            chance = np.minimum(chance, apart[chosen[:, g]]) if g else apart[chosen[:, g]]
        given = cells[chosen]
        return given * rng.exponential(2, (count, self.classes, 1)) + rng.uniform(0.1, 1.0, given.shape)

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
