"""The graded response model in NumPy: what its thresholds and loadings imply, and answers drawn from it.

`thresholds` is (..., classes, all items' thresholds in a row), and `loadings` is (..., classes or 1, items).
"""

import math

import numpy as np

from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import TINY, Items, Link, distribution
from enumix.posterior.blocks import spans


def owners(items: Items) -> Array:
    """(thresholds,) the item of each."""
    return np.arange(len(items.sizes)).repeat(items.sizes - 1)


def cells_below(items: Items) -> Array:
    """(thresholds,) the cell just below each."""
    return np.arange(items.cells - len(items.sizes)) + owners(items)


def quadrature(width: float, reach: float = 6.0) -> tuple[Array, Array]:
    """Evenly spaced nodes, and their standard normal weights."""
    nodes = width * np.arange(-math.ceil(reach / width), math.ceil(reach / width) + 1)
    return nodes, np.exp(-0.5 * nodes**2) / np.exp(-0.5 * nodes**2).sum()


def cells_of(items: Items, at_most: Array) -> Array:
    """(..., cells) from the probabilities (..., thresholds) of an answer below each threshold."""
    cells, below = np.ones((*at_most.shape[:-1], items.cells)), cells_below(items)
    cells[..., below] = at_most
    cells[..., below + 1] -= at_most
    return np.maximum(cells, 0.0)


def thresholds_of(items: Items, cells: Array) -> Array:
    """The logit thresholds that give probabilities (..., cells), which need not sum to 1."""
    same = (item := np.arange(len(items.sizes)).repeat(items.sizes))[:, None] == item[below := cells_below(items)]
    under = np.arange(items.cells)[:, None] <= below
    return np.log(np.maximum(cells @ (same & under), TINY) / np.maximum(cells @ (same & ~under), TINY))


def at_nodes(items: Items, thresholds: Array, loadings: Array, nodes: Array, link: Link = "logit") -> Array:
    """(..., classes, nodes, thresholds): the probability of an answer below each threshold."""
    values = thresholds[..., None, :] - nodes[:, None] * loadings[..., None, owners(items)]
    return 0.5 + 0.5 * np.tanh(0.5 * values) if link == "logit" else distribution(values, link)  # tanh is the fastest


def averaged(items: Items, thresholds: Array, loadings: Array, link: Link = "logit") -> Array:
    """(draws, classes, cells): the probabilities over all values of the trait, to about 1e-6."""
    steepest = np.abs(loadings).max(initial=1.6) * (1.0 if link == "logit" else 1.7)
    (nodes, weights), cells = quadrature(max(1.2 / steepest, 0.01), 5.5), np.empty((*thresholds.shape[:2], items.cells))
    for span in spans(len(cells), 32 * cells[0].size * len(nodes)):
        cells[span] = cells_of(items, weights @ at_nodes(items, thresholds[span], loadings[span], nodes, link))
    return cells


def draw_graded(
    items: Items, thresholds: Array, loadings: Array, classes: Array, rng: np.random.Generator, link: Link = "logit"
) -> Array:
    """(persons, items): the answers of persons in `classes`, at `thresholds` (classes, ...) and `loadings` (items,)."""
    answers, trait = np.zeros((len(loadings), len(classes)), dtype=np.int16), rng.standard_normal(len(classes))
    for answer, loading, own in zip(
        answers, loadings, np.split(thresholds.T, np.cumsum(items.sizes - 1)), strict=False
    ):
        response = loading * trait + (rng.logistic if link == "logit" else rng.normal)(size=len(classes))
        for threshold in own:
            answer += response > threshold[classes]
    return np.ascontiguousarray(answers.T)
