"""What `enumix plan` needs of growth mixtures: a fit as a population, and designs with other waves and dropout."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from enumix.data.sets import Panel
from enumix.errors import InputError
from enumix.families.growth.population import GrowthPopulation
from enumix.families.growth.population_keys import MAX_OCCASIONS
from enumix.families.growth.spec import GrowthAnalysis
from enumix.numerics.arrays import Array

CURVE_POINTS = 8  # on each piece of a transformation


def fitted_population(model: Any, values: Array, theta: Array | None = None) -> dict[str, Any]:
    """The family's keys of a population with these `values` (classes, model.parameters), and the data's design.

    Where a reported parameter is far from linear in `theta`, the mean of those draws stands in. A t variance's own
    mean is inflated by draws whose degrees of freedom are near 2, and mean skewnesses may be out of joint reach.
    """
    analysis, data = model.analysis, model.data
    if theta is not None and analysis.features.keys() & {"student_t", "effects", "residual_correlation"}:
        values = model.report(model.completed(theta.mean(axis=0)))

    def columns(kind: str) -> Array:
        return values[:, [record.kind == kind for record in model.records]]

    random = len(analysis.random_terms)
    covariances = np.zeros((len(values), random, random))
    for record, column in zip(model.records, values.T, strict=True):
        if record.kind in ("variance", "covariance"):
            i, j = record.index[0], record.index[-1]
            covariances[:, i, j] = covariances[:, j, i] = column
    population = _design(data, analysis) | {
        "means": columns("mean").tolist(),
        "knots": analysis.knots,
        "loadings": analysis.loadings,
        "covariance": covariances.tolist() if random else 0.0,
        "covariates": _covariates(model, values),
    }
    if analysis.loadings == "free":
        population["loadings"] = [[1.0, score] for score in (0.0, *columns("loading")[0].tolist(), 1.0)]
    if analysis.effects == "skewed":
        tails = dict(zip(("tail_weight", "long_tail_weight"), columns("tail_weight")[0].tolist(), strict=True))
        population["effects"] = {"skewness": columns("skewness").tolist()} | tails
    return population | (_scores if analysis.outcome_type == "continuous" else _categories_or_counts)(model, columns)


def _scores(model: Any, columns: Callable[[str], Array]) -> dict[str, Any]:
    analysis, variances = model.analysis, columns("residual_variance")
    keys = dict(zip(("floor", "ceiling"), analysis.bounds, strict=True)) | {
        "residual_variance": (variances if analysis.time_specific else variances[:, 0]).tolist(),
        "residuals": analysis.residuals,
        "whole_numbers": analysis.whole_numbers,
    }
    if analysis.residuals == "student_t":
        keys["df"] = analysis.df or float(columns("df")[0, 0])
    if analysis.residual_correlation:
        keys["residual_correlation"] = {"ar1_per_time": min(float(columns("correlation")[0, 0]), 1 - 1e-15)}
    if analysis.transform:
        from enumix.parts.transformation import Transformation

        knots = model.part.measure.knots
        inner = np.linspace(knots[:-1], knots[1:], CURVE_POINTS, endpoint=False).T.ravel()
        outcome = np.r_[2 * knots[0] - knots[1], inner, knots[-1], 2 * knots[-1] - knots[-2]]
        latent = Transformation(knots).apply(outcome, columns("bend")[0])
        keys["transform"] = {"latent": latent.tolist(), "outcome": outcome.tolist()}
    return keys


def _categories_or_counts(model: Any, columns: Callable[[str], Array]) -> dict[str, Any]:
    analysis = model.analysis
    keys = {"outcome_type": analysis.outcome_type}
    if analysis.outcome_type == "ordinal":
        thresholds, categories = [0.0, *columns("threshold")[0].tolist()], np.unique(model.data.outcome).tolist()
        return keys | {"link": analysis.link, "thresholds": thresholds, "categories": categories}
    extras = {"dispersion": columns("dispersion"), "zero_probability": columns("probability")}
    return keys | {key: column[:, 0].clip(1e-9).tolist() for key, column in extras.items() if column.size}


def _covariates(model: Any, values: Array) -> dict[str, Any]:
    """Each column of their design becomes a covariate of its own, with its mean and spread."""
    data, found = model.data, dict[str, dict[str, Any]]()
    designs = data.design(model.analysis.covariates), data.design(model.analysis.slope_covariates)
    first = np.searchsorted(data.person, data.person)
    for record, effects in zip(model.records, values.T, strict=True):
        if record.kind == "effect":
            term, place = record.index
            name, column = designs[term].names[place], designs[term].matrix[:, place]
            varying = bool((column != column[first]).any())
            column = column if varying else column[np.unique(first)]
            mean, binary = float(column.mean()), np.isin(column, (0, 1)).all()
            spread = {"probability": mean} if binary else {"mean": mean, "sd": float(column.std())}
            found.setdefault(name, spread | {"varying": varying})[("effect", "slope_effect")[term]] = effects.tolist()
    return found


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


def fitted_analysis(model: Any) -> dict[str, Any]:
    """The model's analysis block, for data from its `fitted_population`."""
    block = model.analysis.plain()
    for key in block.keys() & {"covariates", "slope_covariates"}:
        block[key] = list(model.data.design(getattr(model.analysis, key)).names)
    return block


def can_fit(population: GrowthPopulation, classes: int) -> bool:
    """Only the sample size limits the number of classes."""
    return True


def right_analysis(population: GrowthPopulation) -> dict[str, Any]:
    """The simplest model of this population. Of features that cannot be combined, it keeps the earlier one below."""
    covariances, variances = population.covariances(), population.residual_variances()
    random = len(np.trim_zeros(covariances.diagonal(axis1=1, axis2=2).sum(axis=0), "b"))
    covariates = population.covariates
    leans = population.effects.leans(covariances) if population.effects else np.zeros((population.classes, 0))
    by_class = {
        "covariance": [covariances, leans],
        "residual_variance": [variances, np.atleast_1d(population.dispersion or 0)],
        "covariates": [each.effects(population.classes) for each in covariates.values()],
    }
    correlation = population.residual_correlation
    serial = correlation and correlation.exchangeable is None and correlation.value > 0
    wanted = {
        "degree": population.degree,
        "knots": population.knots,
        "loadings": population.loadings,
        "random_effects": list(population.terms[:random]),
        "covariates": list(covariates),
        "slope_covariates": [name for name, each in covariates.items() if np.any(each.slope_effect)],
        "outcome_type": population.outcome_type,
        "link": population.link,
        "class_specific": [
            name for name, tables in by_class.items() if any((each != each[0]).any() for each in tables)
        ],
        "floor": population.floor,
        "ceiling": population.ceiling,
        "transform": population.transform is not None,
        "whole_numbers": population.whole_numbers,
        "effects": "skewed" if population.effects else "normal",
        "residuals": "normal" if population.residuals == "lognormal" else population.residuals,
        "residual_correlation": "ar1" if serial else None,
        "time_specific": ["residual_variance"] if (variances != variances[:, :1]).any() else [],
    }
    analysis = GrowthAnalysis()
    for key, value in wanted.items():
        with suppress(InputError):
            analysis = GrowthAnalysis.parse(analysis.plain() | {key: value})
    return analysis.plain()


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
