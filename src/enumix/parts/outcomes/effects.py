"""Draws of a block's random effects, as the u of their normal approximation z = mode + U u."""

from enumix.numerics.arrays import Array
from enumix.numerics.functions import exp, log, single
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, scratch, where
from enumix.numerics.variates import normal, uniform
from enumix.parts.outcomes.densities import log_density
from enumix.parts.outcomes.integration import effects_at, half_square
from enumix.parts.outcomes.records import MOST_EFFECTS, Form

LOGISTIC_SCALE = 0.62  # of the proposals: close to a standard normal, with the heavier tails that a floor calls for
WIDE = 4.0  # times that, in every other proposal: a mode next to a wall says little of the posterior's width


@step
def draw_approximately(form: Form, u: Lanes, stream: Array) -> None:
    for k in range(form.effects):
        u[k] = normal(stream)


@step
def _log_proposal(form: Form, u: Lanes, scale: float) -> Lanes:
    """Up to a constant."""
    distance, product = single(0.0), single(1.0)
    for k in range(form.effects):
        distance += abs(u[k]) / scale
        product *= 1.0 + exp(-abs(u[k]) / scale)
    return -distance - 2.0 * log(product)


@subroutine
def move_effects(form: Form, rows: Lanes, found: Lanes, u: Lanes, turns: int, stream: Array) -> None:
    """Move `u` (3,) by so many Metropolis steps, with independent logistic proposals."""
    trial, current = scratch(single(0.0), MOST_EFFECTS), single(0.0)
    for k in range(MOST_EFFECTS):
        trial[k] = u[k]
    for turn in range(turns + 1):
        scale = LOGISTIC_SCALE * (1.0 if turn % 2 else WIDE)
        for k in range(form.effects if turn else 0):
            below = uniform(stream)
            trial[k] = scale * log(below / (1.0 - below))
        z = effects_at(found, (trial[0], trial[1], trial[2]))
        height = log_density(form.kind, rows, z) - half_square(z)
        gain = height - current + _log_proposal(form, u, scale) - _log_proposal(form, trial, scale)
        taken = (log(uniform(stream)) < gain) | (single(turn) == 0.0)
        current = where(taken, height, current)
        for k in range(form.effects):
            u[k] = where(taken, trial[k], u[k])
