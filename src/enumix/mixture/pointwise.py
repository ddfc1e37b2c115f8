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

prepare, add_point_density, conditional, tally = map(on_each, ("prepare", "add_point_density", "conditional", "tally"))
expected_conditional = on_each("expected_conditional")


class Request(NamedTuple):
    theta: Array  # (draws, classes, columns)
    in_store: Array  # (classes, columns) where each stands in `store`
    store: Array  # (size, 16) the scorers' `theta`
    visits: Array  # the points
    order: Array  # in which to take the visits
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


@generic
def fill_results(scorers: tuple[Any, ...], request: Request, results: Results) -> None:
    draws, classes, _ = request.theta.shape
    density, chances = scratch(double(0.0), MAX_CLASSES)[:classes], scratch(double(0.0), MAX_CLASSES)[:classes]
    member, odds = scratch(double(0.0), MAX_CLASSES)[:classes], scratch(single(0.0), MAX_CLASSES)[:classes]
    member[0] = 1.0
    for block in range((draws + WIDTH - 1) // WIDTH):
        _load(request, block)
        prepare(scorers)
        counted = where(lane_numbers() < draws - block * WIDTH, 1.0, 0.0)
        for visit in request.order:
            point = request.visits[visit]
            add_point_density(scorers, point, density)
            top, mass = to_odds(density, odds)
            if len(results.marginal):
                _store(results.marginal[visit], block, top + double(log(mass)))
            if not len(results.membership) + len(results.conditional):
                continue
            share = counted * double(1.0 / mass)
            for g in range(classes):
                chances[g] = share * double(odds[g])
            for g in range(classes if len(results.membership) else 0):
                as_lanes(results.membership)[visit, g] += chances[g]
            if not len(results.conditional):
                continue

            for copy in request.copies[request.first_copy[visit] : request.first_copy[visit + 1]]:
                if classes > 1:
                    draw_class(odds, mass, double(1.0), request.stream, member)
                _store(results.conditional[copy], block, conditional(scorers, point, member, request.stream))
            if len(results.expected):
                _store(results.expected[visit], block, double(expected_conditional(scorers, point, chances)))
            tally(scorers, visit, point, chances, counted)
