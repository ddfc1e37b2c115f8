"""Both log-likelihoods of each person, sixteen draws at a time.

The marginal one sums over classes and integrates over random effects. For the conditional one, a class and then the
effects are drawn afresh at each `theta`, which gives a draw from the joint posterior whichever engine found `theta`.
"""

from typing import NamedTuple

import numpy as np

from enumix.families.growth.kernels.density import (
    COUNT,
    LOG_2PI,
    MAX_FEATURES,
    add_observation,
    as_usual,
    clear_moments,
    covariance_root,
    cross_residual,
    density_coefficients,
    effects_given,
    factor_effects,
    feature_count,
    finish_moments,
    is_usual,
    log_density,
    squared_error,
    variance_column,
)
from enumix.families.growth.kernels.laplace import (
    Grid,
    draw_standardised_effects,
    integrate_effects,
    log_laplace_density,
    standardise,
)
from enumix.families.growth.kernels.mixture import draw_class, to_odds
from enumix.families.growth.kernels.student import integrate_weight, log_t_density
from enumix.families.growth.layout import MAX_TERMS, NORMAL, Layout
from enumix.families.growth.persons import Persons
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, single
from enumix.numerics.jit import jit, step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane, lane_numbers, lane_zeros, scratch, total, where
from enumix.numerics.variates import normal


class Results(NamedTuple):
    """One row per person asked for. What is not wanted has no rows."""

    marginal: Array  # (persons, draws) float32
    conditional: Array  # (persons, draws) float32
    membership: Array  # (persons, classes) summed over draws
    own: Array  # (persons, p + slots) the drawn curve and the drawn class's variances, summed over draws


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
def _load_draws(theta: Array, block: int, layout: Layout, log_scale: float, classes: Classes) -> None:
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
def _normaliser(persons: Persons, person: int, scales: Lanes, layout: Layout) -> Lanes:
    """The normal density's normalising term, which the other steps leave out."""
    first, last = persons.first[person], persons.first[person + 1]
    if layout.slots == 1:
        return -0.5 * (last - first) * scales[LOG_VARIANCE]
    result = double(0.0)
    for t in range(first, last):
        result -= 0.5 * scales[LOG_VARIANCE + persons.slot[t]]
    return result


@step
def _weigh_occasions(persons: Persons, person: int, row: Lanes, layout: Layout, gram: Lanes, features: Lanes) -> None:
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
def _store(out: Array, block: int, value: Lanes) -> None:
    if (block + 1) * WIDTH <= len(out):
        as_lanes(out)[block] = single(value)
    else:
        for draw in range(block * WIDTH, len(out)):
            out[draw] = lane(value, draw - block * WIDTH)


@step
def _draw_normal_curve(
    gram: Lanes,
    features: Lanes,
    means: Lanes,
    spread: Lanes,
    precision: Lanes,
    layout: Layout,
    stream: Array,
    curve: Lanes,
) -> None:
    residual, noise = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
    cross_residual(gram, features, means, layout, residual)
    for i in range(layout.q):
        noise[i] = double(normal(stream))
    effects_given(residual, noise, spread, precision, layout.q, curve)
    for i in range(layout.p):
        curve[i] = means[i] + curve[i] if i < layout.q else means[i]


@step
def _fill(
    persons: Persons,
    who: Array,
    order: Array,
    theta: Array,
    layout: Layout,
    log_scale: float,
    classes: Classes,
    fineness: float | None,
    grid: Grid | None,
    stream: Array,
    results: Results,
) -> None:
    count, p, q = theta.shape[1], layout.p, layout.q
    row, root, spread = as_lanes(classes.row), as_lanes(classes.root), as_lanes(classes.spread)
    scales, coefficients = as_lanes(classes.scales), as_lanes(classes.coefficients)
    density, odds = as_lanes(classes.density), as_lanes(classes.odds)
    gram, features = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_FEATURES)
    curve, effects = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
    for block in range((len(theta) + WIDTH - 1) // WIDTH):
        _load_draws(theta, block, layout, log_scale, classes)
        counted = where(lane_numbers() < len(theta) - block * WIDTH, 1.0, 0.0)
        pattern = -1
        for place in order:
            person = who[place]
            occasions = persons.first[person + 1] - persons.first[person]
            changed = persons.pattern[person] != pattern or layout.slots > 1
            pattern = persons.pattern[person]
            for f in range(feature_count(layout)):
                features[f] = persons.features[person, f]
            for i in range(p if changed else 0):
                for j in range(p):
                    gram[i, j] = persons.gram[pattern, i, j]

            for g in range(count):
                precision = scales[g, PRECISION]
                if grid is not None:
                    table = as_lanes(grid.table)[:occasions]
                    standardise(persons, person, row[g], root[g], layout, table)
                    value = integrate_effects(table, q, grid)
                else:
                    if layout.slots > 1:
                        _weigh_occasions(persons, person, row[g], layout, gram, features)
                    if fineness is not None:
                        value = integrate_weight(
                            gram, features, occasions, row[g], root[g], precision, layout, fineness, False, stream
                        )
                    else:
                        if changed:
                            density_coefficients(gram, row[g], root[g], precision, layout, spread[g], coefficients[g])
                        value = log_density(coefficients[g], features, layout)
                density[g] = value + scales[g, LOG_SHARE] + _normaliser(persons, person, scales[g], layout)
            top, mass = to_odds(density, odds)
            if len(results.marginal):
                _store(results.marginal[place], block, top + double(log(mass)))
            for g in range(count if len(results.membership) else 0):
                results.membership[place, g] += total(counted * double(odds[g] / mass))
            if not len(results.conditional):
                continue

            drawn = 0
            if count > 1:
                drawn = count
                draw_class(odds, mass, stream, density)
                _choose(row, density, 1, row.shape[1])
                _choose(scales, density, PRECISION, scales.shape[1])
                matrices = root if layout.residuals != NORMAL or layout.slots > 1 else spread
                for i in range(q):
                    _choose(matrices[:, i], density, 0, q)
            own, precision = row[drawn], scales[drawn, PRECISION]
            if grid is not None:
                table = as_lanes(grid.table)[:occasions]
                standardise(persons, person, own, root[drawn], layout, table)
                draw_standardised_effects(table, q, stream, effects)
                value = log_laplace_density(table, effects, q)
                for i in range(p):
                    curve[i] = own[1 + i]
                    for k in range(i, q):
                        curve[i] += root[drawn, i, k] * effects[k]
            else:
                weighted = precision
                if layout.slots > 1:
                    _weigh_occasions(persons, person, own, layout, gram, features)
                if fineness is not None:
                    weighted *= integrate_weight(
                        gram, features, occasions, own, root[drawn], precision, layout, fineness, True, stream
                    )
                if layout.residuals != NORMAL or layout.slots > 1:
                    factor_effects(gram, root[drawn], weighted, q, spread[drawn])
                _draw_normal_curve(gram, features, own[1:], spread[drawn], weighted, layout, stream, curve)
                misfit = precision * squared_error(gram, features, curve, p)
                value = -0.5 * misfit
                if fineness is not None:
                    value = log_t_density(misfit, double(occasions), own[len(own) - 1])
            _store(results.conditional[place], block, value + _normaliser(persons, person, scales[drawn], layout))
            for i in range(p):
                results.own[place, i] += total(counted * curve[i])
            for slot in range(layout.slots):
                results.own[place, p + slot] += total(counted * own[variance_column(layout, slot)])


@jit
def fill_results(
    persons: Persons,
    who: Array,
    order: Array,
    theta: Array,
    layout: Layout,
    log_scale: float,
    classes: Classes,
    fineness: float | None,
    grid: Grid | None,
    stream: Array,
    results: Results,
) -> None:
    """For the persons `who`, taken in an `order` that sorts them by pattern, in units of exp(`log_scale`).

    Student t residuals come with a `fineness` and Laplace ones with a `grid`, so only what a model uses is compiled.
    """
    if is_usual(layout):
        _fill(persons, who, order, theta, as_usual(layout), log_scale, classes, fineness, grid, stream, results)
    else:
        _fill(persons, who, order, theta, layout, log_scale, classes, fineness, grid, stream, results)
