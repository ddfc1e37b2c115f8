"""Student t residuals: a normal model whose precision each person multiplies by w ~ Gamma(df / 2, df / 2).

The marginal density is a one-dimensional integral of the normal one over log w. Its integrand is smooth and falls off
fast, so the trapezoid rule converges geometrically in the number of nodes.

At w = 1, let the effects have the posterior means m and variances v along their principal axes, and let the person lie
at the squared distance D from their class. At any w the variances are v s, with s = 1 / (v + w (1 - v)), the means are
m w s, and the squared distance is w (D + (1 - w) sum m^2 s). Nothing large cancels there, so float32 will do.
"""

from collections.abc import Callable

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, log_gamma, maximum, minimum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, mask_bits, scratch, sqrt, where
from enumix.numerics.matrices import clear
from enumix.numerics.variates import uniform
from enumix.parts.growth.layout import MAX_TERMS
from enumix.parts.growth.posterior import MEAN, VARIANCE

MOST_NODES = 4096
GREATEST_WEIGHT = 1e6  # where a lane waits, without mass, while others have nodes left
BORDERED = MAX_TERMS + 1


@step
def log_t_peak(occasions: Lanes, df: Lanes) -> Lanes:
    """The log density of residuals that are all 0, less the normal density's normalising term."""
    return log_gamma(0.5 * (df + occasions)) - log_gamma(0.5 * df) - 0.5 * occasions * log(0.5 * df)


@step
def log_t_fall(misfit: Lanes, occasions: Lanes, df: Lanes) -> Lanes:
    """How far below that peak it is for residuals whose standardised squares sum to `misfit`."""
    return 0.5 * (df + occasions) * log(1.0 + misfit / df)


@step
def log_weight_constant(df: Lanes) -> Lanes:
    """The log density of log w, at w = 1."""
    return 0.5 * df * (log(0.5 * df) - 1.0) - log_gamma(0.5 * df)


@step
def _span(misfit: Lanes, occasions: Lanes, df: Lanes, q: int, fineness: float) -> tuple[Lanes, Lanes, Lanes]:
    """The two ends in log w, and the step between nodes.

    The integrand rises while w is below the mode that it would have if all `misfit` about the class's mean curve were
    residual, and falls once w is above the mode for none. The nodes span both, and the tails beyond them.
    """
    depth = 6.0 + 2.0 * fineness
    rising, falling = 2.0 / (df + maximum(occasions - q, 0.0)), 2.0 / (df + occasions)  # reciprocals of the slopes
    low = -log(0.5 * rising * (df + minimum(misfit, 1e30))) - sqrt(2.0 * depth * rising) - 0.6 * depth * rising
    high = sqrt(1.5 * depth * falling) - log(0.5 * falling * df)
    return double(low), double(high), double(sqrt(falling) * (1.0 / fineness))


@step
def integrate_weight(
    posterior: Lanes,
    distance: Lanes,
    misfit: Lanes,
    occasions: Lanes,
    df: Lanes,
    q: int,
    fineness: float,
    real: Callable[[Lanes], Lanes],
    stream: Array | None,
    moments: Lanes | None,
) -> tuple[Lanes, Lanes]:
    """The log density less its normalising terms at w = 1, and the posterior mean of log w - w + 1.

    `real` is `single` or `double`. With a `stream`, the second result is a draw of w: a node of a randomly shifted
    grid, picked by its mass, and so as exact as the integral. The lower triangle of `moments` is set to the mean of
    w u u', where u is w s - 1 for each axis, and then 1.
    """
    log_weight, high, width = _span(single(misfit), single(occasions), single(df), q, fineness)
    log_weight += width * (double(0.5) if stream is None else double(uniform(stream)))
    weight, ratio = exp(log_weight), exp(width)
    axes, sums = scratch(real(0.0), (3, BORDERED)), scratch(real(0.0), (BORDERED, BORDERED))
    variance, square, change = axes[0], axes[1], axes[2]
    for k in range(q):
        variance[k], square[k] = real(posterior[VARIANCE, k]), real(posterior[MEAN, k] * posterior[MEAN, k])
    change[q] = 1.0
    clear(sums, q + 1, q + 1)
    top, mass, other = real(-1e37), real(0.0), real(0.0)
    for _ in range(MOST_NODES):
        w, tail, shrunk, volume = real(weight), real(log_weight - weight + 1.0), real(0.0), real(1.0)
        for k in range(q):
            s = 1.0 / (variance[k] + w * (1.0 - variance[k]))
            shrunk, volume, change[k] = shrunk + square[k] * s, volume * s, variance[k] * (w - 1.0) * s
        far = w * maximum(real(distance) + (1.0 - w) * shrunk, 0.0)
        value = 0.5 * (real(df) * tail + real(occasions * log_weight) - far)
        lesser = exp(-abs(value - top))
        kept, part = where(value > top, lesser, 1.0), where(value > top, 1.0, lesser) * sqrt(minimum(volume, 1e36))
        top, mass = maximum(value, top), kept * mass + part
        if stream is not None:
            other = where(real(uniform(stream)) * mass <= part, w, other)
        if moments is not None:
            other = kept * other + part * tail
            for i in range(q + 1):
                for j in range(i + 1):
                    sums[i, j] = kept * sums[i, j] + part * w * change[i] * change[j]
        log_weight, weight = log_weight + width, minimum(weight * ratio, GREATEST_WEIGHT)
        if not mask_bits(log_weight < high):
            break
    if moments is not None:
        other /= mass
        for i in range(q + 1):
            for j in range(i + 1):
                moments[i, j] = double(sums[i, j] / mass)
    return double(top) + double(log(mass * real(width))), double(other)
