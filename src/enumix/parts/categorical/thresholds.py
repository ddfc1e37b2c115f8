"""An exact draw of a threshold t from its conditional distribution, proportional to F(t)^lower F(-t)^higher N(t).

The log density is concave under both links, so any two tangents on either side of its mode bound it from above. The
draw is by rejection under such a tent, and a rejected point replaces one of the two whenever that shrinks the tent
(Martino and Louzada 2019). This needs no tuning and no earlier state, for a tight prior or for a variance of 1e10.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.jit import step

_ROOT_2 = math.sqrt(2)
_LOG_ROOT_2_PI = 0.5 * math.log(2 * math.pi)
_PROBIT_SCALE = 0.6  # a probit is about this times the logit


class Conditional(NamedTuple):
    lower: float  # members of the class who gave the lower answer
    higher: float
    mean: float  # of the normal prior
    variance: float
    probit: bool


class Tangent(NamedTuple):
    place: float
    height: float
    slope: float


@step
def distribution(value: float, probit: bool) -> float:
    """F."""
    return 0.5 * math.erfc(-value / _ROOT_2) if probit else 1.0 / (1.0 + math.exp(-value))


@step
def _log_tails(size: float, probit: bool) -> tuple[float, float, float, float]:
    """For size >= 0: log F(size), log F(-size), and the derivative of log F at each."""
    if not probit:
        odds = math.exp(-size)
        near = -math.log1p(odds)
        return near, near - size, odds / (1.0 + odds), 1.0 / (1.0 + odds)
    log_density = -0.5 * size * size - _LOG_ROOT_2_PI
    if size > 30.0:  # the tail would underflow, and Laplace's continued fraction is exact here
        hazard = size + 1.0 / (size + 2.0 / (size + 3.0 / (size + 4.0 / size)))
        return 0.0, log_density - math.log(hazard), 0.0, hazard
    tail, density = 0.5 * math.erfc(size / _ROOT_2), math.exp(log_density)
    return math.log1p(-tail), math.log(tail), density / (1.0 - tail), density / tail


@step
def _tangent(target: Conditional, place: float) -> Tangent:
    near, far, near_slope, far_slope = _log_tails(abs(place), target.probit)
    usual, rare = (target.lower, target.higher) if place > 0 else (target.higher, target.lower)
    prior_slope = (target.mean - place) / target.variance
    slope = usual * near_slope - rare * far_slope
    height = usual * near + rare * far + 0.5 * prior_slope * (place - target.mean)
    return Tangent(place, height, (slope if place > 0 else -slope) + prior_slope)


@step
def _beyond_mode(target: Conditional, guess: float, reach: float) -> Tangent:
    """A tangent that slopes down on the side of `guess` that the sign of `reach` gives."""
    while True:
        tangent = _tangent(target, guess + reach)
        if tangent.slope * reach < -0.1:
            return tangent
        reach *= 3.0


@step
def _tent(left: Tangent, right: Tangent) -> tuple[float, float, float]:
    """Where two tangents meet, their height there, and the log of the area under their exponential."""
    offset = (right.height - left.height - right.slope * (right.place - left.place)) / (left.slope - right.slope)
    peak = left.height + left.slope * offset
    return left.place + offset, peak, peak + math.log(1.0 / left.slope - 1.0 / right.slope)


@step
def draw_threshold(rng: np.random.Generator, target: Conditional) -> float:
    scale = _PROBIT_SCALE if target.probit else 1.0
    lower, higher = target.lower + 0.5, target.higher + 0.5
    information = lower * higher / (lower + higher) / (scale * scale)
    precision = information + 1.0 / target.variance
    guess = (information * scale * math.log(lower / higher) + target.mean / target.variance) / precision
    spread, unchecked = 1.0 / math.sqrt(precision), math.sqrt(target.variance)
    left = _beyond_mode(target, guess, -spread if target.lower else -unchecked)
    right = _beyond_mode(target, guess, spread if target.higher else unchecked)
    middle, peak, area = _tent(left, right)
    while True:
        slope = right.slope if rng.random() * (left.slope - right.slope) < left.slope else left.slope
        drop = rng.standard_exponential()
        trial = _tangent(target, middle - drop / slope)
        if peak - drop - trial.height < rng.standard_exponential():
            return trial.place
        new_left, new_right = (trial, right) if trial.slope > 0 else (left, trial)
        tent = _tent(new_left, new_right)
        if tent[2] < area:
            left, right = new_left, new_right
            middle, peak, area = tent
