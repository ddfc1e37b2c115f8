"""The items of a latent class model, and the columns of `theta` that describe them.

A cell is one category of one item. `theta` holds the share, then each cell's probability, then each binary item's
threshold. It is what users see, so it needs no other units.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from enumix.families.lca.spec import Link
from enumix.numerics.arrays import Array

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


@dataclass(frozen=True)
class Items:
    names: tuple[str, ...]
    categories: tuple[tuple[str, ...], ...]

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

    @property
    def cells(self) -> int:
        return int(self.bounds[-1])

    @property
    def parameters(self) -> tuple[str, ...]:
        cells = (f"{item}={name}" for item, names in zip(self.names, self.categories, strict=True) for name in names)
        return ("share", *cells, *(f"{self.names[item]}$1" for item in self.binary))

    def probabilities(self, theta: Array) -> Array:
        """(..., classes, cells), a view."""
        return theta[..., 1 : 1 + self.cells]

    def thresholds(self, theta: Array) -> Array:
        """(..., classes, binary items), a view."""
        return theta[..., 1 + self.cells :]

    def split(self, cells: Array) -> list[Array]:
        """One view (..., categories) of `cells` (..., cells) for each item."""
        return np.split(cells, self.bounds[1:-1], axis=-1)

    def totals(self, cells: Array) -> Array:
        """(..., cells): beside each cell, the sum over its item."""
        return np.repeat(np.add.reduceat(cells, self.bounds[:-1], axis=-1), self.sizes, axis=-1)

    def theta(self, shares: Array, probabilities: Array, link: Link) -> Array:
        """`theta` from shares (..., classes) and probabilities (..., classes, cells)."""
        theta = np.empty((*shares.shape, 1 + self.cells + len(self.binary)))
        theta[..., 0], self.probabilities(theta)[...] = shares, probabilities
        self.derive_thresholds(theta, link)
        return theta

    def derive_thresholds(self, theta: Array, link: Link) -> None:
        """Write into `theta` the thresholds that its probabilities imply."""
        lower = 1 + self.bounds[self.binary]
        self.thresholds(theta)[...] = threshold_of(theta[..., lower], theta[..., lower + 1], link)

    def set_thresholds(self, theta: Array, thresholds: Array, link: Link) -> None:
        """Write `thresholds` (..., classes, binary items) into `theta`, with the probabilities that they imply."""
        lower = self.bounds[self.binary]
        self.probabilities(theta)[..., lower] = distribution(thresholds, link)
        self.probabilities(theta)[..., lower + 1] = distribution(-thresholds, link)
        self.thresholds(theta)[...] = thresholds

    def draw_answers(self, probabilities: Array, classes: Array, rng: np.random.Generator) -> Array:
        """(persons, items): answers of persons in `classes`, from probabilities (classes, cells)."""
        answers = np.zeros((len(self.names), len(classes)), dtype=np.int16)
        for answer, chances in zip(answers, self.split(probabilities), strict=True):
            position = rng.random(len(classes))
            for passed in np.cumsum(chances, axis=1).T[:-1]:
                answer += position >= passed[classes]
        return np.ascontiguousarray(answers.T)
