"""The items' steps in a climb. The free coordinates are the logarithms of the joint items' probabilities."""

from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.jit import step, subroutine
from enumix.parts.categorical.steps import Layout, Work, add_log_density, count_answers
from enumix.priors.dirichlet import LEAST, mend_proportions, set_proportions, set_softmax


@subroutine
def _expect_counts(members: Array, layout: Layout, work: Work) -> None:
    """A partial answer is shared among the columns that agree with it, by their probabilities."""
    count_answers(members, layout, work)
    for g in range(len(members)):
        counts, chances = work.counts[g], work.chances[g]
        for entry in range(len(layout.partial)):
            answer, column = layout.partial[entry, 0], layout.partial[entry, 1]
            counts[column] += counts[answer] * chances[column] / max(chances[answer], LEAST)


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
        for g in range(len(members)):
            for joint in range(len(self.layout.spans)):
                first, last = self.layout.spans[joint, 0], self.layout.spans[joint, 1]
                set_proportions(self.work.counts[g][first:last], self.theta[g][first:last])

    @step
    def mend(self) -> None:
        for g in range(len(self.theta)):
            for joint in range(len(self.layout.spans)):
                first, last = self.layout.spans[joint, 0], self.layout.spans[joint, 1]
                mend_proportions(self.theta[g][first:last], self.safe[g][first:last])
