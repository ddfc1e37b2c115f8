"""Each parameter's draw, given the sums in `Work`. With all sums zero, these draw from the prior."""

import math

import numpy as np

from enumix.families.growth.kernels.density import covariance_column, variance_column
from enumix.families.growth.kernels.groups import Work
from enumix.families.growth.layout import GREATEST_VARIANCE, LEAST_VARIANCE, MAX_TERMS, Layout, Prior
from enumix.numerics.arrays import Array
from enumix.numerics.jit import step
from enumix.numerics.lanes import scratch
from enumix.numerics.matrices import cholesky, divide_right, row_product, solve


@step
def draw_shares(work: Work, theta: Array, prior: Prior, rng: np.random.Generator) -> None:
    """Dirichlet(concentration + class sizes)."""
    mass = 0.0
    for g in range(len(theta)):
        theta[g, 0] = max(rng.standard_gamma(prior.concentration[g] + work.sizes[g]), 1e-200)
        mass += theta[g, 0]
    for g in range(len(theta)):
        theta[g, 0] /= mass


@step
def draw_means(work: Work, theta: Array, g: int, p: int, prior: Prior, rng: np.random.Generator) -> None:
    """Normal, with the random effects integrated out: the prior's precision plus the class's information."""
    root, noise, means = scratch(0.0, (MAX_TERMS, MAX_TERMS)), scratch(0.0, MAX_TERMS), theta[g, 1:]
    for i in range(p):
        means[i], noise[i] = work.pull[g, i], rng.standard_normal()
        for j in range(p):
            root[i, j] = prior.precision[g, i, j] + work.information[g, i, j]
            means[i] += prior.precision[g, i, j] * prior.mean[g, j]
    cholesky(root, p, root)
    solve(root, means, noise, p)


@step
def pooled_classes(own: bool, first: int, classes: int) -> range:
    """The classes that have one value of a parameter in common, from class `first`."""
    return range(first, first + 1 if own else classes)


@step
def draw_covariances(work: Work, theta: Array, layout: Layout, prior: Prior, rng: np.random.Generator) -> None:
    """Inverse Wishart(df + persons, scale + scatter), by Bartlett's decomposition."""
    q, classes = layout.q, len(theta)
    root, bartlett = scratch(0.0, (MAX_TERMS, MAX_TERMS)), scratch(0.0, (MAX_TERMS, MAX_TERMS))
    for first in range(classes if layout.own_covariance else 1):
        df = prior.wishart_df[first]
        for g in pooled_classes(layout.own_covariance, first, classes):
            df += work.sizes[g]
        for i in range(q):
            for j in range(i + 1):
                root[i, j] = prior.wishart_scale[first, i, j]
                for g in pooled_classes(layout.own_covariance, first, classes):
                    root[i, j] += work.scatter[g, i, j]
                if j < i:
                    bartlett[i, j] = rng.standard_normal()
            bartlett[i, i] = math.sqrt(max(2.0 * rng.standard_gamma(0.5 * (df - i)), 1.0 / GREATEST_VARIANCE))
        cholesky(root, q, root)
        divide_right(root, bartlett, q, q)
        for g in pooled_classes(layout.own_covariance, first, classes):
            for i in range(q):
                for j in range(q):
                    theta[g, covariance_column(layout, i, j)] = row_product(root, i, root, j, q)


@step
def draw_variances(work: Work, theta: Array, layout: Layout, prior: Prior, rng: np.random.Generator) -> None:
    """Inverse gamma(shape + observations / 2, scale + squared error / 2), for each slot."""
    for first in range(len(theta) if layout.own_variance else 1):
        for slot in range(layout.slots):
            shape, scale = prior.variance_shape[first], prior.variance_scale[first]
            for g in pooled_classes(layout.own_variance, first, len(theta)):
                shape += 0.5 * work.seen[g, slot]
                scale += 0.5 * work.errors[g, slot]
            variance = min(max(scale / rng.standard_gamma(shape), LEAST_VARIANCE), GREATEST_VARIANCE)
            for g in pooled_classes(layout.own_variance, first, len(theta)):
                theta[g, variance_column(layout, slot)] = variance


@step
def log_inverse_wishart(covariance: Array, power: float, scale: Array, q: int) -> float:
    """log [det(covariance)^(-power / 2) exp(-tr(scale covariance^-1) / 2)]."""
    root, whitened = scratch(0.0, (MAX_TERMS, MAX_TERMS)), scratch(0.0, (MAX_TERMS, MAX_TERMS))
    cholesky(covariance, q, root)
    for i in range(q):
        for j in range(q):
            whitened[i, j] = scale[i, j]
    divide_right(whitened, root, q, q)
    for i in range(q):
        for j in range(i):
            whitened[j, i], whitened[i, j] = whitened[i, j], whitened[j, i]
    divide_right(whitened, root, q, q)
    determinant, trace = 1.0, 0.0
    for i in range(q):
        determinant *= root[i, i]
        trace += whitened[i, i]
    return -power * math.log(determinant) - 0.5 * trace


@step
def _log_prior(row: Array, g: int, layout: Layout, prior: Prior) -> float:
    """Of one class's parameters under class g's prior, less what is the same for every class's parameters."""
    p, q = layout.p, layout.q
    result = prior.concentration[g] * math.log(row[0])
    for i in range(p):
        for j in range(p):
            result -= 0.5 * (row[1 + i] - prior.mean[g, i]) * prior.precision[g, i, j] * (row[1 + j] - prior.mean[g, j])
    for slot in range(layout.slots if layout.own_variance else 0):
        variance = row[variance_column(layout, slot)]
        result -= prior.variance_shape[g] * math.log(variance) + prior.variance_scale[g] / variance
    if layout.own_covariance:
        covariance = scratch(0.0, (MAX_TERMS, MAX_TERMS))
        for i in range(q):
            for j in range(q):
                covariance[i, j] = row[covariance_column(layout, i, j)]
        result += log_inverse_wishart(covariance, prior.wishart_df[g], prior.wishart_scale[g], q)
    return result


@step
def permute_labels(theta: Array, proposal: Array, layout: Layout, prior: Prior, rng: np.random.Generator) -> None:
    """A Metropolis move over labels, for priors that differ by class: a few random swaps, judged by the prior alone."""
    classes, columns = theta.shape
    for g in range(classes):
        for column in range(columns):
            proposal[g, column] = theta[g, column]
    for _ in range(1 + int(rng.random() * (classes - 1))):
        one = int(rng.random() * classes)
        other = (one + 1 + int(rng.random() * (classes - 1))) % classes
        for column in range(columns):
            proposal[one, column], proposal[other, column] = proposal[other, column], proposal[one, column]
    gain = 0.0
    for sign, rows in ((1.0, proposal), (-1.0, theta)):
        for g in range(classes):
            gain += sign * _log_prior(rows[g], g, layout, prior)
    if math.log(rng.random()) < gain:
        for g in range(classes):
            for column in range(columns):
                theta[g, column] = proposal[g, column]
