"""Informative priors on a growth mixture's parameters. See `enumix.families.informed`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.errors import InputError, listing
from enumix.families.growth.population import GrowthPopulation
from enumix.families.growth.spec import GrowthAnalysis
from enumix.families.growth.truth import true_terms
from enumix.families.informed import Blend, FromTruth, matching_dirichlet
from enumix.numerics.arrays import Array
from enumix.priors.blocks import DIFFUSE_VARIANCE
from enumix.priors.covariance import HalfT, InverseWishart
from enumix.priors.normal import Normal
from enumix.priors.tables import relative_variance, rounded
from enumix.priors.variance import InverseGamma

if TYPE_CHECKING:
    from enumix.families.growth.model import GrowthModel
    from enumix.parts.growth.base import GrowthPart

NEAR_ZERO = 0.5  # a variance's posterior SD over its mean
FRAGILE = 1e3  # a correlation matrix with a larger condition number would not survive rounding


def profiles(population: GrowthPopulation) -> Array:
    """(classes, occasions) the mean curves."""
    return np.array(population.means) @ population.design.T


def diffuse_priors(population: GrowthPopulation) -> dict[str, Any]:
    return {"means": {"mean": 0.0, "variance": DIFFUSE_VARIANCE}}


def truth_priors(
    population: GrowthPopulation, analysis: GrowthAnalysis, recipe: FromTruth, fitted: Blend
) -> dict[str, Any]:
    """Normal priors on the means. One person's estimate varies by their random effect and by their residuals."""
    plain = all(each.outcome_type == "continuous" and not each.transform for each in (population, analysis))
    if not plain or population.covariates or analysis.loadings == "free":
        raise InputError(
            "priors.from_truth needs a continuous outcome without `transform`, covariates or `loadings: free`"
        )
    if (true := true_terms(population, analysis)) is None:
        terms = listing(analysis.terms)
        raise InputError(f"priors.from_truth: this population has no true value of the analysis's {terms}")
    means, between = true.means, true.covariances.diagonal(axis1=1, axis2=2)
    within = population.residual_variances() @ np.linalg.pinv(true.design).T ** 2
    return {"means": fitted.normal(recipe, means, between + within)}


def posterior_priors(model: "GrowthModel", values: Array, widen: float) -> dict[str, Any]:
    """Priors of the usual kinds, with the draws' means and `widen` times their variances."""
    part = model.part
    layout, units, theta = part.layout, part.units, model.own(model.working(values), part)
    block = {"means": _plain(Normal.matching(units.user_means(theta[..., layout.means]), widen))}
    if layout.k:
        effects = theta[:, : None if layout.own_effects else 1, layout.effects] @ units.effects_to_user.T
        block["covariates"] = _plain(Normal.matching(effects, widen))
    if layout.q:
        covariances = layout.covariances(theta[:, : None if layout.own_covariance else 1])
        block["covariance"] = _covariance(part, covariances, widen)
    if layout.variances:  # one prior covers all occasions. For the t, it is on the squared scale
        variances = theta[:, : None if layout.own_variance else 1, layout.variance] * units.scale**2
        block["residual_variance"] = InverseGamma.matching(np.concatenate(variances.transpose(2, 0, 1)), widen).plain(8)
    if layout.free_df:
        excess = theta[:, 0, layout.df.start] - 2
        shape = max(1 / float(relative_variance(excess, widen)), 1.0)
        block["df"] = {"shape": rounded(shape), "rate": rounded(shape / excess.mean())}
    if layout.correlated:
        correlation = theta[:, 0, layout.correlation]
        a, b = rounded(matching_dirichlet(np.hstack([correlation, 1 - correlation]), widen))
        block["residual_correlation"] = part.priors["residual_correlation"] | {"a": a, "b": b}
    if layout.free_scores:
        block["loadings"] = _plain(Normal.matching(theta[:, :1, layout.scores], widen))
    return block


def _covariance(part: "GrowthPart", draws: Array, widen: float) -> dict[str, Any]:
    """An inverse Wishart, unless a variance may well be 0: that prior would rule it out, and a half-normal does not."""
    origin, q = float(part.data.time.min()), part.layout.q
    change = np.linalg.inv(part.units.to_working_from(origin)[:q, :q])
    at_start = change @ draws @ change.T
    if (relative_variance(np.linalg.diagonal(at_start), 1.0) > NEAR_ZERO**2).any():
        return HalfT.matching(at_start, widen).plain(8) | {"origin": origin}
    return _plain(InverseWishart.matching(at_start, widen).changed(part.units.to_user[:q, :q] @ np.linalg.inv(change)))


def _plain(prior: Normal | InverseWishart) -> dict[str, Any]:
    """The terms' covariance is kept, to more digits if need be: with years as time it is nearly all there is."""
    fragile = np.linalg.cond(prior.root / np.linalg.norm(prior.root, axis=-1, keepdims=True)).max() ** 2 > FRAGILE
    return prior.plain(17 if fragile else 8)
