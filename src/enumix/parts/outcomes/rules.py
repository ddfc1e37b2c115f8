"""Gauss-Hermite rules for up to three random effects, by how far a person's posterior can be from a normal one."""

from functools import cache

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from enumix.numerics.arrays import Array
from enumix.parts.outcomes.records import BEND, GAUSSIAN, MOST_EFFECTS, Rules

# The other tiers: every score lies in a closed interval; some are open; all are open on one side, as at a floor.
CLOSED, PARTLY_OPEN, ONE_SIDED = range(GAUSSIAN + 1, GAUSSIAN + 4)
FINENESS = (1.0, 1.4, 2.0, 3.0, 5.0, 8.0, 13.0)
ROUGH = 0.68  # the fineness of a short climb, which only ranks the starts
# Nodes on each axis at a fineness of 1. The first axis moves a person's level, along which a bound cuts most sharply.
ORDERS = {CLOSED: (3, 3, 3), PARTLY_OPEN: (5, 4, 3), ONE_SIDED: (7, 4, 3)}
MOST_ORDERS = (150, 100, 40)  # on an axis, for one, two and three effects


def tiers_of(person: Array, exact: Array, open_below: Array, open_above: Array) -> Array:
    """(persons,) from masks of the observations."""
    size = np.bincount(person)
    exacts, most_open = (
        np.bincount(person, exact),
        np.maximum(*(np.bincount(person, m) for m in (open_below, open_above))),
    )
    return np.select([exacts == size, most_open == 0, most_open < size], [GAUSSIAN, CLOSED, PARTLY_OPEN], ONE_SIDED)


def _product(orders: list[int], least: float) -> Array:
    """The product rule, without the nodes in its corners that weigh less than `least`."""
    nodes, weights = np.zeros((1, MOST_EFFECTS)), np.ones(1)
    for axis, order in enumerate(orders):
        points, own = hermegauss(order)
        nodes = (nodes[:, None] + np.outer(points, np.eye(MOST_EFFECTS)[axis])).reshape(-1, MOST_EFFECTS)
        weights = np.outer(weights, own / own.sum()).ravel()
    kept = np.argsort(-weights, kind="stable")[: (weights >= least).sum()]
    nodes, weights = nodes[kept], weights[kept] / weights[kept].sum()
    length = np.hypot(nodes[:, 0], BEND)
    return np.column_stack([nodes, np.log(weights) + (nodes**2).sum(axis=1) / 2, length - BEND, nodes[:, 0] / length])


def boosts(tier: Array, twin: Array) -> tuple[float, ...]:
    """By how much each tier's rule is finer, since identical persons add up one error and share one integral."""
    persons = np.bincount(tier, minlength=ONE_SIDED + 1)
    distinct = np.bincount(tier, 1 / np.bincount(twin)[twin], minlength=ONE_SIDED + 1)
    return tuple((np.round(4 * (persons / distinct.clip(1)) ** 0.3) / 4).clip(1, 2.5).tolist())


@cache
def rules(effects: int, fineness: float, boost: tuple[float, ...]) -> Rules:
    """Under an exactly normal posterior, the mode alone gives the density."""
    found = [_product([1] * effects, 0.0)]
    for tier, orders in ORDERS.items():
        own = fineness * boost[tier]
        counts = [min(round(order * own), MOST_ORDERS[effects - 1]) for order in orders[:effects]]
        found.append(_product(counts, max(10 ** -(4 + 1.5 * own), 1e-18)))
    return Rules(np.cumsum([0, *map(len, found)]), np.vstack(found).astype(np.float32))
