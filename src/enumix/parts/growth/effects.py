"""Drawing the random effects, of which only the sums that the variances need are kept."""

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, scratch, sqrt, total, where
from enumix.numerics.matrices import clear
from enumix.numerics.variates import gamma
from enumix.parts.growth.density import COUNT, cross_residual, effects_given, squared_error
from enumix.parts.growth.groups import Groups, Work
from enumix.parts.growth.layout import MAX_TERMS, Layout
from enumix.parts.growth.noise import take_normals
from enumix.parts.growth.sums import class_gram, class_precision, class_spread, stand_ins

_PSEUDO = 2 * MAX_TERMS


@step
def _pseudo_persons(work: Work, stream: Array, lanes: int, left: Lanes, q: int, residuals: Lanes, noise: Lanes) -> None:
    """Columns for the 2q pseudo-persons that replace the `left` members of the pooled groups in the first `lanes`.

    The first q are the stand-ins, each with a member's noise. The other members add pure noise, whose sum of outer
    products is Wishart: the last q are the columns of its Bartlett factor. So the cost is the same for any group size.
    """
    for k in range(q):
        active = (left > 0.5) & (residuals[k, k] > 0.0)
        left = left - where(active, 1.0, 0.0)
        for i in range(q):
            residuals[i, k], residuals[i, q + k] = where(active, residuals[i, k], 0.0), 0.0
            noise[i, k] = where(active, double(take_normals(work.reserve, stream, lanes)), 0.0)
    for k in range(q):  # side by side, so that few groups need one draw. An idle lane's shape is never rejected
        as_lanes(work.chis[k * lanes :])[0] = where(left - k > 1.5, 0.5 * (left - k), 1e4)
    for row in range((q * lanes + WIDTH - 1) // WIDTH):
        as_lanes(work.chis)[row] = sqrt(2.0 * gamma(stream, as_lanes(work.chis)[row]))
    for k in range(q):
        for i in range(q):
            active = (left - k > 0.5) & (i >= k)
            noise[i, q + k] = where(active, double(take_normals(work.reserve, stream, lanes * (i >= k))), 0.0)
        noise[k, q + k] = where(left - k > 1.5, as_lanes(work.chis[k * lanes :])[0], noise[k, q + k])


@step
def _add_effects(
    residual: Lanes, noise: Lanes, spread: Lanes, precision: float, q: int, effects: Lanes, outer: Lanes, cross: Lanes
) -> None:
    """Draw one person's `effects`, and add their products with themselves and with the residual."""
    effects_given(residual, noise, spread, precision, q, effects)
    for i in range(q):
        for j in range(q):
            outer[i, j] += effects[i] * effects[j]
            cross[i, j] += residual[i] * effects[j]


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
            as_lanes(work.noise)[block, i] = double(take_normals(work.reserve, stream, WIDTH))


@step
def draw_effects(groups: Groups, work: Work, theta: Array, g: int, layout: Layout, stream: Array) -> None:
    """v | z, means, covariance, variance for class g: sets its sums of squares, and its single persons' curves."""
    p, q, precision, means = layout.p, layout.q, class_precision(work, g, layout), theta[g]
    scatter, outer = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    residuals, noise = scratch(double(0.0), (MAX_TERMS, _PSEUDO)), scratch(double(0.0), (MAX_TERMS, _PSEUDO))
    cross, effects = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
    error, seen, regression = double(0.0), double(0.0), as_lanes(work.running_regression)
    clear(scatter, q, q)
    clear(cross, q, q)
    clear(regression, q * q, q * q)
    for block in range(len(groups.occasions)):
        gram, sums, spread = class_gram(groups, g)[block], as_lanes(work.sums)[g, block], class_spread(work, g)[block]
        members = sums[COUNT]
        error += squared_error(gram, sums, means, p)
        seen += members * as_lanes(groups.occasions)[block]
        clear(outer, q, q)
        if block < groups.pooled_blocks:
            stand_ins(gram, sums, means, layout, residuals)
            lanes = min(len(groups.first_members) - 1 - block * WIDTH, WIDTH)
            _pseudo_persons(work, stream, lanes, members, q, residuals, noise)
            for k in range(2 * q):
                _add_effects(residuals[:, k], noise[:, k], spread, precision, q, effects, outer, cross)
        else:
            cross_residual(gram, sums, means, layout, residuals[:, 0])
            for i in range(q):
                noise[i, 0] = members * as_lanes(work.noise)[block, i]
            _add_effects(residuals[:, 0], noise[:, 0], spread, precision, q, effects, outer, cross)
        _add_regression(gram, outer, q, regression)
        for i in range(q):
            for j in range(q):
                error += gram[i, j] * outer[i, j]
                scatter[i, j] += outer[i, j]
        if len(work.curve):
            curve = as_lanes(work.curve)[block]
            for i in range(p + layout.k):
                curve[i] = where(members > 0.5, effects[i] + means[i] if i < q else double(means[i]), curve[i])
    for i in range(q):
        error -= 2.0 * cross[i, i]
        for j in range(q):
            work.regression[g, q * q, i * q + j] = total(cross[i, j])
        for j in range(i + 1):
            work.scatter[g, i, j] = total(scatter[i, j])
    work.squared_error[g, 0], work.seen[g, 0] = max(total(error), 0.0), total(seen)
    for a in range(q * q):
        for b in range(a + 1):
            work.regression[g, a, b] = total(regression[a, b])
