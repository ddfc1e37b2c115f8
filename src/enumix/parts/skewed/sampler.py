"""The sweep: u, the shape of the random effects, e, the coefficients, and the residual variances, in that order.

Classes are drawn given u alone, so the sweep needs no quadrature. Each step has all the later latent values
integrated out.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.allocation import MAX_CLASSES
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, scratch, total, where
from enumix.numerics.variates import normal, uniform
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.rows import Rows
from enumix.parts.skewed.columns import root_and_skew, set_log_variances
from enumix.parts.skewed.density import (
    draw_effects,
    draw_exponential,
    evidence_of,
    given_scales,
    log_factor,
)
from enumix.parts.skewed.observed import block_sums, normalising_term
from enumix.parts.skewed.regression import (
    Priors,
    Regression,
    add_equations,
    add_errors,
    clear_equations,
    draw_coefficients,
    draw_variances,
    log_prior_of,
)
from enumix.parts.skewed.vectors import (
    put_matrix,
    put_vector,
    scaled,
    times,
    transposed,
)
from enumix.parts.skewed.walk import (
    GRAM,
    ONE_SIDED,
    RESIDUAL,
    SCALES,
    U,
    Walk,
    add_by_class,
    held_evidence,
    own_shape,
    scales_of,
    set_by_group,
    set_members,
    set_origin,
    walk_shape,
)

KEPT_OF_U = 0.5  # the correlation between u and its proposal, which leaves its normal prior as it is


@subroutine
def _set_row(theta: Array, member: Lanes, row: Lanes) -> None:
    """Each lane's row of `theta`, by its class."""
    for k in range(len(row)):
        row[k] = theta[0, k]
        for g in range(1, len(member)):
            row[k] = where(member[g] > 0.5, theta[g, k], row[k])


@step
def _draw_u(self: "SkewedSampler", members: Array, member: Lanes, stream: Array) -> None:
    """It also sets what the walk needs: each person's sums, and each group's size and log-likelihood."""
    layout, walk, row = self.layout, self.walk, as_lanes(self.walk.row)
    heights, sizes = scratch(double(0.0), MAX_CLASSES), scratch(double(0.0), MAX_CLASSES)
    for block in range(len(walk.persons)):
        held = as_lanes(walk.persons)[block]
        set_members(members, block, member)
        _set_row(self.theta, member, row)
        sums = block_sums(self.rows, block, row, layout, walk.like)
        put_matrix(sums.gram, held, GRAM)
        put_vector(sums.residual, held, RESIDUAL)
        evidence = held_evidence(held, as_lanes(walk.shapes)[own_shape(walk, member, layout)], walk.like)
        proposal = KEPT_OF_U * held[U] + math.sqrt(1.0 - KEPT_OF_U**2) * double(normal(stream))
        before = log_factor(evidence, *scales_of(self.theta, layout, held[U]))
        after = log_factor(evidence, *scales_of(self.theta, layout, proposal))
        accept = double(log(uniform(stream))) < after - before
        held[U], present = where(accept, proposal, held[U]), as_lanes(self.rows.occasions)[block] > 0.0
        add_by_class(where(accept, after, before), member, block, heights)
        add_by_class(double(1.0), member, block, sizes)
        walk.tried[0, SCALES] += total(where(present, 1.0, 0.0))
        walk.tried[1, SCALES] += total(where(present & accept, 1.0, 0.0))
    set_by_group(heights, layout, walk.heights[0])
    set_by_group(sizes, layout, walk.sizes)


@step
def _draw_one_sided(self: "SkewedSampler", members: Array, member: Lanes, stream: Array) -> None:
    """t | u, and then the coefficients' equations: given both, the effects are normal about skew (t - 1)."""
    layout, walk, row = self.layout, self.walk, as_lanes(self.walk.row)
    clear_equations(self.regression)
    for block in range(len(walk.persons)):
        held = as_lanes(walk.persons)[block]
        set_members(members, block, member)
        _set_row(self.theta, member, row)
        shape = as_lanes(walk.shapes)[own_shape(walk, member, layout)]
        variance, stretch = scales_of(self.theta, layout, held[U])
        given = given_scales(held_evidence(held, shape, walk.like), variance, stretch)
        held[ONE_SIDED], (root, skew) = draw_exponential(given, stretch, stream), root_and_skew(shape, walk.like)
        centre = scaled(held[ONE_SIDED] - 1.0, skew)
        spread = times(times(root, given.covariance), transposed(root))
        add_equations(self.regression, self.rows, block, member, row, layout, centre, spread)


@step
def _sum_errors(self: "SkewedSampler", members: Array, member: Lanes, stream: Array) -> None:
    """Draw the random effects, and keep only the squared errors that they leave."""
    layout, walk, row = self.layout, self.walk, as_lanes(self.walk.row)
    for block in range(len(walk.persons)):
        held = as_lanes(walk.persons)[block]
        set_members(members, block, member)
        _set_row(self.theta, member, row)
        shape = as_lanes(walk.shapes)[own_shape(walk, member, layout)]
        put_vector(block_sums(self.rows, block, row, layout, walk.like).residual, held, RESIDUAL)
        given = given_scales(held_evidence(held, shape, walk.like), *scales_of(self.theta, layout, held[U]))
        root, skew = root_and_skew(shape, walk.like)
        effects = draw_effects(given, root, skew, held[ONE_SIDED], stream)
        add_errors(self.regression, self.rows, block, member, row, layout, effects)


class SkewedSampler(NamedTuple):
    theta: Array
    layout: Layout
    rows: Rows
    prior: Priors
    walk: Walk
    regression: Regression
    log_variances: Array  # (slots,)

    @step
    def add_log_density(self, density: Array) -> None:
        layout, walk, row = self.layout, self.walk, as_lanes(self.walk.row)
        set_origin(walk, self.theta, layout)
        for g in range(len(density) if len(density) > 1 else 0):
            shape = as_lanes(walk.shapes)[g if layout.own_covariance else 0]
            set_log_variances(self.theta[g], layout, 0.0, self.log_variances)
            for k in range(len(row)):
                row[k] = self.theta[g, k]
            for block in range(len(walk.persons)):
                sums = block_sums(self.rows, block, row, layout, walk.like)
                evidence = evidence_of(sums.gram, sums.residual, *root_and_skew(shape, walk.like))
                own = log_factor(evidence, *scales_of(self.theta, layout, as_lanes(walk.persons)[block, U]))
                own += normalising_term(self.rows, block, self.log_variances) - 0.5 * sums.square
                as_lanes(density[g])[block] += own

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        member = scratch(double(0.0), MAX_CLASSES)[: len(members)]
        _draw_u(self, members, member, stream)
        walk_shape(self.walk, self.theta, self.layout, self.prior, members, member, rng)
        _draw_one_sided(self, members, member, stream)
        draw_coefficients(self.regression, self.theta, self.layout, self.prior, rng)
        set_origin(self.walk, self.theta, self.layout)
        _sum_errors(self, members, member, stream)
        draw_variances(self.regression, self.theta, self.layout, self.prior, rng)

    @step
    def log_prior(self, g: int, label: int) -> float:
        return log_prior_of(self.theta[g], self.layout, self.prior, label)
