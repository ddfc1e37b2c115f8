"""From each class's log density, share included, to the class: (classes,) lanes, changed in place."""

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, where
from enumix.numerics.variates import uniform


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
def draw_class(odds: Lanes, mass: Lanes, stream: Array, member: Lanes) -> None:
    """Set `member` to 1 for a class drawn by the odds, and 0 for the others."""
    target = uniform(stream) * mass
    last = len(odds) - 1
    waiting, reached = double(1.0), single(0.0)
    for g in range(last):
        reached += odds[g]
        member[g] = where(target <= reached, waiting, 0.0)
        waiting -= member[g]
    member[last] = waiting


@step
def to_probabilities(density: Lanes) -> Lanes:
    """The class probabilities in full precision, as an optimiser needs. Returns the log of the mixture's density."""
    top, mass = _highest(density), double(0.0)
    for g in range(len(density)):
        density[g] = exp(density[g] - top)
        mass += density[g]
    for g in range(len(density)):
        density[g] /= mass
    return top + log(mass)
