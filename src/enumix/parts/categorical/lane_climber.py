"""The items in sixteen climbs at once. `mixture/records.py` says what each method is for."""

from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum, single
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes
from enumix.parts.categorical.climber import mend_items, set_items, share_partial_answers
from enumix.parts.categorical.steps import Layout, set_chances
from enumix.priors.dirichlet import LEAST


@subroutine
def _gather(table: Lanes, codes: Array, first: int, sums: Lanes) -> None:
    """Add to each `sums[i]` the entries of `table` that `codes[:, first + i]` lists, four sums side by side."""
    for i in range(0, len(sums), 4):
        a, b, c, d = sums[i], sums[i + 1], sums[i + 2], sums[i + 3]
        for group in range(len(codes)):
            own = codes[group][first + i :]
            a, b, c, d = a + table[own[0]], b + table[own[1]], c + table[own[2]], d + table[own[3]]
        sums[i], sums[i + 1], sums[i + 2], sums[i + 3] = a, b, c, d


@subroutine
def _scatter(table: Lanes, codes: Array, first: int, counts: Lanes) -> None:
    """Add each `counts[i]` to the entries of `table` that `codes[:, first + i]` lists."""
    for i in range(0, len(counts), 4):
        a, b, c, d = counts[i], counts[i + 1], counts[i + 2], counts[i + 3]
        for group in range(len(codes)):
            own = codes[group][first + i :]
            table[own[0]] += a
            table[own[1]] += b
            table[own[2]] += c
            table[own[3]] += d


@step
def _clear(values: Lanes) -> None:
    for k in range(len(values)):
        values[k] = 0.0


class CategoricalLanes(NamedTuple):
    theta: Array
    safe: Array
    layout: Layout
    chances: Array  # (classes, answers) lanes: their probabilities
    errors: Array  # likewise: what rounding added to their logarithms
    counts: Array  # likewise: how many members gave each
    by_answer: Array  # (answers,) float32 lanes: one class's logarithms or counts
    logs: Array  # (classes, combinations) float32 lanes
    members: Array  # likewise

    @step
    def prepare(self) -> None:
        by_answer = as_lanes(self.by_answer)
        for g in range(len(self.theta)):
            chances = as_lanes(self.chances)[g]
            set_chances(as_lanes(self.theta)[g], self.layout.partial, chances)
            for answer in range(len(chances)):
                exact = log(maximum(chances[answer], LEAST))
                by_answer[answer], as_lanes(self.errors)[g, answer] = single(exact), double(single(exact)) - exact
            _clear(as_lanes(self.logs)[g])
            _clear(as_lanes(self.members)[g])
            _gather(by_answer, self.layout.combinations, 0, as_lanes(self.logs)[g])

    @step
    def add_log_density(self, first: int, places: int, density: Array) -> None:
        for g in range(len(density)):
            _gather(as_lanes(self.logs)[g], self.layout.codes, first, as_lanes(density)[g][:places])

    @step
    def add_members(self, first: int, places: int, members: Array) -> None:
        for g in range(len(members)):
            _scatter(as_lanes(self.members)[g], self.layout.codes, first, as_lanes(members)[g][:places])

    @step
    def m_step(self) -> Lanes:
        by_answer, error = as_lanes(self.by_answer), double(0.0)
        for g in range(len(self.theta)):
            counts = as_lanes(self.counts)[g]
            _clear(by_answer)
            _scatter(by_answer, self.layout.combinations, 0, as_lanes(self.members)[g])
            for answer in range(len(counts)):
                counts[answer] = double(by_answer[answer])
                error += counts[answer] * as_lanes(self.errors)[g, answer]
            share_partial_answers(self.layout.partial, as_lanes(self.chances)[g], counts)
        set_items(self.layout.spans, as_lanes(self.counts), as_lanes(self.theta))
        return error

    @step
    def mend(self) -> None:
        mend_items(self.layout.spans, as_lanes(self.theta), as_lanes(self.safe))
