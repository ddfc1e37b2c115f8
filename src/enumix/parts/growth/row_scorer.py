"""Both log-likelihoods under normal or t residuals, for the models whose moments depend on the parameters.

A person's observations are reduced to moments at sixteen draws. What follows from their Gram matrix alone is kept for
the next person, who mostly has the same one.
"""

import math
from typing import NamedTuple

from enumix.mixture.allocation import of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, rough_exp, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, scratch, sqrt
from enumix.numerics.variates import uniform
from enumix.parts.growth.columns import df_column, sized, variance_column
from enumix.parts.growth.density import (
    COUNT,
    CROSS,
    cross_residual,
    effects_given,
    factor_effects,
    principal_effects,
    project_residual,
    set_moments,
    squared_error,
)
from enumix.parts.growth.draws import Draws, prepare_draws, tally_drawn
from enumix.parts.growth.layout import MAX_TERMS, STUDENT_T, Layout
from enumix.parts.growth.noise import take_normals
from enumix.parts.growth.posterior import MEAN, VARIANCE, replace_if_other
from enumix.parts.growth.serial import Sequences, add_scores, whiten
from enumix.parts.growth.student import (
    Nodes,
    draw_weight,
    integrate_weight,
    log_t_fall,
    log_t_peak,
    log_weight_constant,
)

WEIGHT_CONSTANT, T_PEAK, ITS_OCCASIONS = range(3)  # the rows of `RowScorer.constants`
_FEATURES = CROSS + MAX_TERMS


@step
def tallied(layout: Layout) -> int:
    """How much of `Draws.drawn` depends on the person. Shared variances do not."""
    return layout.p + layout.k + layout.variances * layout.own_variance


@step
def set_drawn_class(draws: Draws, member: Lanes, layout: Layout) -> None:
    """Set `drawn` to that class's coefficients and variances."""
    theta, size = as_lanes(draws.theta), layout.p + layout.k
    for i in range(tallied(layout)):
        as_lanes(draws.drawn)[i] = of_drawn_class(
            theta[:, i if i < size else variance_column(layout, i - size)], member
        )


@step
def log_scales(log_variance: Lanes, slot: Array, layout: Layout) -> Lanes:
    """The normalising term of a person's residuals."""
    if layout.variances == 1:
        return -0.5 * len(slot) * log_variance[0]
    result = double(0.0)
    for each in slot:
        result -= 0.5 * log_variance[each]
    return result


@step
def _own(array: Array, g: int) -> int:
    """Class g's row of an array that has one for each class, or one for all."""
    return min(g, len(array) - 1)


@step
def _reduce(scorer: "RowScorer", columns: Lanes, slot: Array, jacobian: Lanes, layout: Layout) -> None:
    """One person's moments, weighted by the residuals' precisions and without the effects of covariates."""
    draws = scorer.draws
    for g in range(len(scorer.gram)):
        gram, features = as_lanes(scorer.gram)[g], as_lanes(scorer.features)[g]
        set_moments(
            columns, None, as_lanes(scorer.precision)[g], slot, as_lanes(draws.theta)[g], layout, gram, features
        )
        features[COUNT] = 1.0
        as_lanes(scorer.normaliser)[g] = jacobian + log_scales(as_lanes(draws.log_variance)[g], slot, layout)


@step
def _enter_person(scorer: "RowScorer", person: int, layout: Layout) -> None:
    persons, row, q = scorer.persons, as_lanes(scorer.draws.theta)[0], layout.q
    first, last, used = persons.first[person], persons.first[person + 1], as_lanes(scorer.used)
    columns, slot = persons.columns[first:last], persons.slot[first:last]
    if layout.correlated or layout.free_scores:
        jacobian = double(0.0)
        if layout.correlated:
            jacobian = whiten(columns, persons.gap[first:last], row, layout, used)
        else:
            add_scores(columns, persons.per_score[first:last], slot, row, layout, used)
        _reduce(scorer, used, slot, jacobian, layout)
    else:
        _reduce(scorer, columns, slot, double(0.0), layout)
    for g in range(len(scorer.spread)):
        gram, root = as_lanes(scorer.gram)[_own(scorer.gram, g)], as_lanes(scorer.draws.root)[g]
        spread, variances = as_lanes(scorer.spread)[g], as_lanes(scorer.variances)[g]
        if replace_if_other(as_lanes(scorer.last_gram)[g], gram, max(q, 1)):
            if layout.residuals == STUDENT_T:
                as_lanes(scorer.log_determinant)[g] = principal_effects(gram, root, q, spread, variances)
            else:
                as_lanes(scorer.log_determinant)[g] = factor_effects(gram, root, double(1.0), q, spread)


@step
def _marginal(scorer: "RowScorer", g: int, occasions: int, layout: Layout) -> Lanes:
    """Of the person who was entered last."""
    q, row, reduced, factored = layout.q, as_lanes(scorer.draws.theta)[g], _own(scorer.gram, g), _own(scorer.spread, g)
    gram, features = as_lanes(scorer.gram)[reduced], as_lanes(scorer.features)[reduced]
    along, posterior = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), (2, MAX_TERMS))
    project_residual(gram, features, row, as_lanes(scorer.spread)[factored], layout, along)
    distance = misfit = squared_error(gram, features, row, layout.p)
    for k in range(q):
        posterior[VARIANCE, k] = as_lanes(scorer.variances)[factored, k]
        posterior[MEAN, k] = along[k] * posterior[VARIANCE, k]
        distance -= along[k] * posterior[MEAN, k]
    constant = as_lanes(scorer.normaliser)[reduced] - 0.5 * as_lanes(scorer.log_determinant)[factored]
    if layout.residuals != STUDENT_T:
        return constant - 0.5 * distance
    df = row[df_column(layout)]
    top, mass = integrate_weight(
        scorer.nodes, g, posterior, distance, misfit, double(occasions), df, q, single, rough_exp
    )
    as_lanes(scorer.mass)[g] = mass
    return constant + as_lanes(scorer.constants)[WEIGHT_CONSTANT] + double(top + log(mass))


@step
def _draw_weight(scorer: "RowScorer", member: Lanes, q: int, stream: Array, spread: Lanes) -> Lanes:
    """A t's weight w, in the drawn class. The `spread` becomes that of the effects given w."""
    share, weight = uniform(stream), double(0.0)
    for g in range(len(member)):
        weight += member[g] * double(draw_weight(scorer.nodes, g, share * as_lanes(scorer.mass)[g]))
    for k in range(q):
        variance = single(of_drawn_class(as_lanes(scorer.variances)[:, k], member[: len(scorer.spread)]))
        deviation = double(sqrt(variance / (variance + single(weight) * (1.0 - variance))))
        for i in range(q):
            spread[i, k] *= deviation
    return weight


class RowScorer(NamedTuple):
    """Arrays that begin with (1+,) have a row for each class, or one for all if the classes do not differ in it."""

    draws: Draws
    persons: Sequences
    layout: Layout
    usual: bool | None
    nodes: Nodes  # for the t
    # In lanes:
    mass: Array  # (classes,) float32: the sum of the nodes' masses
    constants: Array  # (3,) of the t
    used: Array  # (most occasions, p + k + 1) the person's columns, where the parameters change them
    precision: Array  # (1+, variances)
    gram: Array  # (1+, p, p)
    features: Array  # (1+, CROSS + p)
    normaliser: Array  # (1+,)
    last_gram: Array  # (1+, p, p) the one that the next three are for
    spread: Array  # (1+, q, q) the effects are this times independent variables,
    variances: Array  # (1+, q) which have these posterior variances
    log_determinant: Array  # (1+,)

    @step
    def prepare(self) -> None:
        layout, draws, constants = sized(self.layout, self.usual), self.draws, as_lanes(self.constants)
        prepare_draws(draws, layout)
        for g in range(len(self.precision)):
            for slot in range(layout.variances):
                as_lanes(self.precision)[g, slot] = 1.0 / as_lanes(draws.theta)[g, variance_column(layout, slot)]
        for g in range(len(self.spread)):
            as_lanes(self.last_gram)[g, 0, 0] = math.nan
        if layout.residuals == STUDENT_T:
            constants[WEIGHT_CONSTANT] = log_weight_constant(as_lanes(draws.theta)[0, df_column(layout)])
            constants[ITS_OCCASIONS] = 0.0

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        layout = sized(self.layout, self.usual)
        _enter_person(self, point, layout)
        for g in range(len(density)):
            density[g] += _marginal(self, g, self.persons.first[point + 1] - self.persons.first[point], layout)

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        layout, curve, constants = sized(self.layout, self.usual), as_lanes(self.draws.drawn), as_lanes(self.constants)
        gram, spread = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
        features, vectors = scratch(double(0.0), _FEATURES), scratch(double(0.0), (3, MAX_TERMS))
        p, q, residual, noise, effects = layout.p, layout.q, vectors[0], vectors[1], vectors[2]
        reduced, factored = member[: len(self.gram)], member[: len(self.spread)]
        set_drawn_class(self.draws, member, layout)
        for f in range(CROSS + p):
            features[f] = of_drawn_class(as_lanes(self.features)[:, f], reduced)
        for i in range(p):
            for j in range(i + 1):
                gram[i, j] = gram[j, i] = of_drawn_class(as_lanes(self.gram)[:, i, j], reduced)
        for i in range(q):
            noise[i] = double(take_normals(self.draws.reserve, stream, WIDTH))
            for j in range(q):
                spread[i, j] = of_drawn_class(as_lanes(self.spread)[:, i, j], factored)
        weight = _draw_weight(self, member, q, stream, spread) if layout.residuals == STUDENT_T else double(1.0)
        cross_residual(gram, features, curve, layout, residual)
        effects_given(residual, noise, spread, weight, q, effects)
        for i in range(q):
            curve[i] += effects[i]
        misfit = squared_error(gram, features, curve, p)
        normaliser = of_drawn_class(as_lanes(self.normaliser), reduced)
        if layout.residuals != STUDENT_T:
            return normaliser - 0.5 * misfit
        occasions = self.persons.first[point + 1] - self.persons.first[point]
        df = as_lanes(self.draws.theta)[0, df_column(layout)]
        if self.constants[ITS_OCCASIONS, 0] != occasions:
            constants[ITS_OCCASIONS], constants[T_PEAK] = double(occasions), log_t_peak(double(occasions), df)
        return normaliser + constants[T_PEAK] - log_t_fall(misfit, double(occasions), df)

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        tally_drawn(self.draws, visit, counted, tallied(sized(self.layout, self.usual)))
