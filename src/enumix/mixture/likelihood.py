"""The marginal and conditional log-likelihood of each person, and the class probabilities, at any draws."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from enumix.errors import FitError
from enumix.mixture.arrays import PartTable
from enumix.mixture.part import Part
from enumix.mixture.points import Points
from enumix.mixture.pointwise import RUN, Request, Results, fill_results
from enumix.numerics import interrupts
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros
from enumix.numerics.variates import new_stream
from enumix.posterior.blocks import Block, spans
from enumix.posterior.thinning import evenly, exactly

CHECKED_PERSONS = 32  # of each kind: spread evenly, and worst fitted
RECHECKED_PERSONS = 512
RMS_ERROR, LARGEST_ERROR, LEAST_BIAS = 1e-3, 1e-2, 2e-5  # in a person's log-likelihood
MOST_DRAWN, COPIES = 20_000, 16  # past so many persons, a row of counts is drawn for only so many times


def _rows(rows: int, draws: int) -> Array:
    """Unfilled, and starting on a cache line: sixteen draws that straddle two take twice as long to store."""
    memory = np.empty(rows * draws + WIDTH, np.float32)
    skip = -memory.ctypes.data % 64 // memory.itemsize
    return memory[skip : skip + rows * draws].reshape(rows, draws)


def _beyond_rounding(coarse: Array, fine: Array) -> Array:
    rounding = 2 * np.spacing(np.abs(fine))
    return coarse - fine - np.clip(coarse - fine, -rounding, rounding)


class Evaluation(NamedTuple):
    results: Results
    scorers: tuple[Any, ...]  # with their tallies
    visits: Array  # the distinct points, rising


class Pointwise:
    """At the draws `theta` (draws, classes, columns)."""

    def __init__(self, parts: Sequence[Part], table: PartTable, points: Points, theta: Array) -> None:
        self._parts, self._table, self._points = parts, table, points
        self.theta, self.level = np.ascontiguousarray(theta, dtype=np.float64), 0
        self._everyone = np.arange(len(points.weights))
        if (levels := max(len(part.fineness) for part in parts)) > 1:
            self._refine(levels)

    def evaluate(
        self,
        points: Array,
        theta: Array,
        *,
        marginal: bool = True,
        membership: bool = False,
        stream: Array | None = None,
        expected: bool = False,
    ) -> Evaluation:
        """With a `stream`, each entry of `points` also gets a row of the conditional likelihood, so they may repeat."""
        interrupts.check()
        visits, visit = np.unique(points, return_inverse=True)
        draws, classes, _ = theta.shape
        results = Results(
            _rows(len(visits) * marginal, draws),
            lane_zeros(len(visits) * membership, classes),
            _rows(0 if stream is None else len(points), draws),
            np.empty((len(visits) * expected, draws), np.float32),
        )
        store = lane_zeros(self._table.size)
        scorers = tuple(
            part.scorer(own, visits, part.fineness[min(self.level, len(part.fineness) - 1)])
            for part, own in zip(self._parts, self._table.views(store), strict=True)
        )
        order = self._parts[-1].visiting_order(visits)
        runs = self._runs(visits[order], conditional=stream is not None)
        copies = np.append(0, np.cumsum(np.bincount(visit))), np.argsort(visit, kind="stable")
        stream = np.zeros(1, np.uint64) if stream is None else stream
        fill_results(scorers, Request(theta, self._table.index, store, visits, order, runs, *copies, stream), results)
        return Evaluation(results, scorers, visits)

    def _runs(self, points: Array, *, conditional: bool) -> Array:
        """Where each run of these points begins, and the last ends. For `conditional`, a run keeps to one pattern."""
        begins = np.arange(len(points) + 1) % RUN == 0
        for part in self._parts[1:] if conditional else ():
            begins[1:-1] |= np.diff(part.scoring_patterns[points]) != 0
        begins[-1] = True
        return np.flatnonzero(begins)

    def _marginal(self, points: Array, theta: Array) -> Array:
        return self.evaluate(points, theta).results.marginal

    def _refine(self, levels: int) -> None:
        """Take the coarsest quadrature that a finer one confirms, on a sample of persons and draws."""
        everyone, sizes = self._everyone, self._parts[-1].sizes
        bias = max(self._parts[-1].total_error / self._points.weights.sum(), LEAST_BIAS)
        theta = exactly(self.theta, WIDTH)
        fit = self._marginal(everyone, theta).mean(axis=1) / sizes
        typical = evenly(everyone, CHECKED_PERSONS)
        who = np.unique(np.concatenate([typical, np.argsort(fit)[:CHECKED_PERSONS], np.argsort(sizes)[[0, -1]]]))
        coarse = self._marginal(who, theta)
        for finer in range(1, levels):
            self.level = finer
            fine = self._marginal(who, theta)
            error = _beyond_rounding(coarse, fine)
            usual = error[np.isin(who, typical)]
            if (
                np.sqrt(np.mean(usual**2)) <= RMS_ERROR
                and np.abs(error).max() <= LARGEST_ERROR
                and (abs(usual.mean()) <= bias or abs(self._mean_error(theta)) <= bias)
            ):
                self.level -= 1
                return
            coarse = fine
        if not np.abs(error).max() <= LARGEST_ERROR:
            raise FitError("the quadrature of the marginal likelihood does not settle, even at its finest")

    def _mean_error(self, theta: Array) -> float:
        """Of the next coarser rule, in more persons, since that of a few is often too large by chance."""
        who, coarser = evenly(self._everyone, RECHECKED_PERSONS), copy.copy(self)
        coarser.level -= 1
        return float(_beyond_rounding(coarser._marginal(who, theta), self._marginal(who, theta)).mean())

    def marginal_with_membership(self) -> Iterator[tuple[Block, Array]]:
        """Blocks that lack a plug-in, each with its class probabilities (points, classes), averaged over the draws."""
        for span in spans(len(self._everyone), max(len(self.theta), WIDTH * self._table.size)):
            results = self.evaluate(self._everyone[span], self.theta, membership=True).results
            chances = results.membership.sum(axis=-1)
            chances /= chances.sum(axis=1, keepdims=True)
            yield Block("marginal", results.marginal, self._points.weights[span], None), chances

    def membership(self) -> Array:
        return np.concatenate([chances for _, chances in self.marginal_with_membership()])

    def blocks(self, rng: np.random.Generator | None) -> Iterator[Block]:
        """Marginal points are the mixture's. Conditional ones are persons: the ids, each repeated by its count."""
        points, mean = self._points, self.theta.mean(axis=0, keepdims=True)
        together = rng is not None and points.are_persons
        for span in self._spans(len(self._everyone)):
            who = self._everyone[span]
            found = self.evaluate(who, self.theta, stream=new_stream(rng) if rng and together else None)
            at_mean = self._marginal(who, mean)[:, 0].astype(float)
            yield Block("marginal", found.results.marginal, points.weights[span], at_mean)
            if together:
                yield Block("conditional", found.results.conditional, points.weights[span], self._plug_in(found))
        if rng is not None and not together:
            yield from self._conditional_blocks(rng)

    def _conditional_blocks(self, rng: np.random.Generator) -> Iterator[Block]:
        """In a huge table of counts, a few copies of a row stand for all its persons, and the cost follows the rows.

        A copy's drawn class then counts w times in the deviance, where w persons' would vary sqrt(w) times as much.
        """
        counts = self._points.counts
        pooled = counts.sum() > MOST_DRAWN and counts.max() > COPIES
        copies = np.minimum(counts, COPIES) if pooled else counts
        row = np.repeat(np.arange(len(counts)), copies)
        rank = np.arange(len(row)) - (np.cumsum(copies) - copies)[row]
        weights, point = (counts[row] + rank) // copies[row], self._points.of_id[row]
        for span in self._spans(len(row)):
            found = self.evaluate(point[span], self.theta, marginal=False, stream=new_stream(rng), expected=pooled)
            values, visit, own = found.results.conditional, np.searchsorted(found.visits, point[span]), weights[span]
            excess = (own - np.sqrt(own)) @ (values - found.results.expected[visit]) if pooled else None
            yield Block("conditional", values, own, self._plug_in(found)[visit], excess)

    def _spans(self, points: int) -> Iterator[slice]:
        """A scorer may tally as many lanes for a point as `theta` has columns."""
        return spans(points, max(len(self.theta), WIDTH * self.theta.shape[2]))

    def _plug_in(self, found: Evaluation) -> Array:
        total = np.zeros(len(found.visits))
        for part, scorer, own in zip(self._parts, found.scorers, self._table.slices, strict=True):
            total += part.plug_in(scorer, found.visits, self.theta[..., own])
        return total
