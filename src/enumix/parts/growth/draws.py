"""The classes at sixteen draws, as both scorers keep them."""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import log
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, lane_zeros, sqrt, total
from enumix.parts.growth.columns import covariance_root, variance_column
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.noise import Reserve, new_reserve


class Draws(NamedTuple):
    """In lanes, but for the last two."""

    theta: Array  # (classes, columns)
    log_unit: float  # log(2 pi scale^2), which puts the densities in the user's units
    root: Array  # (classes, q, q)
    scales: Array  # (classes, variances) 1 / SD
    log_variance: Array  # (classes, variances) with `log_unit`
    drawn: Array  # (p + k + variances,) a person's drawn curve, and the variances of their drawn class
    tallies: Array  # (visits, p + k + variances) the same, summed over draws
    reserve: Reserve


def new_draws(theta: Array, layout: Layout, log_unit: float, visits: int) -> Draws:
    classes, own = len(theta), layout.p + layout.k + layout.variances
    root, (scales, log_variance) = lane_zeros(classes, layout.q, layout.q), lane_zeros(2, classes, layout.variances)
    return Draws(theta, log_unit, root, scales, log_variance, lane_zeros(own), np.zeros((visits, own)), new_reserve())


@step
def prepare_draws(draws: Draws, layout: Layout) -> None:
    for g in range(len(draws.theta)):
        row = as_lanes(draws.theta)[g]
        covariance_root(row, layout, as_lanes(draws.root)[g])
        for slot in range(layout.variances):
            as_lanes(draws.scales)[g, slot] = 1.0 / sqrt(row[variance_column(layout, slot)])
            as_lanes(draws.log_variance)[g, slot] = draws.log_unit + log(row[variance_column(layout, slot)])


@step
def tally_drawn(draws: Draws, visit: int, counted: Lanes, size: int) -> None:
    for i in range(size):
        draws.tallies[visit, i] += total(counted * as_lanes(draws.drawn)[i])
