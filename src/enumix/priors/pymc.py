"""The priors in PyMC. They are potentials, Jacobians included, because some of them are improper."""

from typing import Literal

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from enumix.mixture.graphs import Tensor
from enumix.numerics.arrays import Array
from enumix.priors.covariance import CovariancePrior, InverseWishart

type Kind = Literal["wishart", "huang_wand", "half_t", "half_normal"]


def normal(name: str, shape: tuple[int, int], mean: Tensor, precision: Tensor) -> Tensor:
    """A vector for each of the first `shape[0]` classes."""
    if not shape[1]:
        return pt.zeros(shape)
    values = pm.Flat(name, shape=shape)
    gap = values - mean[: shape[0]]
    pm.Potential(f"{name}_prior", -(gap[:, :, None] * precision[: shape[0]] * gap[:, None, :]).sum() / 2)
    return values


def log_inverse_gamma(name: str, shape: tuple[int, int], prior_shape: Tensor, prior_scale: Tensor) -> Tensor:
    """The logarithms of variances: a row for each of the first `shape[0]` classes."""
    logs = pm.Flat(name, shape=shape)
    terms = prior_shape[: shape[0], None] * logs + prior_scale[: shape[0], None] * pt.exp(-logs)
    pm.Potential(f"{name}_prior", -terms.sum())
    return logs


def covariance_inputs(prior: CovariancePrior) -> tuple[Kind, dict[str, Array]]:
    """The kind of prior, and the numbers that `covariance_factor` takes."""
    df, kind, axes, lkj = np.full(len(prior.root), prior.df, float), "wishart", prior.root, 0.0
    if not isinstance(prior, InverseWishart):
        kind = "huang_wand" if prior.lkj is None else "half_t" if np.isfinite(prior.df) else "half_normal"
        axes, lkj = (axes, lkj) if prior.lkj is None else (np.linalg.inv(axes), prior.lkj)
    return kind, {"df": df, "axes": np.ascontiguousarray(axes), "lkj": np.array(lkj)}  # type: ignore[return-value]


def covariance_factor(name: str, kind: Kind, count: int, size: int, df: Tensor, axes: Tensor, lkj: Tensor) -> Tensor:
    """(count, size, size): the lower-triangular L, sampled with logarithms on its diagonal.

    The Jacobian from those entries to L L' is the product over k = 0, 1, ... of L[k, k]^(size - k + 1).
    """
    if not size:
        return pt.zeros((count, 0, 0))
    free, df, axes = pm.Flat(name, shape=(count, size * (size + 1) // 2)), df[:count, None], axes[:count]
    cells = {(int(row), int(column)): free[:, k] for k, (row, column) in enumerate(np.transpose(np.tril_indices(size)))}
    logs = pt.stack([cells[k, k] for k in range(size)], axis=1)
    cells |= {(k, k): pt.exp(cells[k, k]) for k in range(size)}
    entries = [cells.get((row, column), pt.zeros(count)) for row in range(size) for column in range(size)]
    factor = pt.stack(entries, axis=1).reshape((count, size, size))
    if kind in ("half_t", "half_normal"):
        squares = ((axes[:, :, :, None] * factor[:, None]).sum(axis=2) ** 2).sum(axis=2)
        tails = squares if kind == "half_normal" else (df + 1) * pt.log1p(squares / df)
        terms = (2 * lkj - 2) * logs - (lkj - 1 + size / 2) * pt.log(squares) - tails / 2
    else:
        rows: list[Tensor] = []  # of L^-1 axes
        for k in range(size):
            rows.append((axes[:, k] - sum(cells[k, j][:, None] * rows[j] for j in range(k))) / cells[k, k][:, None])
        squares = sum(row**2 for row in rows)
        if kind == "wishart":
            terms = -(df + size + 1) * logs - squares / 2
        else:
            terms = -(df + 2 * size) * logs - (df + size) / 2 * pt.log1p(df * squares)
    pm.Potential(f"{name}_prior", (terms + (size + 1 - np.arange(size)) * logs).sum())
    return factor


def factor_position(covariances: Array) -> Array:
    """Where `covariance_factor` puts (count, size, size) matrices."""
    size = covariances.shape[-1]
    factor, diagonal = np.linalg.cholesky(covariances + 1e-10 * np.eye(size)), np.arange(size)
    factor[:, diagonal, diagonal] = np.log(factor[:, diagonal, diagonal])
    return factor[:, *np.tril_indices(size)]
