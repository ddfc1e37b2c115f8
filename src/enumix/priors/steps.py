"""Compiled densities of the priors, and draws from their posteriors. With no data, these draw from the prior.

Matrices have `size` rows and columns, of any number. `work` is room for two of them, (2, size or more, size or more).
A covariance travels as its lower-triangular Cholesky factor, `root`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.jit import step, subroutine
from enumix.numerics.matrices import cholesky, divide_right, row_product, solve
from enumix.priors.limits import GREATEST_VARIANCE, LEAST_VARIANCE

WISHART, HUANG_WAND, LKJ = range(3)


class NormalRecord(NamedTuple):
    mean: Array  # (classes, size)
    precision: Array  # (classes, size, size)


class CovarianceRecord(NamedTuple):
    kind: int
    df: Array  # (classes,)
    axes: Array  # (classes, size, size): by rows, the transposed root of the prior or, for LKJ, its inverse
    lkj: float


def normal_record(prior: Any) -> NormalRecord:
    """From a `Normal`."""
    return NormalRecord(np.ascontiguousarray(prior.mean), np.ascontiguousarray(prior.precision))


def covariance_record(prior: Any) -> CovarianceRecord:
    """From an `InverseWishart` or a `HalfT`."""
    kind = WISHART if not hasattr(prior, "lkj") else HUANG_WAND if prior.lkj is None else LKJ
    axes = np.ascontiguousarray(np.linalg.inv(prior.root) if kind == LKJ else prior.root.mT)
    return CovarianceRecord(kind, np.full(len(axes), prior.df, float), axes, float(prior.lkj if kind == LKJ else 0))


@step
def pooled_classes(own: bool, first: int, classes: int) -> range:
    """The classes that have one value of a parameter in common, from class `first`."""
    return range(first, first + 1 if own else classes)


@step
def log_normal(prior: NormalRecord, g: int, values: Array, size: int) -> float:
    """Up to a constant."""
    result = 0.0
    for i in range(size):
        for j in range(size):
            result -= 0.5 * (values[i] - prior.mean[g, i]) * prior.precision[g, i, j] * (values[j] - prior.mean[g, j])
    return result


@step
def add_normal_prior(prior: NormalRecord, g: int, size: int, first: int, precision: Array, pull: Array) -> None:
    """Add it to the equations precision @ x = pull, in their rows from `first`."""
    for i in range(size):
        for j in range(size):
            precision[first + i, first + j] += prior.precision[g, i, j]
            pull[first + i] += prior.precision[g, i, j] * prior.mean[g, j]


@step
def draw_normal(rng: np.random.Generator, precision: Array, pull: Array, size: int, noise: Array) -> None:
    """Turn `pull` into a draw from N(precision^-1 pull, precision^-1), and `precision` into its Cholesky factor."""
    for i in range(size):
        noise[i] = rng.standard_normal()
    cholesky(precision, size, precision)
    solve(precision, pull, noise, size)


@step
def log_inverse_gamma(shape: float, scale: float, value: float) -> float:
    """Up to a constant."""
    return -(shape + 1.0) * math.log(value) - scale / value


@step
def draw_inverse_gamma(rng: np.random.Generator, shape: float, scale: float) -> float:
    return min(max(scale / rng.standard_gamma(shape), LEAST_VARIANCE), GREATEST_VARIANCE)


@step
def draw_inverse_wishart(
    rng: np.random.Generator, df: float, scale: Array, size: int, root: Array, bartlett: Array
) -> None:
    """Set `root` for a draw, by Bartlett's decomposition. Only the lower triangle of `scale` is read."""
    cholesky(scale, size, root)
    for j in range(size - 1, -1, -1):
        chi = math.sqrt(max(2.0 * rng.standard_gamma(0.5 * (df - (size - 1 - j))), 1.0 / GREATEST_VARIANCE))
        for k in range(j + 1, size):
            bartlett[k, j] = rng.standard_normal()
        for i in range(j, size):
            for k in range(j + 1, i + 1):
                root[i, j] -= root[i, k] * bartlett[k, j]
            root[i, j] /= chi


@step
def _standardise(prior: CovarianceRecord, g: int, root: Array, size: int, out: Array) -> None:
    """Rows whose squares sum to the diagonal of the covariance (LKJ) or else its inverse, on the prior's axes."""
    for i in range(size):
        for j in range(size):
            out[i, j] = 0.0 if prior.kind == LKJ else prior.axes[g, i, j]
            for k in range(j, size if prior.kind == LKJ else 0):
                out[i, j] += prior.axes[g, i, k] * root[k, j]
    if prior.kind != LKJ:
        divide_right(out, root, size, size)


@step
def log_determinant(root: Array, size: int) -> float:
    result = 0.0
    for i in range(0, size, 2):  # a product of two stays in range, and saves a logarithm
        result += 2.0 * math.log(root[i, i] * (root[i + 1, i + 1] if i + 1 < size else 1.0))
    return result


@subroutine
def log_covariance_prior(prior: CovarianceRecord, g: int, root: Array, size: int, work: Array) -> float:
    """The density of root root', up to a constant. It uses `work[0]`."""
    df, rows, result = prior.df[g], work[0], 0.0
    _standardise(prior, g, root, size, rows)
    for i in range(size):
        square = row_product(rows, i, rows, i, size)
        if prior.kind == WISHART:
            result += square
        elif prior.kind == HUANG_WAND:
            result += (df + size) * math.log(1.0 + df * square)
        else:
            result += (2.0 * prior.lkj - 2.0 + size) * math.log(square)
            result += square if df == math.inf else (df + 1.0) * math.log(1.0 + square / df)
    power = 2.0 - 2.0 * prior.lkj if prior.kind == LKJ else df + size + (1.0 if prior.kind == WISHART else size)
    return -0.5 * (result + power * log_determinant(root, size))


@step
def _log_posterior(
    prior: CovarianceRecord, g: int, persons: float, scatter: Array, root: Array, size: int, work: Array
) -> float:
    """`scatter` is here a Cholesky factor."""
    result = log_covariance_prior(prior, g, root, size, work) - 0.5 * persons * log_determinant(root, size)
    rows = work[0]
    for i in range(size):
        for j in range(size):
            rows[i, j] = scatter[j, i]
    divide_right(rows, root, size, size)
    for i in range(size):
        result -= 0.5 * row_product(rows, i, rows, i, size)
    return result


@subroutine
def _walk(
    rng: np.random.Generator,
    prior: CovarianceRecord,
    g: int,
    persons: float,
    scatter: Array,
    size: int,
    root: Array,
    work: Array,
) -> None:
    """Metropolis steps that stretch a column of `root`, or add a later one to it: each has about the same spread."""
    cholesky(scatter, size, scatter)
    for j in range(size):
        root[j, j] = max(root[j, j], LEAST_VARIANCE)  # no step would leave a singular start
    trial, current = work[1], -math.inf
    for turn in range(-1, 3 * size * size):
        j, k = turn // size % size, turn % size
        if k < j:
            continue
        change = 0.0 if turn < 0 else rng.standard_normal() * 2.0 / math.sqrt(persons + 1.0)
        for a in range(size):
            for b in range(size):
                trial[a, b] = root[a, b]
            trial[a, j] += root[a, k] * (math.expm1(change) if k == j else change)
        proposed = _log_posterior(prior, g, persons, scatter, trial, size, work)
        jacobian = 2.0 * (size - j) * change if k == j else 0.0
        if -rng.standard_exponential() < proposed - current + jacobian and proposed < math.inf:
            current = proposed
            for a in range(size):
                root[a, j] = trial[a, j]


@step
def draw_covariance(
    rng: np.random.Generator,
    prior: CovarianceRecord,
    g: int,
    persons: float,
    scatter: Array,
    size: int,
    root: Array,
    work: Array,
) -> None:
    """Move `root`, given the lower triangle of the persons' summed outer products. It spoils `scatter`.

    Huang and Wand's prior is an inverse Wishart given its weights, which are drawn afresh from the present `root`.
    """
    if prior.kind == LKJ:
        _walk(rng, prior, g, persons, scatter, size, root, work)
        return
    df, rows, mixed = prior.df[g], work[0], prior.kind == HUANG_WAND
    if mixed:
        _standardise(prior, g, root, size, rows)
    for k in range(size):
        weight = 1.0
        if mixed:
            weight = 2.0 * df * rng.standard_gamma(0.5 * (df + size)) / (1.0 + df * row_product(rows, k, rows, k, size))
        for i in range(size):
            for j in range(i + 1):
                scatter[i, j] += weight * prior.axes[g, k, i] * prior.axes[g, k, j]
    draw_inverse_wishart(rng, df + persons + (size - 1 if mixed else 0), scatter, size, root, rows)
