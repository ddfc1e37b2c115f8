"""The Gibbs sampler: the classes given the parameters, then each part's parameters given the classes."""

from typing import Any

import numpy as np

from enumix.mixture.allocation import MAX_CLASSES, class_size, divide_crowd, draw_class, to_odds, to_probabilities
from enumix.mixture.arrays import Allocation
from enumix.numerics.arrays import Array
from enumix.numerics.functions import single
from enumix.numerics.jit import step
from enumix.numerics.lanes import as_lanes, scratch
from enumix.numerics.methods import generic, on_each

add_log_density, update, log_prior = map(on_each, ("add_log_density", "update", "log_prior"))
log_prior_of_size, draw_given_sizes = map(on_each, ("log_prior_of_size", "draw_given_sizes"))


@step
def _allocate(allocation: Allocation, crowded: Array | None, stream: Array) -> None:
    """`crowded` (blocks,) marks where some place holds several persons. Without it, no binomial is compiled."""
    weights, odds = as_lanes(allocation.weights), scratch(single(0.0), MAX_CLASSES)
    for block in range(len(weights)):
        density = as_lanes(allocation.density_blocks)[:, block]
        members = as_lanes(allocation.members_blocks)[:, block]
        if crowded is not None:  # noqa: SIM102  Numba prunes only a test that stands alone
            if crowded[block]:
                to_probabilities(density, members)
                divide_crowd(weights[block], stream, members)
                continue
        draw_class(odds, to_odds(density, odds)[1], weights[block], stream, members)


@step
def _permute_labels(
    samplers: tuple[Any, ...], members: Array, store: Array, index: Array, rng: np.random.Generator
) -> None:
    """A Metropolis move for priors that differ by class: a few random swaps, which only the prior can judge.

    The shares are integrated out, since under a tight prior the drawn ones would hold the labels where they are.
    """
    classes, source, row = len(index), scratch(0, MAX_CLASSES), scratch(0.0, MAX_CLASSES)
    for g in range(classes):
        source[g] = g
    for _ in range(1 + int(rng.random() * (classes - 1))):
        one = int(rng.random() * classes)
        other = (one + 1 + int(rng.random() * (classes - 1))) % classes
        source[one], source[other] = source[other], source[one]
    gain = 0.0
    for label in range(classes):
        for sign, g in ((1.0, source[label]), (-1.0, label)):
            if source[label] != label:
                gain += sign * (
                    log_prior(samplers, g, label) + log_prior_of_size(samplers, class_size(members, g), label)
                )
    if not gain > -rng.standard_exponential():
        return
    for column in range(index.shape[1]):
        for g in range(classes):
            row[g] = store[index[source[g], column]]
        for g in range(classes):
            store[index[g, column]] = row[g]
    for g in range(classes):
        row[g] = class_size(members, source[g])
    draw_given_sizes(samplers, row, rng)


@generic
def run_sweeps(
    samplers: tuple[Any, ...],
    allocation: Allocation,
    crowded: Array | None,
    store: Array,
    index: Array,
    permute: bool,
    rng: np.random.Generator,
    stream: Array,
    first: int,
    last: int,
    thin: int,
    kept: Array,
) -> None:
    """Sweeps `first` up to `last` of a chain, whose warm-up has negative numbers. `theta` is `store[index]`."""
    for sweep in range(first, last):
        add_log_density(samplers, allocation.density)
        if len(index) > 1:
            _allocate(allocation, crowded, stream)
        update(samplers, allocation.members, rng, stream)
        if permute:
            _permute_labels(samplers, allocation.members, store, index, rng)
        if sweep >= 0 and (sweep + 1) % thin == 0:
            for g in range(index.shape[0]):
                for column in range(index.shape[1]):
                    kept[sweep // thin, g, column] = store[index[g, column]]
