"""The two steps that Gibbs sampling and EM share: weighing the classes for each pattern, and counting answers.

Neighbouring items form groups. The probability of each combination of answers to a group is computed once, so a pattern
costs one look-up per group rather than one per item, and counts are gathered by combination in the same way.

Kernels see `theta` extended by a last column of ones, which is where a missing answer points. `counts` has the same
shape: each class's size in column 0, and then how many of its members gave each answer.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.jit import step

FLOOR = 1e-35  # the least probability of a combination
RESCALE_AFTER = 8  # groups: FLOOR to this power is still an ordinary number


class Layout(NamedTuple):
    """Patterns, the commonest first, filled up to whole tiles of sixteen with some that nobody has."""

    weights: Array  # (patterns,) float64 persons
    codes: Array  # (groups, patterns) uint32 the pattern's combination in each group
    combinations: Array  # (combinations, longest group) uint32 their answers' columns
    bounds: Array  # (items + 1,) item j has the columns from `bounds[j]` up to `bounds[j + 1]`


class Work(NamedTuple):
    """Room for one sweep's intermediate results."""

    table: Array  # (classes, combinations) their probabilities at first, and later their counts
    membership: Array  # (classes, patterns)
    totals: Array  # (patterns,)
    log_likelihood: Array  # (patterns,)
    counts: Array  # (classes, columns + 1)


def extended(theta: Array) -> Array:
    """A C-ordered copy of `theta` (..., classes, columns) with the column of ones."""
    result = np.ones((*theta.shape[:-1], theta.shape[-1] + 1))
    result[..., :-1] = theta
    return result


def new_work(layout: Layout, theta: Array) -> Work:
    """For an extended `theta`."""
    classes, patterns = len(theta), len(layout.weights)
    table = np.empty((classes, len(layout.combinations)))
    return Work(table, np.empty((classes, patterns)), np.empty(patterns), np.empty(patterns), np.empty_like(theta))


@step
def weigh_classes(theta: Array, layout: Layout, work: Work, with_likelihood: bool) -> None:
    """P(class | pattern) into `work.membership`, and if asked, log P(pattern) into `work.log_likelihood`."""
    table, membership, codes, combinations = work.table, work.membership, layout.codes, layout.combinations
    classes, patterns = membership.shape
    for g in range(classes):
        for combination in range(len(combinations)):
            probability = 1.0
            for place in range(combinations.shape[1]):
                probability *= theta[g, combinations[combination, place]]
            table[g, combination] = max(probability, FLOOR)
        for pattern in range(patterns):
            membership[g, pattern] = theta[g, 0]
    for pattern in range(patterns):
        work.log_likelihood[pattern] = 0.0
    for group in range(len(codes)):
        for g in range(classes):
            for pattern in range(patterns):
                membership[g, pattern] *= table[g, codes[group, pattern]]
        if (group + 1) % RESCALE_AFTER == 0 or group + 1 == len(codes):
            _rescale(work, with_likelihood)


@step
def _rescale(work: Work, with_likelihood: bool) -> None:
    membership, totals = work.membership, work.totals
    classes, patterns = membership.shape
    for pattern in range(patterns):
        totals[pattern] = membership[0, pattern]
    for g in range(1, classes):
        for pattern in range(patterns):
            totals[pattern] += membership[g, pattern]
    for g in range(classes):
        for pattern in range(patterns):
            membership[g, pattern] /= totals[pattern]
    if with_likelihood:
        for pattern in range(patterns):
            work.log_likelihood[pattern] += math.log(totals[pattern])


@step
def clear_counts(work: Work) -> None:
    for g in range(len(work.table)):
        for combination in range(work.table.shape[1]):
            work.table[g, combination] = 0.0
        for column in range(work.counts.shape[1]):
            work.counts[g, column] = 0.0


@step
def assign(layout: Layout, work: Work, pattern: int, g: int, persons: float) -> None:
    """Count that many persons with this pattern as members of class g."""
    for group in range(len(layout.codes)):
        work.table[g, layout.codes[group, pattern]] += persons


@step
def count_answers(layout: Layout, work: Work) -> None:
    """Once everyone is assigned, turn the counts of combinations into counts of answers."""
    for g in range(len(work.table)):
        counted = 0.0
        for combination in range(len(layout.combinations)):
            persons = work.table[g, combination]
            counted += persons
            for place in range(layout.combinations.shape[1]):
                work.counts[g, layout.combinations[combination, place]] += persons
        work.counts[g, 0] = counted / len(layout.codes)  # everyone is counted once in each group
