"""A fit's classes set against the true ones. Every fit job imports this, so it stays free of the table code."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from enumix.families.model import Model
from enumix.numerics.arrays import Array


class Match(NamedTuple):
    order: Array  # (classes,) the fitted class that stands for each true class: `estimates[order]` is in true order
    accuracy: float  # the share of persons whose most likely class is their true one


def match_classes(model: Model, membership: Array, true_classes: Array) -> Match:
    """Pair fitted with true classes, given `model.membership` and each row's true class from 0.

    The pairing gives each true class's members the highest mean probability of their own fitted class, summed over
    the classes, so that a small class counts as much as a large one. It compares persons and not parameters, and so
    holds in any units and under a wrong model. Priors that differ by class fix the labels, which then stand.
    """
    probabilities = membership[model.point]
    members = (true_classes == np.arange(model.classes)[:, None]) * model.data.counts
    order = np.arange(model.classes)
    if model.exchangeable:
        order = _best_pairing(members @ probabilities / np.maximum(members.sum(axis=1, keepdims=True), 1))
    right = probabilities.argmax(axis=1) == order[true_classes]
    return Match(order, float(np.average(right, weights=model.data.counts)))


def _best_pairing(gain: Array) -> Array:
    """Each row's column, for the largest total gain, by dynamic programming over the sets of columns taken."""
    best: dict[frozenset[int], tuple[float, tuple[int, ...]]] = {frozenset(): (0.0, ())}
    for row, gains in enumerate(gain):
        for taken in map(frozenset, combinations(range(len(gain)), row + 1)):
            earlier = ((last, *best[taken - {last}]) for last in taken)
            best[taken] = max((total + gains[last], (*order, last)) for last, total, order in earlier)
    return np.array(best[frozenset(range(len(gain)))][1])
