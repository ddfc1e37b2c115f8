"""Student t residuals: a normal model whose precision each person multiplies by w ~ Gamma(df / 2, df / 2).

The marginal density is a one-dimensional integral of the normal one over log w. Its integrand is smooth and falls off
fast, so the trapezoid rule converges geometrically in the number of nodes.
"""

import math

from enumix.families.growth.kernels.density import MAX_FEATURES, density_coefficients, log_density, squared_error
from enumix.families.growth.layout import MAX_TERMS, Layout
from enumix.numerics.arrays import Array
from enumix.numerics.functions import add_exp, double, exp, log, log_gamma, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, largest, scratch, sqrt, where
from enumix.numerics.variates import uniform

MOST_NODES = 4096


@step
def log_t_density(misfit: Lanes, occasions: Lanes, df: Lanes) -> Lanes:
    """Of residuals whose standardised squares sum to `misfit`, less the normal density's normalising term."""
    half = 0.5 * (df + occasions)
    return log_gamma(half) - log_gamma(0.5 * df) - 0.5 * occasions * log(0.5 * df) - half * log(1.0 + misfit / df)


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
    df = row[len(row) - 1]
    low, width, nodes = _reach(
        precision * squared_error(gram, features, row[1:], layout.p), occasions, df, layout.q, fineness
    )
    spread, coefficients = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_FEATURES)
    low += width * (double(uniform(stream)) if draw else double(0.5))
    top, mass, drawn = double(-1e300), double(0.0), double(1.0)
    weight, ratio = exp(low), exp(width)
    for node in range(nodes):
        density_coefficients(gram, row, root, precision * weight, layout, spread, coefficients)
        value = log_density(coefficients, features, layout)
        top, mass, part = add_exp(top, mass, value + 0.5 * ((df + occasions) * (low + width * node) - df * weight))
        if draw:
            drawn = where(double(uniform(stream)) * mass <= part, weight, drawn)
        weight *= ratio
    return drawn if draw else top + log(mass * width) + 0.5 * df * log(0.5 * df) - log_gamma(0.5 * df)
