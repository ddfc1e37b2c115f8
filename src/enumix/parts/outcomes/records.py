"""The arrays that this part's kernels share.

Every kernel works on one *block* at a time: sixteen persons at one draw, or one person at sixteen draws. A class's
parameters reach it as *coordinates*: the design's coefficients, the lower triangle by rows of a root L of the random
effects' covariance, the spreads on a log or logit scale, and the shape. A *spread* is a residual variance, a dispersion
or the chance of an excess zero. The *shape* is the log gaps between thresholds, or a transformation's bends.

A person's random effects are L z with z standard normal. The kernels always carry three, and those that the model
lacks load on nothing. They switch on the kind of outcome as they run, so that one compilation serves every model.
"""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.lanes import lane_zeros
from enumix.parts.transformation import TABLE_FIELDS, TABLE_ROWS

NORMAL, LOGISTIC, POISSON, NEGATIVE_BINOMIAL, ZERO_INFLATED = range(5)
FIXED, THRESHOLDS, BENDS = range(3)
MOST_EFFECTS = 3
OPEN = 1e15  # the end of an interval that has none

# An observation's fields. An interval runs from LOW to HIGH, which are thresholds' numbers in an ordinal outcome. A
# count is LOW, and HIGH is the logarithm of the greater of it and 1. OFFSET is the linear predictor.
LOW, HIGH, OFFSET, SEEN, EXACT, SLOT = range(6)
DATA_FIELDS = 6
# A row of the workspace goes on with the loadings on z, and with what the density needs of its spread.
LOADING, SCALE, SECOND, BY_SPREAD_ALONE = 6, 9, 10, 11
# Then the log density's derivatives at one z. BY_SPREAD_ALONE above is the term that does not depend on z.
BY_PREDICTOR, CURVATURE, BY_LOW, BY_SPREAD = range(12, 16)
# Then their sums over a quadrature's nodes. SUM_BY_LOADING is three.
SUM_BY_PREDICTOR, SUM_BY_LOW, SUM_BY_SPREAD, SUM_BY_LOADING = range(16, 20)
ROW_FIELDS = 22

# A normal approximation to z is z = mode + U u with u standard normal: the mode, then U's upper triangle by rows.
APPROXIMATION = 9
GAUSSIAN = 0  # the tier of persons whose scores are all exact, so that this approximation is no approximation
BEND = 2.5  # a quadrature skews its first axis by a multiple of bend(v) = hypot(v, BEND) - BEND


class Form(NamedTuple):
    """A model, as the kernels see it."""

    kind: int
    edges: int  # what moves the intervals' ends: FIXED, THRESHOLDS or BENDS
    coefficients: int
    effects: int
    spreads: int
    shapes: int
    first_spread: int  # among the coordinates
    first_shape: int
    knots: Array  # of a transformation
    near: float  # a Newton step to a person's mode that is shorter than this, in standard deviations, is the last


class Blocks(NamedTuple):
    """Persons in sixteens. One who has fewer observations than the block has rows is padded with unseen ones."""

    first_row: Array  # (blocks + 1,)
    tier: Array  # (blocks,) which quadrature rule it needs
    values: Array  # (rows, DATA_FIELDS, 16) float32
    design: Array  # (rows, coefficients, 16) float32, 0 where unseen
    constant: Array  # (blocks, 16) the part of the log density that no parameter touches


class Rules(NamedTuple):
    """A quadrature rule for each tier."""

    first_node: Array  # (tiers + 1,)
    nodes: Array  # (nodes, 6) float32, heaviest first: v; log weight + |v|^2 / 2; the first v's bend, and its slope


class Work(NamedTuple):
    """Room for one block, in float32 lanes."""

    at: Array  # (coordinates,)
    score: Array  # (coordinates,)
    rows: Array  # (most observations, ROW_FIELDS)
    by_shape: Array  # (most observations + 1, 2, shapes) the two ends' derivatives; last, the log Jacobian's
    table: Array  # of a transformation
    gaps: Array  # (shapes,) between thresholds
    approximation: Array  # (APPROXIMATION,)


def new_work(form: Form, blocks: Blocks) -> Work:
    coordinates, most = form.first_shape + form.shapes, int(np.diff(blocks.first_row).max())
    shapes = (
        (coordinates,),
        (coordinates,),
        (most, ROW_FIELDS),
        (most + 1, 2, form.shapes),
        (TABLE_ROWS, TABLE_FIELDS),
        (form.shapes,),
        (APPROXIMATION,),
    )
    return Work(*(lane_zeros(*shape, dtype=np.float32) for shape in shapes))
