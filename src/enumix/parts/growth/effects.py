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
from enumix.parts.growth.sums import class_features, class_gram, class_precision, class_spread, residual_root

_PSEUDO = 2 * MAX_TERMS


@step
def _pseudo_persons(work: Work, stream: Array, lanes: int, left: Lanes, q: int, residuals: Lanes, noise: Lanes) -> None:
    """Columns for the 2q pseudo-persons that replace the `left` members of the pooled groups in the first `lanes`.

    The first q are those of `residual_root`, each with a member's noise. The other members add pure noise, whose sum of
    outer products is Wishart: the last q are the columns of its Bartlett factor. So a group's size costs nothing.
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
def add_pooled_effects(
    work: Work,
    stream: Array,
    lanes: int,
    gram: Lanes,
    sums: Lanes,
    means: Lanes,
    spread: Lanes,
    precision: Lanes,
    layout: Layout,
    outer: Lanes,
    cross: Lanes,
) -> Lanes:
    """The same for all members of the groups in the first `lanes`. Returns their squared error about the means."""
    residuals, noise = scratch(double(0.0), (MAX_TERMS, _PSEUDO)), scratch(double(0.0), (MAX_TERMS, _PSEUDO))
    effects = scratch(double(0.0), MAX_TERMS)
    residual_root(gram, sums, means, layout, residuals)
    _pseudo_persons(work, stream, lanes, sums[COUNT], layout.q, residuals, noise)
    for k in range(2 * layout.q):
        _add_effects(residuals[:, k], noise[:, k], spread, precision, layout.q, effects, outer, cross)
    return squared_error(gram, sums, means, layout.p)


@step
def add_regression(gram: Lanes, outer: Lanes, q: int, regression: Lanes) -> None:
    """The lower triangle of gram (x) outer: the curvature of the squared error in a matrix that multiplies v."""
    for i in range(q):
        for j in range(q):
            for k in range(i + 1):
                for m in range(q):
                    regression[i * q + j, k * q + m] += gram[i, k] * outer[j, m]


@step
def _own_means(work: Work, theta: Array, classes: range, block: int, size: int, means: Lanes) -> Lanes:
    """Each single person's coefficients, if they are in one of these classes. Returns 1 where they are, and else 0."""
    members = double(0.0)
    for i in range(size):
        means[i] = 0.0
    for g in classes:
        members += as_lanes(work.sums)[g, block, COUNT]
        for i in range(size):
            means[i] += as_lanes(work.sums)[g, block, COUNT] * theta[g, i]
    return members


@step
def _draw_class_effects(
    groups: Groups, work: Work, theta: Array, g: int, classes: range, layout: Layout, stream: Array
) -> None:
    """Set class g's sums of squares, from its pooled members and from the single persons of `classes`."""
    p, q, precision, means = layout.p, layout.q, class_precision(work, g, layout), scratch(double(0.0), MAX_TERMS)
    scatter, outer = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    residual, noise = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
    cross, effects = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
    error, seen, regression = double(0.0), double(0.0), as_lanes(work.running_regression)
    clear(scatter, q, q)
    clear(cross, q, q)
    clear(regression, q * q, q * q)
    for block in range(len(groups.occasions) if classes.start < classes.stop else groups.pooled_blocks):
        gram, spread = class_gram(groups, g)[block], class_spread(work, g)[block]
        clear(outer, q, q)
        if block < groups.pooled_blocks:
            sums = as_lanes(work.sums)[g, block]
            members, lanes = sums[COUNT], min(len(groups.first_members) - 1 - block * WIDTH, WIDTH)
            error += add_pooled_effects(
                work, stream, lanes, gram, sums, theta[g], spread, precision, layout, outer, cross
            )
        else:
            members, features = _own_means(work, theta, classes, block, p, means), class_features(groups, g)[block]
            error += members * squared_error(gram, features, means, p)
            cross_residual(gram, features, means, layout, residual)
            for i in range(q):
                residual[i], noise[i] = members * residual[i], members * as_lanes(work.noise)[block, i]
            _add_effects(residual, noise, spread, precision, q, effects, outer, cross)
        seen += members * as_lanes(groups.occasions)[block]
        add_regression(gram, outer, q, regression)
        for i in range(q):
            for j in range(q):
                error += gram[i, j] * outer[i, j]
                scatter[i, j] += outer[i, j]
        if len(work.curve):  # effects of covariates that differ by class leave only one class in `classes`
            curve = as_lanes(work.curve)[block]
            for i in range(p + layout.k):
                own = means[i] if i < p else double(theta[g, i])
                curve[i] = where(members > 0.5, own + effects[i] if i < q else own, curve[i])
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


@step
def draw_effects(groups: Groups, work: Work, theta: Array, layout: Layout, stream: Array) -> None:
    """v | z, means, covariance, variance: sets the classes' sums of squares, and single persons' curves.

    Where classes differ only in their means, only the totals matter, and one pass puts all single persons in the first.
    """
    for block in range(groups.pooled_blocks, len(groups.occasions)):
        for i in range(layout.q):
            as_lanes(work.noise)[block, i] = double(take_normals(work.reserve, stream, WIDTH))
    apart = layout.own_covariance or layout.own_variance or layout.own_effects
    for g in range(len(theta)):
        _draw_class_effects(groups, work, theta, g, range(g, g + 1 if apart else len(theta) * (g == 0)), layout, stream)
