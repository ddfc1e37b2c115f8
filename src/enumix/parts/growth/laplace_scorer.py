"""Both log-likelihoods under Laplace residuals, which no moments can summarise."""

from typing import NamedTuple

from enumix.mixture.allocation import of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum, minimum, rough_exp, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, scratch, total, where
from enumix.numerics.variates import uniform_pair
from enumix.parts.growth.columns import sized
from enumix.parts.growth.draws import Draws, prepare_draws, tally_drawn
from enumix.parts.growth.laplace import LOG_PEAK, RATE, Grid, integrate_effects, log_laplace_density
from enumix.parts.growth.layout import MAX_TERMS, Layout
from enumix.parts.growth.posterior import LOADING, RESIDUAL, backward, left_over, standardise
from enumix.parts.growth.row_scorer import log_scales, set_drawn_class, tallied
from enumix.parts.growth.serial import Sequences, add_scores

LOGISTIC_SCALE = 0.74  # of a proposal, in posterior standard deviations, which makes it a third wider
_UNIFORMS = MAX_TERMS + 2


@step
def _draw_offsets(table: Lanes, centre: Lanes, factor: Lanes, q: int, stream: Array, offsets: Lanes) -> None:
    """The standardised effects less their `centre`, where the `table` has its residuals. All is in float32.

    An independence Metropolis chain, whose logistic proposals have tails as long as the posterior's. It takes steps
    enough to leave a bias of under 0.001 in a usual person's conditional log-likelihood.
    """
    proposal, uniforms = scratch(single(0.0), MAX_TERMS), scratch(single(0.0), _UNIFORMS)
    height, chance = single(-1e37), single(1.0)  # the posterior's log density and the proposal's density, here
    for k in range(q):
        offsets[k] = 0.0
    for _ in range(4 + 3 * q * q // 2 if q else 0):
        for k in range(q // 2 + 1):
            uniforms[2 * k], uniforms[2 * k + 1] = uniform_pair(stream)
        new_height, new_chance = single(0.0), single(1.0)
        for k in range(q):
            proposal[k] = LOGISTIC_SCALE * log(uniforms[k] / (1.0 - uniforms[k]))
            new_chance *= uniforms[k] * (1.0 - uniforms[k])
        backward(factor, proposal, q)
        for t in range(len(table)):
            new_height -= RATE * abs(left_over(table, t, proposal, q))
        for k in range(q):
            new_height -= proposal[k] * (centre[k] + 0.5 * proposal[k])
        taken = uniforms[q] * new_chance < rough_exp(minimum(new_height - height, 60.0)) * chance
        height, chance = where(taken, new_height, height), where(taken, new_chance, chance)
        for k in range(q):
            offsets[k] = where(taken, proposal[k], offsets[k])


@step
def _draw_effects(scorer: "LaplaceScorer", table: Lanes, member: Lanes, q: int, stream: Array, effects: Lanes) -> None:
    """Standardised, in the drawn class, whose `table` this is."""
    factor, vectors = scratch(single(0.0), (MAX_TERMS, MAX_TERMS)), scratch(single(0.0), (2, MAX_TERMS))
    centre, offsets, centred = vectors[0], vectors[1], as_lanes(scorer.centred)[: len(table)]
    for i in range(q):
        effects[i] = of_drawn_class(as_lanes(scorer.centre)[:, i], member)
        centre[i] = single(effects[i])
        for j in range(i + 1):
            factor[i, j] = single(of_drawn_class(as_lanes(scorer.factor)[:, i, j], member))
    for t in range(len(table)):
        reach = single(0.0)  # no effects can turn a larger residual's sign, and its size would only cost precision
        for k in range(q):
            centred[t, LOADING + k] = single(table[t, LOADING + k])
            reach += 64.0 * abs(centred[t, LOADING + k])
        centred[t, RESIDUAL] = maximum(minimum(single(left_over(table, t, effects, q)), reach), -reach)
    _draw_offsets(centred, centre, factor, q, stream, offsets)
    for k in range(q):
        effects[k] += double(offsets[k])


class LaplaceScorer(NamedTuple):
    draws: Draws
    persons: Sequences
    layout: Layout
    usual: bool | None
    grid: Grid
    settled: Array  # (observations, classes) their mean `weights` at the last sixteen draws, less `RATE`
    # In lanes, for one person:
    used: Array  # (most occasions, p + k + 1) their columns at the free time scores
    weights: Array  # (most occasions,) of the normal approximation
    tables: Array  # (classes + 1, most occasions, 1 + q) the last is the drawn class's
    centred: Array  # (most occasions, 1 + q) float32
    centre: Array  # (classes, q) of the normal approximation
    factor: Array  # (classes, q, q) of its precision
    normaliser: Array  # (classes,)

    @step
    def prepare(self) -> None:
        prepare_draws(self.draws, sized(self.layout, self.usual))

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        layout, draws, persons = sized(self.layout, self.usual), self.draws, self.persons
        first, last, weights = persons.first[point], persons.first[point + 1], as_lanes(self.weights)
        columns, slot, used = persons.columns[first:last], persons.slot[first:last], as_lanes(self.used)
        if layout.free_scores:
            add_scores(columns, persons.per_score[first:last], slot, as_lanes(draws.theta)[0], layout, used)
        for g in range(len(density)):
            row, root, scales = as_lanes(draws.theta)[g], as_lanes(draws.root)[g], as_lanes(draws.scales)[g]
            table, factor, centre = as_lanes(self.tables)[g, : len(slot)], self.factor[g], self.centre[g]
            if layout.free_scores:
                standardise(used, slot, row, root, scales, layout, table)
            else:
                standardise(columns, slot, row, root, scales, layout, table)
            for t in range(len(slot)):
                weights[t] = RATE + self.settled[first + t, g]
            value = integrate_effects(table, layout.q, self.grid, weights, as_lanes(factor), as_lanes(centre), None)
            for t in range(len(slot)):
                self.settled[first + t, g] = total(single(weights[t])) / WIDTH - RATE
            as_lanes(self.normaliser)[g] = (
                log_scales(as_lanes(draws.log_variance)[g], slot, layout) + len(slot) * LOG_PEAK
            )
            density[g] += value + as_lanes(self.normaliser)[g]

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        layout, tables, effects = sized(self.layout, self.usual), as_lanes(self.tables), scratch(double(0.0), MAX_TERMS)
        q, table = layout.q, tables[len(member), : self.persons.first[point + 1] - self.persons.first[point]]
        spreads = member if layout.own_covariance or layout.own_variance else member[:1]
        for t in range(len(table)):
            table[t, RESIDUAL] = of_drawn_class(tables[:, t, RESIDUAL], member)
            for k in range(q):
                table[t, LOADING + k] = of_drawn_class(tables[:, t, LOADING + k], spreads)
        _draw_effects(self, table, member, q, stream, effects)
        set_drawn_class(self.draws, member, layout)
        for i in range(q):
            for k in range(i, q):
                as_lanes(self.draws.drawn)[i] += (
                    of_drawn_class(as_lanes(self.draws.root)[:, i, k], spreads) * effects[k]
                )
        return log_laplace_density(table, effects, q) + of_drawn_class(as_lanes(self.normaliser), member)

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        tally_drawn(self.draws, visit, counted, tallied(sized(self.layout, self.usual)))
