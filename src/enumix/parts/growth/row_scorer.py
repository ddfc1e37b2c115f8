"""Both log-likelihoods from each person's observations, for the models whose moments depend on the parameters."""

from typing import NamedTuple

from enumix.mixture.allocation import of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane, scratch
from enumix.parts.growth.columns import df_column, sized, variance_column
from enumix.parts.growth.draws import Draws, prepare_draws, tally_drawn
from enumix.parts.growth.laplace import (
    LOG_PEAK,
    RATE,
    Grid,
    draw_standardised_effects,
    integrate_effects,
    log_laplace_density,
)
from enumix.parts.growth.layout import MAX_TERMS, STUDENT_T, Layout
from enumix.parts.growth.noise import take_normals
from enumix.parts.growth.posterior import (
    backward,
    cross_products,
    factorise,
    forward,
    left_over,
    principal_posterior,
    standardise,
)
from enumix.parts.growth.serial import Sequences, add_scores, whiten
from enumix.parts.growth.student import integrate_weight, log_t_fall, log_t_peak, log_weight_constant

JACOBIAN, WEIGHT_CONSTANT, T_PEAK = range(3)  # the rows of `RowScorer.constants`


@step
def _enter_person(scorer: "RowScorer", person: int, layout: Layout) -> None:
    """Set any changed columns, which all classes use, and the terms of the density that they have in common."""
    persons, row, used = scorer.persons, as_lanes(scorer.draws.theta)[0], as_lanes(scorer.used)
    first, last, constants = persons.first[person], persons.first[person + 1], as_lanes(scorer.constants)
    columns = persons.columns[first:last]
    if layout.correlated:
        constants[JACOBIAN] = whiten(columns, persons.gap[first:last], row, layout, used)
    elif layout.free_scores:
        add_scores(columns, persons.per_score[first:last], persons.slot[first:last], row, layout, used)
    if layout.residuals == STUDENT_T and scorer.occasions[0] != len(columns):
        scorer.occasions[0], constants[T_PEAK] = len(columns), log_t_peak(double(len(columns)), row[df_column(layout)])


@step
def _normaliser(log_variance: Lanes, slot: Array, layout: Layout) -> Lanes:
    if layout.variances == 1:
        return -0.5 * len(slot) * log_variance[0]
    result = double(0.0)
    for each in slot:
        result -= 0.5 * log_variance[each]
    return result


@step
def _set_table(
    scorer: "RowScorer", first: int, row: Lanes, root: Lanes, scales: Lanes, layout: Layout, table: Lanes
) -> None:
    """Of the person whose observations begin at `first`."""
    slot = scorer.persons.slot[first:]
    if layout.correlated or layout.free_scores:
        standardise(as_lanes(scorer.used), slot, row, root, scales, layout, table)
    else:
        standardise(scorer.persons.columns[first:], slot, row, root, scales, layout, table)


@step
def _over_weight(scorer: "RowScorer", table: Lanes, layout: Layout, stream: Array | None) -> tuple[Lanes, Lanes]:
    """A t's log density and, with a stream, a draw of the person's weight."""
    posterior, df = scratch(double(0.0), (2, MAX_TERMS)), as_lanes(scorer.draws.theta)[0, df_column(layout)]
    misfit, distance, log_determinant = principal_posterior(table, layout.q, posterior, None)
    value, weight = integrate_weight(
        posterior, distance, misfit, double(len(table)), df, layout.q, scorer.fineness, single, stream, None
    )
    return value - 0.5 * log_determinant + as_lanes(scorer.constants)[WEIGHT_CONSTANT], weight


@step
def _marginal(scorer: "RowScorer", first: int, g: int, table: Lanes, layout: Layout, grid: Grid | None) -> Lanes:
    if grid is not None:
        weights = as_lanes(grid.weights)[0]
        for t in range(len(table)):
            weights[t] = RATE + scorer.settled[first + t, g]
        value = integrate_effects(table, layout.q, grid, weights, None)
        for t in range(len(table)):
            scorer.settled[first + t, g] = lane(weights[t], 0) - RATE
        return value + len(table) * LOG_PEAK
    if layout.residuals == STUDENT_T:
        return _over_weight(scorer, table, layout, None)[0]
    information, pull = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
    misfit = cross_products(table, None, layout.q, information, pull)
    determinant = factorise(information, double(1.0), layout.q, information)
    return -0.5 * (misfit - forward(information, pull, layout.q) + log(determinant))


@step
def _conditional(
    scorer: "RowScorer",
    first: int,
    member: Lanes,
    table: Lanes,
    layout: Layout,
    grid: Grid | None,
    stream: Array,
    effects: Lanes,
) -> Lanes:
    """Draw the standardised `effects`, after the person's weight if they have one. Returns the density given them."""
    q, reserve = layout.q, scorer.draws.reserve
    if grid is not None:
        weights = as_lanes(grid.weights)[0]
        for t in range(len(table)):
            weights[t] = RATE
            for g in range(len(member)):
                weights[t] += member[g] * scorer.settled[first + t, g]
        draw_standardised_effects(table, q, weights, reserve, stream, effects)
        return log_laplace_density(table, effects, q) + len(table) * LOG_PEAK
    information = scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    weight = _over_weight(scorer, table, layout, stream)[1] if layout.residuals == STUDENT_T else double(1.0)
    cross_products(table, None, q, information, effects)
    factorise(information, weight, q, information)
    forward(information, effects, q)
    for k in range(q):
        effects[k] = weight * effects[k] + double(take_normals(reserve, stream, WIDTH))
    backward(information, effects, q)
    misfit = double(0.0)
    for t in range(len(table)):
        residual = left_over(table, t, effects, q)
        misfit += residual * residual
    if layout.residuals == STUDENT_T:
        df = as_lanes(scorer.draws.theta)[0, df_column(layout)]
        return as_lanes(scorer.constants)[T_PEAK] - log_t_fall(misfit, double(len(table)), df)
    return -0.5 * misfit


class RowScorer(NamedTuple):
    draws: Draws
    persons: Sequences
    layout: Layout
    usual: bool | None
    fineness: float
    grid: Grid | None  # for Laplace residuals
    settled: Array  # (observations or 0, classes) their weights in `grid` at an earlier draw, less `RATE`
    occasions: Array  # (1,) the number that `T_PEAK` is for
    # In lanes:
    constants: Array  # (3,)
    used: Array  # (most occasions, p + k + 1) the person's columns
    table: Array  # (most occasions, 1 + q)
    chosen: Array  # (2, variances) the drawn class's scales and log variances

    @step
    def prepare(self) -> None:
        layout = sized(self.layout, self.usual)
        prepare_draws(self.draws, layout)
        self.occasions[0] = 0
        if layout.residuals == STUDENT_T:
            df = as_lanes(self.draws.theta)[0, df_column(layout)]
            as_lanes(self.constants)[WEIGHT_CONSTANT] = log_weight_constant(df)

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        layout, draws, first = sized(self.layout, self.usual), self.draws, self.persons.first[point]
        slot = self.persons.slot[first : self.persons.first[point + 1]]
        table = as_lanes(self.table)[: len(slot)]
        _enter_person(self, point, layout)
        for g in range(len(density)):
            row, root, scales = as_lanes(draws.theta)[g], as_lanes(draws.root)[g], as_lanes(draws.scales)[g]
            _set_table(self, first, row, root, scales, layout, table)
            constant = _normaliser(as_lanes(draws.log_variance)[g], slot, layout) + as_lanes(self.constants)[JACOBIAN]
            density[g] += constant + _marginal(self, first, g, table, layout, self.grid)

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        layout, draws, chosen = sized(self.layout, self.usual), self.draws, as_lanes(self.chosen)
        first = self.persons.first[point]
        slot = self.persons.slot[first : self.persons.first[point + 1]]
        table, curve = as_lanes(self.table)[: len(slot)], as_lanes(draws.drawn)
        root, effects = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
        theta, size = as_lanes(draws.theta), layout.p + layout.k
        for i in range(size):
            curve[i] = of_drawn_class(theta[:, i], member)
        for each in range(layout.variances):
            curve[size + each] = of_drawn_class(theta[:, variance_column(layout, each)], member)
            chosen[0, each] = of_drawn_class(as_lanes(draws.scales)[:, each], member)
            chosen[1, each] = of_drawn_class(as_lanes(draws.log_variance)[:, each], member)
        for i in range(layout.q):
            for k in range(i, layout.q):
                root[i, k] = of_drawn_class(as_lanes(draws.root)[:, i, k], member)
        _set_table(self, first, curve, root, chosen[0], layout, table)
        value = _conditional(self, first, member, table, layout, self.grid, stream, effects)
        for i in range(layout.q):
            for k in range(i, layout.q):
                curve[i] += root[i, k] * effects[k]
        return value + _normaliser(chosen[1], slot, layout) + as_lanes(self.constants)[JACOBIAN]

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        tally_drawn(self.draws, visit, counted, len(self.draws.drawn))
