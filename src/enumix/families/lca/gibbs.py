"""The Gibbs sampler: class counts given the parameters, then the parameters given those counts."""

import math

import numpy as np

from enumix.families.lca.binomial import binomial
from enumix.families.lca.priors import Prior
from enumix.families.lca.steps import (
    Layout,
    Work,
    assign,
    clear_counts,
    count_answers,
    extended,
    new_work,
    weigh_classes,
)
from enumix.families.lca.thresholds import Conditional, distribution, draw_threshold
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, maximum, minimum
from enumix.numerics.jit import jit, step
from enumix.numerics.lanes import WIDTH, as_lanes, convert, lane, where
from enumix.numerics.variates import new_stream, uniform


def run_chain(
    rng: np.random.Generator, start: Array, layout: Layout, prior: Prior, warmup: int, draws: int, thin: int
) -> tuple[Array, Array]:
    """The kept draws and the last one. Thresholds are left as they start unless the prior is on them."""
    theta, kept = extended(start), np.empty((draws, *start.shape))
    tables = (prior.shares, prior.concentration, prior.mean, prior.variance)
    flags = (prior.link == "probit", not prior.exchangeable)
    _sweeps(rng, new_stream(rng), theta, layout, new_work(layout, theta), tables, *flags, warmup, thin, kept)
    return kept, theta[:, :-1]


type Tables = tuple[Array, Array, Array, Array]  # a `Prior`'s shares, concentration, mean and variance


@jit
def _sweeps(
    rng: np.random.Generator,
    stream: Array,
    theta: Array,
    layout: Layout,
    work: Work,
    prior: Tables,
    probit: bool,
    permute: bool,
    warmup: int,
    thin: int,
    kept: Array,
) -> None:
    draws, classes, columns = kept.shape
    source = np.empty(classes, dtype=np.int64)
    for draw in range(-1, draws):
        for _ in range(warmup if draw < 0 else thin):
            weigh_classes(theta, layout, work, classes < 0)
            draw_counts(stream, layout, work)
            for g in range(classes):
                source[g] = g
            if permute:
                permute_labels(rng, theta, layout.bounds, work.counts, prior, source)
            draw_parameters(rng, theta, layout.bounds, work.counts, prior, probit, source)
        for g in range(classes if draw >= 0 else 0):
            for column in range(columns):
                kept[draw, g, column] = theta[g, column]


@step
def draw_counts(stream: Array, layout: Layout, work: Work) -> None:
    """Share out each pattern's persons among the classes: multinomial, with probabilities `work.membership`."""
    clear_counts(work)
    for tile in range(len(layout.weights) // WIDTH):
        if layout.weights[tile * WIDTH] > 1.0:
            _divide_crowds(stream, layout, work, tile)
        else:
            _place_singles(stream, layout, work, tile)
    count_answers(layout, work)


@step
def _divide_crowds(stream: Array, layout: Layout, work: Work, tile: int) -> None:
    """Each class in turn takes a binomial number of the persons left."""
    classes, persons, rest = len(work.membership), as_lanes(layout.weights)[tile], 1.0
    for g in range(classes):
        chance = as_lanes(work.membership[g])[tile]
        members = binomial(stream, persons, minimum(chance / rest, 1.0)) if g < classes - 1 else persons
        for place in range(WIDTH):
            assign(layout, work, tile * WIDTH + place, g, lane(members, place))
        persons -= members
        rest = maximum(rest - chance, 0.0)


@step
def _place_singles(stream: Array, layout: Layout, work: Work, tile: int) -> None:
    position, chosen = double(uniform(stream)), convert(0, np.int32)
    for g in range(len(work.membership) - 1):
        position -= as_lanes(work.membership[g])[tile]
        chosen = where(position > 0.0, chosen + 1, chosen)
    for place in range(WIDTH):
        pattern = tile * WIDTH + place
        assign(layout, work, pattern, lane(chosen, place), layout.weights[pattern])


@step
def permute_labels(
    rng: np.random.Generator, theta: Array, bounds: Array, counts: Array, prior: Tables, source: Array
) -> None:
    """A Metropolis move that gives label g to the members of class `source[g]`, which comes in as g.

    Under priors that differ by class, a chain with its classes swapped would otherwise stay so. The proposal is one
    or two random swaps, and the likelihood does not notice it.
    """
    classes = len(source)
    for _ in range(1 if rng.random() < 0.5 else 2):
        first = int(rng.random() * classes)
        second = (first + 1 + int(rng.random() * (classes - 1))) % classes
        source[first], source[second] = source[second], source[first]
    gain = 0.0
    for g in range(classes):
        for sign, members in ((1.0, source[g]), (-1.0, g)):
            gain += sign * _log_agreement(theta[members], bounds, counts[members], prior, g) if source[g] != g else 0.0
    if not gain > -rng.standard_exponential():
        for g in range(classes):
            source[g] = g


@step
def _log_agreement(theta: Array, bounds: Array, counts: Array, prior: Tables, label: int) -> float:
    """The log prior of one class's counts and thresholds under a label, with all else integrated out.

    Terms that every permutation has in common are left out.
    """
    shares, concentration, mean, variance = prior
    result, binary = math.lgamma(shares[label] + counts[0]), 0
    for item in range(len(bounds) - 1):
        if mean.shape[1] and bounds[item + 1] - bounds[item] == 2:
            result -= 0.5 * (theta[bounds[-1] + binary] - mean[label, binary]) ** 2 / variance[label, binary]
            binary += 1
        else:
            total = 0.0
            for column in range(bounds[item], bounds[item + 1]):
                total += concentration[label, column - 1] + counts[column]
                result += math.lgamma(concentration[label, column - 1] + counts[column])
            result -= math.lgamma(total)
    return result


@step
def draw_parameters(
    rng: np.random.Generator, theta: Array, bounds: Array, counts: Array, prior: Tables, probit: bool, source: Array
) -> None:
    """Shares and item probabilities are Dirichlet, given the counts. Class g takes the counts of `source[g]`."""
    shares, concentration, mean, variance = prior
    for g in range(len(theta)):
        members, binary = counts[source[g]], 0
        members[0] += shares[g]
        for item in range(len(bounds) - 1):
            first, last = bounds[item], bounds[item + 1]
            if mean.shape[1] and last - first == 2:
                target = Conditional(members[first], members[first + 1], mean[g, binary], variance[g, binary], probit)
                threshold = theta[g, bounds[-1] + binary] = draw_threshold(rng, target)
                theta[g, first], theta[g, first + 1] = distribution(threshold, probit), distribution(-threshold, probit)
                binary += 1
            else:
                for column in range(first, last):
                    members[column] += concentration[g, column - 1]
                draw_dirichlet(rng, members[first:last], theta[g, first:last])
    for g in range(len(theta)):
        counts[g, -1] = counts[source[g], 0]
    draw_dirichlet(rng, counts[:, -1], theta[:, 0])


@step
def draw_dirichlet(rng: np.random.Generator, shapes: Array, result: Array) -> None:
    """Normalised gamma variates. Below a shape a of 1 they are Gamma(a + 1) U^(1/a), in logs lest all underflow."""
    highest, total = -math.inf, 0.0
    for part in range(len(shapes)):
        result[part] = -rng.standard_exponential() / shapes[part] if shapes[part] < 1.0 else 0.0
        highest = max(highest, result[part])
    for part in range(len(shapes)):
        factor = math.exp(result[part] - highest) if result[part] < highest else 1.0
        result[part] = factor * rng.standard_gamma(shapes[part] + (shapes[part] < 1.0))
        total += result[part]
    for part in range(len(shapes)):
        result[part] /= total
