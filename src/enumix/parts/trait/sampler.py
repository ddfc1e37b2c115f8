"""The trait's step in a Gibbs sweep.

Each person's trait is drawn among the nodes, given their class, and only the counts by class, node and answer are kept.
That is as accurate as the quadrature. The parameters' updates then cost the same whatever the number of persons.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from enumix.numerics.arrays import Array
from enumix.numerics.binomial import binomial
from enumix.numerics.functions import double, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane, scratch, total, where
from enumix.numerics.variates import uniform
from enumix.parts.trait.item_draws import ItemLanes, clear_counts, draw_items
from enumix.parts.trait.steps import END, FIRST, Integrals, add_log_density, joint, loading_column, threshold_column

CROWD = 500  # persons with one pattern and class, from which a multinomial costs less than a draw for each


class TraitSampler(NamedTuple):
    theta: Array
    integrals: Integrals
    items: ItemLanes
    entries: Array  # (places, items) uint32 where each answer stands among one class's counts at one node
    occupied: Array  # (places + 1,) room for the places that have members of one class
    reached: Array  # (16, nodes) float32: some points' posteriors, summed up to each node
    drawn: Array  # (nodes,) one point's persons
    mean: Array  # (classes, columns) of the normal priors
    precision: Array
    sliced: float  # the share of sweeps

    @step
    def add_log_density(self, density: Array) -> None:
        add_log_density(self.theta, self.integrals, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        clear_counts(self.items)
        for g in range(len(members)):
            _draw_traits(self, members[g], g, rng, stream)
        draw_items(self.items, self.theta, rng.random() < self.sliced, stream)
        _shift_and_stretch(self, rng)

    @step
    def log_prior(self, g: int, label: int) -> float:
        bounds, result = self.integrals.layout.bounds, 0.0
        for column in range(bounds[-1], loading_column(bounds, 0)):
            result -= 0.5 * self.precision[label, column] * (self.theta[g, column] - self.mean[label, column]) ** 2
        return result


@intrinsic
def _running_total(typing: Any, value: Any) -> Any:
    """In each lane, the sum up to it: the lanes are added to themselves, moved up by 1, 2, 4 and 8."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result, order = values[0], ir.VectorType(ir.IntType(32), WIDTH)
        for shift in (1, 2, 4, 8):
            moved = order([k - shift if k >= shift else WIDTH for k in range(WIDTH)])
            result = builder.fadd(result, builder.shuffle_vector(result, result.type(None), moved))
        return result

    return value(value), lower


@step
def _set_posterior(integrals: Integrals, g: int, place: int, reached: Lanes) -> None:
    """Of one point's trait in class g, summed up to each node of its window."""
    scale, before = 1.0 / integrals.masses[g, place], np.float32(0.0)
    for row in range(integrals.windows[g, place, FIRST], integrals.windows[g, place, END]):
        within = _running_total(single(joint(integrals, g, row, place) * scale))
        reached[row], before = within + before, before + lane(within, WIDTH - 1)


@step
def _quantile(reached: Array, window: Array, chance: float) -> int:
    """The first node at which the posterior reaches so much."""
    target, passed = np.float32(chance) * reached[window[END] * WIDTH - 1], single(0.0)
    for row in range(window[FIRST], window[END]):
        passed += where(as_lanes(reached)[row] < target, single(1.0), 0.0)
    return window[FIRST] * WIDTH + int(total(passed))


@step
def _divide(reached: Array, window: Array, persons: int, rng: np.random.Generator, stream: Array, drawn: Array) -> None:
    """Set `drawn` to multinomial counts. Of a crowd, each node from the top takes a binomial of those left."""
    first, end = window[FIRST] * WIDTH, window[END] * WIDTH
    for node in range(first, end):
        drawn[node] = 0.0
    if persons < CROWD:
        for _ in range(persons):
            drawn[_quantile(reached, window, rng.random())] += 1.0
        return
    for node in range(end - 1, first, -1):
        if persons and reached[node] > 0.0:
            chance = 1.0 - float(reached[node - 1]) / float(reached[node])
            drawn[node] = lane(binomial(stream, double(float(persons)), double(chance)), 0)
            persons -= int(drawn[node])
    drawn[first] = persons


@step
def _add_persons(sampler: TraitSampler, g: int, node: int, place: int, persons: float) -> None:
    counts, entries = sampler.items.counts[g, node], sampler.entries[place]
    sampler.items.sizes[g, node] += persons
    for item in range(len(entries)):
        counts[entries[item]] += persons


@step
def _draw_traits(sampler: TraitSampler, members: Array, g: int, rng: np.random.Generator, stream: Array) -> None:
    """Of one class's members, into the counts.

    A person's stages wait for one another, so each stage is done for a batch of persons, whose work can overlap.
    """
    windows, reached, places, nodes = sampler.integrals.windows[g], sampler.reached, 0, scratch(0, WIDTH)
    for place in range(len(members)):  # listed first, since a branch on each could not be foreseen
        sampler.occupied[places] = place
        places += members[place] > 0.0
    for first in range(0, places, WIDTH):
        batch, chances = sampler.occupied[first : min(first + WIDTH, places)], uniform(stream)
        for k in range(len(batch)):
            _set_posterior(sampler.integrals, g, batch[k], as_lanes(reached[k]))
        for k in range(len(batch)):
            nodes[k] = _quantile(reached[k], windows[batch[k]], lane(chances, k))
        for k in range(len(batch)):
            place, window = batch[k], windows[batch[k]]
            _add_persons(sampler, g, nodes[k], place, 1.0)
            if members[place] > 1.0:
                _divide(reached[k], window, int(members[place]) - 1, rng, stream, sampler.drawn)
                for node in range(window[FIRST] * WIDTH, window[END] * WIDTH):
                    if sampler.drawn[node]:
                        _add_persons(sampler, g, node, place, sampler.drawn[node])


@step
def _shift_and_stretch(sampler: TraitSampler, rng: np.random.Generator) -> None:
    """Move the traits and the parameters together, in the ways that leave every answer's probability as it is.

    Given many items, each pins the other down, and the steps above alone would crawl (Liu and Sabatti 2000). Each
    class's traits shift with its thresholds, by a normal. Then all stretch by c, or -c, while the loadings shrink.
    """
    theta, bounds, mean, precision = sampler.theta, sampler.integrals.layout.bounds, sampler.mean, sampler.precision
    everyone = squares = 0.0
    for g in range(len(theta)):
        persons = summed = 0.0
        for row in range(sampler.integrals.grid.rows[0]):
            nodes, counts = as_lanes(sampler.items.nodes)[row], as_lanes(sampler.items.sizes[g])[row]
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
