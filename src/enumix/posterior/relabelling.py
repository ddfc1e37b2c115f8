"""Undoing label switching: each draw's classes are matched to a common set, by what tells classes apart."""

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.jit import jit, step
from enumix.posterior.thinning import evenly

LEARNING_DRAWS = 500
ROUNDS = 10


def permutations(features: Array, pivot: Array) -> Array:
    """(draws, classes): the order in which to read each draw's classes in `features` (draws, classes, features).

    Each class is taken as a normal cloud over the draws, with its own centre and spreads, and each draw gets its most
    likely order (Celeux 1998). The clouds start at `pivot` (classes, features) and are learnt from a subset of draws.
    An empty class, which roams its prior, becomes a wide cloud and so does not disturb the others.
    """
    sample = np.ascontiguousarray(evenly(features, LEARNING_DRAWS))
    overall = sample.var(axis=(0, 1)) + 1e-300
    order = _most_likely(sample, pivot, np.ones_like(pivot))
    for _ in range(ROUNDS):
        aligned = reorder(sample, order)
        centres, variances = aligned.mean(axis=0), aligned.var(axis=0) + 1e-9 * overall
        order, before = _most_likely(sample, centres, variances), order
        if (order != before).mean() < 0.01:
            break
    return _most_likely(features, centres, variances)


def reorder(draws: Array, order: Array) -> Array:
    """`draws` (draws, classes, columns) with each draw's classes in its own order."""
    count, classes, columns = draws.shape
    return draws.reshape(-1, columns).take(order + classes * np.arange(count)[:, None], axis=0)


def match(profiles: Array, targets: Array) -> Array:
    """The order in which `profiles` (classes, features) lie closest to `targets`, by squared distance."""
    return _most_likely(profiles[None], targets, np.ones_like(targets))[0]


def _most_likely(features: Array, centres: Array, variances: Array) -> Array:
    order = np.empty(features.shape[:2], np.int64)
    features, centres, variances = (np.ascontiguousarray(part, np.float64) for part in (features, centres, variances))
    _assign_all(features, centres, 1 / variances, order)
    return order


@step
def _assign(cost: Array, owner: Array, price: Array, distance: Array, previous: Array) -> None:
    """The cheapest pairing of rows and columns, by shortest augmenting paths. `owner` gets each column's row.

    A column that the search has settled is marked in `previous` by the complement of its predecessor.
    """
    size = len(cost)
    for column in range(size):
        owner[column], price[column] = -1, 0.0
    for new in range(size):
        for column in range(size):
            distance[column], previous[column] = cost[new, column] - price[column], size
        while True:
            nearest = -1
            for column in range(size):
                if previous[column] >= 0 and (nearest < 0 or distance[column] < distance[nearest]):
                    nearest = column
            previous[nearest] = ~previous[nearest]
            row = owner[nearest]
            if row < 0:
                break
            base = distance[nearest] - cost[row, nearest] + price[nearest]
            for column in range(size):
                through = base + cost[row, column] - price[column]
                if previous[column] >= 0 and through < distance[column]:
                    distance[column], previous[column] = through, nearest
        for column in range(size):
            if previous[column] < 0:
                price[column] += distance[column] - distance[nearest]
        while ~previous[nearest] != size:
            owner[nearest] = owner[~previous[nearest]]
            nearest = ~previous[nearest]
        owner[nearest] = new


@jit
def _assign_all(features: Array, centres: Array, precisions: Array, order: Array) -> None:
    draws, classes, width = features.shape
    cost, price, distance = np.empty((classes, classes)), np.empty(classes), np.empty(classes)
    previous = np.empty(classes, np.int64)
    for draw in range(draws):
        for drawn in range(classes):
            for target in range(classes):
                squares = 0.0
                for feature in range(width):
                    gap = features[draw, drawn, feature] - centres[target, feature]
                    squares += gap * gap * precisions[target, feature]
                cost[drawn, target] = squares if squares < 1e12 else 1e12
        _assign(cost, order[draw], price, distance, previous)
