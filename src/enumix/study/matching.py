"""A fit's classes set against the true ones. Every fit job imports this, so it stays free of the table code."""

from typing import NamedTuple

import numpy as np

from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.posterior.relabelling import match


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
        agreement = members @ probabilities / np.maximum(members.sum(axis=1, keepdims=True), 1)
        order = match(agreement.T, np.eye(model.classes))  # nearest to the identity is largest in trace
    right = probabilities.argmax(axis=1) == order[true_classes]
    return Match(order, float(np.average(right, weights=model.data.counts)))
