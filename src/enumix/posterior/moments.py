"""One pass over a block of log-likelihoods: each point's moments and lowest values, and each draw's totals."""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from enumix.errors import FitError
from enumix.numerics.arrays import Array
from enumix.numerics.functions import exp, maximum, minimum
from enumix.numerics.jit import jit, step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, convert, lane_zeros, largest, mask_bits, total, where

WORD = 4  # vectors whose masks fill one 64-bit integer

type Single = np.float32


class Moments(NamedTuple):
    """A ratio is a point's least likelihood over its likelihood at one draw: an importance weight of at most 1."""

    mean: Array  # (points,)
    variance: Array
    predictive: Array  # the log of the mean likelihood
    harmonic: Array  # the log of the harmonic mean likelihood
    lowest: Array  # (points, capacity) ascending: the `collected` lowest values, then copies of the next one's bound
    collected: Array
    other_ratios: Array  # the sum of the ratios of the draws that were not collected
    by_draw: Array  # (3, draws) the deviance, and the influence series of WAIC and of LOO


def moments(values: Array, weights: Array, wanted: int) -> Moments:
    """Of `values` (points, draws), in float32. `lowest` begins with the `wanted` lowest of each point."""
    points, draws = values.shape
    vectors = -(-draws // (WORD * WIDTH)) * WORD
    work, by_draw = lane_zeros(3, vectors, dtype=np.float32), lane_zeros(3, vectors, dtype=np.float32)
    lowest = np.empty((points, (wanted * 3 // 2 // WIDTH + 1) * WIDTH), np.float32)
    each, collected = np.empty((6, points)), np.empty(points, np.int64)
    _reduce(values, weights.astype(np.float32), wanted, work, work[0].reshape(-1), by_draw, lowest, collected, each)
    if not np.isfinite(each).all():
        raise FitError("the log-likelihood is not finite at some draws")
    lowest.sort(axis=1)
    centre, mean, variance, predictive, harmonic, other_ratios = each
    totals = 2 * by_draw.reshape(3, -1)[:, :draws].astype(np.float64)
    totals[0] = -totals[0] - 2 * (weights @ centre)
    return Moments(mean, variance, predictive, harmonic, lowest, collected, other_ratios, totals)


@step
def _take_in(source: Array, row: Lanes, flat: Array) -> tuple[Single, Single, Single]:
    """Copy a point's values, and pad them with infinity. Gives the least, the greatest, and a value near the mean."""
    whole = as_lanes(source)
    for draw in range(len(whole) * WIDTH, len(flat)):
        flat[draw] = source[draw if draw < len(source) else 0]
    least = greatest = convert(source[0], np.float32)
    summed = convert(0.0, np.float32)
    for vector in range(len(row)):
        row[vector] = value = whole[vector] if vector < len(whole) else row[vector]
        least, greatest, summed = minimum(least, value), maximum(greatest, value), summed + value
    flat[len(source) :] = np.inf
    return -largest(-least), largest(greatest), np.float32(total(summed) / len(flat))


@step
def _count_below(row: Lanes, bound: Single) -> int:
    counts = convert(0.0, np.float32)
    for vector in range(len(row)):
        counts += where(row[vector] < bound, convert(1.0, np.float32), 0.0)
    return int(total(counts))


@step
def _find_bound(row: Lanes, least: Single, greatest: Single, guess: Single, wanted: int, capacity: int) -> Single:
    """A value with `wanted` to `capacity` entries below it; where ties allow none, the tied value.

    It interpolates the logarithm of the count, which is nearly linear in a tail.
    """
    low, high = least, greatest
    log_low, log_high = 0.0, math.log(len(row) * WIDTH)
    target = math.log((wanted + capacity) / 2)
    bound = np.float32(guess) if low < guess < high else high
    while True:
        count = _count_below(row, bound)
        if count > capacity:
            high, log_high = bound, math.log(count)
        elif count < wanted:
            low, log_low = bound, math.log(max(count, 1))
        else:
            return bound
        fraction = min(max((target - log_low) / (log_high - log_low), 0.05), 0.95)
        bound = np.float32(low + fraction * (high - low))
        if not low < bound < high:
            bound = np.float32((np.float64(low) + high) / 2)
        if not low < bound < high:
            return high if _count_below(row, high) <= capacity else low


@step
def _collect(row: Lanes, flat: Array, bound: Single, queue: Array, into: Array) -> int:
    """Copy the entries below `bound`, and fill up with `bound`.

    The queue holds each word's first draw and the mask of its entries still to copy. A word gives up one entry and,
    if it has more, joins the queue again. So no branch depends on the values, which would be mispredicted.
    """
    count = end = 0
    for first in range(0, len(row), WORD):
        bits = 0
        for part in range(WORD):
            bits |= mask_bits(row[first + part] < bound) << (part * WIDTH)
        queue[end, 0], queue[end, 1] = first * WIDTH, bits
        end += bits != 0
    while count < end:
        draw, bits = queue[count, 0], queue[count, 1]
        into[count] = flat[draw + trailing_zeros(bits)]
        bits &= bits - 1
        queue[end, 0], queue[end, 1] = draw, bits
        count, end = count + 1, end + (bits != 0)
    into[count:] = bound
    return count


@jit
def _reduce(
    values: Array,
    weights: Array,
    wanted: int,
    work: Array,
    flat: Array,
    by_draw: Array,
    lowest: Array,
    collected: Array,
    each: Array,
) -> None:
    """`work` holds one point's row, likelihoods and ratios; `flat` is that row again, as plain numbers."""
    draws = values.shape[1]
    row, likelihoods, ratios = as_lanes(work[0]), as_lanes(work[1]), as_lanes(work[2])
    totals, zero = as_lanes(by_draw), convert(0.0, np.float32)
    queue = np.empty((lowest.shape[1] + 1, 2), np.int64)
    for point in range(len(values)):
        least, greatest, centre = _take_in(values[point], row, flat)
        first = second = likelihood = ratio = zero
        for vector in range(len(row)):
            value = row[vector]
            deviation = where(value < np.inf, value - centre, 0.0)
            likelihoods[vector] = where(value < np.inf, exp(value - greatest), 0.0)
            ratios[vector] = exp(least - value)
            first += deviation
            second += deviation * deviation
            likelihood += likelihoods[vector]
            ratio += ratios[vector]
        shift = np.float64(total(first)) / draws
        variance = max(total(second) - draws * shift * shift, 0.0) / (draws - 1)
        mean_likelihood, mean_ratio = total(likelihood) / draws, total(ratio) / draws

        bound = _find_bound(row, least, greatest, centre - 1.75 * math.sqrt(variance), wanted, lowest.shape[1])
        collected[point] = _collect(row, flat, bound, queue, lowest[point])

        weight, others = weights[point], zero
        per_likelihood, per_ratio = np.float32(weight / mean_likelihood), np.float32(weight / mean_ratio)
        for vector in range(len(row)):
            value = row[vector]
            deviation = where(value < np.inf, value - centre, 0.0)
            totals[0, vector] += weight * deviation
            totals[1, vector] += weight * deviation * deviation - per_likelihood * likelihoods[vector]
            totals[2, vector] += per_ratio * ratios[vector]
            others += where(value < bound, 0.0, ratios[vector])

        each[0, point] = centre
        each[1, point] = centre + shift
        each[2, point] = variance
        each[3, point] = greatest + math.log(mean_likelihood)
        each[4, point] = least - math.log(mean_ratio)
        each[5, point] = total(others)
