"""The likelihoods with a trait, at sixteen draws. The conditional one is given the class and the trait."""

import math
from typing import NamedTuple

from enumix.mixture.allocation import of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane, lane_numbers, largest, mask_bits, where
from enumix.numerics.variates import uniform
from enumix.parts.trait.steps import END, FIRST, LEAST, PEAK, RANGE, Grid, Layout, product, spacing, tabulate

NEGLIGIBLE = 1e-7  # of the sum so far. The results are kept in float32


@step
def _mass(scorer: "TraitScorer", g: int, point: int) -> Lanes:
    """The point's probability in class g. It sets `joint`, with 0 outside the window of rows that count at any draw."""
    table, joint, rows = as_lanes(scorer.grid.table), as_lanes(scorer.joint), scorer.grid.rows[0]
    window, mass, most = scorer.grid.windows[g, point], double(0.0), 0.0
    for row in range(rows):
        joint[row, g] = 0.0
    start = min(window[PEAK], rows - 1)
    for direction in (1, -1):
        row = start if direction > 0 else start - 1
        while 0 <= row < rows:
            joint[row, g] = term = product(table[row, g], scorer.layout.answers[point])
            mass += term
            window[PEAK], most = row if lane(term, 0) > most else window[PEAK], max(lane(term, 0), most)
            row += direction
            if not mask_bits(term >= NEGLIGIBLE * mass):
                break
        window[END if direction > 0 else FIRST] = row if direction > 0 else row + 1
    return mass + LEAST


class TraitScorer(NamedTuple):
    theta: Array
    layout: Layout
    grid: Grid
    joint: Array  # (rows, classes) lanes: the latest point's probability at each node, times the node's weight
    masses: Array  # (classes,) lanes: their sums
    tallies: Array  # (visits, items) lanes: the probability of each answer given, summed over draws

    @step
    def prepare(self) -> None:
        """Each lane has its nodes offset by its own sixteenth of the spacing, so drawn traits fill the line."""
        theta, grid = as_lanes(self.theta), self.grid
        width = spacing(theta[0], self.layout.bounds)
        rows = grid.rows[0] = min(math.ceil(largest(RANGE / width)), len(grid.nodes))
        for row in range(rows):
            as_lanes(grid.nodes)[row] = ((double(lane_numbers()) + 0.5) / WIDTH + (row - 0.5 * rows)) * width
        tabulate(theta, self.layout.bounds, grid, width)

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        for g in range(len(density)):
            as_lanes(self.masses)[g] = mass = _mass(self, g, point)
            density[g] += log(mass)

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        left = double(uniform(stream)) * of_drawn_class(as_lanes(self.masses), member)
        drawn, weight = double(LEAST), double(1.0)
        for row in range(self.grid.rows[0]):
            joint = of_drawn_class(as_lanes(self.joint)[row], member)
            reached = (left > 0.0) & (joint > 0.0)
            drawn, weight = where(reached, joint, drawn), where(reached, as_lanes(self.grid.table)[row, 0, -1], weight)
            left -= joint
        return log(drawn / weight)

    @step
    def expected_conditional(self, point: int, chances: Lanes) -> Lanes:
        result = double(0.0)
        for g in range(len(chances)):
            share = chances[g] / as_lanes(self.masses)[g]
            for row in range(self.grid.rows[0]):
                joint, weight = as_lanes(self.joint)[row, g], as_lanes(self.grid.table)[row, 0, -1]
                result += share * joint * log(maximum(joint / weight, LEAST))
        return result

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        answers, tallies = self.layout.answers[point], as_lanes(self.tallies)[visit]
        for g in range(len(chances)):
            share = chances[g] / as_lanes(self.masses)[g]
            for row in range(self.grid.windows[g, point, FIRST], self.grid.windows[g, point, END]):
                posterior, own = share * as_lanes(self.joint)[row, g], as_lanes(self.grid.table)[row, g]
                for item in range(len(tallies)):
                    tallies[item] += posterior * own[answers[item]]
