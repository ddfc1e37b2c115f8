"""The trait's steps in a climb.

The free coordinates are the logarithms of the cells' probabilities at a trait of 0, which keeps the thresholds in
order, and then an angle for each loading.
"""

import math
from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, total
from enumix.numerics.matrices import clear
from enumix.parts.trait.steps import (
    END,
    FIRST,
    Grid,
    Integrals,
    add_log_density,
    cell_odds,
    joint,
    loading_column,
    threshold_column,
)
from enumix.priors.dirichlet import set_softmax

# Twin items would drive their loadings to infinity. As this times a sine, a loading has an ordinary maximum there.
STEEPEST = 10.0


@step
def _expect_counts(integrals: Integrals, members: Array, g: int, by_combination: Lanes, counts: Lanes) -> None:
    """`counts` (rows, answers) of one class's members."""
    (_, codes, combinations), windows, rows = integrals.layout, integrals.windows[g], integrals.grid.rows[0]
    clear(by_combination, rows, len(combinations))
    clear(counts, rows, counts.shape[1])
    for row in range(rows):
        own = by_combination[row]
        for place in range(len(members)):
            if members[place] > integrals.negligible and windows[place, FIRST] <= row < windows[place, END]:
                persons = joint(integrals, g, row, place) * (members[place] / integrals.masses[g, place])
                for group in range(codes.shape[1]):
                    own[codes[place, group]] += persons
        for k in range(len(combinations)):
            for item in range(combinations.shape[1]):
                counts[row, combinations[k, item]] += own[k]


@step
def _cell_score(
    own: Array, bounds: Array, grid: Grid, counts: Lanes, item: int, cell: int
) -> tuple[float, float, float]:
    """The slopes of one cell's expected log-likelihood: in the thresholds below and above it, and in the loading."""
    below, above = cell_odds(own, bounds, item, cell)
    narrowness = below * above / maximum(1.0 - below * above, 1e-16)
    lower = upper = loading = double(0.0)
    for row in range(grid.rows[0]):
        nodes, persons = as_lanes(grid.nodes)[row], counts[row, cell]
        factor = as_lanes(grid.factors)[item, row]
        under, over = below / (factor + below), factor * above / (1.0 + factor * above)
        lower -= persons * (under + narrowness)
        upper += persons * (over + narrowness)
        loading += persons * nodes * (under - over)
    return total(lower), total(upper), total(loading)


class TraitClimber(NamedTuple):
    theta: Array  # its cells hold the probabilities at a trait of 0, until the climb is over
    free: Array
    score: Array
    integrals: Integrals
    by_combination: Array  # (rows, combinations) lanes: one class's expected members
    counts: Array  # (rows, answers) likewise

    @step
    def add_log_density(self, density: Array) -> None:
        add_log_density(self.theta, self.integrals, density)

    @step
    def place(self) -> None:
        bounds = self.integrals.layout.bounds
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
        bounds, theta, counts = self.integrals.layout.bounds, self.theta, as_lanes(self.counts)
        for g in range(len(members)):
            _expect_counts(self.integrals, members[g], g, as_lanes(self.by_combination), counts)
            for item in range(len(bounds) - 1):
                first, last, angle, from_below = bounds[item], bounds[item + 1], bounds[-1] + item, 0.0
                for cell in range(first, last):
                    lower, upper, loading = _cell_score(theta[g], bounds, self.integrals.grid, counts, item, cell)
                    self.score[g, angle] += loading * math.cos(self.free[g, angle] / STEEPEST)
                    if cell > first:  # the threshold below it is the log of a sum of cells over the sum of the rest
                        odds = math.exp(theta[g, threshold_column(bounds, item, cell - 1)])
                        for other in range(first, last):
                            slope = 1.0 + 1.0 / odds if other < cell else -1.0 - odds
                            self.score[g, other] += (from_below + lower) * theta[g, other] * slope
                    from_below = upper
