"""Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024), from each point's tail alone."""

import math

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum, minimum
from enumix.numerics.jit import jit, step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, convert, lane_numbers, lane_zeros, largest, total, where
from enumix.posterior.moments import Moments

LEAST_TAIL = 5
PRIOR_SHAPE, PRIOR_DRAWS = 0.5, 10
VANISHING = 1e-150  # a tail whose quartile is this far below its largest ratio rests on one draw


def tail_length(draws: int) -> int:
    return int(3 * math.sqrt(draws)) if draws > 225 else draws // 5


def smoothed(reduced: Moments, draws: int) -> tuple[Array, Array]:
    """Each point's leave-one-out log predictive density, and its Pareto k.

    Where there is no tail to fit, because of ties or too few draws, the weights stay raw and k is NaN.
    """
    length, (points, capacity) = tail_length(draws), reduced.lowest.shape
    left_out, shapes = reduced.harmonic.copy(), np.full(points, np.nan)
    if length >= LEAST_TAIL:
        work, grid = lane_zeros(3, capacity // WIDTH), lane_zeros(2, _grid_size(length) // WIDTH + 1)
        flat = work.reshape(3, -1)
        flat[2, :length] = np.log((np.arange(length) + 0.5) / length)
        tails = reduced.lowest, reduced.collected, reduced.other_ratios
        _smooth(*tails, draws, length, _grid_size(length), work, flat, grid, left_out, shapes)
    return left_out, shapes


def _grid_size(length: int) -> int:
    return 30 + math.isqrt(length)


@step
def _fit_rate(excess: Array, length: int, quartile: float, size: int, grid: Lanes) -> float:
    """Zhang and Stephens' (2009) estimate of minus shape over scale: a mean over a grid, weighted by the likelihood.

    `excess` descends. The sum of log(1 - rate * excess) is taken as logs of products, as long as cannot overflow.
    """
    widest = 1 + excess[0] * math.sqrt(2 * size) / (3 * quartile)
    run = max(1, int(650 / max(math.log(widest), 10.0)))
    highest = convert(-np.inf, np.float64)
    for vector in range(grid.shape[1]):
        number = double(lane_numbers()) + (vector * WIDTH + 0.5)
        rate = 1 / excess[0] + (1.0 - exp(0.5 * log(size / number))) / (3 * quartile)
        shape = convert(0.0, np.float64)
        for first in range(0, length, run):
            product = convert(1.0, np.float64)
            for place in range(first, min(first + run, length)):
                product *= 1.0 - rate * excess[place]
            shape += log(product)
        shape /= length
        profile = length * (log(-rate / shape) - shape - 1.0)
        grid[0, vector] = rate
        grid[1, vector] = where((number < size) & (profile < np.inf), profile, -np.inf)
        highest = maximum(highest, grid[1, vector])
    top, weighted, weights = largest(highest), 0.0, 0.0
    for vector in range(grid.shape[1]):
        weight = exp(grid[1, vector] - top)
        weighted += total(weight * grid[0, vector])
        weights += total(weight)
    return weighted / weights


@jit
def _smooth(
    lowest: Array,
    collected: Array,
    other_ratios: Array,
    draws: int,
    length: int,
    size: int,
    work: Array,
    flat: Array,
    grid: Array,
    left_out: Array,
    shapes: Array,
) -> None:
    """`work` and `flat` both hold the ratios, their excess over the cut-off, and the tail's log survival levels."""
    ratios, excess, levels = as_lanes(work[0]), as_lanes(work[1]), as_lanes(work[2])
    vectors = -(-length // WIDTH)
    for point in range(len(lowest)):
        values, least = as_lanes(lowest[point]), np.float64(lowest[point, 0])
        for vector in range(len(ratios)):
            ratios[vector] = exp(least - double(values[vector]))
        cutoff = flat[0, length]
        for vector in range(vectors):
            excess[vector] = maximum(ratios[vector] - cutoff, 0.0)
        quartile = flat[1, length - 1 - int(length / 4 - 0.5)]
        if quartile + cutoff < VANISHING:
            shapes[point] = np.inf
            continue
        if quartile <= flat[1, length - 1]:
            continue

        rate, shape = _fit_rate(flat[1], length, quartile, size, as_lanes(grid)), 0.0
        for vector in range(vectors):
            shape += total(log(1.0 - rate * excess[vector])) / length
        scale = -shape / rate
        shape = (length * shape + PRIOR_DRAWS * PRIOR_SHAPE) / (length + PRIOR_DRAWS)

        # A raw weight times its likelihood is the same for every draw, so the body adds only its count.
        numerator = float(draws - length)
        denominator = other_ratios[point] - max(length - collected[point], 0) * cutoff
        for place in range(length, collected[point]):
            denominator += flat[0, place]
        for vector in range(vectors):
            in_tail = lane_numbers() < length - vector * WIDTH
            weight = minimum(cutoff + scale / shape * (exp(-shape * levels[vector]) - 1.0), 1.0)
            numerator += total(where(in_tail, weight / ratios[vector], 0.0))
            denominator += total(where(in_tail, weight, 0.0))
        result = least + math.log(numerator / denominator)
        shapes[point] = shape if math.isfinite(result) else np.inf
        if math.isfinite(result):
            left_out[point] = result
