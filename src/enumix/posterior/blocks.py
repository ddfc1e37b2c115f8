"""The pointwise log-likelihood, a block of persons at a time, so that memory does not grow with the sample."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from enumix.numerics.arrays import Array

type Likelihood = Literal["marginal", "conditional"]

BLOCK_VALUES = 1 << 22


class Block(NamedTuple):
    """Consecutive points of one likelihood. A point is a person or, where it has a weight, identical persons."""

    likelihood: Likelihood
    values: Array  # (points, draws) float32, each point's draws adjacent, chain after chain
    weights: Array  # (points,) int64: the persons that each point stands for
    plug_in: Array | None  # (points,) the log-likelihood at the posterior mean
    excess: Array | None = None  # (draws,) by how much the weighted sum of `values` overstates the persons' total


def spans(points: int, draws: int) -> Iterator[slice]:
    """Cut `points` into blocks of bounded size."""
    step = max(1, BLOCK_VALUES // draws)
    return (slice(first, min(first + step, points)) for first in range(0, points, step))
