"""The likelihoods with a trait, at sixteen draws. The conditional one is given the class and the trait."""

import math
from typing import NamedTuple

from enumix.mixture.allocation import of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane_numbers, largest, where
from enumix.numerics.variates import uniform
from enumix.parts.trait.steps import LEAST, RANGE, Grid, Layout, product, spacing, tabulate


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
            mass = double(LEAST)
            for row in range(self.grid.rows[0]):
                joint = product(as_lanes(self.grid.table)[row, g], self.layout.answers[point])
                as_lanes(self.joint)[row, g] = joint
                mass += joint
            as_lanes(self.masses)[g] = mass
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
            for row in range(self.grid.rows[0]):
                posterior, own = share * as_lanes(self.joint)[row, g], as_lanes(self.grid.table)[row, g]
                for item in range(len(tallies)):
                    tallies[item] += posterior * own[answers[item]]
