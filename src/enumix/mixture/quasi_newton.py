"""The direction of a limited-memory BFGS step (Nocedal and Wright 2006, algorithm 7.4), for a climb."""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.jit import step, subroutine

MEMORY = 30


class History(NamedTuple):
    moves: Array  # (MEMORY + 1, coordinates) the latest steps, in a ring that leaves one row for the step under way
    changes: Array  # likewise: how the gradient fell over each
    products: Array  # (2, MEMORY + 1) of each move with its change, and room for the recursion
    scale: Array  # (coordinates,) a first guess at the inverse curvature


def new_history(coordinates: int) -> History:
    moves, changes = np.empty((2, MEMORY + 1, coordinates))
    return History(moves, changes, np.empty((2, MEMORY + 1)), np.empty(coordinates))


@step
def dot(left: Array, right: Array) -> float:
    result = 0.0
    for k in range(len(left)):
        result += left[k] * right[k]
    return result


@subroutine
def find_direction(history: History, steps: int, gradient: Array, direction: Array) -> None:
    """Uphill, from the last of the `steps` that have been recorded."""
    moves, changes, products, scale = history
    for k in range(len(gradient)):
        direction[k] = gradient[k]
    oldest, ring = max(steps - MEMORY, 0), MEMORY + 1
    for past in range(steps - 1, oldest - 1, -1):
        row = past % ring
        products[1, row] = dot(moves[row], direction) / products[0, row]
        for k in range(len(gradient)):
            direction[k] -= products[1, row] * changes[row, k]
    stretch = 1.0
    if steps:
        row, curvature = (steps - 1) % ring, 0.0
        for k in range(len(gradient)):
            curvature += changes[row, k] ** 2 * scale[k]
        stretch = products[0, row] / curvature
    for k in range(len(gradient)):
        direction[k] *= stretch * scale[k]
    for past in range(oldest, steps):
        row = past % ring
        part = products[1, row] - dot(changes[row], direction) / products[0, row]
        for k in range(len(gradient)):
            direction[k] += part * moves[row, k]
