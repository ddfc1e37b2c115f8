"""Short climbs by EM from many starts, one start in each lane. A lane whose climb has ended takes the next start.

This is for parts that look their densities up in tables, where persons in lanes would gain little. The work on persons
is in float32, which is enough to tell which climbs deserve to be finished.
"""

import math
from typing import Any, NamedTuple

from enumix.mixture.allocation import to_odds
from enumix.mixture.ascent import FIRST_LEAP, copy, leap, next_longest
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log
from enumix.numerics.jit import subroutine
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane, lane_numbers, scratch, where
from enumix.numerics.methods import generic, on_each

prepare, add_log_density, add_members, m_step, mend = map(
    on_each, ("prepare", "add_log_density", "add_members", "m_step", "mend")
)

BATCH = 64  # places, whose densities stay in the fastest cache
FAST = 1.5  # the length of a leap where each EM step leaves a third of the way
IDLE = -1


class LaneAscent(NamedTuple):
    weights: Array  # (places,) the persons at each
    path: Array  # (4, size of theta) lanes, as in `Ascent`
    density: Array  # (classes, BATCH) float32 lanes: log densities, and then expected members
    thetas: Array  # (starts, size of theta) each start, and then where its climb ended
    reached: Array  # (starts,) the log-likelihood one EM step before that


@subroutine
def _em_step(climbers: tuple[Any, ...], weights: Array, density: Array) -> Lanes:
    """Returns the log-likelihood before the step."""
    prepare(climbers)
    log_likelihood = double(0.0)
    for first in range(0, len(weights), BATCH):
        places = min(BATCH, len(weights) - first)
        add_log_density(climbers, first, places, density)
        for place in range(places):
            persons, members = weights[first + place], as_lanes(density)[:, place]
            top, mass = to_odds(members, members)
            log_likelihood += persons * double(top + log(mass))
            scale = persons / mass
            for g in range(len(members)):
                members[g] *= scale
        add_members(climbers, first, places, density)
    return log_likelihood - m_step(climbers)


@generic
def climb_in_lanes(climbers: tuple[Any, ...], ascent: LaneAscent, cycles: int, tolerance: float) -> None:
    """A cycle is that of `ascent._em`."""
    weights, path, density, thetas, reached = ascent
    theta, lanes, waiting, running = path[0], as_lanes(path), 0, 0
    height, longest = double(-math.inf), double(FIRST_LEAP)
    start, cycles_left = scratch(0, WIDTH), scratch(0, WIDTH)
    for k in range(WIDTH):
        start[k] = IDLE
    while True:
        for k in range(WIDTH):
            if start[k] == IDLE and waiting < len(thetas):
                for entry in range(len(theta)):
                    theta[entry, k] = thetas[waiting, entry]
                start[k], cycles_left[k], waiting, running = waiting, cycles, waiting + 1, running + 1
                is_new = lane_numbers() == k
                height, longest = where(is_new, -math.inf, height), where(is_new, FIRST_LEAP, longest)
        if not running:
            return
        copy(lanes[0], lanes[1])
        _em_step(climbers, weights, density)
        copy(lanes[0], lanes[2])
        stepped = _em_step(climbers, weights, density)
        copy(lanes[0], lanes[3])
        length = leap(lanes, longest)
        mend(climbers)
        leapt = _em_step(climbers, weights, density)
        is_safe = leapt >= stepped
        for entry in range(len(theta)):
            lanes[0, entry] = where(is_safe, lanes[0, entry], lanes[3, entry])
        before, height = height, where(is_safe, leapt, stepped)
        # A leap that is short of its own accord shows that EM converges fast. Less is then left than the leap gained.
        gain = where((length < FAST) & (length < longest), abs(leapt - stepped), height - before)
        longest = next_longest(longest, length, is_safe)
        for k in range(WIDTH):
            cycles_left[k] -= 1
            if start[k] != IDLE and not (cycles_left[k] and lane(gain, k) >= tolerance):
                for entry in range(len(theta)):
                    thetas[start[k], entry] = theta[entry, k]
                reached[start[k]] = lane(height, k) if math.isfinite(lane(height, k)) else -math.inf
                start[k], running = IDLE, running - 1
