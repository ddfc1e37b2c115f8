"""Both likelihoods of one person, at sixteen draws."""

from typing import NamedTuple

from enumix.mixture.allocation import of_drawn_class
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, single
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, where
from enumix.numerics.variates import uniform
from enumix.parts.growth.columns import LOG_2PI, variance_column
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.observations import Observations
from enumix.parts.skewed.columns import SHAPE, root_and_skew, set_shape, tail_column
from enumix.parts.skewed.density import (
    draw_effects,
    draw_exponential,
    evidence_of,
    given_scales,
    integrated,
    set_scales,
)
from enumix.parts.skewed.observed import Sums, no_sums, residual_of, with_observation
from enumix.parts.skewed.vectors import Vector, dot, leading, times


@subroutine
def _person_sums(
    observations: Observations, point: int, row: Lanes, derived: Lanes, layout: Layout, like: Vector
) -> Sums:
    """Here `square` also holds the normalising term, so that -square / 2 is the log density at effects of 0."""
    sums, logs = no_sums(like), double(0.0)
    for at in range(observations.first[point], observations.first[point + 1]):
        design, slot = observations.design[at], SHAPE + 2 * observations.slot[at]
        residual = residual_of(design, observations.outcome[at], row, layout)
        sums = with_observation(sums, leading(design, layout.q, like), residual, derived[slot])
        logs += derived[slot + 1]
    return Sums(sums.gram, sums.residual, sums.square + logs)


@step
def _of_drawn(table: Lanes, member: Lanes, drawn: Lanes) -> None:
    for k in range(len(drawn)):
        drawn[k] = of_drawn_class(table[:, k], member)


class SkewedScorer(NamedTuple):
    """Every array from `scales` on is in lanes."""

    theta: Array
    layout: Layout
    like: Vector  # see `vectors.py`
    observations: Observations
    log_scale: float
    rule: Array  # (nodes, 2)
    scales: Array  # (nodes, 2)
    derived: Array  # (classes + 1, SHAPE + 2 slots): the shape, then each precision and log(2 pi variance)
    chances: Array  # (classes, nodes) the nodes' log posterior weights for the present person
    drawn: Array  # (columns,) the drawn class's row, with the person's effects added to its means
    tallies: Array  # (visits, columns) sums of `drawn`

    @step
    def prepare(self) -> None:
        layout, theta = self.layout, as_lanes(self.theta)
        set_scales(self.rule, theta[0, tail_column(layout)], theta[0, tail_column(layout) + 1], self.scales)
        for g in range(len(theta)):
            derived = as_lanes(self.derived)[g]
            set_shape(theta[g], layout, derived)
            for slot in range(layout.variances):
                variance = theta[g, variance_column(layout, slot)]
                derived[SHAPE + 2 * slot] = 1.0 / variance
                derived[SHAPE + 2 * slot + 1] = LOG_2PI + 2.0 * self.log_scale + log(variance)

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        for g in range(len(density)):
            derived, chances = as_lanes(self.derived)[g], as_lanes(self.chances)[g]
            sums = _person_sums(self.observations, point, as_lanes(self.theta)[g], derived, self.layout, self.like)
            evidence = evidence_of(sums.gram, sums.residual, *root_and_skew(derived, self.like))
            density[g] += integrated(evidence, self.rule, as_lanes(self.scales), chances) - 0.5 * sums.square

    @step
    def conditional(self, point: int, member: Lanes, stream: Array) -> Lanes:
        """u is drawn among the nodes, by their posterior weights."""
        layout, scales, row, classes = self.layout, as_lanes(self.scales), as_lanes(self.drawn), len(member)
        derived = as_lanes(self.derived)[classes]
        _of_drawn(as_lanes(self.theta), member, row)
        _of_drawn(as_lanes(self.derived), member, derived)
        left, variance, stretch = double(uniform(stream)), scales[0, 0], scales[0, 1]
        for node in range(1, len(scales)):
            left -= double(exp(single(of_drawn_class(as_lanes(self.chances)[:, node - 1], member))))
            variance, stretch = (
                where(left > 0.0, scales[node, 0], variance),
                where(left > 0.0, scales[node, 1], stretch),
            )
        sums = _person_sums(self.observations, point, row, derived, layout, self.like)
        root, skew = root_and_skew(derived, self.like)
        given = given_scales(evidence_of(sums.gram, sums.residual, root, skew), variance, stretch)
        effects = draw_effects(given, root, skew, draw_exponential(given, stretch, stream), stream)
        for i in range(layout.q):
            row[i] += effects[i]
        return dot(effects, sums.residual) - 0.5 * (sums.square + dot(effects, times(sums.gram, effects)))

    @step
    def tally(self, visit: int, point: int, chances: Lanes, counted: Lanes) -> None:
        for k in range(len(self.drawn)):
            as_lanes(self.tallies)[visit, k] += counted * as_lanes(self.drawn)[k]
