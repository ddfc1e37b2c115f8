"""Whether the items can identify the classes, and whether they are independent within them."""

import math
from functools import lru_cache

import numpy as np

from enumix.data.sets import Responses
from enumix.families.lca.items import TINY, Items
from enumix.numerics.arrays import Array
from enumix.posterior.blocks import spans

LARGEST_TABLE = 2048  # possible patterns; a larger table's rank is not worked out
LARGEST_JACOBIAN = 2_000_000  # entries, over the tables of all sets of items that were answered together


def free_parameters(items: Items, classes: int) -> int:
    return classes * (1 + items.cells - len(items.names)) - 1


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
    return min(free_parameters(items, classes), possible_patterns(items) - 1)


@lru_cache(64)
def _rank(items: Items, classes: int, forms: tuple[tuple[bool, ...], ...]) -> int:
    """Each form marks items answered together. Slopes are along the logarithms of cells, free of their sum to 1."""
    cells = np.random.default_rng(0).uniform(0.2, 1, (classes, items.cells))
    cells /= items.totals(cells)
    tables = []
    for form in map(np.array, forms):
        columns = np.indices(items.sizes[form].tolist()).reshape(form.sum(), -1).T + items.bounds[:-1][form]
        chosen, summed_out = np.zeros((len(columns), items.cells)), np.repeat(~form, items.sizes)
        np.put_along_axis(chosen, columns, 1.0, axis=1)
        tables.append(np.hstack([(chosen + row * summed_out) * row[columns].prod(axis=1)[:, None] for row in cells]))
    slopes = np.vstack(tables)
    return int(np.linalg.matrix_rank(slopes / np.linalg.norm(slopes, axis=1, keepdims=True))) - 1


def pair_residuals(data: Responses, items: Items, theta: Array) -> Array:
    """(items, items): Pearson's chi-square of each pair's two-way table, among those who answered both."""
    observed, item = np.zeros((items.cells, items.cells)), np.repeat(np.arange(len(items.sizes)), items.sizes)
    category = (np.arange(items.cells) - items.bounds[item]).astype(np.int16)
    for rows in spans(len(data.answers), items.cells):
        chosen = (data.answers[rows][:, item] == category).astype(np.float32)
        observed += chosen.T @ (chosen * data.counts[rows, None].astype(np.float32))
    probabilities = items.probabilities(theta)
    expected = items.totals(items.totals(observed).T) * (probabilities.T * theta[:, 0] @ probabilities)
    terms = (observed - expected) ** 2 / np.maximum(expected, math.sqrt(TINY))
    starts = items.bounds[:-1]
    return np.triu(np.add.reduceat(np.add.reduceat(terms, starts, axis=0), starts, axis=1), 1)
