"""The thresholds and loadings, given the counts by class, node and answer. Sixteen items are drawn at once, in lanes.

Between thresholds s and t, a category has the probability (1 - e^(s - t)) e^t f / ((f + e^s) (f + e^t)), where f is the
factor exp(loading trait). An item's parameters are numbered: 0 is its loading, and k the threshold under category k.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum, minimum
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane, lane_zeros, mask_bits, scratch, sqrt, where
from enumix.numerics.variates import normal, uniform

LOADING = 0
SHRINKINGS = 100  # of a slice, at most
REACH = 1.8  # of an overrelaxed step, in Newton steps. At 1 it would be an independent draw, and at 2 a reflection


class ItemLanes(NamedTuple):
    """A block is sixteen items, and all have room for as many categories as any item has."""

    columns: Array  # (blocks, parameters, 16) of `theta`; -1 where there is no such parameter
    mean: Array  # (classes, blocks, parameters) lanes, of the normal priors
    precision: Array
    nodes: Array  # (nodes,)
    counts: Array  # (classes, nodes, categories + 1 times blocks times 16): the missing answer comes last
    sizes: Array  # (classes, nodes) persons
    spans: Array  # (classes, 2) the first node that has any, and the one after the last
    # Of the block in hand, in lanes:
    cuts: Array  # (classes, categories + 1) the thresholds, between minus and plus infinity
    totals: Array  # (classes, categories) persons
    factors: Array  # (nodes,)


def new_item_lanes(columns: Array, mean: Array, precision: Array, nodes: Array) -> ItemLanes:
    """From the `columns` (items, parameters), and the priors (classes, columns)."""
    columns = np.pad(columns, ((0, -len(columns) % WIDTH), (0, 0)), constant_values=-1)
    columns = columns.reshape(-1, WIDTH, columns.shape[1]).mT.copy()
    classes, (blocks, categories, _) = len(mean), columns.shape
    counts = lane_zeros(classes, len(nodes), categories + 1, blocks).reshape(classes, len(nodes), -1)
    persons = counts, np.zeros((classes, len(nodes))), np.zeros((classes, 2), int)
    room = lane_zeros(classes, categories + 1), lane_zeros(classes, categories), lane_zeros(len(nodes))
    return ItemLanes(columns, mean.take(columns, axis=1), precision.take(columns, axis=1), nodes, *persons, *room)


class Target(NamedTuple):
    """One parameter of a block."""

    block: int
    g: int
    k: int
    linear: Lanes  # the log-likelihood has this times the parameter for a term


@step
def clear_counts(items: ItemLanes) -> None:
    for g in range(len(items.spans)):
        for node in range(items.spans[g, 0], items.spans[g, 1]):
            items.sizes[g, node], counts = 0.0, as_lanes(items.counts[g, node])
            for k in range(len(counts)):
                counts[k] = 0.0


@step
def _set_spans(items: ItemLanes) -> None:
    for g in range(len(items.spans)):
        first, end = len(items.nodes), 0
        for node in range(len(items.nodes)):
            if items.sizes[g, node]:
                first, end = min(first, node), node + 1
        items.spans[g, 0], items.spans[g, 1] = first, end


@step
def _count(items: ItemLanes, block: int, g: int, node: int, category: int) -> Lanes:
    return as_lanes(items.counts[g, node])[category * len(items.columns) + block]


@step
def _set_factors(items: ItemLanes, loading: Lanes) -> None:
    first, end = len(items.nodes), 0
    for g in range(len(items.spans)):
        first, end = min(first, items.spans[g, 0]), max(end, items.spans[g, 1])
    for node in range(first, end):
        as_lanes(items.factors)[node] = exp(loading * items.nodes[node])


@step
def _at_threshold(
    items: ItemLanes, block: int, g: int, k: int, threshold: Lanes, in_loading: bool
) -> tuple[Lanes, Lanes, Lanes]:
    """The sum of log(f + e^t) over the categories on both sides of t, and its two derivatives in t or the loading."""
    odds, value, slope, curvature = exp(threshold), double(0.0), double(0.0), double(0.0)
    for node in range(items.spans[g, 0], items.spans[g, 1]):
        persons = _count(items, block, g, node, k - 1) + _count(items, block, g, node, k)
        factor, by = as_lanes(items.factors)[node], items.nodes[node] if in_loading else 1.0
        part = (factor if in_loading else odds) / (factor + odds)
        value += persons * log(factor + odds)
        slope += persons * part * by
        curvature += persons * part * (1.0 - part) * (by * by)
    return value, slope, curvature


@subroutine
def _log_posterior(items: ItemLanes, target: Target, value: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Given all else: its height, its slope, and minus its second derivative."""
    (block, g, k, linear), cuts = target, as_lanes(items.cuts)
    deviation, curvature = value - as_lanes(items.mean)[g, block, k], as_lanes(items.precision)[g, block, k]
    height, slope = linear * value - 0.5 * curvature * deviation * deviation, linear - curvature * deviation
    if k == LOADING:
        _set_factors(items, value)
        for each in range(len(cuts)):
            for cut in range(1, items.columns.shape[1]):
                exists = as_lanes(items.columns)[block, cut] >= 0
                if mask_bits(exists):
                    terms = _at_threshold(items, block, each, cut, cuts[each, cut], True)
                    height -= where(exists, terms[0], 0.0)
                    slope -= where(exists, terms[1], 0.0)
                    curvature += where(exists, terms[2], 0.0)
        return height, slope, curvature
    for side in range(2):  # the categories below and above, whose other thresholds must stay in order with this
        sign, persons = 1.0 - 2.0 * side, as_lanes(items.totals)[g, k - 1 + side]
        gap = sign * (value - cuts[g, k - 1 + 2 * side])
        width = maximum(1.0 - exp(-gap), 1e-16)
        height += where(gap >= -1e-12, persons * log(width), -math.inf)
        slope += sign * persons * (1.0 - width) / width
        curvature += persons * (1.0 - width) / (width * width)
    terms = _at_threshold(items, block, g, k, value, False)
    return height - terms[0], slope - terms[1], curvature + terms[2]


@step
def _slice(items: ItemLanes, target: Target, value: Lanes, persons: Lanes, waiting: Lanes, stream: Array) -> Lanes:
    """Neal's (2003) slice sampler. The interval is a few rough SDs wide, and now and then far wider."""
    information = 0.15 * persons + as_lanes(items.precision)[target.g, target.block, target.k]
    width = minimum(3.0 / (sqrt(information) * double(uniform(stream))), 20.0)
    level = _log_posterior(items, target, value)[0] + double(log(uniform(stream)))
    low = value - width * double(uniform(stream))
    high = low + width
    for _ in range(SHRINKINGS):
        trial = low + (high - low) * double(uniform(stream))
        inside = waiting & (_log_posterior(items, target, trial)[0] >= level)
        low, high = where(trial < value, trial, low), where(trial < value, high, trial)
        value, waiting = where(inside, trial, value), waiting & ~inside
        if not mask_bits(waiting):
            break
    return value


@step
def _overrelax(items: ItemLanes, target: Target, value: Lanes, stream: Array) -> Lanes:
    """A Metropolis step to beyond the mode that Newton's method expects.

    The drawn classes and traits hold the parameters back, and overshooting makes up for much of that.
    """
    height, slope, curvature = _log_posterior(items, target, value)
    variance, noise = REACH * (2.0 - REACH), double(normal(stream))
    trial = value + REACH * slope / curvature + sqrt(variance / curvature) * noise
    new_height, new_slope, new_curvature = _log_posterior(items, target, trial)
    back = value - trial - REACH * new_slope / new_curvature
    proposals = log(new_curvature / curvature) + noise * noise - back * back * new_curvature / variance
    return where(new_height - height + 0.5 * proposals > double(log(uniform(stream))), trial, value)


@subroutine
def _draw(items: ItemLanes, target: Target, theta: Array, persons: Lanes, by_slice: bool, stream: Array) -> None:
    """The parameter bears on so many `persons`. It goes into `theta`, and a threshold into the cuts too."""
    (block, g, k, _), cuts = target, as_lanes(items.cuts)
    exists = as_lanes(items.columns)[block, k] >= 0
    if not mask_bits(exists):
        return
    value = where(exists, _of_theta(theta[g], items.columns[block, k]), 0.0)
    value = (
        _slice(items, target, value, persons, exists, stream) if by_slice else _overrelax(items, target, value, stream)
    )
    if k != LOADING:
        cuts[g, k] = where(exists, value, math.inf)
    for item in range(WIDTH):
        for other in range(g, len(theta) if k == LOADING else g + 1):
            if items.columns[block, k, item] >= 0:
                theta[other, items.columns[block, k, item]] = lane(value, item)


@step
def _of_theta(own: Array, columns: Array) -> Lanes:
    """Infinite where there is no column."""
    values = scratch(0.0, WIDTH)
    for item in range(WIDTH):
        values[item] = own[columns[item]] if columns[item] >= 0 else math.inf
    return as_lanes(values)[0]


@step
def draw_items(items: ItemLanes, theta: Array, by_slice: bool, stream: Array) -> None:
    """Each class's thresholds, and then the loadings. They are sliced, or else overrelaxed."""
    cuts, totals, categories = as_lanes(items.cuts), as_lanes(items.totals), items.totals.shape[1]
    _set_spans(items)
    for block in range(len(items.columns)):
        _set_factors(items, _of_theta(theta[0], items.columns[block, LOADING]))
        everyone = traits = double(0.0)
        for g in range(len(theta)):
            for k in range(categories):
                persons = double(0.0)
                for node in range(items.spans[g, 0], items.spans[g, 1]):
                    persons += _count(items, block, g, node, k)
                    traits += _count(items, block, g, node, k) * (items.nodes[node] * (k > 0))
                totals[g, k], everyone = persons, everyone + persons
                cuts[g, k] = _of_theta(theta[g], items.columns[block, k]) if k else double(-math.inf)
            cuts[g, categories] = math.inf
            for k in range(1, categories):
                below, above = totals[g, k - 1], totals[g, k]
                _draw(items, Target(block, g, k, below), theta, below + above, by_slice, stream)
        _draw(items, Target(block, 0, LOADING, traits), theta, everyone, by_slice, stream)
