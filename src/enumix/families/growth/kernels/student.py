"""Student t residuals: a normal model whose precision each person multiplies by w ~ Gamma(df / 2, df / 2).

The marginal density is a one-dimensional integral of the normal one over log w. Its integrand is smooth and falls off
fast, so the trapezoid rule converges geometrically in the number of nodes.

In standardised random effects, let A be the data's precision and b their pull at w = 1. Then twice the normal log
density is w^2 b' (I + w A)^-1 b - w misfit - log det(I + w A). Once A is made tridiagonal, with b along the first axis,
each node costs one short recurrence and no factorisation.
"""

import math

from enumix.families.growth.kernels.density import cross_residual, squared_error
from enumix.families.growth.layout import MAX_TERMS, Layout
from enumix.numerics.arrays import Array
from enumix.numerics.functions import add_exp, double, exp, log, log_gamma, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, largest, scratch, sqrt, where
from enumix.numerics.matrices import clear, tridiagonalise
from enumix.numerics.variates import uniform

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
def _reach(misfit: Lanes, occasions: int, df: Lanes, q: int, fineness: float) -> tuple[Lanes, Lanes, int]:
    """The first node, the step and the number of nodes.

    The integrand rises while w is below the mode that it would have if all `misfit` about the class's mean curve were
    residual, and falls once w is above the mode for none. The nodes span both, and the tails beyond them.
    """
    depth = 6.0 + 2.0 * fineness
    rising, falling = 0.5 * (df + max(occasions - q, 0)), 0.5 * (df + occasions)
    low = log(2.0 * rising / (df + maximum(misfit, 0.0))) - sqrt(2.0 * depth / rising) - 0.6 * depth / rising
    high = log(2.0 * falling / df) + sqrt(1.5 * depth / falling)
    wanted = largest((high - low) * sqrt(falling)) * fineness / 1.1
    nodes = math.ceil(wanted) if wanted < MOST_NODES else MOST_NODES
    return low, (high - low) / nodes, nodes


@step
def _bordered(
    gram: Lanes, features: Lanes, row: Lanes, root: Lanes, precision: Lanes, layout: Layout, out: Lanes
) -> None:
    """[[0, b'], [b, A]], made tridiagonal, above a row of zeros."""
    q, loaded = layout.q, scratch(double(0.0), MAX_TERMS)
    residual = scratch(double(0.0), MAX_TERMS)
    cross_residual(gram, features, row[1:], layout, residual)
    clear(out, q + 2, q + 1)
    for i in range(q):
        for k in range(i + 1):
            out[i + 1, 0] += precision * root[k, i] * residual[k]
            loaded[k] = 0.0
            for m in range(i + 1):
                loaded[k] += precision * gram[k, m] * root[m, i]
        for j in range(i + 1):
            for k in range(j + 1):
                out[i + 1, j + 1] += loaded[k] * root[k, j]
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
    gram: Lanes,
    features: Lanes,
    occasions: int,
    row: Lanes,
    root: Lanes,
    precision: Lanes,
    layout: Layout,
    fineness: float,
    draw: bool,
    stream: Array,
) -> Lanes:
    """The log density, less the normal normalising term; or, if `draw`, a w from its posterior.

    A draw is a node of a randomly shifted grid, picked by its mass, and so as exact as the integral.
    """
    df, misfit = row[len(row) - 1], precision * squared_error(gram, features, row[1:], layout.p)
    low, width, nodes = _reach(misfit, occasions, df, layout.q, fineness)
    bordered = scratch(double(0.0), (_BORDERED, _BORDERED))
    _bordered(gram, features, row, root, precision, layout, bordered)
    low += width * (double(uniform(stream)) if draw else double(0.5))
    top, mass, drawn = double(-1e300), double(0.0), double(1.0)
    weight, ratio = exp(low), exp(width)
    for node in range(nodes):
        value = (df + occasions) * (low + width * node) - (df + misfit) * weight
        top, mass, part = add_exp(top, mass, 0.5 * (value + _effects_term(bordered, layout.q, weight)))
        if draw:
            drawn = where(double(uniform(stream)) * mass <= part, weight, drawn)
        weight *= ratio
    return drawn if draw else top + log(mass * width) + 0.5 * df * log(0.5 * df) - log_gamma(0.5 * df)
