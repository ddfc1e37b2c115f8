"""What Gibbs and EM share: each class's density from the persons' moments, and the moments' sums by class."""

import math

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step, view
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, scratch, total, where
from enumix.numerics.matrices import cholesky, clear, row_product
from enumix.parts.growth.columns import covariance_root, variance_column
from enumix.parts.growth.density import (
    COUNT,
    CROSS,
    MAX_FEATURES,
    density_coefficients,
    factor_effects,
    feature_count,
    gram_product,
    log_density,
    product_feature,
    project_residual,
    squared_error,
)
from enumix.parts.growth.groups import Groups, Work
from enumix.parts.growth.layout import MAX_TERMS, Layout

_EQUATIONS = MAX_TERMS + 1


@step
def class_precision(work: Work, g: int, layout: Layout) -> float:
    """Time-specific variances are part of the observations' weights instead."""
    return 1.0 if layout.variances > 1 else work.precision[g, 0]


@view
def class_gram(groups: Groups, g: int) -> Lanes:
    """(blocks, p, p)."""
    return as_lanes(groups.gram)[min(g, len(groups.gram) - 1)]


@view
def class_features(groups: Groups, g: int) -> Lanes:
    """(blocks, features)."""
    return as_lanes(groups.features)[min(g, len(groups.features) - 1)]


@view
def class_spread(work: Work, g: int) -> Lanes:
    """(blocks, q, q)."""
    return as_lanes(work.spread)[min(g, len(work.spread) - 1)]


@step
def set_precisions(work: Work, theta: Array, layout: Layout) -> None:
    for g in range(len(theta)):
        for slot in range(layout.variances):
            work.precision[g, slot] = 1.0 / theta[g, variance_column(layout, slot)]


@step
def prepare_densities(groups: Groups, work: Work, theta: Array, layout: Layout, log_unit: float) -> None:
    """For every class and group, the spread of the random effects; for pooled groups, the log density's coefficients.

    `log_unit` is added to each log variance. Time-specific variances are left out of the normalising term.
    """
    root, constants = scratch(0.0, (MAX_TERMS, MAX_TERMS)), as_lanes(work.constant)
    for g in range(len(theta)):
        precision = class_precision(work, g, layout)
        if g < len(work.spread):
            covariance_root(theta[g], layout, root)
            log_variance = log_unit - math.log(precision)
            for block in range(len(groups.occasions)):
                spread = as_lanes(work.spread)[g, block]
                log_determinant = factor_effects(class_gram(groups, g)[block], root, precision, layout.q, spread)
                constants[g, block] = -0.5 * (log_determinant + as_lanes(groups.occasions)[block] * log_variance)
        for block in range(groups.pooled_blocks):
            gram, spread = class_gram(groups, g)[block], class_spread(work, g)[block]
            constant, coefficients = constants[min(g, len(constants) - 1), block], as_lanes(work.coefficients)[g, block]
            density_coefficients(gram, theta[g], spread, precision, constant, layout, coefficients)


@step
def single_density(groups: Groups, work: Work, theta: Array, g: int, block: int, layout: Layout) -> Lanes:
    """Class g's log density of a block of single persons."""
    gram, features, along = (
        class_gram(groups, g)[block],
        class_features(groups, g)[block],
        scratch(double(0.0), MAX_TERMS),
    )
    precision, distance = class_precision(work, g, layout), squared_error(gram, features, theta[g], layout.p)
    project_residual(gram, features, theta[g], class_spread(work, g)[block], layout, along)
    for k in range(layout.q):
        distance -= precision * along[k] * along[k]
    return as_lanes(work.constant)[min(g, len(work.constant) - 1), block] - 0.5 * precision * distance


@step
def add_densities(groups: Groups, work: Work, theta: Array, layout: Layout, skipped: int, density: Array) -> None:
    """With `skipped` 1 and not 0, pooled persons' densities are relative to the first class's, which saves a pass."""
    members, coefficients = as_lanes(groups.members), scratch(0.0, MAX_FEATURES)
    singles = groups.first_members[-1] - groups.pooled_blocks
    for g in range(len(density)):
        out = as_lanes(density[g])
        for pattern in range(len(groups.first_members) - 1 if g >= skipped else 0):
            block, place = pattern // WIDTH, pattern % WIDTH
            for f in range(feature_count(layout)):
                reference = work.coefficients[0, block, f, place] if skipped else 0.0
                coefficients[f] = work.coefficients[g, block, f, place] - reference
            for part in range(groups.first_members[pattern], groups.first_members[pattern + 1]):
                out[part] += log_density(coefficients, members[part], layout)
        for block in range(groups.pooled_blocks, len(groups.occasions)):
            out[singles + block] += single_density(groups, work, theta, g, block, layout)


@step
def sum_features(groups: Groups, work: Work, layout: Layout, skipped: int, members: Array) -> None:
    """By class and group. With `skipped` 1, the first class gets what the others leave of each pooled group.

    Of single persons it takes only the count, which is how much each one belongs to the class: see `class_sums`.
    """
    count, sums, running = feature_count(layout), as_lanes(work.sums), scratch(double(0.0), MAX_FEATURES)
    singles = groups.first_members[-1] - groups.pooled_blocks
    for g in range(len(members)):
        member = as_lanes(members[g])
        for pattern in range(len(groups.first_members) - 1 if g >= skipped else 0):
            for f in range(count):
                running[f] = 0.0
            for part in range(groups.first_members[pattern], groups.first_members[pattern + 1]):
                for f in range(count):
                    running[f] += member[part] * as_lanes(groups.members)[part, f]
            for f in range(count):
                work.sums[g, pattern // WIDTH, f, pattern % WIDTH] = total(running[f])
        for block in range(groups.pooled_blocks, len(groups.occasions)):
            sums[g, block, COUNT] = member[singles + block]
    for block in range(groups.pooled_blocks if skipped else 0):
        for f in range(count):
            rest = class_features(groups, 0)[block, f]
            for g in range(1, len(members)):
                rest -= sums[g, block, f]
            sums[0, block, f] = rest if f == COUNT else where(sums[0, block, COUNT] > 0.5, rest, 0.0)


@step
def class_sums(groups: Groups, work: Work, g: int, block: int, count: int, sums: Lanes) -> None:
    """The first `count` features, summed over each group's members in class g."""
    stored = as_lanes(work.sums)[g, block]
    for f in range(count):
        sums[f] = stored[f] if block < groups.pooled_blocks else stored[COUNT] * class_features(groups, g)[block, f]


@step
def add_mean_equations(
    gram: Lanes, sums: Lanes, spread: Lanes, precision: Lanes, layout: Layout, equations: Lanes
) -> None:
    """Add the lower triangle of a group's X'V^-1 X, and its X'V^-1 y as row p, both over the precision."""
    p, q, shrunk = layout.p, layout.q, scratch(double(0.0), (_EQUATIONS, MAX_TERMS))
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


@step
def sum_mean_equations(groups: Groups, work: Work, g: int, layout: Layout) -> None:
    """Class g's size, and its generalised least-squares equations: the sums of X'V^-1 X and X'V^-1 y."""
    p, precision = layout.p, class_precision(work, g, layout)
    equations = scratch(double(0.0), (_EQUATIONS, MAX_TERMS))
    sums, size = scratch(double(0.0), MAX_FEATURES), double(0.0)
    clear(equations, p + 1, p)
    for block in range(len(groups.occasions)):
        gram, spread = class_gram(groups, g)[block], class_spread(work, g)[block]
        class_sums(groups, work, g, block, CROSS + p, sums)
        size += sums[COUNT]
        add_mean_equations(gram, sums, spread, precision, layout, equations)
    work.sizes[g] = total(size)
    for i in range(p):
        work.pull[g, i] = precision * total(equations[p, i])
        for j in range(i + 1):
            work.information[g, i, j] = work.information[g, j, i] = precision * total(equations[i, j])


@step
def residual_root(gram: Lanes, sums: Lanes, means: Array, layout: Layout, residuals: Lanes) -> None:
    """q columns whose outer products sum to those of the members' `cross_residual`, and so can replace them."""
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
