"""What Gibbs and EM share: allot persons to classes, and sum what the allotment says about each class's means."""

import math

from enumix.families.growth.kernels.density import (
    COUNT,
    CROSS,
    LOG_2PI,
    MAX_FEATURES,
    add_observation,
    clear_moments,
    covariance_root,
    density_coefficients,
    feature_count,
    finish_moments,
    gram_product,
    log_density,
    product_feature,
    variance_column,
)
from enumix.families.growth.kernels.groups import Groups, Work
from enumix.families.growth.kernels.mixture import draw_class, to_odds, to_probabilities
from enumix.families.growth.layout import MAX_TERMS, Layout
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step, view
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, scratch, total
from enumix.numerics.matrices import cholesky, clear, row_product

_EQUATIONS = MAX_TERMS + 1


@step
def class_precision(theta: Array, g: int, layout: Layout) -> float:
    """Time-specific variances are part of the observations' weights instead."""
    return 1.0 if layout.slots > 1 else 1.0 / theta[g, variance_column(layout, 0)]


@view
def class_gram(work: Work, g: int) -> Lanes:
    """(blocks, p, p)."""
    return as_lanes(work.gram)[min(g, len(work.gram) - 1)]


@view
def class_features(work: Work, g: int) -> Lanes:
    """(blocks, features)."""
    return as_lanes(work.features)[min(g, len(work.features) - 1)]


@step
def weigh_observations(groups: Groups, work: Work, theta: Array, layout: Layout) -> None:
    """Reduce each person afresh, under the current weights and time-specific variances."""
    design, outcome, weight = as_lanes(groups.row_design), as_lanes(groups.row_outcome), as_lanes(work.row_weight)
    for g in range(len(work.gram)):
        for block in range(len(groups.occasions)):
            gram, features = class_gram(work, g)[block], class_features(work, g)[block]
            clear_moments(layout, gram, features)
            for row in range(groups.first_row[block], groups.first_row[block + 1]):
                precision = 1.0 / theta[g, variance_column(layout, groups.row_slot[row])] if layout.slots > 1 else 1.0
                add_observation(design[row], outcome[row], weight[row] * precision, layout, gram, features)
            finish_moments(layout, features)


@step
def prepare_densities(groups: Groups, work: Work, theta: Array, layout: Layout) -> None:
    """For every class and group, the coefficients of log(share x density), and the spread of the random effects."""
    root = scratch(0.0, (MAX_TERMS, MAX_TERMS))
    log_variance = work.errors  # free until the variances are next drawn
    for g in range(len(theta)):
        covariance_root(theta[g], layout, root)
        precision, log_share = class_precision(theta, g, layout), math.log(theta[g, 0])
        for slot in range(layout.slots):
            log_variance[g, slot] = LOG_2PI + math.log(theta[g, variance_column(layout, slot)])
        for block in range(len(groups.occasions)):
            spread, coefficients = as_lanes(work.spread)[g, block], as_lanes(work.coefficients)[g, block]
            density_coefficients(class_gram(work, g)[block], theta[g], root, precision, layout, spread, coefficients)
            normaliser = as_lanes(groups.occasions)[block] * log_variance[g, 0]
            if layout.slots > 1:
                normaliser = double(0.0)
                for row in range(groups.first_row[block], groups.first_row[block + 1]):
                    normaliser += as_lanes(groups.row_seen)[row] * log_variance[g, groups.row_slot[row]]
            coefficients[COUNT] += log_share - 0.5 * normaliser


@step
def _allot(work: Work, stream: Array | None) -> Lanes:
    """Turn `work.density` into memberships: drawn, or without a stream the probabilities, with the log-likelihood."""
    density = as_lanes(work.density)
    if stream is None:
        return to_probabilities(density)
    _, mass = to_odds(density, as_lanes(work.odds))
    draw_class(as_lanes(work.odds), mass, stream, density)
    return double(0.0)


@step
def allot_persons(groups: Groups, work: Work, layout: Layout, stream: Array | None) -> float:
    """Allot everyone, and sum the features by class and group. Without a stream, returns the log-likelihood."""
    classes, count = len(work.sizes), feature_count(layout)
    density, running, members = as_lanes(work.density), as_lanes(work.running), as_lanes(groups.members)
    coefficients = scratch(0.0, MAX_FEATURES)
    log_likelihood = double(0.0)
    for pattern in range(len(groups.first_members) - 1):
        block, place = pattern // WIDTH, pattern % WIDTH
        clear(running, classes, count)
        for part in range(groups.first_members[pattern], groups.first_members[pattern + 1]):
            for g in range(classes):
                for f in range(count):
                    coefficients[f] = work.coefficients[g, block, f, place]
                density[g] = log_density(coefficients, members[part], layout)
            log_likelihood += _allot(work, stream) * members[part, COUNT]
            for g in range(classes):
                member = density[g]
                for f in range(count):
                    running[g, f] += member * members[part, f]
        for g in range(classes):
            for f in range(count):
                work.sums[g, block, f, place] = total(running[g, f])
    for block in range(groups.pooled_blocks, len(groups.occasions)):
        for g in range(classes):
            density[g] = log_density(as_lanes(work.coefficients)[g, block], class_features(work, g)[block], layout)
        log_likelihood += _allot(work, stream) * class_features(work, 0)[block, COUNT]
        for g in range(classes):
            for f in range(count):
                as_lanes(work.sums)[g, block, f] = density[g] * class_features(work, g)[block, f]
    return total(log_likelihood)


@step
def sum_mean_equations(work: Work, theta: Array, g: int, layout: Layout) -> None:
    """Class g's size, and its generalised least-squares equations: the sums of X'V^-1 X and X'V^-1 y."""
    p, q, precision = layout.p, layout.q, class_precision(theta, g, layout)
    equations = scratch(double(0.0), (_EQUATIONS, MAX_TERMS))  # the information's lower triangle, then the pull
    shrunk = scratch(double(0.0), (_EQUATIONS, MAX_TERMS))
    size = double(0.0)
    clear(equations, p + 1, p)
    for block in range(work.sums.shape[1]):
        gram, sums, spread = class_gram(work, g)[block], as_lanes(work.sums)[g, block], as_lanes(work.spread)[g, block]
        size += sums[COUNT]
        for i in range(p + 1):
            for k in range(q):
                entry = double(0.0)
                for j in range(q):
                    entry += (gram[i, j] if i < p else sums[CROSS + j]) * spread[j, k]
                shrunk[i, k] = entry
            for j in range(min(i + 1, p)):
                entry = gram[i, j] if i < p else sums[CROSS + j]
                if q:
                    entry -= precision * row_product(shrunk, i, shrunk, j, q)
                equations[i, j] += entry * sums[COUNT] if i < p else entry
    work.sizes[g] = total(size)
    for i in range(p):
        work.pull[g, i] = precision * total(equations[p, i])
        for j in range(i + 1):
            work.information[g, i, j] = work.information[g, j, i] = precision * total(equations[i, j])


@step
def stand_ins(gram: Lanes, sums: Lanes, means: Array, layout: Layout, residuals: Lanes) -> None:
    """q columns whose outer products sum to those of the members' `cross_residual`, and so can stand in for them."""
    fitted = scratch(double(0.0), MAX_TERMS)
    for i in range(layout.q):
        fitted[i] = gram_product(gram, i, means, layout.p)
        for j in range(i + 1):
            residuals[i, j] = (
                sums[product_feature(layout, i, j)]
                + fitted[i] * (sums[COUNT] * fitted[j] - sums[CROSS + j])
                - fitted[j] * sums[CROSS + i]
            )
    cholesky(residuals, layout.q, residuals)
