"""Categorical items, and the columns of `theta` that describe them.

A cell is one category of one item. `theta` holds each cell's probability and then each binary item's threshold. Where
items are dependent, the probabilities of their combinations follow, and last the association of each pair of them.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise, product
from typing import Literal, NamedTuple

import numpy as np

from enumix.mixture.part import Parameter
from enumix.numerics.arrays import Array

type Link = Literal["logit", "probit"]

PART = "items"
TINY = 1e-300  # stands in for a probability of 0, so that logarithms and thresholds stay finite


def distribution(values: Array, link: Link) -> Array:
    """F: the logistic or the standard normal distribution function."""
    if link == "logit":
        return np.exp(-np.logaddexp(0.0, -values))
    from scipy.special import ndtr

    return ndtr(values)


def threshold_of(lower: Array, higher: Array, link: Link) -> Array:
    """The threshold that gives a binary item's categories these probabilities, accurate in both tails."""
    lower, higher = np.maximum(lower, TINY), np.maximum(higher, TINY)
    if link == "logit":
        return np.log(lower / higher)
    from scipy.special import ndtri

    return np.sign(higher - lower) * ndtri(np.minimum(lower, higher))


def margin(table: Array, shape: tuple[int, ...], *kept: int) -> Array:
    """Of a flat `table` (..., combinations) of this shape: the sums over all axes but those `kept`."""
    summed = tuple(axis - len(shape) for axis in range(len(shape)) if axis not in kept)
    return table.reshape((*table.shape[:-1], *shape)).sum(axis=summed)


class JointItem(NamedTuple):
    """Items that count as one, whose categories are the combinations of theirs. Most items stand alone."""

    members: tuple[int, ...]
    shape: tuple[int, ...]  # each member's number of categories
    columns: slice  # of the combinations' probabilities

    @property
    def combinations(self) -> Array:
        """(combinations, members): the categories that make up each."""
        return np.indices(self.shape).reshape(len(self.shape), -1).T

    def agreeing(self, answers: Array) -> Array:
        """(rows, combinations): which agree with the `answers` (rows, items). A missing answer, -1, agrees with any."""
        given = answers[:, None, self.members]
        return ((given == self.combinations) | (given < 0)).all(axis=2)


@dataclass(frozen=True)
class Items:
    names: tuple[str, ...]
    categories: tuple[tuple[str, ...], ...]
    dependent: tuple[tuple[int, ...], ...] = ()  # sets of items, rising, of which no two overlap

    @cached_property
    def sizes(self) -> Array:
        """(items,) the number of categories."""
        return np.array([len(categories) for categories in self.categories])

    @cached_property
    def bounds(self) -> Array:
        """(items + 1,) item j has the cells from `bounds[j]` up to `bounds[j + 1]`."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @cached_property
    def binary(self) -> Array:
        """The indices of the items with two categories."""
        return np.flatnonzero(self.sizes == 2)

    @cached_property
    def cells(self) -> int:
        return int(self.bounds[-1])

    @cached_property
    def category(self) -> Array:
        """(cells,) each one's place in its item."""
        return (np.arange(self.cells) - self.bounds[:-1].repeat(self.sizes)).astype(np.int16)

    def own_cells(self, item: int) -> slice:
        return slice(int(self.bounds[item]), int(self.bounds[item + 1]))

    @cached_property
    def sets(self) -> tuple[JointItem, ...]:
        """The dependent items."""
        found, first = [], self.cells + len(self.binary)
        for members in self.dependent:
            shape = tuple(len(self.categories[item]) for item in members)
            found.append(JointItem(members, shape, slice(first, first + math.prod(shape))))
            first += math.prod(shape)
        return tuple(found)

    @cached_property
    def joint(self) -> tuple[JointItem, ...]:
        """What is independent within a class: the items that stand alone, and then the sets."""
        alone = sorted(set(range(len(self.names))).difference(*self.dependent))
        return *(JointItem((item,), (len(self.categories[item]),), self.own_cells(item)) for item in alone), *self.sets

    @cached_property
    def spans(self) -> Array:
        """(joint items, 2) the first column of each, and the one after its last."""
        return np.array([(joint.columns.start, joint.columns.stop) for joint in self.joint])

    @property
    def named_sets(self) -> list[list[str]]:
        return [[self.names[item] for item in members] for members in self.dependent]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The pairs of items within the sets."""
        return [pair for members in self.dependent for pair in combinations(members, 2)]

    @property
    def free_parameters(self) -> int:
        """Of one class."""
        return sum(math.prod(joint.shape) - 1 for joint in self.joint)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        names = self.names
        found = [
            Parameter(f"{names[item]}={category}", PART, "probability", (item, place))
            for item, categories in enumerate(self.categories)
            for place, category in enumerate(categories)
        ]
        found += [Parameter(f"{names[item]}$1", PART, "threshold", (item, 0)) for item in self.binary.tolist()]
        for number, members in enumerate(self.dependent):
            for place, cells in enumerate(product(*(found[self.own_cells(item)] for item in members))):
                found.append(Parameter("&".join(cell.name for cell in cells), PART, "combination", (number, place)))
        found += [Parameter(f"{names[j]}_{names[k]}_association", PART, "association", (j, k)) for j, k in self.pairs]
        return tuple(found)

    @cached_property
    def combinations(self) -> dict[str, int]:
        """The column of each of the sets' combinations, by its parameter's name."""
        return {each.name: column for column, each in enumerate(self.parameters) if each.kind == "combination"}

    def probabilities(self, theta: Array) -> Array:
        """(..., classes, cells), a view."""
        return theta[..., : self.cells]

    def thresholds(self, theta: Array) -> Array:
        """(..., classes, binary items), a view."""
        return theta[..., self.cells : self.cells + len(self.binary)]

    def split(self, cells: Array) -> list[Array]:
        """One view (..., categories) of `cells` (..., cells) for each item."""
        return [cells[..., first:end] for first, end in pairwise(self.bounds.tolist())]

    def totals(self, cells: Array) -> Array:
        """(..., cells): beside each cell, the sum over its item."""
        return np.add.reduceat(cells, self.bounds[:-1], axis=-1).repeat(self.sizes, axis=-1)

    def independent(self, cells: Array, joint: JointItem) -> Array:
        """(..., combinations): the products of the members' `cells` (..., cells)."""
        return cells[..., joint.combinations + self.bounds[list(joint.members)]].prod(axis=-1)

    def with_margins(self, table: Array, joint: JointItem, cells: Array) -> Array:
        """`table` (classes, combinations), scaled by iterative proportional fitting to the members' `cells`."""
        places = joint.combinations.T
        for _ in range(2000):
            before = table
            for axis, item in enumerate(joint.members):
                ratio = cells[:, self.own_cells(item)] / np.maximum(margin(table, joint.shape, axis), TINY)
                table = table * ratio[:, places[axis]]
            if np.abs(table - before).max() < 1e-12:
                break
        return table

    def theta(self, cells: Array, link: Link) -> Array:
        """`theta` with all items independent, from numbers (..., classes, cells) that need not yet sum to 1."""
        theta = np.empty((*cells.shape[:-1], len(self.parameters)))
        self.probabilities(theta)[...] = cells / self.totals(cells)
        for joint in self.sets:
            theta[..., joint.columns] = self.independent(theta, joint)
        self.complete(theta, link)
        return theta

    def pair_tables(self, theta: Array) -> list[Array]:
        """For each of `pairs`, its probabilities (..., classes, categories, categories)."""
        return [
            margin(theta[..., joint.columns], joint.shape, *axes)
            for joint in self.sets
            for axes in combinations(range(len(joint.shape)), 2)
        ]

    def complete(self, theta: Array, link: Link) -> None:
        """Write into `theta` all that the joint items' probabilities imply."""
        for joint in self.sets:
            for axis, item in enumerate(joint.members):
                theta[..., self.own_cells(item)] = margin(theta[..., joint.columns], joint.shape, axis)
        for column, table in enumerate(self.pair_tables(theta), -len(self.pairs)):
            theta[..., column] = _association(table)
        lower = self.bounds[self.binary]
        self.thresholds(theta)[...] = threshold_of(theta[..., lower], theta[..., lower + 1], link)

    def set_thresholds(self, theta: Array, thresholds: Array, link: Link) -> None:
        """Write `thresholds` (..., classes, binary items) into `theta`, with the probabilities that they imply."""
        lower = self.bounds[self.binary]
        theta[..., lower], theta[..., lower + 1] = distribution(thresholds, link), distribution(-thresholds, link)
        self.thresholds(theta)[...] = thresholds


def _association(table: Array) -> Array:
    """Cramér's V of probabilities (..., rows, columns). That of two binary items has a sign, and is the phi."""
    expected = table.sum(axis=-1, keepdims=True) * table.sum(axis=-2, keepdims=True)
    chi_square = ((table - expected) ** 2 / np.maximum(expected, TINY)).sum(axis=(-2, -1))
    size = np.sqrt(chi_square / max(min(table.shape[-2:]) - 1, 1))
    return np.copysign(size, (table - expected)[..., 0, 0]) if table.shape[-2:] == (2, 2) else size
