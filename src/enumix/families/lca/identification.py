"""Whether the items can identify the classes."""

import math
from functools import lru_cache

import numpy as np

from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items
from enumix.parts.trait import graded

LARGEST_TABLE = 2048  # possible patterns; a larger table's rank is not worked out
LARGEST_JACOBIAN = 2_000_000  # entries, over the tables of all sets of items that were answered together
NODES, WEIGHTS = graded.quadrature(0.5, 4.0)


def free_parameters(items: Items, classes: int, trait: bool) -> int:
    """Of the shares and the items."""
    return classes * (items.free_parameters + 1) - 1 + trait * len(items.names)


def possible_patterns(items: Items) -> int:
    return math.prod(items.sizes.tolist())


def identified_parameters(items: Items, classes: int, trait: bool, answers: Array) -> int:
    """The rank of the map from parameters to pattern probabilities, at a typical point (Goodman 1974).

    It can fall short even where there are enough patterns, as for three classes on four binary items. If nobody
    answered every item, only the tables of the items answered together count. A rank too costly to find is taken as
    full.
    """
    answered = answers >= 0
    complete = answered.all(axis=1).any()
    forms = np.ones((1, len(items.names)), dtype=bool) if complete else answered[answered.any(axis=1)]
    if (classes > 1 or trait) and (forms @ np.log(items.sizes)).max() < math.log(LARGEST_TABLE + 0.5):
        forms = np.unique(forms, axis=0)
        if (
            complete
            or np.exp(forms @ np.log(items.sizes)).sum() * classes * items.cells * (len(NODES) if trait else 1)
            <= LARGEST_JACOBIAN
        ):
            return _rank(items, classes, trait, tuple(map(tuple, forms.tolist())))
    return min(free_parameters(items, classes, trait), possible_patterns(items) - 1)


@lru_cache(64)
def _rank(items: Items, classes: int, trait: bool, forms: tuple[tuple[bool, ...], ...]) -> int:
    """Each form marks items answered together. Slopes along the shares are free of their sum to 1."""
    rng, tables = np.random.default_rng(0), []
    for form in map(np.array, forms):
        tables.append(np.full((math.prod(items.sizes[form].tolist()), len(form)), -1))
        tables[-1][:, form] = np.indices(items.sizes[form].tolist()).reshape(form.sum(), -1).T
    patterns = np.vstack(tables)
    chances = [rng.dirichlet(np.full(math.prod(joint.shape), 2.0), classes) for joint in items.joint]
    if trait:
        slopes = _trait_slopes(items, patterns, np.hstack(chances), rng.uniform(0.7, 2, (1, len(chances))))
    else:
        slopes = _cell_slopes(items, patterns, chances).reshape(len(patterns), -1)
    return int(np.linalg.matrix_rank(slopes / np.linalg.norm(slopes, axis=1, keepdims=True))) - 1


def _cell_slopes(items: Items, patterns: Array, chances: list[Array]) -> Array:
    """(patterns, classes, cells of the joint items): of each pattern's probability in a class, along each cell's."""
    agreeing = [joint.agreeing(patterns)[:, None] for joint in items.joint]
    sums = [(own * each).sum(axis=2, keepdims=True) for own, each in zip(chances, agreeing, strict=True)]
    within = np.prod(sums, axis=0)
    return np.concatenate([within / own * each for own, each in zip(sums, agreeing, strict=True)], axis=2)


def _trait_slopes(items: Items, patterns: Array, cells: Array, loadings: Array) -> Array:
    """(patterns, parameters): along the shares, thresholds and loadings. Each node of the trait acts as a class."""
    at_most = graded.at_nodes(items, graded.thresholds_of(items, cells), loadings, NODES)
    chances, below = graded.cells_of(items, at_most), graded.cells_below(items)
    by_cell = _cell_slopes(items, patterns, items.split(chances.reshape(-1, items.cells))).reshape(-1, *chances.shape)
    by_share = (by_cell * chances)[..., items.own_cells(0)].sum(axis=3) @ WEIGHTS
    by_threshold = (by_cell[..., below] - by_cell[..., below + 1]) * at_most * (1 - at_most)
    by_loading = ((NODES * WEIGHTS) @ by_threshold).sum(axis=1) @ np.eye(len(items.names))[graded.owners(items)]
    return np.hstack([by_share, (WEIGHTS @ by_threshold).reshape(len(patterns), -1), by_loading])
