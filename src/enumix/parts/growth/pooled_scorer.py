"""Both log-likelihoods of plain normal growth, from each person's moments. Persons are visited pattern by pattern."""

from typing import NamedTuple

from enumix.mixture.allocation import of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, scratch
from enumix.parts.growth.columns import sized
from enumix.parts.growth.density import (
    cross_residual,
    density_coefficients,
    effects_given,
    factor_effects,
    log_density,
    squared_error,
)
from enumix.parts.growth.draws import Draws, choose_class, prepare_draws, tally_drawn
from enumix.parts.growth.layout import MAX_TERMS, Layout
from enumix.parts.growth.noise import take_normals
from enumix.parts.growth.persons import Moments


@step
def _enter_pattern(scorer: "PooledScorer", pattern: int, layout: Layout) -> None:
    draws, gram, constant = scorer.draws, scorer.moments.gram[pattern], double(0.0)
    for g in range(len(draws.theta)):
        spread, scale = as_lanes(scorer.spread)[min(g, len(scorer.spread) - 1)], as_lanes(draws.scales)[g, 0]
        if g < len(scorer.spread):
            constant = -0.5 * factor_effects(gram, as_lanes(draws.root)[g], scale * scale, layout.q, spread)
            constant -= 0.5 * scorer.moments.occasions[pattern] * as_lanes(draws.log_variance)[g, 0]
        coefficients = as_lanes(scorer.coefficients)[g]
        density_coefficients(gram, as_lanes(draws.theta)[g], spread, scale * scale, constant, layout, coefficients)
    scorer.pattern[0] = pattern


class PooledScorer(NamedTuple):
    draws: Draws
    moments: Moments
    layout: Layout
    usual: bool | None
    pattern: Array  # (1,) the one that the next two are for
    spread: Array  # (classes or 1, q, q) lanes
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
        layout, draws, differing = sized(self.layout, self.usual), self.draws, member[: len(self.spread)]
        gram, features, curve = self.moments.gram[self.pattern[0]], self.moments.features[point], as_lanes(draws.drawn)
        spread, effects = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
        residual, noise = scratch(double(0.0), MAX_TERMS), scratch(double(0.0), MAX_TERMS)
        choose_class(draws, member, layout)
        scale = of_drawn_class(as_lanes(draws.scales)[:, 0], differing)
        for i in range(layout.q):
            noise[i] = double(take_normals(draws.reserve, stream, WIDTH))
            for j in range(layout.q):
                spread[i, j] = of_drawn_class(as_lanes(self.spread)[:, i, j], differing)
        cross_residual(gram, features, curve, layout, residual)
        effects_given(residual, noise, spread, scale * scale, layout.q, effects)
        for i in range(layout.q):
            curve[i] += effects[i]
        log_variance = of_drawn_class(as_lanes(draws.log_variance)[:, 0], differing)
        misfit = scale * scale * squared_error(gram, features, curve, layout.p)
        return -0.5 * (misfit + self.moments.occasions[self.pattern[0]] * log_variance)

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        tally_drawn(self.draws, visit, counted)
