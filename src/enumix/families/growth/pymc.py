"""The growth mixture in PyMC, with classes and random effects integrated out.

This is the second opinion on the kernels, so it shares no density with them: it works from each person's weighted
cross-products, where they rotate each person by a QR factorisation. What has no closed form stays latent: a person's
weight under t residuals, and an observation's variance under Laplace residuals with random effects.

Variances are sampled as logarithms and covariances as Cholesky factors with logarithms on the diagonal. Their priors
are written as potentials, Jacobians included, because some of them are improper.
"""

from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from enumix.families.graphs import Graph, Tensor, add_mixture, class_shares
from enumix.families.growth.layout import LAPLACE, STUDENT_T, Layout
from enumix.numerics.arrays import Array

if TYPE_CHECKING:
    from enumix.families.growth.model import GrowthModel

type Symmetric = dict[tuple[int, int], Tensor]  # a matrix's upper triangle; each entry is (classes, persons)


class Structure(NamedTuple):
    layout: Layout
    classes: int
    latents: int

    @property
    def by_observation(self) -> bool:
        """Whether one person's observations may differ in variance."""
        return self.layout.slots > 1 or self.layout.residuals == LAPLACE

    @property
    def covariances(self) -> int:
        return self.classes if self.layout.own_covariance else 1

    @property
    def variances(self) -> int:
        return self.classes if self.layout.own_variance else 1


def graph(model: "GrowthModel") -> Graph:
    structure = Structure(model.layout, model.classes, _latents(model))
    person, columns = model.data.person, np.vstack([model.design.T, model.outcome])
    data = {"occasions": np.bincount(person).astype(float)}
    if structure.by_observation:
        data |= {"columns": columns, "person_of": person.astype(np.int64), "slot_of": model.slot.astype(np.int64)}
    else:
        data["products"] = np.array([np.bincount(person, one * other) for one in columns for other in columns])
    priors = {f"prior_{name}": np.array(values, dtype=float) for name, values in model.prior._asdict().items()}
    priors |= {"fixed_df": np.array(model.analysis.df or 0.0), "log_unit": np.array(np.log(model.units.scale))}
    return Graph(
        _build, structure, priors, data, lambda theta: _start(structure, theta), lambda theta: _report(model, theta)
    )


def _latents(model: "GrowthModel") -> int:
    """Laplace gets some to spare, which follow their prior, so that replicates with dropout compile only once."""
    data, layout = model.data, model.layout
    if layout.residuals == LAPLACE and layout.q:
        return min(data.persons * int(np.bincount(data.person).max()), 1 << (data.observations - 1).bit_length())
    return data.persons if layout.residuals == STUDENT_T else 0


def _build(structure: Structure, inputs: dict[str, Tensor]) -> Tensor:
    layout, classes = structure.layout, structure.classes
    shares = class_shares(inputs["prior_concentration"])
    means = _means(structure, inputs)
    factor = pt.broadcast_to(_covariance_factor(structure, inputs), (classes, layout.q, layout.q))
    log_variance = pt.broadcast_to(_log_variance(structure, inputs), (classes, layout.slots))
    covariance = (factor[:, :, None, :] * factor[:, None, :, :]).sum(axis=-1).reshape((classes, layout.q**2))
    theta = [shares[:, None], means, covariance, pt.exp(log_variance)]

    log_variance = log_variance[:, inputs["slot_of"]] if structure.by_observation else log_variance
    if layout.residuals == STUDENT_T:
        df, log_weight = _student_weights(structure, inputs)
        log_variance -= log_weight[inputs["person_of"]] if structure.by_observation else log_weight
        theta.append(pt.full((classes, 1), df))
    elif structure.latents:
        log_variance += _laplace_spreads(structure)[: inputs["person_of"].shape[0]]

    # Applied to an observation's terms and outcome, these give its standardised random terms and its residual.
    residual = pt.concatenate([-means, pt.ones((classes, 1))], axis=1)
    padding = pt.zeros((classes, layout.p + 1 - layout.q))
    combinations = [pt.concatenate([factor[:, :, k], padding], axis=1) for k in range(layout.q)] + [residual]
    if layout.residuals == LAPLACE and not layout.q:
        log_density = _laplace_density(residual, log_variance, inputs)
    else:
        log_density = _normal_density(structure, combinations, log_variance, inputs)
    add_mixture(shares, log_density - inputs["occasions"] * inputs["log_unit"])
    return pt.concatenate(theta, axis=1)


def _means(structure: Structure, inputs: dict[str, Tensor]) -> Tensor:
    """(classes, p), normal."""
    means = pm.Flat("working_means", shape=(structure.classes, structure.layout.p))
    gap = means - inputs["prior_mean"]
    pm.Potential("means_prior", -(gap[:, :, None] * inputs["prior_precision"] * gap[:, None, :]).sum() / 2)
    return means


def _covariance_factor(structure: Structure, inputs: dict[str, Tensor]) -> Tensor:
    """(covariances, q, q): the lower triangular L, with L L' inverse Wishart.

    The density is det(L L')^(-(df + q + 1) / 2) exp(-tr(L^-1 scale L^-T) / 2), and the Jacobian from L's free entries
    to L L' is the product over k = 0, 1, ... of L[k, k]^(q - k + 1).
    """
    q, count = structure.layout.q, structure.covariances
    if not q:
        return pt.zeros((count, 0, 0))
    free = pm.Flat("log_cholesky", shape=(count, q * (q + 1) // 2))
    cells = {(int(row), int(column)): free[:, k] for k, (row, column) in enumerate(np.transpose(np.tril_indices(q)))}
    log_diagonal = [cells[k, k] for k in range(q)]
    cells |= {(k, k): pt.exp(log_diagonal[k]) for k in range(q)}
    inverse_rows: list[Tensor] = []
    for k in range(q):
        known = sum(cells[k, j][:, None] * inverse_rows[j] for j in range(k))
        inverse_rows.append((np.eye(q)[k] - known) / cells[k, k][:, None])
    df, scale = inputs["prior_wishart_df"][:count], inputs["prior_wishart_scale"][:count]
    trace = sum((row[:, :, None] * scale * row[:, None, :]).sum() for row in inverse_rows)
    powers = sum((((q - k + 1) - (df + q + 1)) * log_diagonal[k]).sum() for k in range(q))
    pm.Potential("covariance_prior", powers - trace / 2)
    entries = [cells.get((row, column), pt.zeros(count)) for row in range(q) for column in range(q)]
    return pt.stack(entries, axis=1).reshape((count, q, q))


def _log_variance(structure: Structure, inputs: dict[str, Tensor]) -> Tensor:
    """(variances, slots): the logarithm of an inverse gamma."""
    count = structure.variances
    log_variance = pm.Flat("log_variance", shape=(count, structure.layout.slots))
    shape, scale = inputs["prior_variance_shape"][:count, None], inputs["prior_variance_scale"][:count, None]
    pm.Potential("variance_prior", -(shape * log_variance + scale * pt.exp(-log_variance)).sum())
    return log_variance


def _student_weights(structure: Structure, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """The degrees of freedom, and the logarithms of the persons' Gamma(df / 2, df / 2) weights.

    Those are sampled in units of their prior spread, which keeps `df` and the weights from forming a funnel.
    """
    df = inputs["fixed_df"]
    if structure.layout.free_df:
        df = 2 + pm.Gamma("df_excess", inputs["prior_df_shape"], inputs["prior_df_rate"])
    half = df / 2
    log_weight = pm.Flat("latent", shape=structure.latents) / pt.sqrt(half)
    constant = (half - 0.5) * pt.log(half) - pt.gammaln(half)
    pm.Potential("latent_prior", (half * (log_weight - pt.exp(log_weight))).sum() + structure.latents * constant)
    return df, log_weight


def _laplace_spreads(structure: Structure) -> Tensor:
    """The logarithms of exponential variates: a normal whose variance is multiplied by one is Laplace."""
    log_spread = pm.Flat("latent", shape=structure.latents)
    pm.Potential("latent_prior", (log_spread - pt.exp(log_spread)).sum())
    return log_spread


def _by_person(values: Tensor, inputs: dict[str, Tensor]) -> Tensor:
    """(classes, persons) sums of (classes, observations)."""
    return pt.zeros((inputs["occasions"].shape[0], values.shape[0]))[inputs["person_of"]].inc(values.T).T


def _laplace_density(residual: Tensor, log_variance: Tensor, inputs: dict[str, Tensor]) -> Tensor:
    distance = pt.abs(residual @ inputs["columns"]) * pt.exp(-log_variance / 2)
    return _by_person(-np.sqrt(2) * distance - (np.log(2) + log_variance) / 2, inputs)


def _normal_density(
    structure: Structure, combinations: list[Tensor], log_variance: Tensor, inputs: dict[str, Tensor]
) -> Tensor:
    """(classes, persons): log N(r; 0, U U' + D) for residuals r, standardised random terms U and variances D.

    Take the cross-products of (U, r) weighted by 1 / D, and add 1 to U's diagonal. Eliminating U's rows then leaves
    r' (U U' + D)^-1 r, and the pivots multiply to det(U U' + D) / det(D).
    """
    q, precision = structure.layout.q, pt.exp(-log_variance)
    pairs = list(combinations_with_replacement(range(q + 1), 2))
    products: Symmetric
    if structure.by_observation:
        rows = [combination @ inputs["columns"] for combination in combinations]
        products = {(j, k): _by_person(rows[j] * rows[k] * precision, inputs) for j, k in pairs}
        log_determinant = _by_person(log_variance, inputs)
    else:
        outer = {(j, k): combinations[j][:, :, None] * combinations[k][:, None, :] for j, k in pairs}
        products = {
            pair: outer[pair].reshape((structure.classes, -1)) @ inputs["products"] * precision for pair in pairs
        }
        log_determinant = inputs["occasions"] * log_variance
    for term in range(q):
        pivot = 1 + products[term, term]
        log_determinant += pt.log(pivot)
        for j, k in combinations_with_replacement(range(term + 1, q + 1), 2):
            products[j, k] -= products[term, j] * products[term, k] / pivot
    return -(inputs["occasions"] * np.log(2 * np.pi) + log_determinant + products[q, q]) / 2


def _start(structure: Structure, theta: Array) -> dict[str, Array]:
    layout = structure.layout
    factor = np.linalg.cholesky(layout.covariances(theta[: structure.covariances]) + 1e-10 * np.eye(layout.q))
    diagonal, (rows, columns) = np.arange(layout.q), np.tril_indices(layout.q)
    factor[:, diagonal, diagonal] = np.log(factor[:, diagonal, diagonal])
    return {
        "working_means": theta[:, layout.means],
        "log_cholesky": factor[:, rows, columns],
        "log_variance": np.log(theta[: structure.variances, layout.variance]),
        "df_excess": np.log(theta[0, layout.df] - 2),
        "latent": np.zeros(structure.latents),
    }


def _report(model: "GrowthModel", theta: Tensor) -> Tensor:
    """With df held at 4, `report` is affine, so its coefficients can be read off."""
    layout, origin = model.layout, np.zeros((1, model.layout.columns))
    origin[:, layout.df] = 4
    if layout.residuals == STUDENT_T:
        df = theta[0, -1]
        theta = theta[:, layout.variance].set(theta[:, layout.variance] * df / (df - 2) / 2)
    offset = model.report(origin)
    return offset + (theta - origin) @ (model.report(origin + np.eye(layout.columns)) - offset)
