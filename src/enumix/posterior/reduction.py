"""From blocks of pointwise log-likelihoods to the criteria. Memory does not grow with persons times draws."""

from collections.abc import Iterable, Mapping

import numpy as np

from enumix.errors import FitError
from enumix.numerics.arrays import Array
from enumix.posterior.blocks import Block, Likelihood
from enumix.posterior.criteria import POSTERIOR, Reduced, Row, rows
from enumix.posterior.moments import moments
from enumix.posterior.pareto import smoothed, tail_length


class _Collector:
    """One likelihood's blocks so far."""

    def __init__(self) -> None:
        self.pointwise: list[tuple[Array, ...]] = []
        self.plug_in: list[Array | None] = []
        self.by_draw = np.zeros((3, 1))

    def add(self, block: Block) -> None:
        values = np.ascontiguousarray(block.values, dtype=np.float32)
        draws = values.shape[1]
        if draws < 2:
            raise FitError("the criteria need at least two draws")
        found = moments(values, block.weights, tail_length(draws) + 1)
        self.pointwise.append(
            (block.weights, found.mean, found.variance, found.predictive, found.harmonic, *smoothed(found, draws))
        )
        self.plug_in.append(block.plug_in)
        self.by_draw = self.by_draw + found.by_draw
        if block.excess is not None:
            self.by_draw[0] += 2 * block.excess

    def reduced(self, likelihood: Likelihood, parameters: int | None) -> Reduced:
        weights, mean, variance, predictive, raw, left_out, k = map(np.concatenate, zip(*self.pointwise, strict=True))
        given = [part for part in self.plug_in if part is not None]
        plug_in = np.concatenate(given, dtype=np.float64) if len(given) == len(self.plug_in) else None
        deviance, waic, loo = self.by_draw
        pointwise = weights, mean, variance, predictive, raw, left_out, k, plug_in
        return Reduced(likelihood, *pointwise, deviance, waic, loo, parameters)


def reduce_blocks(blocks: Iterable[Block], parameters: int | None = None) -> dict[Likelihood, Reduced]:
    """What the criteria need of each likelihood, the marginal first. Raises FitError if a value is not finite."""
    collectors: dict[Likelihood, _Collector] = {}
    for block in blocks:
        collectors.setdefault(block.likelihood, _Collector()).add(block)
    return {kind: collectors[kind].reduced(kind, parameters) for kind in sorted(collectors, reverse=True)}


def rows_of(reduced: Mapping[Likelihood, Reduced]) -> list[Row]:
    return [row for likelihood, each in reduced.items() for row in rows(POSTERIOR, each, likelihood)]


def criteria_rows(blocks: Iterable[Block]) -> list[Row]:
    """Every posterior criterion of every likelihood among the blocks."""
    return rows_of(reduce_blocks(blocks))
