"""Maximum likelihood by EM, accelerated by squared extrapolation (Varadhan and Roland 2008)."""

import math

import numpy as np

from enumix.families.lca.steps import (
    Layout,
    Work,
    assign,
    clear_counts,
    count_answers,
    extended,
    new_work,
    weigh_classes,
)
from enumix.numerics.arrays import Array
from enumix.numerics.jit import jit, step

BOUNDARY = 1e-12  # a probability whose estimate is 0 stops here, from where EM can still raise it
SHORT = 25, 1e-3  # the most cycles, and the gain in log-likelihood per cycle at which to stop
LONG = 5000, 1e-8


def climb(start: Array, layout: Layout, *, polish: bool) -> tuple[Array, float]:
    """The shares and probabilities that EM reaches from `start`, and their log-likelihood. Thresholds are not set."""
    path = extended(np.stack([start] * 4))
    cycles, tolerance = LONG if polish else SHORT
    reached = _cycles(path, layout, new_work(layout, path[0]), cycles, tolerance)
    return path[0, :, :-1], reached


def pattern_log_likelihood(theta: Array, layout: Layout) -> Array:
    """(patterns of the layout,) at one `theta`, in full precision."""
    path = extended(np.stack([theta] * 4))
    work = new_work(layout, path[0])
    _cycles(path, layout, work, 0, 0.0)
    return work.log_likelihood


@jit
def _cycles(path: Array, layout: Layout, work: Work, cycles: int, tolerance: float) -> float:
    """Each cycle takes two EM steps from `path[0]`, leaps along them, and steps once more if that did no harm."""
    reached, longest = -math.inf, 4.0
    for cycle in range(cycles + 1):
        before, reached = reached, em_step(path[0], layout, work, path[1])
        if cycle == cycles or reached - before < tolerance:
            break
        stepped = em_step(path[1], layout, work, path[2])
        length = _leap(path, layout.bounds, longest)
        if em_step(path[3], layout, work, path[0]) >= stepped:
            longest *= 4.0 if length == longest else 1.0
        else:
            longest = max(length / 4.0, 1.0)
            for g in range(path.shape[1]):
                for column in range(path.shape[2]):
                    path[0, g, column] = path[2, g, column]
    return reached


@jit
def em_step(theta: Array, layout: Layout, work: Work, result: Array) -> float:
    """Write the next estimate into `result`, and give the log-likelihood at `theta`."""
    weigh_classes(theta, layout, work, len(theta) > 0)
    clear_counts(work)
    log_likelihood = 0.0
    for pattern in range(len(layout.weights)):
        log_likelihood += layout.weights[pattern] * work.log_likelihood[pattern]
        for g in range(len(theta)):
            assign(layout, work, pattern, g, layout.weights[pattern] * work.membership[g, pattern])
    count_answers(layout, work)
    _normalise(work.counts, layout.bounds, result)
    return log_likelihood


@step
def _leap(path: Array, bounds: Array, longest: float) -> float:
    """Extrapolate from the first three points of `path` to the fourth, and give the length of the leap.

    No probability falls below a tenth of where EM had it: one that leapt to 0 by mistake would be slow to return.
    """
    travel = bend = 0.0
    for g in range(path.shape[1]):
        for column in range(bounds[-1]):
            first, second, third = path[0, g, column], path[1, g, column], path[2, g, column]
            travel += (second - first) ** 2
            bend += (third - 2.0 * second + first) ** 2
    length = min(max(math.sqrt(travel / (bend + 1e-300)), 1.0), longest)
    for g in range(path.shape[1]):
        for column in range(bounds[-1]):
            first, second, third = path[0, g, column], path[1, g, column], path[2, g, column]
            leap = first + 2.0 * length * (second - first) + length**2 * (third - 2.0 * second + first)
            path[3, g, column] = max(leap, 0.1 * third)
    _normalise(path[3], bounds, path[3])
    return length


@step
def _normalise(counts: Array, bounds: Array, result: Array) -> None:
    _proportions(counts[:, 0], result[:, 0])
    for g in range(len(counts)):
        for item in range(len(bounds) - 1):
            _proportions(counts[g, bounds[item] : bounds[item + 1]], result[g, bounds[item] : bounds[item + 1]])


@step
def _proportions(counts: Array, result: Array) -> None:
    """Equal ones where there is nothing to count."""
    total = 0.0
    for part in range(len(counts)):
        total += counts[part]
    for part in range(len(counts)):
        result[part] = max(counts[part] / total, BOUNDARY) if total > 0.0 else 1.0 / len(counts)
