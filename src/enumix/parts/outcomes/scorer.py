"""One person's marginal and conditional likelihood at sixteen draws."""

from typing import NamedTuple

from enumix.mixture.allocation import of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, total, where
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.coordinates import to_coordinates
from enumix.parts.outcomes.densities import log_density, predictor
from enumix.parts.outcomes.effects import draw_approximately, move_effects
from enumix.parts.outcomes.integration import approximate, effects_at, integrate
from enumix.parts.outcomes.records import Blocks, Form, Rules, Work
from enumix.parts.outcomes.rows import WITHOUT_SCORE, set_class, set_edges, set_shape

CORRECTIONS = (0, 3, 5, 15)  # by tier: Metropolis steps from a draw of the normal approximation to one of the posterior


class OutcomeScorer(NamedTuple):
    form: Form
    blocks: Blocks  # of the distinct persons
    rules: Rules
    work: Work
    twin: Array  # (points,) where each stands in `blocks`
    sizes: Array  # (points,) their observations
    tiers: Array  # (points,)
    theta: Array
    at: Array  # (classes, coordinates) float32 lanes
    held: Array  # (1,) whose observations and densities these are: the next point may be the same
    values: Array  # one block of `Blocks.values`, with that person in every lane
    design: Array
    found: Array  # (classes + 1,) lanes: the log densities, and the term that they have in common
    approximations: Array  # (classes, APPROXIMATION) float32 lanes
    drawn: Array  # (3,) float32 lanes: u
    predictors: Array  # (visits, most observations) summed over the draws
    spreads: Array  # (visits, spreads) likewise

    @step
    def prepare(self) -> None:
        at = as_lanes(self.at)
        for g in range(len(at)):
            to_coordinates(self.form, as_lanes(self.theta)[g], at[g])
        for k in range(at.shape[1]):
            as_lanes(self.work.at)[k] = at[0, k]
        set_shape(self.form, self.work)
        self.held[0] = -1

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        form, blocks, work, found = self.form, self.blocks, self.work, as_lanes(self.found)
        if self.held[0] != self.twin[point]:
            self.held[0], size, tier = self.twin[point], self.sizes[point], self.tiers[point]
            block, place = divmod(self.twin[point], WIDTH)
            values, design, first = self.values[:size], self.design[:size], blocks.first_row[block]
            for j in range(size):
                for field in range(r.DATA_FIELDS):
                    as_lanes(values)[j, field] = single(blocks.values[first + j, field, place])
                for k in range(form.coefficients):
                    as_lanes(design)[j, k] = single(blocks.design[first + j, k, place])
            shared = found[len(density)] = blocks.constant[block, place] + set_edges(form, values, work, WITHOUT_SCORE)
            nodes = self.rules.nodes[self.rules.first_node[tier] : self.rules.first_node[tier + 1]]
            for g in range(len(density)):
                for k in range(form.first_shape):
                    as_lanes(work.at)[k] = as_lanes(self.at)[g, k]
                constant, rows = shared + set_class(form, values, design, work), as_lanes(work.rows)[:size]
                approximate(form, rows, tier, as_lanes(self.approximations)[g])
                found[g] = constant + integrate(form, rows, tier, as_lanes(self.approximations)[g], nodes)
        for g in range(len(density)):
            density[g] += found[g]

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        form, work, size, u = self.form, self.work, self.sizes[point], as_lanes(self.drawn)
        rows, approximation = as_lanes(work.rows)[:size], as_lanes(work.approximation)
        for k in range(form.first_shape):
            as_lanes(work.at)[k] = of_drawn_class(as_lanes(self.at)[:, k], member)
        for k in range(r.APPROXIMATION):
            approximation[k] = of_drawn_class(as_lanes(self.approximations)[:, k], member)
        constant = as_lanes(self.found)[len(member)] + set_class(form, self.values[:size], self.design[:size], work)
        draw_approximately(form, u, stream)
        if form.effects and self.tiers[point] != r.GAUSSIAN:
            move_effects(form, rows, approximation, u, CORRECTIONS[self.tiers[point]], stream)
        return constant + double(log_density(form.kind, rows, effects_at(approximation, (u[0], u[1], u[2]))))

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        form, u, rows = self.form, as_lanes(self.drawn), as_lanes(self.work.rows)
        z = effects_at(as_lanes(self.work.approximation), (u[0], u[1], u[2]))
        for j in range(self.sizes[point]):
            self.predictors[visit, j] += total(where(counted > 0.0, predictor(rows, j, z), 0.0))
        for slot in range(form.spreads):
            column = form.coefficients + form.effects * form.effects + slot
            for g in range(len(chances)):
                self.spreads[visit, slot] += total(chances[g] * as_lanes(self.theta)[g, column])
