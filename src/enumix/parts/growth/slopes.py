"""A person's log density under normal or t residuals, with its derivative in each entry of their table.

By Fisher's identity, that derivative is the posterior mean of the derivative given the effects e and the weight w. So
it needs only the posterior means of w, w e and w e e'.
"""

from enumix.numerics.functions import double, exp, log, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, scratch, where
from enumix.parts.growth.layout import MAX_TERMS
from enumix.parts.growth.posterior import LOADING, RESIDUAL, backward, cross_products, factorise, forward
from enumix.parts.growth.student import weight_nodes


@step
def _add_moments(factor: Lanes, mean: Lanes, q: int, kept: Lanes, part: Lanes, first: Lanes, second: Lanes) -> None:
    """Shrink the sums of e and e e' by `kept`, and add `part` times their means under one normal posterior."""
    column = scratch(double(0.0), MAX_TERMS)
    for i in range(q):
        for j in range(q):
            column[j] = 1.0 if i == j else 0.0
        forward(factor, column, q)
        backward(factor, column, q)
        first[i] = kept * first[i] + part * mean[i]
        for j in range(i + 1):
            second[i, j] = kept * second[i, j] + part * (column[j] + mean[i] * mean[j])


@step
def integrate_with_slopes(
    table: Lanes, q: int, occasions: Lanes, df: float, fineness: float, slopes: Lanes
) -> tuple[Lanes, Lanes]:
    """Returns the log density less its normalising terms, and the mean of log w - w. A `df` of 0 means normal."""
    information, factor = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    pull, mean = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
    first, second = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    misfit, low, width, nodes = cross_products(table, None, q, information, pull), double(-0.5), double(1.0), 1
    if df:
        low, width, nodes = weight_nodes(misfit, occasions, double(df), q, fineness)
    for i in range(q):
        first[i] = 0.0
        for j in range(i + 1):
            second[i, j] = 0.0
    top, mass, weights, logs = double(-1e300), double(0.0), double(0.0), double(0.0)
    weight, ratio = (exp(low + 0.5 * width), exp(width)) if df else (double(1.0), double(1.0))
    for node in range(nodes):
        log_weight, part = low + width * (node + 0.5), double(1.0)
        factorise(information, weight, q, factor)
        for i in range(q):
            mean[i] = weight * pull[i]
            part *= factor[i, i]
        value = 0.5 * ((df + occasions) * log_weight - (df + misfit) * weight + forward(factor, mean, q))
        backward(factor, mean, q)
        change = exp(-abs(value - top)) if node else double(0.0)
        kept, part = where(value > top, change, 1.0), part * where(value > top, 1.0, change)
        top, mass = maximum(value, top), kept * mass + part
        weights, logs = kept * weights + part * weight, kept * logs + part * log_weight
        _add_moments(factor, mean, q, kept, part * weight, first, second)
        weight *= ratio
    inverse = 1.0 / mass
    for t in range(len(table)):
        slope = -weights * table[t, RESIDUAL]
        for k in range(q):
            slope += table[t, LOADING + k] * first[k]
            entry = table[t, RESIDUAL] * first[k]
            for j in range(q):
                entry -= table[t, LOADING + j] * second[max(j, k), min(j, k)]
            slopes[t, LOADING + k] = entry * inverse
        slopes[t, RESIDUAL] = slope * inverse
    return top + log(mass * width), (logs - weights) * inverse
