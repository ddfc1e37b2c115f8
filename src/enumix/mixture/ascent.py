"""Two ways up the likelihood: EM with squared extrapolation (Varadhan and Roland 2008), and quasi-Newton steps."""

import math
from typing import Any, NamedTuple

from enumix.mixture.allocation import MAX_CLASSES, class_size, to_odds, to_probabilities
from enumix.mixture.arrays import Allocation
from enumix.mixture.quasi_newton import MEMORY, History, dot, find_direction
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum, minimum, single
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, scratch, sqrt, total, where
from enumix.numerics.methods import generic, on_each

add_log_density, m_step, mend, place, add_score = map(
    on_each, ("add_log_density", "m_step", "mend", "place", "add_score")
)

FIRST_LEAP = 4.0  # at most, in EM steps
LONGEST_MOVE = 2.0  # of any free coordinate, in one step
TRIALS = 14  # of one line search


class Ascent(NamedTuple):
    """Flat stores of all parts' arrays. A position is the free coordinates, with those that classes share once."""

    allocation: Allocation
    rough: bool  # whether class probabilities in float32 will do
    path: Array  # (4, size of theta): theta itself, and EM's last three points, of which the last is `Climb.safe`
    free: Array
    score: Array
    source: Array  # (classes, coordinates) each free coordinate's place in a position
    in_store: Array  # likewise, in `free` and `score`
    vectors: Array  # (5, size of a position): the position, its gradient, a trial, its gradient, and the direction
    history: History


@step
def copy(source: Array, target: Array) -> None:
    for k in range(len(source)):
        target[k] = source[k]


@subroutine
def _e_step(climbers: tuple[Any, ...], allocation: Allocation, rough: bool) -> float:
    """Set the expected members. Returns the log-likelihood."""
    add_log_density(climbers, allocation.density)
    weights, log_likelihood, odds = as_lanes(allocation.weights), double(0.0), scratch(single(0.0), MAX_CLASSES)
    for block in range(len(weights)):
        density = as_lanes(allocation.density_blocks)[:, block]
        members = as_lanes(allocation.members_blocks)[:, block]
        if rough:
            top, mass = to_odds(density, odds)
            log_likelihood += weights[block] * (top + double(log(mass)))
            scale = single(weights[block]) / mass
            for g in range(len(members)):
                members[g] = double(odds[g] * scale)
        else:
            log_likelihood += weights[block] * to_probabilities(density, members)
            for g in range(len(members)):
                members[g] *= weights[block]
    return total(log_likelihood)


@subroutine
def _m_step(climbers: tuple[Any, ...], allocation: Allocation) -> None:
    m_step(climbers, allocation.members)


@step
def leap(path: Lanes, longest: Lanes) -> Lanes:
    """Extrapolate from EM's three points to `theta`, and give the length of the leap. For scalars or lanes."""
    travel = bend = 0.0
    for k in range(path.shape[1]):
        move, turn = path[2, k] - path[1, k], path[3, k] - 2.0 * path[2, k] + path[1, k]
        travel, bend = travel + move * move, bend + turn * turn
    length = minimum(maximum(sqrt(travel / (bend + 1e-300)), 1.0), longest)
    for k in range(path.shape[1]):
        first, second, third = path[1, k], path[2, k], path[3, k]
        path[0, k] = first + 2.0 * length * (second - first) + length * length * (third - 2.0 * second + first)
    return length


@step
def next_longest(longest: Lanes, length: Lanes, was_safe: Lanes) -> Lanes:
    """The limit on leaps grows when it held back a safe one, and shrinks after one that did harm."""
    return where(was_safe, where(length == longest, 4.0 * longest, longest), maximum(0.25 * length, 1.0))


@step
def _em(climbers: tuple[Any, ...], ascent: Ascent, cycles: int, tolerance: float) -> float:
    """Each cycle takes two EM steps, leaps along them, and steps once more if that did no harm."""
    allocation, path, reached, longest = ascent.allocation, ascent.path, -math.inf, FIRST_LEAP
    for cycle in range(cycles + 1):
        before, reached = reached, _e_step(climbers, allocation, ascent.rough)
        if cycle == cycles or not reached - before >= tolerance:
            break
        copy(path[0], path[1])
        _m_step(climbers, allocation)
        copy(path[0], path[2])
        stepped = _e_step(climbers, allocation, ascent.rough)
        _m_step(climbers, allocation)
        copy(path[0], path[3])
        length = leap(path, longest)
        mend(climbers)
        is_safe = _e_step(climbers, allocation, ascent.rough) >= stepped
        if is_safe:
            _m_step(climbers, allocation)
        else:
            copy(path[3], path[0])
        longest = next_longest(longest, length, is_safe)
    return reached


@subroutine
def _evaluate(climbers: tuple[Any, ...], ascent: Ascent, position: Array, gradient: Array) -> float:
    """Move `theta` to a position. Returns the log-likelihood there, and sets its gradient."""
    source, index = ascent.source, ascent.in_store
    for g in range(source.shape[0]):
        for k in range(source.shape[1]):
            ascent.free[index[g, k]] = position[source[g, k]]
            ascent.score[index[g, k]] = gradient[source[g, k]] = 0.0
    place(climbers)
    log_likelihood = _e_step(climbers, ascent.allocation, ascent.rough)
    add_score(climbers, ascent.allocation.members)
    for g in range(source.shape[0]):
        for k in range(source.shape[1]):
            gradient[source[g, k]] += ascent.score[index[g, k]]
    return log_likelihood


@step
def _guess_curvature(ascent: Ascent) -> None:
    """A coordinate's curvature is about the number of persons to whom it applies."""
    scale = ascent.history.scale
    for k in range(len(scale)):
        scale[k] = 2.0
    for g in range(len(ascent.source)):
        size = class_size(ascent.allocation.members, g)
        for k in ascent.source[g]:
            scale[k] += size
    for k in range(len(scale)):
        scale[k] = 1.0 / scale[k]


@step
def _line_search(climbers: tuple[Any, ...], ascent: Ascent, height: float) -> float:
    """Bisect for a trial that meets Wolfe's conditions. Returns its log-likelihood, or minus infinity if none rose."""
    vectors, widest = ascent.vectors, 1e-300
    position, trial, direction = vectors[0], vectors[2], vectors[4]
    for k in range(len(position)):
        widest = max(widest, abs(direction[k]))
    slope, most = dot(vectors[1], direction), LONGEST_MOVE / widest
    low, high, length = 0.0, math.inf, min(1.0, most)
    for attempt in range(TRIALS):
        for k in range(len(position)):
            trial[k] = position[k] + length * direction[k]
        reached = _evaluate(climbers, ascent, trial, vectors[3])
        if not height + 1e-4 * length * slope <= reached < math.inf:
            if length * slope < 1e-9:
                break
            high, length = length, low + (length - low) * (0.5 if low else 0.3)
        elif dot(vectors[3], direction) > 0.9 * slope and length < most and attempt < 4:
            low, length = length, min(3.0 * length, most) if high == math.inf else 0.5 * (length + high)
        else:
            return reached
    return -math.inf


@step
def _quasi_newton(climbers: tuple[Any, ...], ascent: Ascent, steps: int, tolerance: float) -> float:
    """From the position in `vectors[0]`, until two steps running gain less than `tolerance`."""
    history, vectors, recorded, stalled = ascent.history, ascent.vectors, 0, 0
    height = _evaluate(climbers, ascent, vectors[0], vectors[1])
    _guess_curvature(ascent)
    for _ in range(steps if math.isfinite(height) else 0):
        find_direction(history, recorded, vectors[1], vectors[4])
        reached = _line_search(climbers, ascent, height)
        if reached < height:
            height = _evaluate(climbers, ascent, vectors[0], vectors[1])
            if not recorded or stalled:
                break
            recorded, stalled = 0, 1
            continue
        row = recorded % (MEMORY + 1)
        for k in range(vectors.shape[1]):
            history.moves[row, k], history.changes[row, k] = (
                vectors[2, k] - vectors[0, k],
                vectors[1, k] - vectors[3, k],
            )
        history.products[0, row] = dot(history.moves[row], history.changes[row])
        recorded += history.products[0, row] > 1e-14
        copy(vectors[2], vectors[0])
        copy(vectors[3], vectors[1])
        _guess_curvature(ascent)
        stalled, height = stalled + 1 if reached - height < tolerance else 0, reached
        if stalled == 2:
            break
    return height


@generic
def ascend(climbers: tuple[Any, ...], ascent: Ascent, by_em: bool, steps: int, tolerance: float) -> float:
    """The log-likelihood after at most so many steps. With none, it is that of the start."""
    return _em(climbers, ascent, steps, tolerance) if by_em else _quasi_newton(climbers, ascent, steps, tolerance)
