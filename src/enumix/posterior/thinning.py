"""A few rows that stand for many, where each costs a pass over the data."""

import numpy as np

from enumix.numerics.arrays import Array


def evenly(rows: Array, most: int) -> Array:
    """At most so many rows, at equal steps from the first."""
    return rows[:: max(1, -(-len(rows) // most))]


def exactly(rows: Array, count: int) -> Array:
    """So many rows, spread from the first to the last. They repeat if there are too few."""
    return rows[np.linspace(0, len(rows) - 1, count).astype(int)]
