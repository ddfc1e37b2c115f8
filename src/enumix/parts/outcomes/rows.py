"""From coordinates and observations to the workspace's rows, and from the rows' derivatives back to a score.

The calls nest: `set_shape` for a draw, `set_edges` for a block, and `set_class` for a class. Each reads `work.at`.
"""

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, log_gamma, maximum, minimum, single
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, mask_bits, polynomial, scratch, where
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.densities import expm1
from enumix.parts.outcomes.records import Form, Work
from enumix.parts.transformation import MOST_BENDS, set_table, transformed, with_derivatives

WITH_SCORE, WITHOUT_SCORE = np.True_, np.False_  # for `set_edges`; a literal would compile a copy of its own
_LEAST_LOG_DISPERSION = -14.0  # below it the counts are Poisson, and log-gamma's differences lose their digits


@subroutine
def set_shape(form: Form, work: Work) -> None:
    shape = as_lanes(work.at)[form.first_shape :]
    if form.edges == r.BENDS:
        set_table(form.knots, shape, as_lanes(work.table))
    for k in range(form.shapes):
        as_lanes(work.gaps)[k] = exp(shape[k])


@subroutine
def set_edges(form: Form, values: Array, work: Work, scoring: np.bool_) -> Lanes:
    """Copy a block's `values`, with the intervals' ends on the latent scale. Returns the exact scores' log Jacobian."""
    given, rows, by_shape = as_lanes(values), as_lanes(work.rows), as_lanes(work.by_shape)
    jacobian, of_log_slope, last = single(0.0), scratch(single(0.0), MOST_BENDS), len(by_shape) - 1
    for k in range(form.shapes):
        by_shape[last, 0, k] = 0.0
    for j in range(len(given)):
        for field in range(r.DATA_FIELDS):
            rows[j, field] = given[j, field]
        exact = given[j, r.EXACT]
        for end in range(0 if form.edges == r.FIXED else 2 if mask_bits(exact == 0.0) else 1):
            closed, edge, log_slope = abs(given[j, end]) < 0.5 * r.OPEN, single(0.0), single(0.0)
            value = where(closed, given[j, end], 0.0)
            if form.edges == r.THRESHOLDS:
                for k in range(form.shapes):
                    by_shape[j, end, k] = where(value > k, as_lanes(work.gaps)[k], 0.0)
                    edge += by_shape[j, end, k]
            elif not scoring:
                edge, log_slope = transformed(as_lanes(work.table), form.shapes, value)
            else:
                edge, log_slope = with_derivatives(
                    as_lanes(work.table), form.shapes, value, by_shape[j, end], of_log_slope
                )
                for k in range(form.shapes if end == r.LOW else 0):
                    by_shape[last, 0, k] += exact * given[j, r.SEEN] * of_log_slope[k]
            if end == r.LOW:
                jacobian += exact * given[j, r.SEEN] * log_slope
            rows[j, end] = where(closed, edge, given[j, end])
    return double(jacobian)


@step
def root_of(form: Form, at: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]:
    """L by rows, filled up from the identity."""
    first, q, zero, one = form.coefficients, form.effects, single(0.0), single(1.0)
    return (
        at[first] if q > 0 else one,
        at[first + 1] if q > 1 else zero,
        at[first + 2] if q > 1 else one,
        at[first + 3] if q > 2 else zero,
        at[first + 4] if q > 2 else zero,
        at[first + 5] if q > 2 else one,
    )


@step
def _digamma(value: Lanes) -> Lanes:
    """For positive float64 values, to 1e-10: its asymptotic series, six places further on."""
    product, derivative = value, double(1.0)
    for k in range(1, 6):
        product, derivative = product * (value + k), derivative * (value + k) + product
    inverse = 1.0 / (value + 6.0)
    series = polynomial(inverse * inverse, (1 / 12, -1 / 120, 1 / 252, -1 / 240))
    return log(value + 6.0) - inverse * (0.5 + inverse * series) - derivative / product


@step
def _set_dispersion(rows: Lanes, log_dispersion: Lanes) -> Lanes:
    log_size = -double(minimum(maximum(log_dispersion, _LEAST_LOG_DISPERSION), -_LEAST_LOG_DISPERSION))
    size, constant = exp(log_size), double(0.0)
    of_size, by_size = log_gamma(size), _digamma(size)
    for j in range(len(rows)):
        count = double(rows[j, r.LOW])
        base = maximum(count, 1.0)
        rise = log(base + size) - log_size
        rows[j, r.SCALE] = single(size)
        rows[j, r.SECOND] = single(where(rows[j, r.LOW] > single(size), size, base) / (base + size))
        value, change = -size * rise, -rise
        if mask_bits(count > 0.0):
            value += log_gamma(count + size) - of_size - count * (rise + log_size)
            change += _digamma(count + size) - by_size
        constant += double(rows[j, r.SEEN]) * value
        rows[j, r.BY_SPREAD_ALONE] = single(-size * change)
    return constant


@step
def _set_spreads(form: Form, rows: Lanes, spreads: Lanes) -> Lanes:
    first = spreads[0] if form.spreads else single(0.0)
    if form.kind == r.NEGATIVE_BINOMIAL:
        return _set_dispersion(rows, first)
    constant, scale = single(0.0), exp(-0.5 * first)
    if form.kind == r.NORMAL:
        for j in range(len(rows)):
            log_variance = first
            for slot in range(1, form.spreads):
                log_variance = where(rows[j, r.SLOT] == slot, spreads[slot], log_variance)
            rows[j, r.SCALE] = exp(-0.5 * log_variance) if form.spreads > 1 else scale
            rows[j, r.BY_SPREAD_ALONE] = -0.5 * rows[j, r.EXACT]
            constant += rows[j, r.SEEN] * rows[j, r.BY_SPREAD_ALONE] * log_variance
    elif form.kind == r.LOGISTIC:
        for j in range(len(rows)):
            gap = maximum(-expm1(rows[j, r.LOW] - rows[j, r.HIGH]), 1e-12)
            rows[j, r.SCALE], rows[j, r.SECOND] = gap, 1.0 / gap - 1.0
    elif form.kind == r.ZERO_INFLATED:
        odds = exp(minimum(maximum(first, -60.0), 60.0))
        of_poisson, chance = -log(1.0 + odds), odds / (1.0 + odds)
        for j in range(len(rows)):
            rows[j, r.SCALE], rows[j, r.BY_SPREAD_ALONE] = odds, -chance
            constant += rows[j, r.SEEN] * of_poisson
    return double(constant)


@subroutine
def set_class(form: Form, values: Array, design: Array, work: Work) -> Lanes:
    """Set the predictors, loadings and spreads. Returns the terms of the log density that only the spreads touch."""
    at, terms, rows = as_lanes(work.at), as_lanes(design), as_lanes(work.rows)[: len(values)]
    root, q, zero = root_of(form, at), form.effects, single(0.0)
    for j in range(len(rows)):
        offset = as_lanes(values)[j, r.OFFSET]
        for k in range(form.coefficients):
            offset += terms[j, k] * at[k]
        first = terms[j, 0] if q > 0 else zero
        second = terms[j, 1] if q > 1 else zero
        third = terms[j, 2] if q > 2 else zero
        rows[j, r.OFFSET] = offset
        rows[j, r.LOADING] = first * root[0] + second * root[1] + third * root[3]
        rows[j, r.LOADING + 1] = second * root[2] + third * root[4]
        rows[j, r.LOADING + 2] = third * root[5]
    return _set_spreads(form, rows, at[form.first_spread :])


@subroutine
def set_score(form: Form, design: Array, work: Work, share: Lanes) -> None:
    """Set `work.score` from `share` times the rows' sums."""
    terms, rows, score = as_lanes(design), as_lanes(work.rows), as_lanes(work.score)
    by_shape = as_lanes(work.by_shape)
    for k in range(form.first_shape):
        score[k] = 0.0
    for k in range(form.shapes):
        score[form.first_shape + k] = by_shape[len(by_shape) - 1, 0, k]
    for j in range(len(terms)):
        weight, place = share * rows[j, r.SEEN], form.coefficients
        by_predictor, by_low = weight * rows[j, r.SUM_BY_PREDICTOR], weight * rows[j, r.SUM_BY_LOW]
        for k in range(form.coefficients):
            score[k] += by_predictor * terms[j, k]
        for a in range(form.effects):
            for b in range(a + 1):
                score[place] += weight * rows[j, r.SUM_BY_LOADING + b] * terms[j, a]
                place += 1
        by_spread = weight * rows[j, r.SUM_BY_SPREAD] + rows[j, r.SEEN] * rows[j, r.BY_SPREAD_ALONE]
        for slot in range(form.spreads):
            score[place + slot] += where(rows[j, r.SLOT] == slot, by_spread, 0.0)
        for k in range(form.shapes):
            score[form.first_shape + k] += by_low * by_shape[j, 0, k] - (by_predictor + by_low) * by_shape[j, 1, k]
