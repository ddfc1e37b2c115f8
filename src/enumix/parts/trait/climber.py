"""The trait's steps in a climb.

The free coordinates are the logarithms of the cells' probabilities at a trait of 0, which keeps the thresholds in
order, and then an angle for each loading.
"""

import math
from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import as_lanes, total
from enumix.parts.trait.steps import (
    END,
    FIRST,
    Grid,
    Layout,
    add_log_density,
    cell_odds,
    clear_counts,
    loading_column,
    product,
    threshold_column,
)
from enumix.priors.dirichlet import set_softmax

# Twin items would drive their loadings to infinity. As this times a sine, a loading has an ordinary maximum there.
STEEPEST = 10.0
NOBODY = 1e-12  # persons


@step
def _expect_counts(members: Array, layout: Layout, grid: Grid, masses: Array, counts: Array) -> None:
    """By node, class and answer."""
    clear_counts(counts, grid.rows[0])
    for g in range(len(members)):
        for row in range(grid.rows[0]):
            chances, own = as_lanes(grid.table)[row, g], as_lanes(counts)[row, g]
            for place in range(members.shape[1]):
                if members[g, place] > NOBODY and grid.windows[g, place, FIRST] <= row < grid.windows[g, place, END]:
                    answers = layout.answers[place]
                    persons = product(chances, answers) * (members[g, place] / masses[g, place])
                    for item in range(len(answers) - 1):
                        own[answers[item]] += persons


@step
def _cell_score(
    theta: Array, bounds: Array, grid: Grid, counts: Array, g: int, item: int, cell: int
) -> tuple[float, float, float]:
    """The slopes of one cell's expected log-likelihood: in the thresholds below and above it, and in the loading."""
    below, above = cell_odds(theta[g], bounds, item, cell)
    narrowness = below * above / maximum(1.0 - below * above, 1e-16)
    lower = upper = loading = double(0.0)
    for row in range(grid.rows[0]):
        nodes, persons = as_lanes(grid.nodes)[row], as_lanes(counts)[row, g, cell]
        factor = exp(nodes * theta[0, loading_column(bounds, item)])
        under, over = below / (factor + below), factor * above / (1.0 + factor * above)
        lower -= persons * (under + narrowness)
        upper += persons * (over + narrowness)
        loading += persons * nodes * (under - over)
    return total(lower), total(upper), total(loading)


class TraitClimber(NamedTuple):
    theta: Array  # its cells hold the probabilities at a trait of 0, until the climb is over
    free: Array
    score: Array
    layout: Layout
    grid: Grid
    masses: Array  # (classes, places)
    counts: Array  # like the grid's table

    @step
    def add_log_density(self, density: Array) -> None:
        add_log_density(self.theta, self.layout, self.grid, self.masses, density)

    @step
    def place(self) -> None:
        bounds = self.layout.bounds
        for g in range(len(self.theta)):
            theta = self.theta[g]
            for item in range(len(bounds) - 1):
                first, last, under, over = bounds[item], bounds[item + 1], 0.0, 0.0
                set_softmax(self.free[g][first:last], theta[first:last])
                for cell in range(last - 2, first - 1, -1):
                    over += theta[cell + 1]
                    theta[threshold_column(bounds, item, cell)] = over
                for cell in range(first, last - 1):
                    under += theta[cell]
                    column = threshold_column(bounds, item, cell)
                    theta[column] = math.log(under / theta[column])
                theta[loading_column(bounds, item)] = STEEPEST * math.sin(self.free[g, bounds[-1] + item] / STEEPEST)

    @step
    def add_score(self, members: Array) -> None:
        _expect_counts(members, self.layout, self.grid, self.masses, self.counts)
        bounds, theta = self.layout.bounds, self.theta
        for g in range(len(members)):
            for item in range(len(bounds) - 1):
                first, last, angle, from_below = bounds[item], bounds[item + 1], bounds[-1] + item, 0.0
                for cell in range(first, last):
                    lower, upper, loading = _cell_score(theta, bounds, self.grid, self.counts, g, item, cell)
                    self.score[g, angle] += loading * math.cos(self.free[g, angle] / STEEPEST)
                    if cell > first:  # the threshold below it is the log of a sum of cells over the sum of the rest
                        odds = math.exp(theta[g, threshold_column(bounds, item, cell - 1)])
                        for other in range(first, last):
                            slope = 1.0 + 1.0 / odds if other < cell else -1.0 - odds
                            self.score[g, other] += (from_below + lower) * theta[g, other] * slope
                    from_below = upper
