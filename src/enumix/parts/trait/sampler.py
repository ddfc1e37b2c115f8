"""The trait's step in a Gibbs sweep.

Each person's trait is drawn among the nodes, given their class, and only the counts by node, class and answer are kept.
That is as accurate as the quadrature. The parameters' updates then cost the same whatever the number of persons.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.allocation import divide_crowd
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import WIDTH, as_lanes, largest, total
from enumix.parts.trait.steps import (
    LEAST,
    Grid,
    Layout,
    add_log_density,
    cell_odds,
    chance,
    clear_counts,
    loading_column,
    product,
    threshold_column,
)

CROWD = 24.0  # persons with one pattern and class, from which a multinomial costs less than a draw for each
SHRINKINGS = 100  # of a slice, at most


class TraitSampler(NamedTuple):
    theta: Array
    layout: Layout
    grid: Grid
    masses: Array  # (classes, places)
    counts: Array  # like the grid's table
    weights: Array  # (nodes,) one point's posterior
    crowds: Array  # (nodes, 16) that of sixteen points
    mean: Array  # (classes, columns) of the normal priors
    precision: Array

    @step
    def add_log_density(self, density: Array) -> None:
        add_log_density(self.theta, self.layout, self.grid, self.masses, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        clear_counts(self.counts, self.grid.rows[0])
        for g in range(len(members)):
            for block in range(members.shape[1] // WIDTH):
                _draw_traits(self, members, g, block, rng, stream)
        bounds, classes = self.layout.bounds, len(members)
        for item in range(len(bounds) - 1):
            for g in range(classes):
                for cell in range(bounds[item], bounds[item + 1] - 1):
                    _slice(self, Scope(threshold_column(bounds, item, cell), item, g, g + 1, cell, cell + 2), rng)
            _slice(self, Scope(loading_column(bounds, item), item, 0, classes, bounds[item], bounds[item + 1]), rng)
        _shift_and_stretch(self, rng)

    @step
    def log_prior(self, g: int, label: int) -> float:
        result = 0.0
        for column in range(self.layout.bounds[-1], loading_column(self.layout.bounds, 0)):
            result -= 0.5 * self.precision[label, column] * (self.theta[g, column] - self.mean[label, column]) ** 2
        return result


class Scope(NamedTuple):
    """A column of `theta`, and the ranges of classes and of its item's cells on which one value in it bears."""

    column: int
    item: int
    first_class: int
    end_class: int
    first_cell: int
    end_cell: int


@step
def _count(sampler: TraitSampler, place: int, g: int, node: int, persons: float) -> None:
    answers, counts = sampler.layout.answers[place], sampler.counts[node // WIDTH, g]
    for item in range(len(answers)):
        counts[answers[item], node % WIDTH] += persons


@step
def _draw_traits(
    sampler: TraitSampler, members: Array, g: int, block: int, rng: np.random.Generator, stream: Array
) -> None:
    """Of one class's members at sixteen places."""
    rows, weights, crowds, persons = sampler.grid.rows[0], sampler.weights, sampler.crowds, as_lanes(members[g])[block]
    nodes, crowded = rows * WIDTH, largest(persons) >= CROWD
    for place in range(block * WIDTH, (block + 1) * WIDTH):
        for row in range(rows if crowded or members[g, place] else 0):
            joint = product(as_lanes(sampler.grid.table)[row, g], sampler.layout.answers[place])
            as_lanes(weights)[row] = joint * (1.0 / sampler.masses[g, place])
        for node in range(nodes if crowded else 0):
            crowds[node, place % WIDTH] = weights[node]
        for _ in range(0 if crowded else int(members[g, place])):
            node, left = 0, rng.random() - weights[0]
            while left > 0.0 and node + 1 < nodes:
                node += 1
                left -= weights[node]
            _count(sampler, place, g, node, 1.0)
    if crowded:
        divide_crowd(persons, stream, as_lanes(crowds)[:nodes])
        for node in range(nodes):
            for k in range(WIDTH):
                if crowds[node, k]:
                    _count(sampler, block * WIDTH + k, g, node, crowds[node, k])


@subroutine
def _log_posterior(sampler: TraitSampler, scope: Scope, value: float) -> float:
    """Put `value` in place, and give its log density, given the traits and the other parameters."""
    theta, bounds, result = sampler.theta, sampler.layout.bounds, double(0.0)
    for g in range(scope.first_class, scope.end_class):
        theta[g, scope.column] = value
    for row in range(sampler.grid.rows[0]):
        factor = exp(as_lanes(sampler.grid.nodes)[row] * theta[0, loading_column(bounds, scope.item)])
        for g in range(scope.first_class, scope.end_class):
            for cell in range(scope.first_cell, scope.end_cell):
                below, above = cell_odds(theta[g], bounds, scope.item, cell)
                if largest(below * above) > 1.0 + 1e-12:  # the thresholds are out of order
                    return -math.inf
                result += as_lanes(sampler.counts)[row, g, cell] * log(maximum(chance(below, above, factor), LEAST))
    at = scope.first_class, scope.column
    return total(result) - 0.5 * sampler.precision[at] * (value - sampler.mean[at]) ** 2


@subroutine
def _slice(sampler: TraitSampler, scope: Scope, rng: np.random.Generator) -> None:
    """Neal's (2003) slice sampler. The interval is a few rough SDs wide, and now and then far wider."""
    persons = double(0.0)
    for row in range(sampler.grid.rows[0]):
        for g in range(scope.first_class, scope.end_class):
            for cell in range(scope.first_cell, scope.end_cell):
                persons += as_lanes(sampler.counts)[row, g, cell]
    at = scope.first_class, scope.column
    width = min(3.0 / math.sqrt(0.15 * total(persons) + sampler.precision[at]) / (1.0 - rng.random()), 20.0)
    value = sampler.theta[at]
    level, low = _log_posterior(sampler, scope, value) - rng.standard_exponential(), value - width * rng.random()
    high = low + width
    for attempt in range(SHRINKINGS + 1):
        trial = low + (high - low) * rng.random() if attempt < SHRINKINGS else value
        if _log_posterior(sampler, scope, trial) >= level:
            break
        low, high = (trial, high) if trial < value else (low, trial)


@step
def _shift_and_stretch(sampler: TraitSampler, rng: np.random.Generator) -> None:
    """Move the traits and the parameters together, in the ways that leave every answer's probability as it is.

    Given many items, each pins the other down, and the steps above alone would crawl (Liu and Sabatti 2000). Each
    class's traits shift with its thresholds, by a normal. Then all stretch by c, or -c, while the loadings shrink.
    """
    theta, bounds, mean, precision = sampler.theta, sampler.layout.bounds, sampler.mean, sampler.precision
    everyone = squares = 0.0
    for g in range(len(theta)):
        persons = summed = 0.0
        for row in range(sampler.grid.rows[0]):
            nodes, counts = as_lanes(sampler.grid.nodes)[row], as_lanes(sampler.counts)[row, g, bounds[-1] + 1]
            persons, summed = persons + total(counts), summed + total(counts * nodes)
            squares += total(counts * nodes * nodes)
        curvature, slope = persons + 1e-12, -summed
        for item in range(len(bounds) - 1):
            loading = theta[g, loading_column(bounds, item)]
            for cell in range(bounds[item], bounds[item + 1] - 1):
                at = g, threshold_column(bounds, item, cell)
                curvature += precision[at] * loading**2
                slope -= precision[at] * loading * (theta[at] - mean[at])
        shift = (slope + math.sqrt(curvature) * rng.standard_normal()) / curvature
        for item in range(len(bounds) - 1):
            for cell in range(bounds[item], bounds[item + 1] - 1):
                theta[g, threshold_column(bounds, item, cell)] += shift * theta[g, loading_column(bounds, item)]
        everyone, squares = everyone + persons, squares + shift * (2.0 * summed + persons * shift)

    # The traits' own density proposes c, and the loadings' prior and Jacobian judge it.
    stretch = math.sqrt(2.0 * rng.standard_gamma(0.5 * everyone) / squares) * (1.0 if rng.random() < 0.5 else -1.0)
    first, gain = loading_column(bounds, 0), -(len(bounds) - 1) * math.log(abs(stretch))
    for column in range(first, theta.shape[1]):
        before, after = theta[0, column] - mean[0, column], theta[0, column] / stretch - mean[0, column]
        gain += 0.5 * precision[0, column] * (before**2 - after**2)
    for g in range(len(theta) if gain > -rng.standard_exponential() else 0):
        for column in range(first, theta.shape[1]):
            theta[g, column] /= stretch
