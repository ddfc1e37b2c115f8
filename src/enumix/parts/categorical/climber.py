"""The items' steps in a climb. The free coordinates are the logarithms of the joint items' probabilities.

The public steps take scalars or lanes, and serve `lane_climber.py` too.
"""

from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import maximum
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes
from enumix.parts.categorical.steps import Layout, Work, add_log_density, count_answers
from enumix.priors.dirichlet import LEAST, mend_proportions, set_proportions, set_softmax


@step
def share_partial_answers(partial: Array, chances: Lanes, counts: Lanes) -> None:
    """In one class, among the columns that agree with each, by their probabilities."""
    for entry in range(len(partial)):
        answer, column = partial[entry, 0], partial[entry, 1]
        counts[column] += counts[answer] * chances[column] / maximum(chances[answer], LEAST)


@step
def set_items(spans: Array, counts: Lanes, theta: Lanes) -> None:
    for g in range(len(theta)):
        for joint in range(len(spans)):
            first, last = spans[joint, 0], spans[joint, 1]
            set_proportions(counts[g][first:last], theta[g][first:last])


@step
def mend_items(spans: Array, theta: Lanes, safe: Lanes) -> None:
    for g in range(len(theta)):
        for joint in range(len(spans)):
            first, last = spans[joint, 0], spans[joint, 1]
            mend_proportions(theta[g][first:last], safe[g][first:last])


@subroutine
def _expect_counts(members: Array, layout: Layout, work: Work) -> None:
    count_answers(members, layout, work)
    for g in range(len(members)):
        share_partial_answers(layout.partial, work.chances[g], work.counts[g])


class CategoricalClimber(NamedTuple):
    theta: Array
    safe: Array
    free: Array
    score: Array
    layout: Layout
    work: Work

    @step
    def add_log_density(self, density: Array) -> None:
        add_log_density(self.theta, self.layout, self.work, density)

    @step
    def place(self) -> None:
        for g in range(len(self.theta)):
            at = 0
            for joint in range(len(self.layout.spans)):
                first, last = self.layout.spans[joint, 0], self.layout.spans[joint, 1]
                set_softmax(self.free[g][at : at + last - first], self.theta[g][first:last])
                at += last - first

    @step
    def add_score(self, members: Array) -> None:
        _expect_counts(members, self.layout, self.work)
        for g in range(len(members)):
            at, counts = 0, self.work.counts[g]
            for joint in range(len(self.layout.spans)):
                first, last, persons = self.layout.spans[joint, 0], self.layout.spans[joint, 1], 0.0
                for column in range(first, last):
                    persons += counts[column]
                for column in range(first, last):
                    self.score[g, at] += counts[column] - persons * self.theta[g, column]
                    at += 1

    @step
    def m_step(self, members: Array) -> None:
        _expect_counts(members, self.layout, self.work)
        set_items(self.layout.spans, self.work.counts, self.theta)

    @step
    def mend(self) -> None:
        mend_items(self.layout.spans, self.theta, self.safe)
