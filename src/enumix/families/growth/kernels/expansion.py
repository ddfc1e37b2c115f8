"""A move that stretches the random effects and their covariance together: v -> M v, covariance -> M covariance M'.

Drawing effects given the covariance and the covariance given the effects crawls when each person's data say little
about their effects, as with the slopes of most real panels. Holding the standardised effects fixed instead (the
interweaving of Yu and Meng 2011), the likelihood of M is that of a linear regression. That is the proposal, and the
prior decides.
"""

import math

import numpy as np

from enumix.families.growth.kernels.allocation import class_precision
from enumix.families.growth.kernels.conjugate import log_inverse_wishart, pooled_classes
from enumix.families.growth.kernels.density import COUNT, covariance_column
from enumix.families.growth.kernels.groups import Groups, Work
from enumix.families.growth.layout import MAX_TERMS, Layout, Prior
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import as_lanes, scratch
from enumix.numerics.matrices import cholesky, solve

_ENTRIES = MAX_TERMS * MAX_TERMS


@step
def _propose(
    work: Work, theta: Array, classes: range, layout: Layout, rng: np.random.Generator, stretch: Array
) -> bool:
    """Draw M, row after row, from the regression. False if the data cannot identify it."""
    size, root, noise = layout.q * layout.q, scratch(0.0, (_ENTRIES, _ENTRIES)), scratch(0.0, _ENTRIES)
    for a in range(size):
        stretch[a], noise[a] = 0.0, rng.standard_normal()
        for b in range(a + 1):
            root[a, b] = 0.0
    persons = 0.0
    for g in classes:
        persons += work.sizes[g]
        precision = class_precision(theta, g, layout)
        for a in range(size):
            stretch[a] += precision * work.regression[g, size, a]
            for b in range(a + 1):
                root[a, b] += precision * work.regression[g, a, b]
    cholesky(root, size, root)
    identified = persons > size
    for a in range(size):
        identified &= root[a, a] > 0.0
    solve(root, stretch, noise, size)
    return identified


@step
def _carry_along(groups: Groups, work: Work, theta: Array, g: int, layout: Layout, stretch: Array) -> None:
    """Bring class g's squared error and its persons' curves up to date with the stretched effects."""
    q, size, change = layout.q, layout.q * layout.q, 0.0
    for a in range(size):
        old_a = 1.0 * (a // q == a % q)
        change -= 2.0 * (stretch[a] - old_a) * work.regression[g, size, a]
        for b in range(a + 1):
            product = stretch[a] * stretch[b] - old_a * (b // q == b % q)
            change += (1.0 if a == b else 2.0) * product * work.regression[g, a, b]
    work.errors[g, 0] = max(work.errors[g, 0] + change, 0.0)
    effects = scratch(double(0.0), MAX_TERMS)
    for block in range(len(groups.occasions) if len(groups.row_slot) else 0):
        curve = as_lanes(work.curve)[block]
        for i in range(q):
            effects[i] = (curve[i] - theta[g, 1 + i]) * as_lanes(work.sums)[g, block, COUNT]
        for i in range(q):
            for j in range(q):
                curve[i] += (stretch[i * q + j] - (i == j)) * effects[j]


@step
def stretch_effects(
    groups: Groups, work: Work, theta: Array, layout: Layout, prior: Prior, rng: np.random.Generator
) -> None:
    q, stretch = layout.q, scratch(0.0, _ENTRIES)
    old, new = scratch(0.0, (MAX_TERMS, MAX_TERMS)), scratch(0.0, (MAX_TERMS, MAX_TERMS))
    for first in range(len(theta) if layout.own_covariance else 1):
        classes = pooled_classes(layout.own_covariance, first, len(theta))
        if not _propose(work, theta, classes, layout, rng, stretch):
            continue
        for i in range(q):
            for j in range(q):
                old[i, j] = theta[first, covariance_column(layout, i, j)]
        for i in range(q):
            for j in range(i + 1):
                entry = 0.0
                for k in range(q):
                    for m in range(q):
                        entry += stretch[i * q + k] * old[k, m] * stretch[j * q + m]
                new[i, j] = new[j, i] = entry
        # The density of a square root of the covariance has one more factor of its determinant.
        power, scale = prior.wishart_df[first] + q, prior.wishart_scale[first]
        gain = log_inverse_wishart(new, power, scale, q) - log_inverse_wishart(old, power, scale, q)
        if -rng.standard_exponential() < gain < math.inf:
            for g in classes:
                _carry_along(groups, work, theta, g, layout, stretch)
                for i in range(q):
                    for j in range(q):
                        theta[g, covariance_column(layout, i, j)] = new[i, j]
