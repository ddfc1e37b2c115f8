"""A block's random effects: their normal approximation at the mode, and adaptive Gauss-Hermite quadrature about it."""

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum, minimum, single
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, mask_bits, scratch, sqrt, where
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.densities import Triple, differentiate, log_density
from enumix.parts.outcomes.records import Form, Work
from enumix.parts.outcomes.rows import set_score

NEWTON_STEPS = 60
PROBE = 2.5  # standard deviations from the mode, at which the skew is measured
_HIGHEST = 60.0  # by which a node's log term can exceed the first's


@step
def half_square(z: Triple) -> Lanes:
    return 0.5 * (z[0] * z[0] + z[1] * z[1] + z[2] * z[2])


@step
def _newton(rows: Lanes, z: Triple) -> tuple[Triple, tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]]:
    """U'g and U, where g is the log posterior's gradient and U U' the inverse of its curvature. The step is U U'g."""
    g0, g1, g2 = -z[0], -z[1], -z[2]
    h00 = h11 = h22 = single(1.0)
    h10 = h20 = h21 = single(0.0)
    for j in range(len(rows)):
        a0, a1, a2 = rows[j, r.LOADING], rows[j, r.LOADING + 1], rows[j, r.LOADING + 2]
        slope, weight = rows[j, r.BY_PREDICTOR], rows[j, r.CURVATURE]
        g0, g1, g2 = g0 + slope * a0, g1 + slope * a1, g2 + slope * a2
        h00, h10, h20 = h00 + weight * a0 * a0, h10 + weight * a0 * a1, h20 + weight * a0 * a2
        h11, h21, h22 = h11 + weight * a1 * a1, h21 + weight * a1 * a2, h22 + weight * a2 * a2
    u00 = 1.0 / sqrt(h00)
    r10, r20 = h10 * u00, h20 * u00
    u11 = 1.0 / sqrt(maximum(h11 - r10 * r10, 1.0))
    r21 = (h21 - r20 * r10) * u11
    u22 = 1.0 / sqrt(maximum(h22 - r20 * r20 - r21 * r21, 1.0))
    u01, u12 = -r10 * u00 * u11, -r21 * u11 * u22
    u02 = -(r10 * u12 + r20 * u22) * u00
    return (u00 * g0, u01 * g0 + u11 * g1, u02 * g0 + u12 * g1 + u22 * g2), (u00, u01, u02, u11, u12, u22)


@subroutine
def approximate(form: Form, rows: Lanes, tier: int, found: Lanes) -> None:
    """Set the approximation `found` by Newton's method from 0, with shorter steps after one that overshoots.

    No lane's result depends on another's, and a sampler relies on that.
    """
    zero = single(0.0)
    best, moving, trial, move = zero, zero == 0.0, (zero, zero, zero), (zero, zero, zero)
    for k in range(r.APPROXIMATION):
        found[k] = 1.0 if k in (3, 6, 8) else 0.0
    for turn in range(NEWTON_STEPS if form.effects else 0):
        height = differentiate(form.kind, rows, trial) - half_square(trial)
        better = moving & (height >= best - 1e-5 * abs(best)) if turn else moving
        t, u = _newton(rows, trial)
        for k in range(3):
            found[k] = where(better, trial[k], found[k])
        for k in range(6):
            found[3 + k] = where(better, u[k], found[3 + k])
        shorter = where(moving, single(0.25), 1.0)
        move = (
            where(better, u[0] * t[0] + u[1] * t[1] + u[2] * t[2], shorter * move[0]),
            where(better, u[3] * t[1] + u[4] * t[2], shorter * move[1]),
            where(better, u[5] * t[2], shorter * move[2]),
        )
        best, trial = where(better, height, best), (found[0] + move[0], found[1] + move[1], found[2] + move[2])
        moving &= ~(better & (half_square(t) < 0.5 * form.near * form.near))
        if tier == r.GAUSSIAN or not mask_bits(moving):
            break
    for k in range(3):
        found[k] = trial[k]


@step
def effects_at(found: Lanes, u: Triple) -> Triple:
    """z = mode + U u."""
    return (
        found[0] + found[3] * u[0] + found[4] * u[1] + found[5] * u[2],
        found[1] + found[6] * u[1] + found[7] * u[2],
        found[2] + found[8] * u[2],
    )


@step
def standardised(found: Lanes, z: Triple) -> Triple:
    """The inverse of `effects_at`."""
    third = (z[2] - found[2]) / found[8]
    second = (z[1] - found[1] - found[7] * third) / found[6]
    return (z[0] - found[0] - found[4] * second - found[5] * third) / found[3], second, third


@step
def volume(found: Lanes) -> Lanes:
    """U's determinant."""
    return found[3] * found[6] * found[8]


@step
def _skew(form: Form, rows: Lanes, tier: int, found: Lanes) -> tuple[Lanes, Lanes]:
    """(a, b) such that the posterior is close to normal in v, where the first u is a v + b bend(v).

    An open score leaves a wall on one side and the prior's long tail on the other. The map is fitted to the fall of the
    log posterior on both sides of the mode, and saves most of the nodes that would otherwise be needed.
    """
    if tier == r.GAUSSIAN or not form.effects:
        return single(1.0), single(0.0)
    heights = scratch(single(0.0), 3)
    for side in range(3):
        z = effects_at(found, (PROBE * (side - 1), 0.0, 0.0))
        heights[side] = log_density(form.kind, rows, z) - half_square(z)
    # Excess zeros can give the posterior a second mode, but never a tail that is longer than the prior's.
    least = maximum(PROBE * PROBE * found[3] * found[3], 0.1)
    left = sqrt(minimum(maximum(2.0 * (heights[1] - heights[0]), least), 1e3))
    right = sqrt(minimum(maximum(2.0 * (heights[1] - heights[2]), least), 1e3))
    at_left, at_right = sqrt(left * left + r.BEND**2) - r.BEND, sqrt(right * right + r.BEND**2) - r.BEND
    factor = PROBE / (right * at_left + left * at_right)
    a = factor * (at_left + at_right)
    return a, minimum(maximum(factor * (left - right), -0.95 * a), 0.95 * a)


@step
def _node(found: Lanes, skew: tuple[Lanes, Lanes], node: Array) -> tuple[Triple, Lanes, Lanes]:
    """Its z; its log weight with the prior; and the map's derivative there."""
    z = effects_at(found, (skew[0] * node[0] + skew[1] * node[4], node[1], node[2]))
    return z, node[3] - half_square(z), skew[0] + skew[1] * node[5]


@step
def integrate(form: Form, rows: Lanes, tier: int, found: Lanes, nodes: Array) -> Lanes:
    """The log density with z integrated out, in float64."""
    first, mass, skew = single(0.0), single(0.0), _skew(form, rows, tier, found)
    for n in range(len(nodes)):
        z, term, stretch = _node(found, skew, nodes[n])
        term += log_density(form.kind, rows, z)
        first = first if n else term
        mass += stretch * exp(minimum(term - first, _HIGHEST))
    return double(first) + double(log(mass * volume(found)))


@step
def score_about(form: Form, design: Array, work: Work) -> Lanes:
    """The log density at the mode of `work.approximation`. It sets `work.score` to the score's mean about there.

    That is exact where the log density is quadratic in z, and where U is 0.
    """
    rows, found = as_lanes(work.rows)[: len(design)], as_lanes(work.approximation)
    value = differentiate(form.kind, rows, (found[0], found[1], found[2]))
    for j in range(len(rows)):
        a0, a1, a2 = rows[j, r.LOADING], rows[j, r.LOADING + 1], rows[j, r.LOADING + 2]
        v0, v1, v2 = found[3] * a0, found[4] * a0 + found[6] * a1, found[5] * a0 + found[7] * a1 + found[8] * a2
        slope, weight = rows[j, r.BY_PREDICTOR], rows[j, r.CURVATURE]
        rows[j, r.SUM_BY_PREDICTOR], rows[j, r.SUM_BY_LOW] = slope, rows[j, r.BY_LOW]
        rows[j, r.SUM_BY_SPREAD] = rows[j, r.BY_SPREAD] + weight * half_square((v0, v1, v2))
        rows[j, r.SUM_BY_LOADING] = slope * found[0] - weight * (found[3] * v0 + found[4] * v1 + found[5] * v2)
        rows[j, r.SUM_BY_LOADING + 1] = slope * found[1] - weight * (found[6] * v1 + found[7] * v2)
        rows[j, r.SUM_BY_LOADING + 2] = slope * found[2] - weight * found[8] * v2
    set_score(form, design, work, single(1.0))
    return value


@step
def integrate_with_score(form: Form, design: Array, work: Work, tier: int, nodes: Array) -> Lanes:
    """The same about `work.approximation`, and it sets `work.score`: the posterior mean of the score given z."""
    rows, found = as_lanes(work.rows)[: len(design)], as_lanes(work.approximation)
    if tier == r.GAUSSIAN:
        prior = log(volume(found)) - half_square((found[0], found[1], found[2]))
        return double(score_about(form, design, work)) + double(prior)
    first, mass, skew = single(0.0), single(0.0), _skew(form, rows, tier, found)
    for j in range(len(rows)):
        for field in range(r.SUM_BY_PREDICTOR, r.ROW_FIELDS):
            rows[j, field] = 0.0
    for n in range(len(nodes)):
        z, term, stretch = _node(found, skew, nodes[n])
        term += differentiate(form.kind, rows, z)
        first = first if n else term
        weight = stretch * exp(minimum(term - first, _HIGHEST))
        mass += weight
        for j in range(len(rows)):
            slope = weight * rows[j, r.BY_PREDICTOR]
            rows[j, r.SUM_BY_PREDICTOR] += slope
            rows[j, r.SUM_BY_LOW] += weight * rows[j, r.BY_LOW]
            rows[j, r.SUM_BY_SPREAD] += weight * rows[j, r.BY_SPREAD]
            for k in range(3):
                rows[j, r.SUM_BY_LOADING + k] += slope * z[k]
    set_score(form, design, work, 1.0 / mass)
    return double(first) + double(log(mass * volume(found)))
