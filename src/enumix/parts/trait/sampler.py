"""The trait's step in a Gibbs sweep.

Each person's trait is drawn among the nodes, given their class, and only the counts by node, class and answer are kept.
That is as accurate as the quadrature. The parameters' updates then cost the same whatever the number of persons.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.binomial import binomial
from enumix.numerics.functions import double, exp, log
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane, mask_bits, total, where
from enumix.numerics.variates import uniform
from enumix.parts.trait.steps import (
    END,
    FIRST,
    Grid,
    Layout,
    add_log_density,
    clear_counts,
    loading_column,
    product,
    threshold_column,
)

CROWD = 500  # persons with one pattern and class, from which a multinomial costs less than a draw for each
SHRINKINGS = 100  # of a slice, at most


class TraitSampler(NamedTuple):
    theta: Array
    layout: Layout
    grid: Grid
    masses: Array  # (classes, places)
    counts: Array  # like the grid's table
    reached: Array  # (2, nodes) one point's posterior, summed up to each node: without it, and with it
    drawn: Array  # (nodes,) that posterior, and then the point's persons
    factors: Array  # (nodes,) exp(loading trait) for the item in hand
    mean: Array  # (classes, columns) of the normal priors
    precision: Array

    @step
    def add_log_density(self, density: Array) -> None:
        add_log_density(self.theta, self.layout, self.grid, self.masses, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        clear_counts(self.counts, self.grid.rows[0])
        for g in range(len(members)):
            _draw_traits(self, members, g, stream)
        for item in range(len(self.layout.bounds) - 1):
            _draw_item(self, item, rng)
        _shift_and_stretch(self, rng)

    @step
    def log_prior(self, g: int, label: int) -> float:
        result = 0.0
        for column in range(self.layout.bounds[-1], loading_column(self.layout.bounds, 0)):
            result -= 0.5 * self.precision[label, column] * (self.theta[g, column] - self.mean[label, column]) ** 2
        return result


class Scope(NamedTuple):
    """One threshold or loading, and what its conditional density needs to know of the counts."""

    item: int
    g: int
    cell: int  # the one below the threshold, or -1 for the loading
    column: int
    persons: float  # on whom it bears
    slope: (
        float  # for a threshold, the persons in the cell below; for the loading, the traits of those above the lowest
    )


@step
def _draw_traits(sampler: TraitSampler, members: Array, g: int, stream: Array) -> None:
    """Of one class's members, into the counts."""
    reached, drawn, uniforms, used = sampler.reached, sampler.drawn, double(0.0), WIDTH
    for place in range(members.shape[1]):
        persons, answers = int(members[g, place]), sampler.layout.answers[place]
        if not persons:
            continue
        first, end, mass = sampler.grid.windows[g, place, FIRST], sampler.grid.windows[g, place, END], 0.0
        for row in range(first, end):
            as_lanes(drawn)[row] = product(as_lanes(sampler.grid.table)[row, g], answers)
            for node in range(row * WIDTH, (row + 1) * WIDTH):
                reached[0, node], reached[1, node] = mass, mass + drawn[node]
                mass += drawn[node]
            as_lanes(drawn)[row] = double(0.0)
        for _ in range(persons if persons < CROWD else 0):
            if used == WIDTH:
                uniforms, used = double(uniform(stream)), 0
            target, used = lane(uniforms, used) * mass, used + 1
            for row in range(first, end):
                is_here = (as_lanes(reached[0])[row] <= target) & (as_lanes(reached[1])[row] > target)
                as_lanes(drawn)[row] += where(is_here, 1.0, 0.0)
        if persons >= CROWD:
            for node in range(end * WIDTH - 1, first * WIDTH - 1, -1):
                if persons and reached[1, node] > 0.0:
                    chance = 1.0 - reached[0, node] / reached[1, node]
                    drawn[node] = lane(binomial(stream, double(float(persons)), double(chance)), 0)
                    persons -= int(drawn[node])
        for row in range(first, end):
            counts, added = as_lanes(sampler.counts)[row, g], as_lanes(drawn)[row]
            for item in range(len(answers) if mask_bits(added > 0.0) else 0):
                counts[answers[item]] += added


@step
def _persons(sampler: TraitSampler, g: int, cell: int) -> float:
    persons = double(0.0)
    for row in range(sampler.grid.rows[0]):
        persons += as_lanes(sampler.counts)[row, g, cell]
    return total(persons)


@step
def _set_factors(sampler: TraitSampler, item: int) -> None:
    loading = sampler.theta[0, loading_column(sampler.layout.bounds, item)]
    for row in range(sampler.grid.rows[0]):
        as_lanes(sampler.factors)[row] = exp(as_lanes(sampler.grid.nodes)[row] * loading)


@step
def _draw_item(sampler: TraitSampler, item: int, rng: np.random.Generator) -> None:
    """Each class's thresholds, and then the loading."""
    bounds, everyone, traits = sampler.layout.bounds, 0.0, double(0.0)
    _set_factors(sampler, item)
    for g in range(len(sampler.theta)):
        above = _persons(sampler, g, bounds[item])
        everyone += above
        for cell in range(bounds[item], bounds[item + 1] - 1):
            below, above = above, _persons(sampler, g, cell + 1)
            _slice(sampler, Scope(item, g, cell, threshold_column(bounds, item, cell), below + above, below), rng)
            everyone += above
            for row in range(sampler.grid.rows[0]):
                traits += as_lanes(sampler.counts)[row, g, cell + 1] * as_lanes(sampler.grid.nodes)[row]
    _slice(sampler, Scope(item, 0, -1, loading_column(bounds, item), everyone, total(traits)), rng)


@step
def _at_threshold(sampler: TraitSampler, g: int, cell: int, threshold: float) -> Lanes:
    """The term of the log-likelihood in which a threshold meets the trait. The cells on both its sides have it."""
    counts, odds, result = as_lanes(sampler.counts), math.exp(threshold), double(0.0)
    for row in range(sampler.grid.rows[0]):
        result -= (counts[row, g, cell] + counts[row, g, cell + 1]) * log(as_lanes(sampler.factors)[row] + odds)
    return result


@step
def _log_gap(persons: float, gap: float) -> float:
    """The term of a cell between two thresholds, which must stay in order."""
    return persons * math.log(max(-math.expm1(-gap), 1e-16)) if gap >= -1e-12 else -math.inf


@subroutine
def _log_posterior(sampler: TraitSampler, scope: Scope, value: float) -> float:
    """Put `value` in place, and give its log density, given the traits and the other parameters.

    Between thresholds s and t, a cell has the probability (1 - e^(s - t)) e^t f / ((f + e^s) (f + e^t)), where f is
    the factor exp(loading trait).
    """
    theta, bounds, (item, g, cell, column, persons, slope) = sampler.theta, sampler.layout.bounds, scope
    result = slope * value - 0.5 * sampler.precision[g, column] * (value - sampler.mean[g, column]) ** 2
    theta[g, column] = value
    if cell >= 0:
        result += _log_gap(slope, value - theta[g, column - 1]) if cell > bounds[item] else 0.0
        result += _log_gap(persons - slope, theta[g, column + 1] - value) if cell + 2 < bounds[item + 1] else 0.0
        return result + total(_at_threshold(sampler, g, cell, value))
    _set_factors(sampler, item)
    terms = double(0.0)
    for g in range(len(theta)):
        theta[g, column] = value
        for cell in range(bounds[item], bounds[item + 1] - 1):
            terms += _at_threshold(sampler, g, cell, theta[g, threshold_column(bounds, item, cell)])
    return result + total(terms)


@subroutine
def _slice(sampler: TraitSampler, scope: Scope, rng: np.random.Generator) -> None:
    """Neal's (2003) slice sampler. The interval is a few rough SDs wide, and now and then far wider."""
    at = scope.g, scope.column
    width = min(3.0 / math.sqrt(0.15 * scope.persons + sampler.precision[at]) / (1.0 - rng.random()), 20.0)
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
