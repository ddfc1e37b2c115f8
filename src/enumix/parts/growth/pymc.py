"""Continuous growth in PyMC, with the random effects integrated out.

This is the second opinion on the kernels, so it shares no density with them. What has no closed form stays latent: a
person's weight under t residuals, and an observation's variance under Laplace residuals with random effects.
"""

from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from enumix.mixture.graphs import Graph, Tensor
from enumix.numerics.arrays import Array
from enumix.parts.growth.layout import LAPLACE, STUDENT_T, Layout
from enumix.priors import pymc as priors

type Symmetric = dict[tuple[int, int], Tensor]  # a matrix's upper triangle; each entry is (classes, persons)


class Structure(NamedTuple):
    layout: Layout
    classes: int
    latents: int
    covariance_prior: priors.Kind

    @property
    def by_observation(self) -> bool:
        """Whether a person's cross-products depend on the parameters."""
        layout = self.layout
        return bool(layout.variances > 1 or layout.residuals == LAPLACE or layout.correlated or layout.free_scores)

    def count(self, own: bool) -> int:
        return self.classes if own else 1


def growth_graph(part: Any) -> Graph:
    """Of a `ContinuousGrowth`. Only an `ExtendedGrowth` has more than the plain model's parameters."""
    layout, prior, person = part.layout, part.prior, part.data.person
    kind, numbers = priors.covariance_inputs(prior.covariance)
    structure, data = Structure(layout, part.classes, _latents(part), kind), {"occasions": part.sizes.astype(float)}
    numbers = {f"covariance_{name}": values for name, values in numbers.items()}
    numbers |= {"variance": np.array(prior.variance)}
    normals = {"means": prior.means, "effects": prior.effects}
    if structure.by_observation:
        _, slot, columns, per_score, gap = part.sequences
        data |= {"columns": columns.T.copy(), "per_score": per_score.T.copy(), "gap": gap}
        data |= {"person_of": person.astype(np.int64), "slot_of": slot.astype(np.int64)}
        numbers["correlation"], normals["scores"] = np.array(part.correlation_prior), part.scores_prior
    else:
        columns = np.vstack([part.observations.design.T, part.observations.outcome])
        data["products"] = np.array([np.bincount(person, one * other) for one in columns for other in columns])
    if layout.free_df:
        numbers["df"] = np.array(part.df_prior)
    for name, normal in normals.items():
        numbers |= {name: normal.mean, f"{name}_precision": normal.precision}
    numbers = {f"prior_{name}": values for name, values in numbers.items()}
    numbers |= {"fixed_df": np.array(part.keys.df or 0.0), "log_unit": np.array(np.log(part.units.scale))}
    return Graph(_build, structure, numbers, data, lambda own: _start(structure, own), lambda own: _report(part, own))


def _latents(part: Any) -> int:
    """Laplace gets some to spare, which follow their prior, so that replicates with dropout compile only once."""
    data, layout = part.data, part.layout
    if layout.residuals == LAPLACE and layout.q:
        return min(data.persons * int(part.sizes.max()), 1 << (data.observations - 1).bit_length())
    return data.persons if layout.residuals == STUDENT_T else 0


def _build(structure: Structure, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    layout, classes, q = structure.layout, structure.classes, structure.layout.q
    means = _normal("means", (classes, layout.p), inputs)
    effects = _normal("effects", (structure.count(layout.own_effects), layout.k), inputs)
    coefficients = pt.concatenate([means, pt.broadcast_to(effects, (classes, layout.k))], axis=1)
    numbers = (inputs[f"prior_covariance_{name}"] for name in ("df", "axes", "lkj"))
    count = structure.count(layout.own_covariance)
    factor = priors.covariance_factor("log_cholesky", structure.covariance_prior, count, q, *numbers)
    factor = pt.broadcast_to(factor, (classes, q, q))
    shape, prior = (structure.count(layout.own_variance), layout.variances), inputs["prior_variance"]
    log_variance = priors.log_inverse_gamma("log_variance", shape, prior[0], prior[1])
    log_variance = pt.broadcast_to(log_variance, (classes, layout.variances))
    covariance = (factor[:, :, None, :] * factor[:, None, :, :]).sum(axis=-1).reshape((classes, q**2))
    theta, columns = [coefficients, covariance, pt.exp(log_variance)], inputs.get("columns")

    if structure.by_observation:
        log_variance = log_variance[:, inputs["slot_of"] * int(layout.variances > 1)]
    if layout.residuals == STUDENT_T:
        df, log_weight = _student_weights(structure, inputs)
        log_variance -= log_weight[inputs["person_of"]] if structure.by_observation else log_weight
        theta.append(pt.full((classes, 1), df))
    elif structure.latents:
        log_variance += _laplace_spreads(structure)[: inputs["person_of"].shape[0]]
    if layout.correlated:  # each residual is taken given the one before it
        correlation = pm.Beta("lag_correlation", inputs["prior_correlation"][0], inputs["prior_correlation"][1])
        phi = pt.exp(inputs["gap"] * pt.log(correlation))
        columns, log_variance = columns - phi * pt.roll(columns, 1, axis=1), log_variance + pt.log1p(-(phi**2))
        theta.append(pt.full((classes, 1), correlation))
    if layout.free_scores:
        scores = _normal("scores", (1, layout.free_scores), inputs)
        columns += pt.concatenate([pt.zeros(1), scores[0], pt.ones(1)])[inputs["slot_of"]] * inputs["per_score"]
        theta.append(pt.broadcast_to(scores, (classes, layout.free_scores)))

    # Applied to an observation's design and outcome, these give its standardised random terms and its residual.
    residual = pt.concatenate([-coefficients, pt.ones((classes, 1))], axis=1)
    padding = pt.zeros((classes, layout.p + layout.k + 1 - q))
    combinations = [pt.concatenate([factor[:, :, k], padding], axis=1) for k in range(q)] + [residual]
    if layout.residuals == LAPLACE and not q:
        log_density = _laplace_density(residual, columns, log_variance, inputs)
    else:
        log_density = _normal_density(structure, combinations, columns, log_variance, inputs)
    return pt.concatenate(theta, axis=1), log_density - inputs["occasions"] * inputs["log_unit"]


def _normal(name: str, shape: tuple[int, int], inputs: dict[str, Tensor]) -> Tensor:
    return priors.normal(f"working_{name}", shape, inputs[f"prior_{name}"], inputs[f"prior_{name}_precision"])


def _student_weights(structure: Structure, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """The degrees of freedom, and the logarithms of the persons' Gamma(df / 2, df / 2) weights.

    Those are sampled in units of their prior spread, which keeps `df` and the weights from forming a funnel.
    """
    df = inputs["fixed_df"]
    if structure.layout.free_df:
        df = 2 + pm.Gamma("df_excess", inputs["prior_df"][0], inputs["prior_df"][1])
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


def _laplace_density(residual: Tensor, columns: Tensor, log_variance: Tensor, inputs: dict[str, Tensor]) -> Tensor:
    distance = pt.abs(residual @ columns) * pt.exp(-log_variance / 2)
    return _by_person(-np.sqrt(2) * distance - (np.log(2) + log_variance) / 2, inputs)


def _normal_density(
    structure: Structure, combinations: list[Tensor], columns: Tensor, log_variance: Tensor, inputs: dict[str, Tensor]
) -> Tensor:
    """(classes, persons): log N(r; 0, U U' + D) for residuals r, standardised random terms U and variances D.

    Take the cross-products of (U, r) weighted by 1 / D, and add 1 to U's diagonal. Eliminating U's rows then leaves
    r' (U U' + D)^-1 r, and the pivots multiply to det(U U' + D) / det(D).
    """
    q, precision = structure.layout.q, pt.exp(-log_variance)
    pairs = list(combinations_with_replacement(range(q + 1), 2))
    products: Symmetric
    if structure.by_observation:
        rows = [combination @ columns for combination in combinations]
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
    layout, correlation = structure.layout, theta[0, structure.layout.correlation]
    return {
        "working_means": theta[:, layout.means],
        "working_effects": theta[: structure.count(layout.own_effects), layout.effects],
        "log_cholesky": priors.factor_position(layout.covariances(theta[: structure.count(layout.own_covariance)])),
        "log_variance": np.log(theta[: structure.count(layout.own_variance), layout.variance]),
        "df_excess": np.log(theta[0, layout.df] - 2),
        "lag_correlation": np.log(correlation / (1 - correlation)),
        "working_scores": theta[:1, layout.scores],
        "latent": np.zeros(structure.latents),
    }


def _report(part: Any, theta: Tensor) -> Tensor:
    """With df held at 4, `report` is affine but for the correlation, so its coefficients can be read off."""
    layout, origin = part.layout, np.zeros((1, part.columns))
    origin[:, layout.df] = 4
    if layout.residuals == STUDENT_T:
        df = theta[0, layout.df.start]
        theta = theta[:, layout.variance].set(theta[:, layout.variance] * df / (df - 2) / 2)
    if layout.correlated:
        theta = theta[:, layout.correlation].set(theta[:, layout.correlation] ** (1 / part.lag))
    offset = part.report(origin)
    return offset + (theta - origin) @ (part.report(origin + np.eye(part.columns)) - offset)
