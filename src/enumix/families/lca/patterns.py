"""Persons collapsed to their distinct response patterns, so that work follows the patterns and not the sample size."""

from typing import NamedTuple

import numpy as np

from enumix.data.sets import Responses
from enumix.families.lca.items import Items
from enumix.families.lca.steps import Layout
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH

MAX_COMBINATIONS = 256  # per group of items: few enough for their table to stay in the fastest cache


class Patterns(NamedTuple):
    """The patterns are sorted, so no result depends on the order of a file's rows."""

    answers: Array  # (patterns, items) -1 is missing
    weights: Array  # (patterns,) persons
    point: Array  # (rows,) each row's pattern
    columns: Array  # (patterns, items) each answer's column of `theta`; one past the last if it is missing
    layout: Layout


def collapse(data: Responses, items: Items) -> Patterns:
    first, point = _distinct(data.answers, items.sizes + 1)
    weights = np.bincount(point, data.counts, len(first))
    order = np.argsort(-weights, kind="stable")
    answers, weights, point = data.answers[first[order]], weights[order], np.argsort(order)[point]
    absent = len(items.parameters)
    columns = np.where(answers < 0, np.uint32(absent), answers.astype(np.uint32) + (1 + items.bounds[:-1]).astype("u4"))

    levels = np.maximum(items.sizes + (answers < 0).any(axis=0), 2)
    groups = _groups(levels, min(MAX_COMBINATIONS, len(answers) // 4))
    width = max(group.stop - group.start for group in groups)
    codes, combinations = np.empty((len(groups), len(answers)), dtype=np.uint32), np.empty((0, width), dtype=np.uint32)
    for code, group in zip(codes, groups, strict=True):
        examples, ranks = _distinct(answers[:, group], items.sizes[group] + 1)
        code[:] = len(combinations) + ranks
        padded = np.full((len(examples), width), absent, dtype=np.uint32)
        padded[:, : group.stop - group.start] = columns[examples, group]
        combinations = np.concatenate([combinations, padded])
    filler = (0, -len(answers) % WIDTH)
    layout = Layout(np.pad(weights, filler), np.pad(codes, ((0, 0), filler)), combinations, 1 + items.bounds)
    return Patterns(answers, weights.astype(np.int64), point, columns, layout)


def _groups(levels: Array, limit: int) -> list[slice]:
    """Runs of neighbouring items, each as long as its number of combinations stays within `limit`."""
    starts, combinations = [0], 1
    for item, level in enumerate(levels.tolist()):
        if item and combinations * level > limit:
            starts.append(item)
            combinations = 1
        combinations *= level
    return [slice(*ends) for ends in zip(starts, [*starts[1:], len(levels)], strict=True)]


def _distinct(answers: Array, levels: Array) -> tuple[Array, Array]:
    """A row for each distinct pattern, and each row's pattern. Rows are read as numbers, which sort far faster."""
    first = ranks = np.zeros(len(answers), dtype=np.int64)
    for group in _groups(levels, 2**62 // len(answers)):
        keys = ranks
        for item in range(group.start, group.stop):
            keys = keys * levels[item] + (answers[:, item] + 1)
        distinct, ranks = np.unique(keys, return_inverse=True)
        first = np.empty(len(distinct), dtype=np.int64)
        first[ranks] = np.arange(len(ranks))
    return first, ranks
