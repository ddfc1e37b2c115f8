"""Both log-likelihoods of each person, sixteen draws at a time.

The marginal one sums over classes and integrates over random effects. For the conditional one, a class and then the
effects are drawn afresh at each `theta`, which gives a draw from the joint posterior whichever engine found `theta`.
"""

from typing import NamedTuple

from enumix.families.growth.kernels.density import (
    MAX_FEATURES,
    as_usual,
    cross_residual,
    density_coefficients,
    effects_given,
    factor_effects,
    feature_count,
    is_usual,
    log_density,
    squared_error,
    variance_column,
)
from enumix.families.growth.kernels.draws import (
    LOG_SHARE,
    PRECISION,
    Classes,
    choose_class,
    load_draws,
    normaliser,
    spread_is_known,
    weigh_occasions,
)
from enumix.families.growth.kernels.laplace import (
    Grid,
    draw_standardised_effects,
    integrate_effects,
    log_laplace_density,
    standardise,
)
from enumix.families.growth.kernels.mixture import to_odds
from enumix.families.growth.kernels.student import integrate_weight, log_t_fall, log_t_peak
from enumix.families.growth.layout import MAX_TERMS, Layout
from enumix.families.growth.persons import Persons
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, single
from enumix.numerics.jit import jit, step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane, lane_numbers, scratch, total, where
from enumix.numerics.variates import normal


class Request(NamedTuple):
    who: Array  # the persons
    order: Array  # of `who`, by pattern
    theta: Array  # (draws, classes, columns)
    log_scale: float  # of the outcome's working unit, so that densities are in the user's
    stream: Array


class Results(NamedTuple):
    """One row per person asked for. What is not wanted has no rows."""

    marginal: Array  # (persons, draws) float32
    conditional: Array  # (persons, draws) float32
    membership: Array  # (persons, classes) summed over draws
    own: Array  # (persons, p + slots) the drawn curve and the drawn class's variances, summed over draws


@step
def _store(out: Array, block: int, value: Lanes) -> None:
    if (block + 1) * WIDTH <= len(out):
        as_lanes(out)[block] = single(value)
    else:
        for draw in range(block * WIDTH, len(out)):
            out[draw] = lane(value, draw - block * WIDTH)


@step
def _class_density(
    persons: Persons,
    person: int,
    g: int,
    new_pattern: bool,
    classes: Classes,
    layout: Layout,
    gram: Lanes,
    features: Lanes,
    fineness: float | None,
    grid: Grid | None,
    stream: Array,
) -> Lanes:
    """The person's log density in class g with the random effects integrated out, less the normaliser."""
    row, root, precision = as_lanes(classes.row)[g], as_lanes(classes.root)[g], as_lanes(classes.scales)[g, PRECISION]
    occasions = persons.first[person + 1] - persons.first[person]
    if grid is not None:
        table = as_lanes(grid.table)[:occasions]
        standardise(persons, person, row, root, layout, table)
        return integrate_effects(table, layout.q, grid)
    if layout.slots > 1:
        weigh_occasions(persons, person, row, layout, gram, features)
    if fineness is not None:
        return integrate_weight(gram, features, occasions, row, root, precision, layout, fineness, False, stream)
    coefficients = as_lanes(classes.coefficients)[g]
    if new_pattern or layout.slots > 1:
        density_coefficients(gram, row, root, precision, layout, as_lanes(classes.spread)[g], coefficients)
    return log_density(coefficients, features, layout)


@step
def _laplace_conditional(
    persons: Persons, person: int, drawn: int, classes: Classes, layout: Layout, grid: Grid, stream: Array, curve: Lanes
) -> Lanes:
    """Draw the person's `curve` in the drawn class. Returns the log density given it, less the normaliser."""
    row, root, effects = as_lanes(classes.row)[drawn], as_lanes(classes.root)[drawn], scratch(double(0.0), MAX_TERMS)
    table = as_lanes(grid.table)[: persons.first[person + 1] - persons.first[person]]
    standardise(persons, person, row, root, layout, table)
    draw_standardised_effects(table, layout.q, stream, effects)
    for i in range(layout.p):
        curve[i] = row[1 + i]
        for k in range(i, layout.q):
            curve[i] += root[i, k] * effects[k]
    return log_laplace_density(table, effects, layout.q)


@step
def _normal_conditional(
    persons: Persons,
    person: int,
    drawn: int,
    classes: Classes,
    layout: Layout,
    gram: Lanes,
    features: Lanes,
    fineness: float | None,
    stream: Array,
    curve: Lanes,
) -> Lanes:
    """The same for normal residuals and, after a draw of the person's weight, for Student t ones."""
    row, root, spread = as_lanes(classes.row)[drawn], as_lanes(classes.root)[drawn], as_lanes(classes.spread)[drawn]
    occasions = persons.first[person + 1] - persons.first[person]
    weighted = precision = as_lanes(classes.scales)[drawn, PRECISION]
    if layout.slots > 1:
        weigh_occasions(persons, person, row, layout, gram, features)
    if fineness is not None:
        weighted *= integrate_weight(gram, features, occasions, row, root, precision, layout, fineness, True, stream)
    if not spread_is_known(layout):
        factor_effects(gram, root, weighted, layout.q, spread)
    residual, noise = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
    cross_residual(gram, features, row[1:], layout, residual)
    for i in range(layout.q):
        noise[i] = double(normal(stream))
    effects_given(residual, noise, spread, weighted, layout.q, curve)
    for i in range(layout.p):
        curve[i] = row[1 + i] + curve[i] if i < layout.q else row[1 + i]
    misfit = precision * squared_error(gram, features, curve, layout.p)
    if fineness is not None:
        df = row[len(row) - 1]
        return log_t_peak(double(occasions), df) - log_t_fall(misfit, double(occasions), df)
    return -0.5 * misfit


@step
def _fill(
    persons: Persons,
    request: Request,
    layout: Layout,
    classes: Classes,
    fineness: float | None,
    grid: Grid | None,
    results: Results,
) -> None:
    who, order, theta, log_scale, stream = request
    scales, density, odds = as_lanes(classes.scales), as_lanes(classes.density), as_lanes(classes.odds)
    gram, features = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_FEATURES)
    curve = scratch(double(0.0), MAX_TERMS)
    for block in range((len(theta) + WIDTH - 1) // WIDTH):
        load_draws(theta, block, layout, log_scale, classes)
        counted = where(lane_numbers() < len(theta) - block * WIDTH, 1.0, 0.0)
        pattern = -1
        for place in order:
            person = who[place]
            is_new, pattern = persons.pattern[person] != pattern, persons.pattern[person]
            for f in range(feature_count(layout)):
                features[f] = persons.features[person, f]
            for i in range(layout.p if is_new else 0):
                for j in range(layout.p):
                    gram[i, j] = persons.gram[pattern, i, j]

            for g in range(len(density)):
                value = _class_density(
                    persons, person, g, is_new, classes, layout, gram, features, fineness, grid, stream
                )
                density[g] = value + scales[g, LOG_SHARE] + normaliser(persons, person, scales[g], layout)
            top, mass = to_odds(density, odds)
            if len(results.marginal):
                _store(results.marginal[place], block, top + double(log(mass)))
            for g in range(len(density) if len(results.membership) else 0):
                results.membership[place, g] += total(counted * double(odds[g] / mass))
            if not len(results.conditional):
                continue

            drawn = choose_class(classes, mass, layout, stream)
            if grid is not None:
                value = _laplace_conditional(persons, person, drawn, classes, layout, grid, stream, curve)
            else:
                value = _normal_conditional(
                    persons, person, drawn, classes, layout, gram, features, fineness, stream, curve
                )
            _store(results.conditional[place], block, value + normaliser(persons, person, scales[drawn], layout))
            for i in range(layout.p):
                results.own[place, i] += total(counted * curve[i])
            for slot in range(layout.slots):
                variance = as_lanes(classes.row)[drawn, variance_column(layout, slot)]
                results.own[place, layout.p + slot] += total(counted * variance)


@jit
def fill_results(
    persons: Persons,
    request: Request,
    layout: Layout,
    classes: Classes,
    fineness: float | None,
    grid: Grid | None,
    results: Results,
) -> None:
    """Student t residuals come with a `fineness` and Laplace ones with a `grid`: only what is used gets compiled."""
    if is_usual(layout):
        _fill(persons, request, as_usual(layout), classes, fineness, grid, results)
    else:
        _fill(persons, request, layout, classes, fineness, grid, results)
