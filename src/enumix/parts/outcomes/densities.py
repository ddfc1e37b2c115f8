"""One observation's log density given its linear predictor, in float32 lanes.

Each function gives five things: the log density, less what does not depend on the predictor; its derivative in the
predictor; its negated second derivative, or 0 if that is negative; and its derivatives in the interval's lower end and
in the spread's coordinate. Each is written so that no large terms cancel.
"""

import math

from enumix.numerics.functions import exp, log, maximum, mills_ratio, minimum, single
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, mask_bits, polynomial, where
from enumix.parts.outcomes import records as r

type Terms = tuple[Lanes, Lanes, Lanes, Lanes, Lanes]
type Triple = tuple[Lanes, Lanes, Lanes]

_ROOT_2_PI = math.sqrt(2 * math.pi)
_EXPM1_SERIES = tuple(1 / math.factorial(k + 1) for k in range(6))
_FAR = 1e6  # standard deviations: beyond any closed end, and its square stays finite
_STEEPEST = 40.0  # a mean is at most exp(this) times its count


@step
def expm1(value: Lanes) -> Lanes:
    return where(abs(value) < 0.2, value * polynomial(value, _EXPM1_SERIES), exp(value) - 1.0)


@step
def _normal(low: Lanes, high: Lanes, exact: Lanes, scale: Lanes) -> Terms:
    """Phi(high) - Phi(low) or, where `exact`, the density at `low`. `scale` is 1 over the standard deviation.

    The interval is reflected to lie mostly above 0, and the density at its point nearest to 0 is factored out.
    """
    if not mask_bits(~exact):
        return -0.5 * low * low, low * scale, scale * scale, -low * scale, 0.5 * low * low
    reflected = low + high < 0.0
    near, far = where(reflected, -high, low), minimum(where(reflected, -low, high), _FAR)
    nearest = maximum(near, 0.0)
    at_near = exp(0.5 * (nearest - near) * (nearest + near))
    tail = at_near * mills_ratio(abs(near))
    mass, at_far = where(near < 0.0, _ROOT_2_PI - tail, tail), 0.0 * near
    if mask_bits((far < _FAR) & ~exact):
        at_far = exp(0.5 * (nearest - far) * (nearest + far))
        mass -= at_far * mills_ratio(far)
    mass = maximum(mass, 1e-12)
    inverse = 1.0 / mass
    at_near, at_far = at_near * inverse, at_far * inverse
    pull, moment = at_near - at_far, near * at_near - far * at_far
    return (
        where(exact, -0.5 * low * low, log(mass * (1.0 / _ROOT_2_PI)) - 0.5 * nearest * nearest),
        scale * where(exact, low, where(reflected, -pull, pull)),
        scale * scale * where(exact, 1.0, minimum(maximum(pull * pull - moment, 0.0), 1.0)),
        -scale * where(exact, low, where(reflected, at_far, at_near)),
        0.5 * where(exact, low * low, moment),
    )


@step
def _logistic(low: Lanes, high: Lanes, gap: Lanes, by_gap: Lanes) -> Terms:
    """F(high) - F(low) = F(high) (1 - F(low)) gap, where gap = 1 - exp(low - high) and `by_gap` = 1 / gap - 1."""
    at_low, at_high = exp(-abs(low)), exp(-abs(high))
    inverse = 1.0 / ((1.0 + at_low) * (1.0 + at_high))
    below = where(low > 0.0, 1.0, at_low) * (1.0 + at_high) * inverse
    above = where(high < 0.0, 1.0, at_high) * (1.0 + at_low) * inverse
    value = log(gap * inverse) - maximum(low, 0.0) + minimum(high, 0.0)
    return value, below - above, below * (1.0 - below) + above * (1.0 - above), -below - by_gap, 0.0 * gap


@step
def _poisson(count: Lanes, excess: Lanes) -> Terms:
    """The mean is max(count, 1) exp(excess)."""
    base = maximum(count, 1.0)
    rise = base * expm1(excess)
    return count * excess - rise, count - base - rise, base + rise, 0.0 * count, 0.0 * count


@step
def _zero_inflated(count: Lanes, excess: Lanes, odds: Lanes) -> Terms:
    """`odds` are those of an excess zero. A zero's curvature is understated, since its density levels off both ways."""
    value, slope, mean, nothing, _ = _poisson(count, excess)
    zero = count == 0.0
    if not mask_bits(zero):
        return value, slope, mean, nothing, nothing
    either = odds + exp(-mean)
    inflated = where(zero, odds / either, 0.0)
    slope *= 1.0 - inflated
    curvature = maximum((1.0 - inflated) * mean * (1.0 - inflated * mean), 0.0) * where(zero, single(0.6), 1.0)
    return where(zero, log(either) + 1.0, value), slope, curvature, nothing, inflated


@step
def _negative_binomial(count: Lanes, excess: Lanes, size: Lanes, share: Lanes) -> Terms:
    """`size` is 1 over the dispersion, and `share` is the lesser of it and the count over their sum."""
    swapped = count > size
    signed = where(swapped, -excess, excess)
    change = share * expm1(signed)
    ratio = 1.0 + change
    inverse = 1.0 / ratio
    logarithm = log(ratio) + (change - (ratio - 1.0)) * inverse
    chance, lesser, both = (share + change) * inverse, minimum(count, size), count + size
    slope = where(swapped, both * chance - lesser, lesser - both * chance)
    by_spread = size * (logarithm + where(swapped, excess, 0.0)) + slope
    return lesser * signed - both * logarithm, slope, both * chance * (1.0 - share) * inverse, 0.0 * count, by_spread


@step
def predictor(rows: Lanes, j: int, z: Triple) -> Lanes:
    return rows[j, r.OFFSET] + rows[j, r.LOADING] * z[0] + rows[j, r.LOADING + 1] * z[1] + rows[j, r.LOADING + 2] * z[2]


@step
def _terms(kind: int, rows: Lanes, j: int, z: Triple) -> Terms:
    mean, low, high, scale = predictor(rows, j, z), rows[j, r.LOW], rows[j, r.HIGH], rows[j, r.SCALE]
    if kind == r.NORMAL:
        return _normal((low - mean) * scale, (high - mean) * scale, rows[j, r.EXACT] > 0.0, scale)
    if kind == r.LOGISTIC:
        return _logistic(low - mean, high - mean, scale, rows[j, r.SECOND])
    excess = minimum(mean - high, _STEEPEST)
    if kind == r.POISSON:
        return _poisson(low, excess)
    if kind == r.ZERO_INFLATED:
        return _zero_inflated(low, excess, scale)
    return _negative_binomial(low, maximum(excess, -_STEEPEST), scale, rows[j, r.SECOND])


@subroutine
def log_density(kind: int, rows: Lanes, z: Triple) -> Lanes:
    """Of a block's `rows`, given z."""
    result = 0.0 * z[0]
    for j in range(len(rows)):
        result += rows[j, r.SEEN] * _terms(kind, rows, j, z)[0]
    return result


@subroutine
def differentiate(kind: int, rows: Lanes, z: Triple) -> Lanes:
    """The same, and it leaves each row's derivatives in it."""
    result = 0.0 * z[0]
    for j in range(len(rows)):
        value, by_predictor, curvature, by_low, by_spread = _terms(kind, rows, j, z)
        rows[j, r.BY_PREDICTOR], rows[j, r.CURVATURE] = by_predictor, curvature
        rows[j, r.BY_LOW], rows[j, r.BY_SPREAD] = by_low, by_spread
        result += rows[j, r.SEEN] * value
    return result
