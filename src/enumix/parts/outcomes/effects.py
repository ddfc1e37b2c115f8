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


@step
def draw_approximately(form: Form, u: Lanes, stream: Array) -> None:
    for k in range(form.effects):
        u[k] = normal(stream)


@subroutine
def move_effects(form: Form, rows: Lanes, found: Lanes, u: Lanes, turns: int, stream: Array) -> None:
    """Move `u` (3,) by so many Metropolis steps, with independent proposals."""
    trial, current = scratch(single(0.0), MOST_EFFECTS), single(0.0)
    for k in range(MOST_EFFECTS):
        trial[k] = u[k]
    for turn in range(turns + 1):
        proposal = single(1.0)
        for k in range(form.effects):
            if turn:
                below = uniform(stream)
                trial[k] = LOGISTIC_SCALE * log(below / (1.0 - below))
            tail = exp(abs(trial[k]) * (-1.0 / LOGISTIC_SCALE))
            proposal *= tail / ((1.0 + tail) * (1.0 + tail))
        z = effects_at(found, (trial[0], trial[1], trial[2]))
        weight = log_density(form.kind, rows, z) - half_square(z) - log(proposal + 1e-30)
        taken = ~(log(uniform(stream)) >= weight - current) if turn else proposal >= 0.0
        current = where(taken, weight, current)
        for k in range(form.effects):
            u[k] = where(taken, trial[k], u[k])
