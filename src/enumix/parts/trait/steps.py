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
NEGLIGIBLE = 1e-12  # of the sum so far
FIRST, END, PEAK = range(3)  # of the rows that count for a point in a class


class Layout(NamedTuple):
    """An answer's number is its cell's. Two more follow: a missing answer, and one that everybody gives.

    The last has the node's weight for its probability. So products include the weight, and counts the persons.
    """

    bounds: Array  # as in `Items`
    answers: Array  # (places, items + 1) uint32


class Grid(NamedTuple):
    rows: Array  # (1,) how many are in use
    nodes: Array  # (rows,) lanes
    table: Array  # (rows, classes, answers) lanes: the probability of each
    windows: Array  # (classes, places, 3) FIRST, END and PEAK


def new_grid(layout: Layout, classes: int, rows: int) -> Grid:
    table, windows = (
        lane_zeros(rows, classes, int(layout.bounds[-1]) + 2),
        np.zeros((classes, len(layout.answers), 3), np.int16),
    )
    return Grid(np.zeros(1, np.int64), lane_zeros(rows), table, windows)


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
def tabulate(theta: Lanes, bounds: Array, grid: Grid, width: Lanes) -> None:
    """Fill the table at the grid's nodes, which are `width` apart."""
    rows, nodes, table = grid.rows[0], as_lanes(grid.nodes), as_lanes(grid.table)
    factors = scratch(double(0.0), MOST_NODES)
    for row in range(rows):
        weight = width * exp(-0.5 * nodes[row] * nodes[row]) * (1.0 / math.sqrt(2.0 * math.pi))
        for g in range(len(theta)):
            table[row, g, bounds[-1]], table[row, g, bounds[-1] + 1] = double(1.0), weight
    for item in range(len(bounds) - 1):
        for row in range(rows):
            factors[row] = exp(nodes[row] * theta[0, loading_column(bounds, item)])
        for g in range(len(theta)):
            for cell in range(bounds[item], bounds[item + 1]):
                below, above = cell_odds(theta[g], bounds, item, cell)
                for row in range(rows):
                    table[row, g, cell] = chance(below, above, factors[row])


@step
def product(chances: Lanes, answers: Array) -> Lanes:
    """One point's probability times the weight, at one row of nodes in one class."""
    result = chances[answers[0]]
    for item in range(1, len(answers)):
        result *= chances[answers[item]]
    return result


@step
def _mass(grid: Grid, g: int, answers: Array, window: Array) -> float:
    """One point's probability in class g. It sets the point's window."""
    table, rows = as_lanes(grid.table), grid.rows[0]
    first = last = peak = min(window[PEAK], rows - 1)
    lowest = highest = product(table[peak, g], answers)
    mass = most = total(lowest)
    small = NEGLIGIBLE if rows > 2 else 0.0  # so few rows cost less than a branch that cannot be foreseen
    while last + 1 < rows and lane(highest, WIDTH - 1) >= small * mass:
        last += 1
        highest = product(table[last, g], answers)
        part = total(highest)
        mass, peak, most = mass + part, last if part > most else peak, max(part, most)
    while first > 0 and lane(lowest, 0) >= small * mass:
        first -= 1
        lowest = product(table[first, g], answers)
        part = total(lowest)
        mass, peak, most = mass + part, first if part > most else peak, max(part, most)
    window[FIRST], window[END], window[PEAK] = first, last + 1, peak if small else 0
    return mass + LEAST


@subroutine
def add_log_density(theta: Array, layout: Layout, grid: Grid, masses: Array, density: Array) -> None:
    """At one `theta`. It leaves the table filled, and the densities themselves in `masses` (classes, places)."""
    width = lane(spacing(theta[0], layout.bounds), 0)
    rows = grid.rows[0] = min(math.ceil(RANGE / (width * WIDTH)), len(grid.nodes))
    for row in range(rows):
        as_lanes(grid.nodes)[row] = (double(lane_numbers()) + (row * WIDTH - 0.5 * (rows * WIDTH - 1))) * width
    tabulate(theta, layout.bounds, grid, double(width))
    for g in range(len(density)):
        for place in range(density.shape[1]):
            masses[g, place] = _mass(grid, g, layout.answers[place], grid.windows[g, place])
        for block in range(density.shape[1] // WIDTH):
            as_lanes(density[g])[block] += log(as_lanes(masses[g])[block])


@step
def clear_counts(counts: Array, rows: int) -> None:
    """`counts` is like the grid's table."""
    for row in range(rows):
        for g in range(counts.shape[1]):
            for answer in range(counts.shape[2]):
                as_lanes(counts)[row, g, answer] = double(0.0)
