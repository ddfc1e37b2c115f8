"""A move that stretches the random effects and their covariance together: v -> M v, covariance -> M covariance M'.

Drawing effects given the covariance and the covariance given the effects crawls when each person's data say little
about their effects, as with the slopes of most real panels. Holding the standardised effects fixed instead (the
interweaving of Yu and Meng 2011), the likelihood of M is that of a linear regression. That is the proposal, and the
prior decides.
"""

import math

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import as_lanes, scratch
from enumix.numerics.matrices import cholesky, row_product, solve
from enumix.parts.growth.density import COUNT
from enumix.parts.growth.groups import Work
from enumix.parts.growth.layout import MAX_TERMS, Layout
from enumix.parts.growth.sums import class_precision
from enumix.priors.steps import CovarianceRecord, log_covariance_prior, log_determinant

_ENTRIES = MAX_TERMS * MAX_TERMS


@step
def _propose(work: Work, classes: range, layout: Layout, rng: np.random.Generator, stretch: Array) -> bool:
    """Draw M, row after row, from the regression. False if the data cannot identify it."""
    size, root, noise = layout.q * layout.q, scratch(0.0, (_ENTRIES, _ENTRIES)), scratch(0.0, _ENTRIES)
    for a in range(size):
        stretch[a], noise[a] = 0.0, rng.standard_normal()
        for b in range(a + 1):
            root[a, b] = 0.0
    persons = 0.0
    for g in classes:
        persons += work.sizes[g]
        precision = class_precision(work, g, layout)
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
def _carry_along(work: Work, theta: Array, g: int, layout: Layout, stretch: Array) -> None:
    """Bring class g's squared error and its persons' curves up to date with the stretched effects."""
    q, size, change = layout.q, layout.q * layout.q, 0.0
    for a in range(size):
        old_a = 1.0 * (a // q == a % q)
        change -= 2.0 * (stretch[a] - old_a) * work.regression[g, size, a]
        for b in range(a + 1):
            product = stretch[a] * stretch[b] - old_a * (b // q == b % q)
            change += (1.0 if a == b else 2.0) * product * work.regression[g, a, b]
    work.squared_error[g, 0] = max(work.squared_error[g, 0] + change, 0.0)
    effects = scratch(double(0.0), MAX_TERMS)
    for block in range(len(work.curve)):
        curve = as_lanes(work.curve)[block]
        for i in range(q):
            effects[i] = (curve[i] - theta[g, i]) * as_lanes(work.sums)[g, block, COUNT]
        for i in range(q):
            for j in range(q):
                curve[i] += (stretch[i * q + j] - (i == j)) * effects[j]


@step
def stretch_effects(
    work: Work,
    theta: Array,
    classes: range,
    layout: Layout,
    prior: CovarianceRecord,
    rng: np.random.Generator,
    root: Array,
) -> None:
    """For classes that have in common the covariance with the Cholesky factor `root`, which is moved."""
    q, stretch, room = layout.q, scratch(0.0, _ENTRIES), scratch(0.0, (3, MAX_TERMS, MAX_TERMS))
    if not _propose(work, classes, layout, rng, stretch):
        return
    product, new = room[1], room[2]
    for i in range(q):
        for j in range(q):
            product[i, j] = 0.0
            for k in range(j, q):
                product[i, j] += stretch[i * q + k] * root[k, j]
        for j in range(i + 1):
            new[i, j] = row_product(product, i, product, j, q)
    cholesky(new, q, new)
    gain = log_covariance_prior(prior, classes.start, new, q, room)
    gain -= log_covariance_prior(prior, classes.start, root, q, room)
    gain += 0.5 * (log_determinant(new, q) - log_determinant(root, q))  # M moves a square root of the covariance
    if -rng.standard_exponential() < gain < math.inf:
        for g in classes:
            _carry_along(work, theta, g, layout, stretch)
        for i in range(q):
            for j in range(q):
                root[i, j] = new[i, j]
