"""What the steps of independent and of correlated indicators have in common."""

from typing import Any, NamedTuple

from enumix.mixture.allocation import of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes
from enumix.numerics.methods import on_each

TINY = 1e-12  # keeps an empty class's estimates, and a collapsed variance's logarithm, finite

add_person_density = on_each("add_person_density")


class Scores(NamedTuple):
    """The indicators in working units."""

    values: Array  # (indicators, places) NaN where missing, and at the spare places
    constants: Array  # (places,) the part of a person's log density that is the same in every class
    incomplete: Array  # the places of the persons with a missing value


class Derivatives(NamedTuple):
    """How the sum of members times log density changes with the persons' values, which a transformation moves."""

    first: Array  # (indicators, places) its derivative in each observed value
    precisions: Array  # (classes, indicators, indicators) minus the second derivatives, for one member


class Tallies(NamedTuple):
    """A scorer's room, all in lanes."""

    person: Array  # (indicators + 1,) the values of the point in hand, and then its constant
    given: Array  # (classes,) its log density in each class
    sums: Array  # (visits, leading columns of theta) of its own class's parameters, over the draws


# Methods of both scorers. Named tuples cannot inherit them.


@step
def add_point_density(scorer: Any, point: int, density: Lanes) -> None:
    person, scores = as_lanes(scorer.tallies.person), scorer.scores
    for j in range(len(scores.values)):
        person[j] = double(scores.values[j, point])
    person[len(scores.values)] = double(scores.constants[point])
    add_person_density((scorer,), point, density)


@step
def conditional(scorer: Any, point: int, member: Lanes, stream: Array) -> Lanes:
    return of_drawn_class(as_lanes(scorer.tallies.given), member)


@step
def tally(scorer: Any, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
    theta, sums = as_lanes(scorer.theta), as_lanes(scorer.tallies.sums)
    for column in range(sums.shape[1]):
        own = sums[visit, column]
        for g in range(len(chances)):
            own += chances[g] * theta[g, column]
        sums[visit, column] = own
