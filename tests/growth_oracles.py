"""Small growth data sets, and slow, obvious densities in the user's own units."""

import numpy as np
from scipy import special, stats

from enumix.data.sets import Panel
from enumix.families.growth.model import GrowthModel
from enumix.families.growth.spec import GrowthAnalysis
from enumix.parts.growth.curves import design


def panel(person, time, outcome, occasion=None):
    ids, person = np.unique(person, return_inverse=True)
    time = np.asarray(time, dtype=float)
    occasion = np.unique(time, return_inverse=True)[1] if occasion is None else occasion
    return Panel(ids.astype(str), person, occasion, time, np.asarray(outcome, dtype=float))


def two_groups(seed, persons=40, waves=5, gaps=0.2, jitter=0.0):
    """Everyone has the first wave. About half of the persons have no gaps, and so share a pattern."""
    rng = np.random.default_rng(seed)
    person, wave = np.divmod(np.arange(persons * waves), waves)
    time = wave + rng.uniform(-jitter, jitter, len(wave))
    curves = np.array([[10, 0], [14, 1]])[np.arange(persons) % 3 // 2] + rng.normal(size=(persons, 2)) * [1, 0.3]
    outcome = curves[person, 0] + curves[person, 1] * time + rng.normal(size=len(time))
    keep = (wave == 0) | (rng.random(len(wave)) > gaps) | (person % 2 == 0)
    return panel(person[keep], time[keep], outcome[keep], wave[keep])


def bind(data, classes=2, **analysis):
    return GrowthModel(data, GrowthAnalysis.parse(analysis), classes)


def person_model(model, values, person):
    """From one class's reported parameters: residuals about its curve, the random terms, their covariance, the
    residuals' covariance, and df."""
    named, analysis, data = dict(zip(model.parameters, values, strict=True)), model.analysis, model.data
    rows = data.person == person
    loadings = analysis.loadings
    if loadings == "free":
        loadings = [[1, named.get(f"loading_{k + 1}", min(k, 1))] for k in range(data.occasion.max() + 1)]
    terms = design(data.time[rows], data.occasion[rows], analysis.degree, analysis.knots, loadings)
    random = analysis.random_terms
    covariance = np.zeros((len(random), len(random)))
    for i, j in zip(*np.triu_indices(len(random)), strict=True):
        name = f"{random[i]}_variance" if i == j else f"{random[i]}_{random[j]}_covariance"
        covariance[i, j] = covariance[j, i] = named[name]
    names = [
        f"residual_variance_{k + 1}" if analysis.time_specific else "residual_variance" for k in data.occasion[rows]
    ]
    residual = data.outcome[rows] - terms @ [named[term] for term in analysis.terms]
    for k, (term, variables) in enumerate(
        {"intercept": analysis.covariates, "slope": analysis.slope_covariates}.items()
    ):
        if variables:
            columns = data.design(variables)
            residual -= columns.matrix[rows] @ [named[f"{term}~{name}"] for name in columns.names] * terms[:, k] ** k
    variance = np.diag([named[name] for name in names])
    if analysis.residual_correlation:
        variance = variance[0, 0] * named["residual_correlation"] ** abs(data.time[rows] - data.time[rows, None])
    return residual, terms[:, : len(random)], covariance, variance, named.get("df")


def given_effects(kind, errors, variance, df):
    """The log density of residuals (..., occasions)."""
    if kind == "normal":
        return stats.multivariate_normal(cov=variance).logpdf(errors)
    if kind == "laplace":
        return (-np.abs(errors) * np.sqrt(2 / variance.diagonal()) - 0.5 * np.log(2 * variance.diagonal())).sum(axis=-1)
    return stats.multivariate_t(shape=variance * (df - 2) / df, df=df).logpdf(errors)


def effect_grid(kind, residual, terms, covariance, variance, df, nodes):
    """The conditional log density and the log posterior mass on a plain grid, narrowed to where the mass is."""
    q = len(covariance)
    if q == 0:
        value = np.atleast_1d(given_effects(kind, residual, variance, df))
        return value, value
    root = np.linalg.cholesky(covariance * (1 + 1e-12 * np.eye(q)))  # a maximum may be singular
    low, high = np.full(q, -60.0), np.full(q, 60.0)
    for count in (41, 41, 41, 41, 41, nodes):
        width = (high - low) / (count - 1)
        points = np.stack(np.meshgrid(*np.linspace(low, high, count).T), axis=-1).reshape(-1, q)
        conditional = given_effects(kind, residual - points @ (terms @ root).T, variance, df)
        mass = conditional - 0.5 * (points**2).sum(axis=1) + np.log(width / np.sqrt(2 * np.pi)).sum()
        alive = points[mass > mass.max() - 20]
        low, high = alive.min(axis=0) - 3 * width, alive.max(axis=0) + 3 * width
    return conditional, mass


def class_density(model, values, person, nodes=301):
    residual, terms, covariance, variance, df = parts = person_model(model, values, person)
    kind, between = model.analysis.residuals, terms @ covariance @ terms.T
    if kind == "normal":
        return stats.multivariate_normal(cov=between + variance).logpdf(residual)
    if kind == "laplace":
        return special.logsumexp(effect_grid(kind, *parts, nodes)[1])
    weights = np.exp(np.arange(-18, 5, 0.05))
    matrices = between + variance * (df - 2) / df / weights[:, None, None]
    distance = np.linalg.solve(matrices, residual) @ residual
    normal = -0.5 * (np.linalg.slogdet(2 * np.pi * matrices)[1] + distance)
    return special.logsumexp(normal + stats.gamma.logpdf(weights, df / 2, scale=2 / df), b=0.05 * weights)


def joint_density(model, theta, persons, nodes=301):
    """(persons, classes): log share plus log density."""
    rows = model.report(theta)
    return np.array([[np.log(row[0]) + class_density(model, row, person, nodes) for row in rows] for person in persons])


def pointwise(model, theta, rng=None):
    """By likelihood: the (persons, draws) values and the plug-in values."""
    blocks = list(model.pointwise(theta, rng))
    return {
        name: tuple(
            np.concatenate([getattr(block, part) for block in blocks if block.likelihood == name]).astype(float)
            for part in ("values", "plug_in")
        )
        for name in {block.likelihood for block in blocks}
    }
