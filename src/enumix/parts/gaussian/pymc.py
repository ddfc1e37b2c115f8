"""Continuous indicators in PyMC. As the second opinion on the kernels, it shares no density with them.

A variance is its floor plus an exponential. The correlations' Cholesky factor is a free lower triangle with ones on
its diagonal, whose rows are scaled to length 1. The priors are potentials, since some are improper.
"""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from enumix.mixture.graphs import Graph, Tensor
from enumix.numerics.arrays import Array
from enumix.parts.gaussian.layout import Layout
from enumix.priors.pymc import normal

if TYPE_CHECKING:
    from enumix.parts.gaussian.part import Gaussian


class Structure(NamedTuple):
    layout: Layout
    classes: int
    matrices: int


def gaussian_graph(part: "Gaussian") -> Graph:
    layout, (means, covariance), persons = part.layout, part.prior, len(part.data.ids)
    structure = Structure(layout, part.classes, part.classes if part.own else 1)
    priors = {
        "prior_indicator_mean": means.mean,
        "prior_indicator_precision": means.precision,
        "prior_indicator_df": (covariance.df if layout.correlated else part.prior.each_df)[: structure.matrices],
        "prior_indicator_root": covariance.root[: structure.matrices],
        "variance_floor": part.units.floor,
    }
    values = part.scores.values[:, :persons]
    data = {
        "indicators": np.nan_to_num(values),
        "indicators_seen": 1.0 - np.isnan(values),
        "indicators_constant": part.scores.constants[:persons].copy(),
    }
    if layout.correlated:
        patterns, pattern = np.unique(data["indicators_seen"], axis=1, return_inverse=True)
        data |= {"indicators_seen": np.ascontiguousarray(patterns), "indicators_pattern": pattern.ravel()}
    return Graph(_build, structure, priors, data, partial(_start, structure, part.units.floor), part.report)


def _build(structure: Structure, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    layout, classes, matrices = structure
    prior = inputs["prior_indicator_mean"], inputs["prior_indicator_precision"]
    means = normal("indicator_means", (classes, layout.size), *prior)
    excess = pm.Flat("indicator_log_variances", shape=(matrices, layout.size))
    variances, df = inputs["variance_floor"] + pt.exp(excess), inputs["prior_indicator_df"][:, None]
    residuals = inputs["indicators"] - means[:, :, None]
    if layout.correlated:
        covariances, trace = _covariances(structure, variances, inputs)
        entries, twice = covariances[:, *layout.pairs], _twice_correlated(layout.size, covariances, residuals, inputs)
    else:
        entries, trace = variances, ((inputs["prior_indicator_root"] ** 2).sum(axis=-1) / variances).sum()
        squares = residuals**2 / variances[:, :, None] + pt.log(variances)[:, :, None]
        twice = (inputs["indicators_seen"] * squares).sum(axis=1)
    pm.Potential("indicator_variances_prior", (excess - (df / 2 + 1) * pt.log(variances)).sum() - trace / 2)
    theta = pt.concatenate([means, pt.broadcast_to(entries, (classes, layout.columns - layout.size))], axis=1)
    return theta, inputs["indicators_constant"] - twice / 2


def _covariances(structure: Structure, variances: Tensor, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """The matrices, and the sum of tr(scale covariance^-1). It adds the correlations' part of the prior.

    With U their factor, the inverse Wishart brings prod(U_jj)^-(df + size + 1), and the Jacobian that to size + 1.
    """
    size, matrices = structure.layout.size, structure.matrices
    below = np.tril_indices(size, -1)
    free = pm.Flat("indicator_correlations", shape=(matrices, len(below[0])))
    factor = pt.zeros((matrices, size, size))[:, *below].set(free) + np.eye(size)
    lengths = pt.sqrt((factor**2).sum(axis=-1))
    pm.Potential("indicator_correlations_prior", (inputs["prior_indicator_df"][:, None] * pt.log(lengths)).sum())
    root = factor * (pt.sqrt(variances) / lengths)[:, :, None]
    rest, trace = inputs["prior_indicator_root"], 0.0
    for j in range(size):  # forward substitution
        solved = rest[:, 0] / root[:, j, j][:, None]
        rest, trace = rest[:, 1:] - root[:, j + 1 :, j][:, :, None] * solved[:, None], trace + (solved**2).sum()
    return (root[:, :, None] * root[:, None]).sum(axis=-1), trace


def _twice_correlated(size: int, covariances: Tensor, residuals: Tensor, inputs: dict[str, Tensor]) -> Tensor:
    """Minus twice the log density: each observed indicator's, given those before it, for each pattern of gaps."""
    rest, pattern, twice = covariances[..., None], inputs["indicators_pattern"], 0.0
    for j in range(size):
        seen, variance, residual = inputs["indicators_seen"][j], rest[:, 0, 0], residuals[:, 0]
        twice += (seen / variance)[:, pattern] * residual**2 + (seen * pt.log(variance))[:, pattern]
        if j + 1 < size:
            slopes = rest[:, 1:, 0] * (seen / variance)[:, None]
            residuals = residuals[:, 1:] - slopes[:, :, pattern] * residual[:, None]
            rest = rest[:, 1:, 1:] - slopes[:, :, None] * rest[:, :1, 1:]
    return twice


def _start(structure: Structure, floor: Array, theta: Array) -> dict[str, Array]:
    layout, own = structure.layout, theta[: structure.matrices]
    excess = np.maximum(layout.variances(own) - floor, 1e-3 * floor)
    start = {"indicator_means": layout.means(theta), "indicator_log_variances": np.log(excess)}
    if layout.correlated:
        root = np.linalg.cholesky(layout.covariances(own))
        start["indicator_correlations"] = (root / np.linalg.diagonal(root)[..., None])[
            :, *np.tril_indices(layout.size, -1)
        ]
    return start
