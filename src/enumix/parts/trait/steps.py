"""The probabilities of answers at given values of the trait, and the rule that integrates over it.

An answer to item j is at most category k with probability F(threshold[class, j, k] - loading[j] trait), where F is the
logistic function and the trait is standard normal. `theta` holds the cells' probabilities, which follow from the rest
and are not read here, then the thresholds, and then the loadings.

The rule is the trapezoid's, on evenly spaced nodes. For smooth integrands its error falls exponentially as the spacing
shrinks, so the spacing can follow from the loadings. It does so continuously, which keeps the likelihood smooth.
A row of nodes is sixteen of them in a sweep or a climb, and one node at sixteen draws in a scorer.

Many items need many nodes, but also confine each person's trait to a few of them. The integrand is log-concave, so a
sum starts at the row that was highest last time, and goes each way until the terms no longer count.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum, minimum
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane, lane_numbers, lane_zeros, scratch, sqrt, total

RANGE = 12.0  # of the nodes, around 0
MOST_NODES = 256
WIDEST, NARROWEST = RANGE / WIDTH, RANGE / MOST_NODES
FINENESS = 1.1  # the spacing, in SDs of the trait given the answers, and in the steepest item's own scale
LEAST = 1e-300
NEGLIGIBLE, BELOW_TOLERANCE = 1e-7, 1e-12  # of a sum or a person: beside float32, and in a climb to the top
FEW_ROWS = 4  # up to so many, summing them all costs less than the branches that would leave some out
FIRST, END, PEAK = range(3)  # of the rows that count for a point in a class


class Layout(NamedTuple):
    """An answer's number is its cell's, and the missing answer comes last.

    Items form small groups, as in `categorical/steps.py`, so that a point costs one look-up for each group.
    """

    bounds: Array  # as in `Items`
    codes: Array  # (places, groups) uint32 the combination of answers in each group
    combinations: Array  # (combinations, longest group) uint32 their answers


class Grid(NamedTuple):
    rows: Array  # (1,) how many are in use
    nodes: Array  # (rows,) lanes
    weights: Array  # likewise
    factors: Array  # (items, rows) lanes: exp(loading trait)


def new_grid(bounds: Array, rows: int) -> Grid:
    return Grid(np.zeros(1, np.int64), lane_zeros(rows), lane_zeros(rows), lane_zeros(len(bounds) - 1, rows))


class Integrals(NamedTuple):
    """Each point's probability in each class, at one `theta`."""

    layout: Layout
    grid: Grid
    chances: Array  # (rows, answers) lanes: their probabilities in one class
    table: Array  # (rows, classes, combinations) lanes: the probability of each
    windows: Array  # (classes, places, 3) FIRST, END and PEAK
    masses: Array  # (classes, places)
    negligible: float


def new_integrals(layout: Layout, classes: int, negligible: float) -> Integrals:
    rows, shape = MOST_NODES // WIDTH, (classes, len(layout.codes))
    table, windows = lane_zeros(rows, classes, len(layout.combinations)), np.zeros((*shape, 3), np.int16)
    chances = lane_zeros(rows, int(layout.bounds[-1]) + 1)
    chances[:, -1] = 1.0
    return Integrals(layout, new_grid(layout.bounds, rows), chances, table, windows, np.empty(shape), negligible)


@step
def threshold_column(bounds: Array, item: int, cell: int) -> int:
    """Of the threshold above this cell."""
    return bounds[-1] + cell - item


@step
def loading_column(bounds: Array, item: int) -> int:
    return 2 * bounds[-1] - (len(bounds) - 1) + item


@step
def spacing(own: Lanes, bounds: Array) -> Lanes:
    """From one class's `theta`. An item of K categories informs by at most loading^2 (1 - 1/K^2) / 3."""
    information, steepest = double(1.0), double(0.0)
    for item in range(len(bounds) - 1):
        loading = double(own[loading_column(bounds, item)])
        information += loading * loading * ((1.0 - 1.0 / (bounds[item + 1] - bounds[item]) ** 2) / 3.0)
        steepest = maximum(loading * loading, steepest)
    return maximum(minimum(FINENESS / sqrt(maximum(information, steepest)), WIDEST), NARROWEST)


@step
def cell_odds(own: Lanes, bounds: Array, item: int, cell: int) -> tuple[Lanes, Lanes]:
    """At a trait of 0: the odds of an answer below this cell, and of one above it."""
    column = threshold_column(bounds, item, cell)
    below = exp(double(own[column - 1])) if cell > bounds[item] else double(0.0)
    return below, exp(-double(own[column])) if cell + 1 < bounds[item + 1] else double(0.0)


@step
def chance(below: Lanes, above: Lanes, factor: Lanes) -> Lanes:
    """A cell's probability where exp(loading trait) is `factor`: a difference of two F that cannot cancel."""
    return maximum(1.0 - below * above, 1e-16) * factor / ((factor + below) * (1.0 + factor * above))


@step
def set_weights(own: Lanes, bounds: Array, grid: Grid, width: Lanes) -> None:
    """And the factors, from one class's `theta`, at the grid's nodes, which are `width` apart."""
    for row in range(grid.rows[0]):
        nodes = as_lanes(grid.nodes)[row]
        as_lanes(grid.weights)[row] = width * exp(-0.5 * nodes * nodes) * (1.0 / math.sqrt(2.0 * math.pi))
        for item in range(len(bounds) - 1):
            as_lanes(grid.factors)[item, row] = exp(nodes * own[loading_column(bounds, item)])


@step
def _set_chances(own: Lanes, bounds: Array, grid: Grid, chances: Lanes) -> None:
    """From one class's `theta`."""
    for item in range(len(bounds) - 1):
        for cell in range(bounds[item], bounds[item + 1]):
            below, above = cell_odds(own, bounds, item, cell)
            for row in range(grid.rows[0]):
                chances[row, cell] = chance(below, above, as_lanes(grid.factors)[item, row])


@step
def _product(result: Lanes, table: Lanes, codes: Array) -> Lanes:
    for k in range(len(codes)):
        result *= table[codes[k]]
    return result


@step
def joint(integrals: Integrals, g: int, row: int, place: int) -> Lanes:
    """One point's probability in class g at a row of nodes, times their weights."""
    weights, table = as_lanes(integrals.grid.weights), as_lanes(integrals.table)
    return _product(weights[row], table[row, g], integrals.layout.codes[place])


@step
def _sum_all(integrals: Integrals, g: int, first: int) -> None:
    """The masses and windows of four places, side by side."""
    codes, rows = integrals.layout.codes[first : first + 4], integrals.grid.rows[0]
    sums, terms = scratch(double(0.0), 4), scratch(double(0.0), 4)
    for k in range(4):
        sums[k] = 0.0
    for row in range(rows):
        table = as_lanes(integrals.table)[row, g]
        for k in range(4):
            terms[k] = as_lanes(integrals.grid.weights)[row]
        for group in range(codes.shape[1]):
            for k in range(4):
                terms[k] *= table[codes[k, group]]
        for k in range(4):
            sums[k] += terms[k]
    for k in range(4):
        integrals.masses[g, first + k] = total(sums[k]) + LEAST
        integrals.windows[g, first + k, FIRST], integrals.windows[g, first + k, END] = 0, rows


@step
def _sum_window(integrals: Integrals, g: int, place: int) -> None:
    """One place's mass and window."""
    window, rows = integrals.windows[g, place], integrals.grid.rows[0]
    first = last = peak = min(window[PEAK], rows - 1)
    lowest = highest = joint(integrals, g, peak, place)
    mass = most = total(lowest)
    while last + 1 < rows and lane(highest, WIDTH - 1) >= integrals.negligible * mass:
        last += 1
        highest = joint(integrals, g, last, place)
        part = total(highest)
        mass, peak, most = mass + part, last if part > most else peak, max(part, most)
    while first > 0 and lane(lowest, 0) >= integrals.negligible * mass:
        first -= 1
        lowest = joint(integrals, g, first, place)
        part = total(lowest)
        mass, peak, most = mass + part, first if part > most else peak, max(part, most)
    window[FIRST], window[END], window[PEAK] = first, last + 1, peak
    integrals.masses[g, place] = mass + LEAST


@subroutine
def add_log_density(theta: Array, integrals: Integrals, density: Array) -> None:
    """At one `theta`. It leaves `integrals` filled."""
    (bounds, _, combinations), grid, table = integrals.layout, integrals.grid, as_lanes(integrals.table)
    width = lane(spacing(theta[0], bounds), 0)
    rows = grid.rows[0] = min(math.ceil(RANGE / (width * WIDTH)), len(grid.nodes))
    for row in range(rows):
        as_lanes(grid.nodes)[row] = (double(lane_numbers()) + (row * WIDTH - 0.5 * (rows * WIDTH - 1))) * width
    set_weights(theta[0], bounds, grid, double(width))
    for g in range(len(density)):
        _set_chances(theta[g], bounds, grid, as_lanes(integrals.chances))
        for row in range(rows):
            for k in range(len(combinations)):
                table[row, g, k] = _product(double(1.0), as_lanes(integrals.chances)[row], combinations[k])
        if rows <= FEW_ROWS:
            for place in range(0, density.shape[1], 4):
                _sum_all(integrals, g, place)
        else:
            for place in range(density.shape[1]):
                _sum_window(integrals, g, place)
        for block in range(density.shape[1] // WIDTH):
            as_lanes(density[g])[block] += log(as_lanes(integrals.masses[g])[block])
