"""A population's true values, in the terms and on the scale of an analysis."""

from typing import Any, NamedTuple

import numpy as np

from enumix.families.growth.population_keys import PopulationKeys
from enumix.numerics import skewed
from enumix.numerics.arrays import Array
from enumix.parts.growth.curves import design
from enumix.parts.growth.spec import COUNTS, GrowthKeys

type Values = dict[tuple[str, tuple[int, ...]], Array | float]  # by a parameter's kind and index; by class, or for all


class Scale(NamedTuple):
    """The analysis's latent outcome is `shift` plus `factor` times the population's."""

    shift: float = 0.0
    factor: float = 1.0


class Terms(NamedTuple):
    """In the analysis's terms."""

    means: Array  # (classes, terms)
    covariances: Array  # (classes, terms, terms)
    change: Array  # (its terms, the population's): how it writes the population's curves
    design: Array  # (occasions, terms) at the planned times


def truth_of(population: PopulationKeys, model: Any) -> Array:
    """(true classes, model.records), NaN where the population has no such parameter."""
    keys, (scale, values) = model.analysis, _scale(population, model)
    values["share", ()] = population.proportions
    if scale and _knows_covariates(population, keys):
        values |= _residuals(population, keys, scale)
        if terms := true_terms(population, keys, scale):
            values |= _growth(population, keys, terms)
    found = [values.get((record.kind, record.index), np.nan) for record in model.records]
    return np.column_stack([np.full(population.classes, value, float) for value in found])


def true_terms(population: PopulationKeys, keys: GrowthKeys, scale: Scale = Scale()) -> Terms | None:  # noqa: B008
    """None where the analysis cannot draw the population's curves."""
    loadings = _time_scores(population) if keys.loadings == "free" else keys.loadings
    if keys.loadings and (loadings is None or len(loadings) < population.occasions):
        return None
    theirs = design(population.planned, np.arange(population.occasions), keys.degree, keys.knots, loadings)
    change, shift = np.eye(len(keys.terms), len(population.terms)), _solved(theirs, np.full(len(theirs), scale.shift))
    if (keys.knots, loadings) != (population.knots, population.loadings):
        change = _solved(theirs, population.design)
    if np.isnan(change).any():
        return None
    change *= scale.factor
    means = np.array(population.means) @ change.T + (shift if scale.shift else 0.0)
    return Terms(means, change @ population.covariances() @ change.T, change, theirs)


def _solved(theirs: Array, ours: Array) -> Array:
    """The x with theirs x = ours, or NaNs unless there is exactly one."""
    solution, _, rank, _ = np.linalg.lstsq(theirs, ours)
    return solution.round(10) * (1.0 if rank == len(solution) and np.allclose(theirs @ solution, ours) else np.nan)


def _time_scores(population: PopulationKeys) -> list[list[float]] | None:
    """Loadings that run from 0 to 1, along the direction in which the population's curves change the most."""
    spreads = population.covariances().sum(axis=0) + np.array(population.means).T @ np.array(population.means)
    apart = population.design - population.design[0]
    change = apart @ spreads @ apart[-1]
    if population.time_jitter or not change[-1] > 0:
        return None
    return np.vander(change / change[-1], 2, increasing=True).tolist()


def _scale(population: PopulationKeys, model: Any) -> tuple[Scale | None, Values]:
    """How the two latent scales are related, if they are, and the true values of what takes them to the outcome."""
    keys, kinds = model.analysis, {model.analysis.outcome_type, population.outcome_type}
    if kinds <= set(COUNTS):
        extras = {"dispersion": population.dispersion, "probability": population.zero_probability}
        return Scale(), {(kind, ()): np.array(value or 0.0) for kind, value in extras.items()}
    if kinds == {"ordinal"} and population.thresholds:
        cuts, seen = np.array(population.thresholds), np.unique(model.data.outcome)
        if keys.link != population.link or len(seen) <= len(cuts):
            return None, {}
        return Scale(-cuts[0]), {("threshold", (k,)): cut - cuts[0] for k, cut in enumerate(cuts)}
    if kinds != {"continuous"} or population.transform not in ((None, "exp") if keys.transform else (None,)):
        return None, {}
    if not keys.transform:
        return Scale(), {}

    from enumix.parts.transformation import Transformation

    knots = model.part.measure.knots
    if population.transform and knots[0] <= 0:
        return None, {}
    latent, bends = (np.log(knots), -np.diff(np.log(knots))) if population.transform else (knots, 0 * knots[1:])
    factor, shift = np.polyfit(latent, Transformation(knots).apply(knots, bends), 1)
    return Scale(shift, factor), {("bend", (k,)): bend for k, bend in enumerate(bends)}


def _knows_covariates(population: PopulationKeys, keys: GrowthKeys) -> bool:
    """An effect that the analysis leaves out changes what its other parameters mean."""
    return all(
        (name in keys.covariates or not np.any(each.effect))
        and (name in keys.slope_covariates or not np.any(each.slope_effect))
        for name, each in population.covariates.items()
    )


def _residuals(population: PopulationKeys, keys: GrowthKeys, scale: Scale) -> Values:
    variances, gaps = population.residual_variances() * scale.factor**2, np.diff(population.planned)
    values: Values = {("residual_variance", (k,)): column for k, column in enumerate(variances.T)}
    if (variances == variances[:, :1]).all():
        values["residual_variance", ()] = variances[:, 0]
    if population.df is not None:
        values["df", ()] = population.df
    correlation = population.residual_correlation
    if correlation is None or not correlation.value or correlation.ar1_per_time:
        values["correlation", ()] = correlation.value if correlation else 0.0
    elif (correlation.ar1 or 0) > 0 and len(gaps) and np.allclose(gaps, gaps[0]) and not population.time_jitter:
        values["correlation", ()] = correlation.value ** (1 / gaps[0])
    return values


def _growth(population: PopulationKeys, keys: GrowthKeys, terms: Terms) -> Values:
    means, covariances, change, _ = terms
    values: Values = {}
    for j in range(len(change)):
        values |= {("mean", (j,)): means[:, j], ("variance", (j,)): covariances[:, j, j]}
        values |= {("covariance", (i, j)): covariances[:, i, j] for i in range(j)}
    if keys.loadings == "free":
        values |= {("loading", (k,)): row[1] for k, row in enumerate(_time_scores(population) or [])}
    for term, names in enumerate((keys.covariates, keys.slope_covariates)):
        for place, name in enumerate(names):
            covariate = population.covariates.get(name)
            if covariate is None:  # a predictor of class, which has no effect of its own, or a distal outcome
                values["effect", (term, place)] = 0.0 if name in population.predictors else np.nan
                continue
            effects = covariate.effects(population.classes)[:, : change.shape[1]] @ change[:, :2].T
            values["effect", (term, place)] = np.nan if effects[:, 2:].any() else effects[:, term]
    if not (population.skewness or population.kurtosis):
        values |= _shape(population, terms)
    return values


def _shape(population: PopulationKeys, terms: Terms) -> Values:
    effects, sd = population.effects, np.sqrt(terms.covariances.diagonal(axis1=1, axis2=2))
    leans = effects.leans(population.covariances()) @ terms.change.T if effects else 0 * sd
    tails = effects.tails if effects else np.zeros(2)
    skewness = skewed.skewness(leans / np.where(sd > 0, sd, np.nan), tails)
    values: Values = {("skewness", (j,)): column for j, column in enumerate(skewness.T)}
    skews = np.abs(leans).max() > 1e-4 * sd.max()  # without a skew there is no long tail to weigh
    return values | {("tail_weight", (0,)): tails[0], ("tail_weight", (1,)): tails[1] if skews else np.nan}
