"""A person's likelihood with the posterior moments of their latent values, from which its gradient follows."""

import math
from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, where
from enumix.parts.skewed.density import Evidence, given_scales
from enumix.parts.skewed.tilting import integrals
from enumix.parts.skewed.vectors import (
    Matrix,
    Vector,
    dot,
    plus,
    plus_outer,
    scaled,
    symmetric,
    trace,
    zero_matrix,
    zero_vector,
)


class Moments(NamedTuple):
    """Posterior means, where the effects are skew x + root w and x = t - 1."""

    log_factor: Lanes
    x: Lanes
    xx: Lanes
    w: Vector
    wx: Vector
    ww: Matrix
    tail_score: Lanes  # the derivative of `log_factor` through S
    long_tail_score: Lanes  # and through V


@step
def _rescaling(top: Lanes, exponent: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """To add a term in units of exp(exponent) to a sum in units of exp(top): the new top, and each one's multiplier."""
    higher, ratio = exponent > top, double(exp(single(-abs(exponent - top))))
    return where(higher, exponent, top), where(higher, ratio, 1.0), where(higher, 1.0, ratio)


@step
def posterior_moments(evidence: Evidence, rule: Array, scales: Lanes, tail: float, long_tail: float) -> Moments:
    top, mass, t, tt = double(-math.inf), double(0.0), double(0.0), double(0.0)
    tail_score, long_tail_score = double(0.0), double(0.0)
    w, wt, ww = zero_vector(evidence.cross), zero_vector(evidence.cross), zero_matrix(evidence.cross)
    for node in range(len(rule)):
        u, variance, stretch = rule[node, 0], scales[node, 0], scales[node, 1]
        given = given_scales(evidence, variance, stretch)
        peak, own, own_t, own_tt = integrals(given.slope, given.curvature)
        top, old, new = _rescaling(top, rule[node, 1] + given.exponent + peak)
        new *= given.factor
        own, own_t, own_tt = own * new, own_t * new * stretch, own_tt * new * stretch * stretch
        own_w = plus(scaled(own, given.mean), -own_t, given.shift)
        own_wt = plus(scaled(own_t, given.mean), -own_tt, given.shift)
        own_ww = plus_outer(scaled(own, given.covariance), own_w, given.mean)
        own_ww = plus_outer(own_ww, scaled(-1.0, own_wt), given.shift)

        mass, t, tt = mass * old + own, t * old + own_t, tt * old + own_tt
        w, wt, ww = plus(own_w, old, w), plus(own_wt, old, wt), symmetric(plus(own_ww, old, ww))
        by_log_scale = trace(own_ww) / variance - len(w) * own
        by_log_stretch = evidence.slope * own_t - evidence.curvature * own_tt - dot(evidence.coupling, own_wt)
        tail_score = tail_score * old + by_log_scale * (u - 2.0 * tail)
        long_tail_score = long_tail_score * old + by_log_stretch * (u - long_tail)
    inverse = 1.0 / mass
    return Moments(
        top + log(mass),
        t * inverse - 1.0,
        (tt - 2.0 * t) * inverse + 1.0,
        scaled(inverse, w),
        scaled(inverse, plus(wt, -1.0, w)),
        scaled(inverse, ww),
        tail_score * inverse,
        long_tail_score * inverse,
    )
