"""Each point's answers, coded for the kernels. `steps.py` says how they are numbered and why items form groups."""

from typing import NamedTuple

import numpy as np

from enumix.mixture.points import distinct_rows
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH
from enumix.parts.categorical.items import Items
from enumix.parts.categorical.steps import Layout


class Patterns(NamedTuple):
    answers: Array  # (points, joint items) uint32 the number of each answer
    partial: Array  # (entries, 2) the number of a partial answer, rising, and a column of `theta` that agrees with it
    missing: int  # the number of a missing answer, which is the highest


def numbered(given: Array, items: Items) -> Patterns:
    """From the categories `given` (points, items), in which -1 is missing."""
    alone = len(items.joint) - len(items.sets)
    answers, partial, number = np.full((len(given), len(items.joint)), -1), [], len(items.parameters)
    single = given[:, [joint.members[0] for joint in items.joint[:alone]]]
    answers[:, :alone] = np.where(single < 0, -1, single + items.spans[:alone, 0])
    for own, joint in zip(answers.T[alone:], items.sets, strict=True):
        members = given[:, joint.members]
        whole = (members >= 0).all(axis=1)
        own[whole] = joint.columns.start + np.ravel_multi_index(tuple(members[whole].T), joint.shape)
        if (rows := np.flatnonzero(~whole & (members >= 0).any(axis=1))).size:
            first, kind = distinct_rows(members[rows] + 1)
            agreeing = np.argwhere(joint.agreeing(given[rows[first]]))
            partial.append(agreeing + np.array([number, joint.columns.start]))
            own[rows], number = number + kind, number + len(first)
    answers[answers < 0] = number
    return Patterns(answers.astype(np.uint32), np.vstack([np.empty((0, 2), np.int64), *partial]), number)


def layout(patterns: Patterns, items: Items, most: int) -> Layout:
    """With at most so many combinations in a group of items, unless one item has more."""
    answers, points = patterns.answers, len(patterns.answers)
    ranks = np.where(answers == patterns.missing, 0, answers - (items.spans[:, 0] - 1))
    levels = np.array([np.count_nonzero(np.bincount(column)) for column in ranks.T])
    groups = _number_of_groups(levels, most)
    codes, first = np.zeros((groups, -(-points // WIDTH) * WIDTH), np.uint32), 0
    combinations = []
    for group, own in enumerate(codes):
        examples, combination = distinct_rows(ranks[:, group::groups])
        own[:points], first = first + combination, first + len(examples)
        given = answers[examples, group::groups].T
        combinations.append(np.full((-(-len(levels) // groups), len(examples)), patterns.missing, np.uint32))
        combinations[-1][: len(given)] = given
    spare = np.full(
        (len(combinations[0]), -first % 4), patterns.missing, np.uint32
    )  # lane climbers take four at a time
    return Layout(codes, np.hstack([*combinations, spare]), patterns.partial, items.spans)


def _number_of_groups(levels: Array, limit: int) -> int:
    """As few as keep each one's number of combinations within `limit`.

    Items are dealt out to the groups in turn. Patterns are sorted, so neighbours agree on the first items, and a group
    of those would add to one count again and again, each time waiting for the last.
    """
    bits = np.log2(np.maximum(levels, 2))
    number = min(max(int(bits.sum() / np.log2(max(limit, 2))), 1), len(levels))
    while number < len(levels) and np.bincount(np.arange(len(bits)) % number, bits).max() > np.log2(limit + 0.5):
        number += 1
    return number
