"""Both log-likelihoods of plain normal growth, from each person's moments. Persons are visited pattern by pattern."""

from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, scratch, where
from enumix.parts.growth.columns import sized, variance_column
from enumix.parts.growth.density import (
    cross_residual,
    density_coefficients,
    effects_given,
    factor_effects,
    log_density,
    squared_error,
)
from enumix.parts.growth.draws import Draws, prepare_draws, tally_drawn
from enumix.parts.growth.layout import MAX_TERMS, Layout
from enumix.parts.growth.noise import take_normals
from enumix.parts.growth.observations import Moments

# A row of `PooledScorer.classes` is these, then the mean curve, and then the q by q spread of the effects.
VARIANCE, PRECISION, NORMALISER, CURVE = range(4)
_WIDEST = CURVE + MAX_TERMS + MAX_TERMS * MAX_TERMS


@step
def _enter_pattern(scorer: "PooledScorer", pattern: int, layout: Layout) -> None:
    draws, gram, constant = scorer.draws, scorer.moments.gram[pattern], double(0.0)
    spread = scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    for g in range(len(draws.theta)):
        row, own, scale = as_lanes(draws.theta)[g], as_lanes(scorer.classes)[g], as_lanes(draws.scales)[g, 0]
        own[VARIANCE], own[PRECISION] = row[variance_column(layout, 0)], scale * scale
        own[NORMALISER] = -0.5 * scorer.moments.occasions[pattern] * as_lanes(draws.log_variance)[g, 0]
        if g == 0 or layout.own_covariance or layout.own_variance:
            log_determinant = factor_effects(gram, as_lanes(draws.root)[g], own[PRECISION], layout.q, spread)
            constant = own[NORMALISER] - 0.5 * log_determinant
        density_coefficients(gram, row, spread, own[PRECISION], constant, layout, as_lanes(scorer.coefficients)[g])
        for i in range(layout.p):
            own[CURVE + i] = row[i]
        for i in range(layout.q):
            for j in range(layout.q):
                own[CURVE + layout.p + i * layout.q + j] = spread[i, j]
    scorer.pattern[0] = pattern


class PooledScorer(NamedTuple):
    draws: Draws
    moments: Moments
    layout: Layout
    usual: bool | None
    pattern: Array  # (1,) the one that the next two are for
    classes: Array  # (classes, CURVE + p + q q) lanes
    coefficients: Array  # (classes, features) lanes

    @step
    def prepare(self) -> None:
        prepare_draws(self.draws, sized(self.layout, self.usual))
        self.pattern[0] = -1

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        layout = sized(self.layout, self.usual)
        if self.moments.pattern[point] != self.pattern[0]:
            _enter_pattern(self, self.moments.pattern[point], layout)
        for g in range(len(density)):
            density[g] += log_density(as_lanes(self.coefficients)[g], self.moments.features[point], layout)

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        layout, classes, drawn = sized(self.layout, self.usual), as_lanes(self.classes), as_lanes(self.draws.drawn)
        gram, features = self.moments.gram[self.pattern[0]], self.moments.features[point]
        spread, effects = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
        residual, noise = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
        own, curve = scratch(double(0.0), _WIDEST), scratch(double(0.0), MAX_TERMS)
        p, q = layout.p, layout.q
        for i in range(q):
            noise[i] = double(take_normals(self.draws.reserve, stream, WIDTH))
        for k in range(CURVE + p + q * q):
            own[k] = classes[0, k]
        for g in range(1, len(member)):
            for k in range(CURVE + p + q * q):
                own[k] = where(member[g] > 0.5, classes[g, k], own[k])
        for i in range(p):
            curve[i] = own[CURVE + i]
        for i in range(q):
            for j in range(q):
                spread[i, j] = own[CURVE + p + i * q + j]
        cross_residual(gram, features, curve, layout, residual)
        effects_given(residual, noise, spread, own[PRECISION], q, effects)
        for i in range(q):
            curve[i] += effects[i]
        for i in range(p):
            drawn[i] = curve[i]
        drawn[p] = own[VARIANCE]
        return own[NORMALISER] - 0.5 * own[PRECISION] * squared_error(gram, features, curve, p)

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        tally_drawn(self.draws, visit, counted, sized(self.layout, self.usual).p + 1)
