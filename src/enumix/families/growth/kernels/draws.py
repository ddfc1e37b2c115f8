"""The classes at sixteen draws, and what one person's likelihoods need of them."""

from typing import NamedTuple

import numpy as np

from enumix.families.growth.kernels.density import (
    COUNT,
    LOG_2PI,
    add_observation,
    clear_moments,
    covariance_root,
    finish_moments,
    variance_column,
)
from enumix.families.growth.kernels.mixture import draw_class
from enumix.families.growth.layout import NORMAL, Layout
from enumix.families.growth.persons import Persons
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane_zeros, where


class Classes(NamedTuple):
    """Lanes for each class at sixteen draws and, in the last row, for the class drawn in each lane."""

    row: Array  # (classes + 1, columns)
    root: Array  # (classes + 1, q, q)
    spread: Array  # (classes + 1, q, q)
    scales: Array  # (classes + 1, 2 + slots): the log share, the precision, and log(2 pi variance) by slot
    coefficients: Array  # (classes, features)
    density: Array  # (classes,)
    odds: Array  # (classes,) float32


LOG_SHARE, PRECISION, LOG_VARIANCE = range(3)


def new_classes(classes: int, features: int, layout: Layout) -> Classes:
    shapes = [(layout.columns,), (layout.q, layout.q), (layout.q, layout.q), (LOG_VARIANCE + layout.slots,)]
    row, root, spread, scales = (lane_zeros(classes + 1, *shape) for shape in shapes)
    density, odds = lane_zeros(classes), lane_zeros(classes, dtype=np.float32)
    return Classes(row, root, spread, scales, lane_zeros(classes, features), density, odds)


@step
def load_draws(theta: Array, block: int, layout: Layout, log_scale: float, classes: Classes) -> None:
    """Past the last draw, lanes repeat it."""
    for g in range(theta.shape[1]):
        for place in range(WIDTH):
            for column in range(theta.shape[2]):
                classes.row[g, column, place] = theta[min(block * WIDTH + place, len(theta) - 1), g, column]
        row, scales = as_lanes(classes.row)[g], as_lanes(classes.scales)[g]
        covariance_root(row, layout, as_lanes(classes.root)[g])
        scales[LOG_SHARE] = log(row[0])
        scales[PRECISION] = double(1.0) if layout.slots > 1 else 1.0 / row[variance_column(layout, 0)]
        for slot in range(layout.slots):
            scales[LOG_VARIANCE + slot] = LOG_2PI + 2.0 * log_scale + log(row[variance_column(layout, slot)])


@step
def normaliser(persons: Persons, person: int, scales: Lanes, layout: Layout) -> Lanes:
    """The normal density's normalising term, which the other steps leave out."""
    first, last = persons.first[person], persons.first[person + 1]
    if layout.slots == 1:
        return -0.5 * (last - first) * scales[LOG_VARIANCE]
    result = double(0.0)
    for t in range(first, last):
        result -= 0.5 * scales[LOG_VARIANCE + persons.slot[t]]
    return result


@step
def weigh_occasions(persons: Persons, person: int, row: Lanes, layout: Layout, gram: Lanes, features: Lanes) -> None:
    """The person's moments under one class's time-specific variances."""
    clear_moments(layout, gram, features)
    features[COUNT] = 1.0
    for t in range(persons.first[person], persons.first[person + 1]):
        weight = 1.0 / row[variance_column(layout, persons.slot[t])]
        add_observation(persons.design[t], persons.outcome[t], weight, layout, gram, features)
    finish_moments(layout, features)


@step
def _choose(table: Lanes, member: Lanes, first: int, last: int) -> None:
    """Fill these columns of the last row with the drawn class's."""
    for column in range(first, last):
        value = table[0, column]
        for g in range(1, len(member)):
            value = where(member[g] > 0.5, table[g, column], value)
        table[len(member), column] = value


@step
def choose_class(classes: Classes, mass: Lanes, layout: Layout, stream: Array) -> int:
    """Draw a class in each lane by its odds. Returns the row that then holds its parameters."""
    member = as_lanes(classes.density)
    if len(member) == 1:
        return 0
    draw_class(as_lanes(classes.odds), mass, stream, member)
    _choose(as_lanes(classes.row), member, 1, classes.row.shape[1])
    _choose(as_lanes(classes.scales), member, PRECISION, classes.scales.shape[1])
    matrices = as_lanes(classes.spread if spread_is_known(layout) else classes.root)
    for i in range(layout.q):
        _choose(matrices[:, i], member, 0, layout.q)
    return len(member)


@step
def spread_is_known(layout: Layout) -> bool:
    """Whether the marginal density leaves behind the spread of the random effects that the conditional needs."""
    return layout.residuals == NORMAL and layout.slots == 1
