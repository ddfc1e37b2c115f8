"""Whether the items can identify the classes."""

import math
from functools import lru_cache

import numpy as np

from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items

LARGEST_TABLE = 2048  # possible patterns; a larger table's rank is not worked out
LARGEST_JACOBIAN = 2_000_000  # entries, over the tables of all sets of items that were answered together


def possible_patterns(items: Items) -> int:
    return math.prod(items.sizes.tolist())


def identified_parameters(items: Items, classes: int, answers: Array) -> int:
    """The rank of the map from parameters to pattern probabilities, at a typical point (Goodman 1974).

    It can fall short even where there are enough patterns, as for three classes on four binary items. If nobody
    answered every item, only the tables of the items answered together count. A rank too costly to find is taken as
    full.
    """
    answered = answers >= 0
    complete = answered.all(axis=1).any()
    forms = np.ones((1, len(items.names)), dtype=bool) if complete else answered[answered.any(axis=1)]
    if classes > 1 and (forms @ np.log(items.sizes)).max() < math.log(LARGEST_TABLE + 0.5):
        forms = np.unique(forms, axis=0)
        if complete or np.exp(forms @ np.log(items.sizes)).sum() * classes * items.cells <= LARGEST_JACOBIAN:
            return _rank(items, classes, tuple(map(tuple, forms.tolist())))
    return min(classes * (items.free_parameters + 1), possible_patterns(items)) - 1


@lru_cache(64)
def _rank(items: Items, classes: int, forms: tuple[tuple[bool, ...], ...]) -> int:
    """Each form marks items answered together. Slopes are along the logarithms of cells, free of their sum to 1."""
    rng, tables = np.random.default_rng(0), []
    chances = [rng.dirichlet(np.full(math.prod(joint.shape), 4.0), classes) for joint in items.joint]
    for form in map(np.array, forms):
        patterns = np.full((math.prod(items.sizes[form].tolist()), len(form)), -1)
        patterns[:, form] = np.indices(items.sizes[form].tolist()).reshape(form.sum(), -1).T
        terms = [own * joint.agreeing(patterns)[:, None] for joint, own in zip(items.joint, chances, strict=True)]
        within = np.prod([each.sum(axis=2, keepdims=True) for each in terms], axis=0)
        by_cell = np.concatenate([within * each / each.sum(axis=2, keepdims=True) for each in terms], axis=2)
        tables.append(by_cell.reshape(len(patterns), -1))
    slopes = np.vstack(tables)
    return int(np.linalg.matrix_rank(slopes / np.linalg.norm(slopes, axis=1, keepdims=True))) - 1
