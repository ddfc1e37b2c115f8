"""What `enumix plan` needs of growth mixtures: a fit as a population, and designs with other waves and dropout."""

from typing import Any

import numpy as np

from enumix.data.sets import Panel
from enumix.errors import InputError
from enumix.families.growth.population import MAX_OCCASIONS, GrowthPopulation
from enumix.families.growth.spec import GrowthAnalysis
from enumix.families.model import Model
from enumix.numerics.arrays import Array


def fitted_population(model: Model, values: Array, theta: Array | None = None) -> dict[str, Any]:
    """The family's keys of a population with these `values` (classes, model.parameters), and the data's design.

    Under t residuals the mean of the draws `theta` stands in. The variance's own mean is inflated by draws whose
    degrees of freedom are near 2, so beside their mean it would give too wide a scale.
    """
    analysis, data = model.analysis, model.data
    assert isinstance(analysis, GrowthAnalysis) and isinstance(data, Panel)
    if theta is not None and analysis.residuals == "student_t" and analysis.df is None:
        values = model.report(theta.mean(axis=0))
    column = dict(zip(model.parameters, values.T, strict=True))
    random = analysis.random_terms
    covariances = np.zeros((len(values), len(random), len(random)))
    for row, term in enumerate(random):
        covariances[:, row, row] = column[f"{term}_variance"]
        for place, earlier in enumerate(random[:row]):
            covariances[:, row, place] = covariances[:, place, row] = column[f"{earlier}_{term}_covariance"]
    variances = [column[name] for name in model.parameters if name.startswith("residual_variance")]
    population = _design(data, analysis) | {
        "means": np.column_stack([column[term] for term in analysis.terms]).tolist(),
        "knots": analysis.knots,
        "loadings": analysis.loadings,
        "covariance": covariances.tolist() if random else 0.0,
        "residual_variance": (np.column_stack(variances) if analysis.time_specific else variances[0]).tolist(),
        "residuals": analysis.residuals,
    }
    if analysis.residuals == "student_t":
        population["df"] = analysis.df or float(column["df"][0])
    return population


def _design(data: Panel, analysis: GrowthAnalysis) -> dict[str, Any]:
    """Common times, and the dropout that leaves as many outcomes a person as the data have.

    Where persons share waves, each wave's time is its mean. Otherwise the times are a typical person's: evenly spaced
    quantiles of each person's own times, averaged over those seen more than once, and enough to identify the model.
    """
    seen = np.bincount(data.occasion)
    each = data.observations / data.persons
    if analysis.time_specific or analysis.loadings or each >= np.count_nonzero(seen) / 2:
        times = np.bincount(data.occasion, data.time)[seen > 0] / seen[seen > 0]
    else:
        own = np.split(data.time, np.flatnonzero(np.diff(data.person)) + 1)
        waves = max(round(each), len(analysis.terms), len(analysis.random_terms) + 1, 2)
        places = np.linspace(0, 1, min(waves, MAX_OCCASIONS))
        typical = [np.quantile(times, places) for times in own if len(times) > 1] or [np.quantile(data.time, places)]
        times = np.unique(np.mean(typical, axis=0))
    rates = np.arange(1000) / 1000
    expected = ((1 - rates[:, None]) ** np.arange(len(times))).sum(axis=1)
    return {"times": np.sort(times).round(10).tolist(), "dropout": float(rates[np.abs(expected - each).argmin()])}


def fitted_analysis(model: Model) -> dict[str, Any]:
    """The model's analysis block, for data from its `fitted_population`."""
    return model.analysis.plain()


def can_fit(population: GrowthPopulation, classes: int) -> bool:
    """Only the sample size limits the number of classes."""
    return True


def right_analysis(population: GrowthPopulation) -> dict[str, Any]:
    """The simplest model that has this population's curve, variances and, if it can, residuals."""
    covariances, variances = population.covariances(), population.residual_variances()
    random = len(np.trim_zeros(covariances.diagonal(axis1=1, axis2=2).sum(axis=0), "b"))
    differing = {"covariance": covariances, "residual_variance": variances}
    analysis = {
        "degree": population.degree,
        "knots": population.knots,
        "loadings": population.loadings,
        "random_effects": list(population.terms[:random]),
        "class_specific": [name for name, values in differing.items() if (values != values[0]).any()],
        "time_specific": ["residual_variance"] if (variances != variances[:, :1]).any() else [],
        "residuals": "normal" if population.residuals == "lognormal" else population.residuals,
    }
    return GrowthAnalysis.parse(analysis).plain()


def design_factors(population: GrowthPopulation, waves: list[int], dropout: list[float]) -> dict[str, Any]:
    """For a study file. Waves are spread evenly from the population's first time to its last."""
    factors: dict[str, Any] = {}
    if waves:
        if population.loadings is not None:
            raise InputError("--waves: fixed loadings have one row per wave, so the number of waves cannot vary")
        if not all(2 <= count <= MAX_OCCASIONS for count in waves):
            raise InputError(f"--waves: each number of waves must be from 2 to {MAX_OCCASIONS:,}")
        factors["waves"] = {f"waves{count}": {"population": _with_waves(population, count)} for count in waves}
    if dropout:
        factors["dropout"] = {f"dropout{rate:g}": {"population": {"dropout": {"rate": rate}}} for rate in dropout}
    return factors


def _with_waves(population: GrowthPopulation, count: int) -> dict[str, Any]:
    old, variances = population.planned, population.residual_variances()
    times = np.linspace(old[0], old[-1], count).round(10)
    patch: dict[str, Any] = {"times": times.tolist()}
    if (variances != variances[:, :1]).any():
        patch["residual_variance"] = {"by_time": [np.interp(times, old, row).tolist() for row in variances]}
    return patch
