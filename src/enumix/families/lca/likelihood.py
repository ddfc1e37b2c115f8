"""The pointwise log-likelihoods and the class probabilities at many draws, sixteen draws to an instruction.

Draws are cut into stretches, short enough that one stretch's table of log probabilities stays in the cache while every
pattern reads it. Within a stretch they lie in tiles of sixteen.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import exp, log, maximum
from enumix.numerics.jit import jit, step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, total, where
from enumix.numerics.variates import uniform

LONGEST_STRETCH = 4  # tiles


class Draws(NamedTuple):
    """Draws of an extended `theta`, filled up to whole stretches with copies that have no weight."""

    number: int
    values: Array  # (stretches, columns + 1, classes, tiles, 16) float32
    logs: Array  # their logarithms
    weights: Array  # (stretches, tiles, 16) float32: 1 / number, or 0


def arrange(theta: Array, used: int, smallest: float) -> Draws:
    """From `theta` (draws, classes, columns), of which the first `used` columns are shares and probabilities."""
    count, classes, columns = theta.shape
    stretches = math.ceil(count / (WIDTH * LONGEST_STRETCH))
    shape = stretches, math.ceil(count / (WIDTH * stretches)), WIDTH
    place = np.arange(math.prod(shape)).reshape(shape)
    probabilities = np.maximum(theta[np.minimum(place, count - 1), :, :used], smallest).transpose(0, 4, 3, 1, 2)
    values, logs = _tiles(2, stretches, columns + 1, classes, shape[1])
    values[:, -1], logs[:, -1] = 1.0, 0.0
    values[:, :used], logs[:, :used] = probabilities, np.log(probabilities)
    return Draws(count, values, logs, ((place < count) / count).astype(np.float32))


def marginal(draws: Draws, columns: Array) -> tuple[Array, Array]:
    """For patterns with these `columns`: log P(pattern) (patterns, draws), and mean P(class | pattern)."""
    values, membership = _room(draws, len(columns)), np.zeros((len(columns), draws.logs.shape[2]))
    _marginal(draws.logs, draws.weights, columns, _scratch(draws), values, membership)
    return _trimmed(values, draws), membership


def conditional(draws: Draws, columns: Array, pattern: Array, streams: Array) -> tuple[Array, Array]:
    """For persons with `columns[pattern]`: log P(answers | class) (persons, draws), with a class drawn for each draw.

    The second result (persons,) is the log-likelihood at each person's posterior mean item probabilities.
    """
    present, pattern = np.unique(pattern, return_inverse=True)
    persons, ends = np.argsort(pattern), np.cumsum(np.bincount(pattern))
    values, expected = _room(draws, len(pattern)), np.zeros((len(present), columns.shape[1]))
    tables = draws.values, draws.logs, draws.weights
    _conditional(*tables, columns[present], persons, ends, streams.copy(), _scratch(draws), values, expected)
    return _trimmed(values, draws), np.log(np.maximum(expected, np.finfo(float).tiny)).sum(axis=1)[pattern]


def _tiles(*shape: int) -> Array:
    """Unfilled (*shape, 16) float32. Each tile lies in one cache line: astride two, it takes twice as long to read."""
    room = np.empty((math.prod(shape) + 1) * WIDTH, dtype=np.float32)
    first = -room.ctypes.data // room.itemsize % WIDTH
    return room[first : first - WIDTH].reshape(*shape, WIDTH)


def _room(draws: Draws, points: int) -> Array:
    return _tiles(points, *draws.weights.shape[:-1])


def _trimmed(values: Array, draws: Draws) -> Array:
    return np.ascontiguousarray(values.reshape(len(values), -1)[:, : draws.number])


def _scratch(draws: Draws) -> Array:
    return _tiles(2, *draws.logs.shape[2:-1])


@step
def _weigh(logs: Lanes, answers: Array, tile: int, given: Lanes, membership: Lanes) -> Lanes:
    """At one tile: log P(pattern | class) into `given`, P(class | pattern) into `membership`, and log P(pattern)."""
    classes, highest = len(given), logs[0, 0, tile] - math.inf
    for g in range(classes):
        within = logs[answers[0], g, tile]
        for item in range(1, len(answers)):
            within += logs[answers[item], g, tile]
        given[g, tile] = within
        membership[g, tile] = within + logs[0, g, tile]
        highest = maximum(highest, membership[g, tile])
    whole = 0.0 * highest
    for g in range(classes):
        membership[g, tile] = exp(membership[g, tile] - highest)
        whole += membership[g, tile]
    for g in range(classes):
        membership[g, tile] *= 1.0 / whole
    return highest + log(whole)


@step
def _dot(left: Lanes, right: Lanes) -> float:
    result = left[0] * right[0]
    for tile in range(1, len(left)):
        result += left[tile] * right[tile]
    return total(result)


@jit
def _marginal(logs: Array, weights: Array, columns: Array, scratch: Array, values: Array, means: Array) -> None:
    given, membership, result = as_lanes(scratch)[0], as_lanes(scratch)[1], as_lanes(values)
    for stretch in range(len(logs)):
        table, weight = as_lanes(logs)[stretch], as_lanes(weights)[stretch]
        for pattern in range(len(columns)):
            for tile in range(len(weight)):
                result[pattern, stretch, tile] = _weigh(table, columns[pattern], tile, given, membership)
            for g in range(len(given)):
                means[pattern, g] += _dot(membership[g], weight)


@jit
def _conditional(
    probabilities: Array,
    logs: Array,
    weights: Array,
    columns: Array,
    persons: Array,
    ends: Array,
    streams: Array,
    scratch: Array,
    values: Array,
    expected: Array,
) -> None:
    """Pattern p has the `persons` from `ends[p - 1]` up to `ends[p]`, and each person has a stream of their own."""
    given, membership, result = as_lanes(scratch)[0], as_lanes(scratch)[1], as_lanes(values)
    classes, tiles = given.shape
    for stretch in range(len(logs)):
        table, chances, weight = as_lanes(logs)[stretch], as_lanes(probabilities)[stretch], as_lanes(weights)[stretch]
        for pattern in range(len(columns)):
            for tile in range(tiles):
                _weigh(table, columns[pattern], tile, given, membership)
            for place in range(ends[pattern - 1] if pattern else 0, ends[pattern]):
                person = persons[place]
                for tile in range(tiles):
                    result[person, stretch, tile] = _of_drawn_class(streams[person:], given, membership, tile)
            for g in range(classes):
                for tile in range(tiles):
                    membership[g, tile] *= weight[tile]
                for item in range(columns.shape[1]):
                    expected[pattern, item] += _dot(membership[g], chances[columns[pattern, item], g])


@step
def _of_drawn_class(stream: Array, given: Lanes, membership: Lanes, tile: int) -> Lanes:
    """`given` at a class drawn from `membership`. Rounding never picks a class of probability 0."""
    position, value = uniform(stream), given[0, tile]
    for g in range(len(given)):
        value = where((position > 0.0) & (membership[g, tile] > 0.0), given[g, tile], value)
        position -= membership[g, tile]
    return value
