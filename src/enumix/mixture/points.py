"""Identical persons collapsed into points, so that work follows the distinct patterns and not the sample size."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from enumix.data.sets import Data, Panel, Profiles
from enumix.numerics.arrays import Array


class Points(NamedTuple):
    of_id: Array  # (ids,) each id's point
    weights: Array  # (points,) the persons that each point stands for
    counts: Array  # (ids,) the persons that each id stands for

    @property
    def are_persons(self) -> bool:
        return bool((self.weights == 1).all() and np.array_equal(self.of_id, np.arange(len(self.weights))))


def collapse(data: Data, predictors: Sequence[str]) -> tuple[Data, Points]:
    """The data with an id for each point. Only answers to items repeat often enough to be collapsed.

    Patterns come commonest first and are otherwise sorted, so no result depends on the order of a file's rows.
    """
    if isinstance(data, Panel | Profiles):
        return data, Points(np.arange(len(data.ids)), data.counts, data.counts)
    codes = data.answers + 1
    if predictors:
        design = np.unique(data.person_design(predictors).matrix, axis=0, return_inverse=True)[1]
        codes = np.column_stack([codes, design.ravel()])
    first, pattern = distinct_rows(codes)
    weights = np.bincount(pattern, data.counts, len(first)).astype(np.int64)
    order = np.argsort(-weights, kind="stable")
    points = Points(np.argsort(order)[pattern], weights[order], data.counts)
    return replace(data.select(first[order]), counts=points.weights), points


def distinct_rows(codes: Array) -> tuple[Array, Array]:
    """Of whole numbers from 0: one example of each distinct row, and each row's rank among those.

    Rows are read as numbers, which sort far faster.
    """
    ranks, reach = np.zeros(len(codes), dtype=np.int64), 1
    for column, levels in zip(codes.T, (codes.max(axis=0, initial=0) + 1).tolist(), strict=True):
        if reach * levels >= 2**62:
            ranks, reach = np.unique(ranks, return_inverse=True)[1], len(codes)
        ranks, reach = ranks * levels + column, reach * levels
    distinct, ranks = np.unique(ranks, return_inverse=True)
    first = np.empty(len(distinct), dtype=np.int64)
    first[ranks] = np.arange(len(ranks))
    return first, ranks
