"""The likelihood and its gradient for a climb. One pass over the distinct persons gives both."""

from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import as_lanes, total, where
from enumix.parts.outcomes.coordinates import to_theta
from enumix.parts.outcomes.integration import approximate, integrate_with_score
from enumix.parts.outcomes.records import Blocks, Form, Rules, Work
from enumix.parts.outcomes.rows import WITH_SCORE, set_class, set_edges, set_shape


class OutcomeClimber(NamedTuple):
    form: Form
    blocks: Blocks  # of the distinct persons
    rules: Rules
    work: Work
    twin: Array  # (places,) where each place's person stands in `blocks`
    unit: Array  # (coordinates,) a coordinate is this times its free one
    at: Array  # (classes, coordinates)
    found: Array  # (classes, blocks * 16) log densities, and then members
    scores: Array  # (classes, blocks, coordinates, 16) float32
    theta: Array
    free: Array
    score: Array

    @step
    def place(self) -> None:
        for g in range(len(self.at)):
            for k in range(len(self.unit)):
                self.at[g, k] = self.unit[k] * self.free[g, k]
            to_theta(self.form, self.at[g], self.theta[g])

    @step
    def add_log_density(self, density: Array) -> None:
        form, blocks, work, first_node = self.form, self.blocks, self.work, self.rules.first_node
        at, shared = as_lanes(work.at), double(0.0)
        for block in range(len(blocks.tier)):
            first, last, tier = blocks.first_row[block], blocks.first_row[block + 1], blocks.tier[block]
            values, design = blocks.values[first:last], blocks.design[first:last]
            nodes = self.rules.nodes[first_node[tier] : first_node[tier + 1]]
            for g in range(len(density)):
                for k in range(len(at)):
                    at[k] = single(self.at[g, k])
                if g + block == 0:
                    set_shape(form, work)
                if g == 0:
                    shared = as_lanes(blocks.constant)[block] + set_edges(form, values, work, WITH_SCORE)
                constant = shared + set_class(form, values, design, work)
                approximate(form, as_lanes(work.rows)[: last - first], tier, as_lanes(work.approximation))
                as_lanes(self.found[g])[block] = constant + integrate_with_score(form, design, work, tier, nodes)
                for k in range(len(at)):
                    as_lanes(self.scores)[g, block, k] = as_lanes(work.score)[k]
        for g in range(len(density)):
            for place in range(len(self.twin)):
                density[g, place] += self.found[g, self.twin[place]]

    @step
    def add_score(self, members: Array) -> None:
        for g in range(len(members)):
            persons = as_lanes(self.found[g])
            for block in range(len(persons)):
                persons[block] = 0.0
            for place in range(len(self.twin)):
                self.found[g, self.twin[place]] += members[g, place]
            for k in range(len(self.unit)):
                summed = double(0.0)
                for block in range(len(persons)):
                    own = double(as_lanes(self.scores)[g, block, k])
                    summed += where(persons[block] > 0.0, persons[block] * own, 0.0)
                self.score[g, k] += self.unit[k] * total(summed)
