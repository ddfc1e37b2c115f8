"""Student t residuals: a normal model whose precision each person multiplies by w ~ Gamma(df / 2, df / 2).

The marginal density is a one-dimensional integral of the normal one over log w. Its integrand is smooth and falls off
fast, so the trapezoid rule converges geometrically in the number of nodes.

With A = U'U and b = U'r as in `posterior.py`, twice the normal log
density is w^2 b' (I + w A)^-1 b - w misfit - log det(I + w A). Once A is made tridiagonal, with b along the first axis,
each node costs one short recurrence and no factorisation.
"""

import math

from enumix.numerics.arrays import Array
from enumix.numerics.functions import add_exp, double, exp, log, log_gamma, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, largest, scratch, sqrt, where
from enumix.numerics.matrices import clear, tridiagonalise
from enumix.numerics.variates import uniform
from enumix.parts.growth.layout import MAX_TERMS

MOST_NODES = 4096
_BORDERED = MAX_TERMS + 2


@step
def log_t_peak(occasions: Lanes, df: Lanes) -> Lanes:
    """The log density of residuals that are all 0, less the normal density's normalising term."""
    return log_gamma(0.5 * (df + occasions)) - log_gamma(0.5 * df) - 0.5 * occasions * log(0.5 * df)


@step
def log_t_fall(misfit: Lanes, occasions: Lanes, df: Lanes) -> Lanes:
    """How far below that peak it is for residuals whose standardised squares sum to `misfit`."""
    return 0.5 * (df + occasions) * log(1.0 + misfit / df)


@step
def weight_nodes(misfit: Lanes, occasions: Lanes, df: Lanes, q: int, fineness: float) -> tuple[Lanes, Lanes, int]:
    """The lower end in log w, the step and the number of nodes.

    The integrand rises while w is below the mode that it would have if all `misfit` about the class's mean curve were
    residual, and falls once w is above the mode for none. The nodes span both, and the tails beyond them.
    """
    depth = 6.0 + 2.0 * fineness
    rising, falling = 0.5 * (df + maximum(occasions - q, 0.0)), 0.5 * (df + occasions)
    low = log(2.0 * rising / (df + maximum(misfit, 0.0))) - sqrt(2.0 * depth / rising) - 0.6 * depth / rising
    high = log(2.0 * falling / df) + sqrt(1.5 * depth / falling)
    wanted = largest((high - low) * sqrt(falling)) * fineness / 1.1
    nodes = math.ceil(wanted) if wanted < MOST_NODES else MOST_NODES
    return low, (high - low) / nodes, nodes


@step
def log_weight_constant(df: Lanes) -> Lanes:
    """Of the gamma density."""
    return 0.5 * df * log(0.5 * df) - log_gamma(0.5 * df)


@step
def _border(information: Lanes, pull: Lanes, q: int, out: Lanes) -> None:
    """[[0, b'], [b, A]], made tridiagonal, above a row of zeros."""
    clear(out, q + 2, q + 1)
    for i in range(q):
        out[i + 1, 0] = pull[i]
        for j in range(i + 1):
            out[i + 1, j + 1] = information[i, j]
    tridiagonalise(out, q + 1)


@step
def _effects_term(bordered: Lanes, q: int, weight: Lanes) -> Lanes:
    """w^2 b' (I + w A)^-1 b - log det(I + w A), from the determinants of the trailing blocks, none below the next."""
    determinant, minor = double(1.0), double(0.0)
    for k in range(q, 0, -1):
        coupling = weight * bordered[k + 1, k]
        larger = (1.0 + weight * bordered[k, k]) * determinant - coupling * coupling * minor
        determinant, minor = maximum(determinant, larger), determinant
    pull = weight * bordered[1, 0]
    return pull * pull * minor / determinant - log(determinant)


@step
def integrate_weight(
    information: Lanes,
    pull: Lanes,
    misfit: Lanes,
    occasions: Lanes,
    df: Lanes,
    q: int,
    fineness: float,
    stream: Array | None,
) -> Lanes:
    """The log density less the normalising terms of the normal and the gamma; or, with a stream, a draw of w.

    A draw is a node of a randomly shifted grid, picked by its mass, and so as exact as the integral.
    """
    low, width, nodes = weight_nodes(misfit, occasions, df, q, fineness)
    bordered = scratch(double(0.0), (_BORDERED, _BORDERED))
    _border(information, pull, q, bordered)
    low += width * (double(0.5) if stream is None else double(uniform(stream)))
    top, mass, drawn = double(-1e300), double(0.0), double(1.0)
    weight, ratio = exp(low), exp(width)
    for node in range(nodes):
        value = (df + occasions) * (low + width * node) - (df + misfit) * weight
        top, mass, part = add_exp(top, mass, 0.5 * (value + _effects_term(bordered, q, weight)))
        if stream is not None:
            drawn = where(double(uniform(stream)) * mass <= part, weight, drawn)
        weight *= ratio
    return top + log(mass * width) if stream is None else drawn
