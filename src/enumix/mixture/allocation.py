"""From each class's log density, its share included, to the class. Arguments are (classes,) lanes."""

from enumix.numerics.arrays import Array
from enumix.numerics.binomial import binomial
from enumix.numerics.functions import double, exp, log, maximum, minimum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes, total, where
from enumix.numerics.variates import uniform

MAX_CLASSES = 21  # one more than can be fitted, for the test of the largest count


@step
def _highest(density: Lanes) -> Lanes:
    top = density[0]
    for g in range(1, len(density)):
        top = maximum(density[g], top)
    return top


@step
def to_odds(density: Lanes, odds: Lanes) -> tuple[Lanes, Lanes]:
    """Set float32 `odds` to each class's density over the highest. Returns the highest log density, and their sum."""
    top, mass = _highest(density), single(0.0)
    for g in range(len(density)):
        odds[g] = exp(single(density[g] - top))
        mass += odds[g]
    return top, mass


@step
def to_probabilities(density: Lanes, chances: Lanes) -> Lanes:
    """The class probabilities in full precision, as an optimiser needs. Returns the log of the mixture's density."""
    top, mass = _highest(density), double(0.0)
    for g in range(len(density)):
        chances[g] = exp(density[g] - top)
        mass += chances[g]
    inverse = 1.0 / mass
    for g in range(len(density)):
        chances[g] *= inverse
    return top + log(mass)


@step
def draw_class(odds: Lanes, mass: Lanes, persons: Lanes, stream: Array, member: Lanes) -> None:
    """Set `member` to `persons` for one class drawn by the odds, and to 0 for the others."""
    target, last = uniform(stream) * mass, len(member) - 1
    reached = single(0.0)
    for g in range(last):
        reached += odds[g]
        member[g] = where(target <= reached, persons, 0.0)
        persons -= member[g]
    member[last] = persons


@step
def divide_crowd(persons: Lanes, stream: Array, members: Lanes) -> None:
    """Turn the class probabilities in `members` into multinomial counts: each class takes a binomial of those left."""
    rest, last = double(1.0), len(members) - 1
    for g in range(last):
        chance = members[g]
        members[g] = binomial(stream, persons, minimum(chance / rest, 1.0))
        persons -= members[g]
        rest = maximum(rest - chance, 0.0)
    members[last] = persons


@step
def class_size(members: Array, g: int) -> float:
    """From `members` (classes, places)."""
    size = double(0.0)
    for block in as_lanes(members[g]):
        size += block
    return total(size)


@step
def of_drawn_class(values: Lanes, member: Lanes) -> Lanes:
    """In each lane, the entry of `values` (classes,) for the class that `member` marks."""
    value = values[0]
    for g in range(1, len(member)):
        value = where(member[g] > 0.5, values[g], value)
    return value
