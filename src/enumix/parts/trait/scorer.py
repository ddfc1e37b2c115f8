"""The likelihoods with a trait, at sixteen draws. The conditional one is given the class and the trait.

The tables are large, and reading them takes most of the time. So they are in float32, as the results are, and hold
logarithms, since a product in float32 would soon vanish.
"""

import math
from typing import NamedTuple

from enumix.mixture.allocation import MAX_CLASSES, of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane, lane_numbers, largest, mask_bits, scratch, where
from enumix.numerics.variates import uniform
from enumix.parts.trait.steps import (
    END,
    FIRST,
    LEAST,
    NEGLIGIBLE,
    PEAK,
    RANGE,
    Grid,
    cell_odds,
    chance,
    set_weights,
    spacing,
)

TOGETHER = 4  # nodes, which form a tile


class TraitScorer(NamedTuple):
    theta: Array
    bounds: Array
    answers: Array  # (points, items) uint32
    grid: Grid
    windows: Array  # (classes, 3) FIRST, END and PEAK, in tiles, of the latest point
    # All in float32 lanes:
    chances: Array  # (tiles, classes, answers, TOGETHER)
    logs: Array  # their logarithms
    log_weights: Array  # (nodes,)
    given: Array  # (classes, nodes) the latest point's log probability at each node in its window
    odds: Array  # likewise: its posterior, up to a factor
    masses: Array  # (classes,) the sums of the odds
    tallies: Array  # (visits, items) the probability of each answer given, summed over draws

    @step
    def prepare(self) -> None:
        """Each lane has its nodes offset by its own sixteenth of the spacing, so drawn traits fill the line."""
        theta, grid = as_lanes(self.theta), self.grid
        width = spacing(theta[0], self.bounds)
        nodes = grid.rows[0] = min(TOGETHER * math.ceil(largest(RANGE / width) / TOGETHER), len(grid.nodes))
        for node in range(nodes):
            as_lanes(grid.nodes)[node] = ((double(lane_numbers()) + 0.5) / WIDTH + (node - 0.5 * nodes)) * width
        set_weights(theta[0], self.bounds, grid, width)
        for node in range(nodes):
            as_lanes(self.log_weights)[node] = single(log(maximum(as_lanes(grid.weights)[node], LEAST)))
        for g in range(len(theta)):
            for item in range(len(self.bounds) - 1):
                for cell in range(self.bounds[item], self.bounds[item + 1]):
                    below, above = cell_odds(theta[g], self.bounds, item, cell)
                    for node in range(nodes):
                        at = node // TOGETHER, g, cell, node % TOGETHER
                        own = single(chance(below, above, as_lanes(grid.factors)[item, node]))
                        as_lanes(self.chances)[at], as_lanes(self.logs)[at] = own, log(maximum(own, 1e-37))
            for node in range(nodes):
                as_lanes(self.chances)[node // TOGETHER, g, self.bounds[-1], node % TOGETHER] = 1.0

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        given, odds, log_weights = as_lanes(self.given), as_lanes(self.odds), as_lanes(self.log_weights)
        for g in range(len(density)):
            top, mass = _find_window(self, g, self.answers[point]), single(0.0)
            for node in range(self.windows[g, FIRST] * TOGETHER, self.windows[g, END] * TOGETHER):
                odds[g, node] = term = exp(given[g, node] + log_weights[node] - top)
                mass += term
            as_lanes(self.masses)[g] = mass
            density[g] += double(top) + double(log(mass))

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        position, drawn = uniform(stream), scratch(single(0.0), MAX_CLASSES)
        for g in range(len(member)):
            if mask_bits(member[g] > 0.5):
                left, result = position * as_lanes(self.masses)[g], single(0.0)
                for node in range(self.windows[g, FIRST] * TOGETHER, self.windows[g, END] * TOGETHER):
                    odds = as_lanes(self.odds)[g, node]
                    result = where((left > 0.0) & (odds > 0.0), as_lanes(self.given)[g, node], result)
                    left -= odds
                drawn[g] = result
        return double(of_drawn_class(drawn, member))

    @step
    def expected_conditional(self, point: int, chances: Lanes) -> Lanes:
        result = double(0.0)
        for g in range(len(chances)):
            summed = single(0.0)
            for node in range(self.windows[g, FIRST] * TOGETHER, self.windows[g, END] * TOGETHER):
                summed += as_lanes(self.odds)[g, node] * as_lanes(self.given)[g, node]
            result += chances[g] * double(summed / as_lanes(self.masses)[g])
        return result

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        answers, tallies, posterior = self.answers[point], as_lanes(self.tallies)[visit], scratch(single(0.0), TOGETHER)
        for g in range(len(chances)):
            share = single(chances[g]) / as_lanes(self.masses)[g]
            for tile in range(self.windows[g, FIRST], self.windows[g, END]):
                own, mass = as_lanes(self.chances)[tile, g], single(0.0)
                for k in range(TOGETHER):
                    posterior[k] = share * as_lanes(self.odds)[g, tile * TOGETHER + k]
                    mass += posterior[k]
                for item in range(len(tallies) if mask_bits(mass > NEGLIGIBLE) else 0):
                    summed = single(0.0)
                    for k in range(TOGETHER):
                        summed += posterior[k] * own[answers[item], k]
                    tallies[item] += summed


@step
def _find_window(scorer: TraitScorer, g: int, answers: Array) -> Lanes:
    """The tiles that count at any draw, and `given` in them. Returns the log of the highest term."""
    window, tiles, sums = scorer.windows[g], scorer.grid.rows[0] // TOGETHER, scratch(single(0.0), TOGETHER)
    start, top = min(window[PEAK], tiles - 1), single(-math.inf)
    for direction in (1, -1):
        tile = start if direction > 0 else start - 1
        while 0 <= tile < tiles:
            logs, before = as_lanes(scorer.logs)[tile, g], lane(top, 0)
            for k in range(TOGETHER):
                sums[k] = 0.0
            for item in range(len(answers)):
                for k in range(TOGETHER):
                    sums[k] += logs[answers[item], k]
            for k in range(TOGETHER):
                as_lanes(scorer.given)[g, tile * TOGETHER + k] = sums[k]
                sums[k] += as_lanes(scorer.log_weights)[tile * TOGETHER + k]
                top = maximum(sums[k], top)
            window[PEAK] = tile if lane(top, 0) > before else window[PEAK]
            tile += direction
            if not mask_bits(where(direction > 0, sums[TOGETHER - 1], sums[0]) - top > math.log(NEGLIGIBLE)):
                break
        window[END if direction > 0 else FIRST] = tile if direction > 0 else tile + 1
    return top
