"""A person's likelihood in one class, given the latent u of `numerics/skewed.py` or integrated over it.

The data enter as the factor exp(h'v - v'Gv / 2) on the random effects v, where G = Z'WZ and h = Z'Wr, with W the
residuals' precision and r the residuals about the class's curve. In v = skew (t - 1) + root w, the normal w and the
exponential in t = V e integrate out in closed form. Only u needs quadrature, and as it merely scales the effects, a
person's data never say much about it: a few fixed nodes serve however precise the data are.
"""

import math
from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import add_exp, double, exp, log, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, sqrt, where
from enumix.numerics.variates import normal
from enumix.parts.skewed.tilting import draw_tilted, integrals
from enumix.parts.skewed.vectors import (
    Matrix,
    Vector,
    cofactors,
    dot,
    plus,
    plus_diagonal,
    plus_outer,
    scaled,
    symmetric,
    times,
    transposed,
)


class Evidence(NamedTuple):
    """The data's factor, in t and w: its logarithm is

    constant + t slope - t^2 curvature / 2 + w'(cross - t coupling) - w' gram w / 2.
    """

    constant: Lanes
    slope: Lanes
    curvature: Lanes
    cross: Vector
    coupling: Vector
    gram: Matrix


class Given(NamedTuple):
    """Given u: w | t is N(mean - t shift, covariance), and e has this slope and curvature (see `tilting.py`)."""

    mean: Vector
    shift: Vector
    covariance: Matrix
    slope: Lanes
    curvature: Lanes
    exponent: Lanes  # the likelihood is exp(exponent) times `factor` times the integral over e
    factor: Lanes


@step
def evidence_of(gram: Matrix, residual: Vector, root: Matrix, skew: Vector) -> Evidence:
    """From G and h."""
    loaded, columns = times(gram, skew), transposed(root)
    curvature, moved = dot(skew, loaded), plus(residual, 1.0, loaded)
    slope = dot(skew, moved)
    inner = symmetric(times(columns, times(gram, root)))
    return Evidence(0.5 * curvature - slope, slope, curvature, times(columns, moved), times(columns, loaded), inner)


@step
def scales_at(u: Lanes, tail: Lanes, long_tail: Lanes) -> tuple[Lanes, Lanes]:
    """S^2 and V, each with a mean of 1."""
    return exp(2.0 * tail * (u - tail)), exp(long_tail * (u - 0.5 * long_tail))


@step
def given_scales(evidence: Evidence, variance: Lanes, stretch: Lanes) -> Given:
    """At S^2 = `variance` and V = `stretch`. The covariance is S^2 (I + S^2 gram)^-1, by cofactors."""
    precision = plus_diagonal(scaled(variance, evidence.gram), 1.0)
    adjugate = symmetric(cofactors(precision))
    inverse = 1.0 / dot(precision[0], adjugate[0])
    covariance = scaled(variance * inverse, adjugate)
    mean, shift = times(covariance, evidence.cross), times(covariance, evidence.coupling)
    slope = stretch * (evidence.slope - dot(evidence.coupling, mean)) - 1.0
    curvature = stretch * stretch * (evidence.curvature - dot(evidence.coupling, shift))
    exponent = evidence.constant + 0.5 * dot(evidence.cross, mean)
    return Given(mean, shift, covariance, slope, curvature, exponent, sqrt(inverse))


@step
def log_factor(evidence: Evidence, variance: Lanes, stretch: Lanes) -> Lanes:
    """The logarithm of the data's factor, averaged over the random effects at these scales."""
    given = given_scales(evidence, variance, stretch)
    peak, mass, _, _ = integrals(given.slope, given.curvature)
    return given.exponent + peak + double(log(single(given.factor * mass)))


@step
def set_scales(rule: Array, tail: Lanes, long_tail: Lanes, scales: Array) -> None:
    """`scales` (nodes, 2) lanes at the nodes of `rule` (nodes, 2), which holds u and the log of its weight."""
    for node in range(len(rule)):
        as_lanes(scales)[node, 0], as_lanes(scales)[node, 1] = scales_at(double(rule[node, 0]), tail, long_tail)


@step
def integrated(evidence: Evidence, rule: Array, scales: Lanes, chances: Lanes) -> Lanes:
    """`log_factor` over u. It leaves each node's log posterior weight in `chances` (nodes,)."""
    top, mass = double(-math.inf), double(0.0)
    for node in range(len(rule)):
        chances[node] = rule[node, 1] + log_factor(evidence, scales[node, 0], scales[node, 1])
        top, mass, _ = add_exp(top, mass, chances[node])
    result = top + log(mass)
    for node in range(len(rule)):
        chances[node] -= result
    return result


@step
def draw_exponential(given: Given, stretch: Lanes, stream: Array) -> Lanes:
    """t = V e, given u and the data."""
    return stretch * draw_tilted(given.slope, given.curvature, stream)


@step
def _draw_normal(mean: Vector, covariance: Matrix, stream: Array) -> Vector:
    """By the Cholesky factor, column after column."""
    for k in range(len(mean)):
        pivot = covariance[k][k]
        column = scaled(where(pivot > 0.0, 1.0 / sqrt(pivot), 0.0), covariance[k])
        mean = plus(mean, double(normal(stream)), column)
        covariance = plus_outer(covariance, scaled(-1.0, column), column)
    return mean


@step
def draw_effects(given: Given, root: Matrix, skew: Vector, t: Lanes, stream: Array) -> Vector:
    """v, given t, u and the data."""
    w = _draw_normal(plus(given.mean, -t, given.shift), given.covariance, stream)
    return plus(times(root, w), t - 1.0, skew)
