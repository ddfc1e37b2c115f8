"""Informative priors on a growth mixture's parameters. See `enumix.families.informed`."""

from typing import Any

import numpy as np

from enumix.errors import InputError, listing
from enumix.families.growth.population import GrowthPopulation
from enumix.families.growth.spec import GrowthAnalysis
from enumix.families.informed import Blend, FromTruth, rounded
from enumix.families.model import Model
from enumix.families.priors import DIFFUSE_VARIANCE
from enumix.numerics.arrays import Array
from enumix.parts.growth.curves import design

FRAGILE = 1e3  # a correlation matrix with a larger condition number would not survive rounding


def _design(population: GrowthPopulation, curve: GrowthPopulation | GrowthAnalysis) -> Array:
    return design(population.planned, np.arange(population.occasions), curve.degree, curve.knots, curve.loadings)


def profiles(population: GrowthPopulation) -> Array:
    """(classes, occasions) the mean curves."""
    return np.array(population.means) @ _design(population, population).T


def diffuse_priors(population: GrowthPopulation) -> dict[str, Any]:
    return {"means": {"mean": 0.0, "variance": DIFFUSE_VARIANCE}}


def truth_priors(
    population: GrowthPopulation, analysis: GrowthAnalysis, recipe: FromTruth, fitted: Blend
) -> dict[str, Any]:
    """Normal priors on the means. One person's estimate varies by their random effect and by their residuals."""
    true = population.true_values(analysis)
    if unknown := [term for term in analysis.terms if term not in true]:
        raise InputError(f"priors.from_truth: this population has no true value of the analysis's {listing(unknown)}")
    means, between = (np.column_stack([true[term + end] for term in analysis.terms]) for end in ("", "_variance"))
    within = population.residual_variances() @ np.linalg.pinv(_design(population, analysis)).T ** 2
    return {"means": fitted.normal(recipe, means, between + within)}


def posterior_priors(model: Model, values: Array, widen: float) -> dict[str, Any]:
    """Priors of the usual kinds, with the draws' means and `widen` times their variances."""
    analysis = model.analysis
    assert isinstance(analysis, GrowthAnalysis)
    draws = dict(zip(model.parameters, np.moveaxis(values, -1, 0), strict=True))
    block = {"means": _normal(np.stack([draws[term] for term in analysis.terms], axis=-1), widen)}
    own = {key: slice(None) if key in analysis.class_specific else 0 for key in ("covariance", "residual_variance")}
    if terms := analysis.random_terms:
        matrices = np.array([[draws[_entry(terms, row, column)] for column in terms] for row in terms])
        block["covariance"] = _inverse_wishart(matrices.transpose(2, 3, 0, 1)[:, own["covariance"]], widen)
    # One prior serves every occasion, so it covers them all. Under t residuals it is on the squared scale.
    variances = np.array([column for name, column in draws.items() if name.startswith("residual_variance")])
    if analysis.residuals == "student_t":
        variances *= 1 - 2 / (analysis.df or draws["df"])
        if analysis.df is None:
            excess = draws["df"][:, 0] - 2
            shape = max(1 / _relative_variance(excess, widen), 1.0)
            block["df"] = {"shape": rounded(shape), "rate": rounded(shape / excess.mean())}
    variances = np.concatenate(variances)[:, own["residual_variance"]]
    shape = 2 + 1 / _relative_variance(variances, widen)
    block["residual_variance"] = {"shape": rounded(shape), "scale": rounded((shape - 1) * variances.mean(axis=0))}
    return block


def _entry(terms: tuple[str, ...], row: str, column: str) -> str:
    return f"{row}_variance" if row == column else "_".join([*sorted((row, column), key=terms.index), "covariance"])


def _relative_variance(draws: Array, widen: float) -> Any:
    return widen * draws.var(axis=0) / draws.mean(axis=0) ** 2


def _normal(draws: Array, widen: float) -> dict[str, Any]:
    """From (draws, classes, terms). The terms' covariance is kept: with years as time it is nearly all there is."""
    centred = draws - draws.mean(axis=0)
    covariance = widen * np.einsum("sgi,sgj->gij", centred, centred) / len(draws)
    digits = _digits(covariance)
    return {"mean": rounded(draws.mean(axis=0), digits), "covariance": rounded(covariance, digits)}


def _inverse_wishart(draws: Array, widen: float) -> dict[str, Any]:
    """From (draws, ..., q, q). An inverse Wishart's diagonal has the relative variance 2 / (df - q - 3)."""
    q = draws.shape[-1]
    df = q + 3 + 2 / _relative_variance(np.diagonal(draws, axis1=-2, axis2=-1), widen).mean(axis=-1)
    scale = np.asarray(df - q - 1)[..., None, None] * draws.mean(axis=0)
    return {"df": rounded(df), "scale": rounded(scale, _digits(scale))}


def _digits(matrices: Array) -> int:
    spread = np.sqrt(np.diagonal(matrices, axis1=-2, axis2=-1))
    return 17 if np.max(np.linalg.cond(matrices / spread[..., None] / spread[..., None, :])) > FRAGILE else 8
