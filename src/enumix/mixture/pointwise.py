"""Both log-likelihoods of each point, sixteen draws at a time.

The marginal one sums over the classes and integrates over any latent values. For the conditional one, a class and
then those values are drawn afresh at each `theta`. That is a draw from the joint posterior, whichever engine found it.
"""

from typing import Any, NamedTuple

from enumix.mixture.allocation import MAX_CLASSES, draw_class, to_odds
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane, lane_numbers, scratch, where
from enumix.numerics.methods import generic, on_each
from enumix.numerics.prefetch import prefetch

prepare, add_point_density, conditional, tally = map(on_each, ("prepare", "add_point_density", "conditional", "tally"))
expected_conditional = on_each("expected_conditional")

RUN = 16  # visits at most


class Request(NamedTuple):
    theta: Array  # (draws, classes, columns)
    in_store: Array  # (classes, columns) where each stands in `store`
    store: Array  # (size, 16) the scorers' `theta`
    visits: Array  # the points
    order: Array  # in which to take the visits
    first_visit: Array  # (runs + 1,) where each run begins in `order`
    first_copy: Array  # (visits + 1,) where each visit's rows begin in `copies`
    copies: Array  # rows of `Results.conditional`
    stream: Array


class Results(NamedTuple):
    """What is not wanted has no rows."""

    marginal: Array  # (visits, draws) float32
    membership: Array  # (visits, classes, 16) the class probabilities, summed over the draws in each lane
    conditional: Array  # (copies, draws) float32
    expected: Array  # (visits, draws) float32: the mean of `conditional` over what it draws


@step
def _store(out: Array, block: int, value: Lanes) -> None:
    if (block + 1) * WIDTH <= len(out):
        prefetch(out, (block + 2) * WIDTH)  # Every other row is written before this one is met again.
        as_lanes(out)[block] = single(value)
    else:
        for draw in range(block * WIDTH, len(out)):
            out[draw] = lane(value, draw - block * WIDTH)


@step
def _load(request: Request, block: int) -> None:
    """Past the last draw, lanes repeat it."""
    theta, index = request.theta, request.in_store
    for place in range(WIDTH):
        draw = theta[min(block * WIDTH + place, len(theta) - 1)]
        for g in range(index.shape[0]):
            for column in range(index.shape[1]):
                request.store[index[g, column], place] = draw[g, column]


@step
def _set_chances(odds: Lanes, mass: Lanes, counted: Lanes, chances: Lanes) -> None:
    share = counted * double(1.0 / mass)
    for g in range(len(chances)):
        chances[g] = share * double(odds[g])


@step
def _add_membership(results: Results, visit: int, odds: Lanes, mass: Lanes, counted: Lanes) -> None:
    chances = scratch(double(0.0), MAX_CLASSES)[: len(odds)]
    _set_chances(odds, mass, counted, chances)
    for g in range(len(odds)):
        as_lanes(results.membership)[visit, g] += chances[g]


@generic
def fill_results(scorers: tuple[Any, ...], request: Request, results: Results) -> None:
    """Each step is done for a whole run of visits before the next begins.

    One visit is a long chain of steps that wait for each other, and only in short loops can the processor overlap them.
    """
    draws, classes, _ = request.theta.shape
    density = scratch(double(0.0), (MAX_CLASSES, RUN))[:classes]
    odds = scratch(single(0.0), (MAX_CLASSES, RUN))[:classes]
    top, mass = scratch(double(0.0), RUN), scratch(single(0.0), RUN)
    chances, member = scratch(double(0.0), MAX_CLASSES)[:classes], scratch(double(0.0), MAX_CLASSES)[:classes]
    member[0] = 1.0
    for block in range((draws + WIDTH - 1) // WIDTH):
        _load(request, block)
        prepare(scorers)
        counted = where(lane_numbers() < draws - block * WIDTH, 1.0, 0.0)
        for run in range(len(request.first_visit) - 1):
            visits = request.order[request.first_visit[run] : request.first_visit[run + 1]]
            for k in range(len(visits)):
                add_point_density(scorers, request.visits[visits[k]], density[:, k])
            for k in range(len(visits)):
                if classes > 1:
                    top[k], mass[k] = to_odds(density[:, k], odds[:, k])
                else:
                    top[k], mass[k], odds[0, k] = density[0, k], single(1.0), single(1.0)
            for k in range(len(visits) if len(results.marginal) else 0):
                _store(results.marginal[visits[k]], block, top[k] + double(log(mass[k])) if classes > 1 else top[k])
            for k in range(len(visits) if len(results.membership) else 0):
                _add_membership(results, visits[k], odds[:, k], mass[k], counted)

            for k in range(len(visits) if len(results.conditional) else 0):
                visit, point = visits[k], request.visits[visits[k]]
                for copy in range(request.first_copy[visit], request.first_copy[visit + 1]):
                    if classes > 1:
                        draw_class(odds[:, k], mass[k], double(1.0), request.stream, member)
                    value = conditional(scorers, point, member, request.stream)
                    _store(results.conditional[request.copies[copy]], block, value)
                _set_chances(odds[:, k], mass[k], counted, chances)
                if len(results.expected):
                    _store(results.expected[visit], block, double(expected_conditional(scorers, point, chances)))
                tally(scorers, visit, point, chances, counted)
