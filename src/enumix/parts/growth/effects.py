"""Drawing the random effects, of which only the sums that the variances need are kept."""

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, scratch, sqrt, total, where
from enumix.numerics.matrices import clear
from enumix.numerics.variates import gamma, normal
from enumix.parts.growth.density import COUNT, cross_residual, effects_given, squared_error
from enumix.parts.growth.groups import Groups, Work
from enumix.parts.growth.layout import MAX_TERMS, Layout
from enumix.parts.growth.sums import class_gram, class_precision, class_spread, stand_ins


@step
def _chi(stream: Array, df: Lanes) -> Lanes:
    """The root of a chi-square variate, up to its sign, for whole `df`; 0 where `df` is not positive."""
    square = 2.0 * gamma(stream, where(df > 1.5, 0.5 * df, 1e4))  # idle lanes get a shape that is never rejected
    return where(df > 1.5, sqrt(square), where(df > 0.5, double(normal(stream)), 0.0))


@step
def _pooled_column(
    stream: Array, columns: Lanes, turn: int, q: int, left: Lanes, residual: Lanes, noise: Lanes
) -> Lanes:
    """One of the 2q pseudo-persons that replace a pooled group, of whom `left` members are not yet covered.

    The first q are the stand-ins, each with a member's noise. The other members add pure noise, whose sum of outer
    products is Wishart: the last q are the columns of its Bartlett factor. So the cost is the same for any group size.
    """
    is_stand_in = turn < q
    k = turn if is_stand_in else turn - q
    active = left > 0.5
    if is_stand_in:
        active &= columns[k, k] > 0.0
    for i in range(q):
        residual[i] = where(active, columns[i, k], 0.0) if is_stand_in else double(0.0)
        if is_stand_in or i > k:
            noise[i] = where(active, double(normal(stream)), 0.0)
        else:
            noise[i] = _chi(stream, left) if i == k else double(0.0)
    return left - where(active, 1.0, 0.0)


@step
def _add_regression(gram: Lanes, outer: Lanes, q: int, regression: Lanes) -> None:
    """The lower triangle of gram (x) outer: the curvature of the squared error in a matrix that multiplies v."""
    for i in range(q):
        for j in range(q):
            for k in range(i + 1):
                for m in range(q):
                    regression[i * q + j, k * q + m] += gram[i, k] * outer[j, m]


@step
def draw_noise(groups: Groups, work: Work, q: int, stream: Array) -> None:
    """For single persons' effects, whichever class they are in."""
    for block in range(groups.pooled_blocks, len(groups.occasions)):
        for i in range(q):
            as_lanes(work.noise)[block, i] = double(normal(stream))


@step
def draw_effects(groups: Groups, work: Work, theta: Array, g: int, layout: Layout, stream: Array) -> None:
    """v | z, means, covariance, variance for class g: sets its sums of squares, and its single persons' curves."""
    p, q, precision, means = layout.p, layout.q, class_precision(work, g, layout), theta[g]
    scatter, outer = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    columns, effects = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
    residual, noise = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
    error, seen, regression = double(0.0), double(0.0), as_lanes(work.running_regression)
    clear(scatter, q, q)
    clear(regression, q * q + 1, q * q)
    for block in range(len(groups.occasions)):
        gram, sums, spread = class_gram(groups, g)[block], as_lanes(work.sums)[g, block], class_spread(work, g)[block]
        pooled, left = block < groups.pooled_blocks, sums[COUNT]
        error += squared_error(gram, sums, means, p)
        seen += left * as_lanes(groups.occasions)[block]
        clear(outer, q, q)
        if pooled:
            stand_ins(gram, sums, means, layout, columns)
        for turn in range(2 * q if pooled else 1):
            if pooled:
                left = _pooled_column(stream, columns, turn, q, left, residual, noise)
            else:
                cross_residual(gram, sums, means, layout, residual)
                for i in range(q):
                    noise[i] = left * as_lanes(work.noise)[block, i]
            effects_given(residual, noise, spread, precision, q, effects)
            for i in range(q):
                error -= 2.0 * effects[i] * residual[i]
                for j in range(q):
                    outer[i, j] += effects[i] * effects[j]
                    regression[q * q, i * q + j] += residual[i] * effects[j]
        _add_regression(gram, outer, q, regression)
        for i in range(q):
            for j in range(q):
                error += gram[i, j] * outer[i, j]
                scatter[i, j] += outer[i, j]
        if len(work.curve):
            curve = as_lanes(work.curve)[block]
            for i in range(p + layout.k):
                curve[i] = where(left > 0.5, effects[i] + means[i] if i < q else double(means[i]), curve[i])
    work.squared_error[g, 0], work.seen[g, 0] = max(total(error), 0.0), total(seen)
    for i in range(q):
        for j in range(i + 1):
            work.scatter[g, i, j] = total(scatter[i, j])
    for a in range(q * q + 1):
        for b in range(min(a + 1, q * q)):
            work.regression[g, a, b] = total(regression[a, b])
