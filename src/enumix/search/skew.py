"""Skew that the best model cannot take up, and that would therefore pass for classes.

No growth model has both skewed random effects and heavy-tailed residuals, and no profile model has a skewed factor
behind its indicators. Both are common, so the search checks for each by other means.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np

from enumix.data.sets import Panel, Profiles
from enumix.families.rivals import Top
from enumix.numerics.arrays import Array
from enumix.numerics.variates import new_stream
from enumix.search.rival import Rival

LEAST_SKEWNESS = 2.0  # in standard errors. Less would gain too little to matter.
# The analysis of `with_normal_residuals`. Outliers on one side stay lopsided there, which a transformation would fit.
NORMAL_RESIDUALS = {"residuals": "normal", "df": None, "robust_fallback": False, "transform": False}


def with_normal_residuals(top: Top, rng: np.random.Generator) -> Panel | None:
    """The data of a t or Laplace model as they would be if its residuals were normal, with the same random effects.

    Both distributions are normal given a weight on the precision. So each person's curve and weights are drawn from
    their posterior, and each residual is multiplied by the root of its weight. None for other models.
    """
    model: Any = top.model
    if model.analysis.residuals == "normal" or model.analysis.residual_correlation:
        return None
    data, theta, everyone = model.data, top.theta[None], np.arange(model.data.persons)
    drawn = model.likelihood(theta).evaluate(everyone, theta, stream=new_stream(rng))
    own = model.own(theta, model.part)
    rows, standardised, variance = model.part.residuals(drawn.scorers[1], everyone, own)
    rows = model.part.order[rows]
    if model.analysis.residuals == "laplace":
        weight = rng.wald(sqrt(2) / np.abs(standardised).clip(1e-6), 2)
    else:
        df, person = own[0, 0, model.part.layout.df], data.person[rows]
        weight = rng.gamma((df + np.bincount(person)) / 2, 2 / (df + np.bincount(person, standardised**2)))[person]
    outcome = data.outcome.copy()
    outcome[rows] += (np.sqrt(weight) - 1) * standardised * np.sqrt(variance) * model.part.units.scale
    return replace(data, outcome=outcome)


def classes_with_skewed_factor(
    rivals: Iterable[Rival], best: float, count: int, rng: np.random.Generator
) -> Iterator[int]:
    """The counts below `count` at which a skewed factor, for one more parameter, would beat the value `best`."""
    for rival in rivals:
        analysis: Any = rival.analysis
        if analysis.correlated and not analysis.transform:
            for fewer in filter(rival.is_sound, range(1, count)):
                if rival.value(fewer) - _gain_from_skewed_factor(rival.maxima[fewer], rng) + 2 < best:
                    yield fewer


def _gain_from_skewed_factor(top: Top, rng: np.random.Generator) -> float:
    """What correlated indicators would gain in deviance if their first principal component were skewed in each class.

    Under the normal model the other components are independent of it, so the gain is that of its own distribution. It
    is given the shape of skewed random effects: a normal plus an exponential.
    """
    component = _first_component(_within_classes(top, rng)).repeat(top.model.data.counts)
    skewness = np.mean(component**3)
    if not abs(skewness) > LEAST_SKEWNESS * sqrt(6 / len(component)):
        return 0.0
    from scipy.stats import exponnorm, norm

    component *= np.sign(skewness)
    return 2 * (exponnorm.logpdf(component, *exponnorm.fit(component)).sum() - norm.logpdf(component).sum())


def _within_classes(top: Top, rng: np.random.Generator) -> Array:
    """(ids, indicators) the scores less the means of a class that is drawn for each person."""
    model, theta, _ = top
    assert isinstance(model.data, Profiles)
    joint = model.log_joint(theta)[model.point]
    means = model.report(theta)[:, [record.kind == "mean" for record in model.records]]
    return model.data.scores - means[(joint + rng.gumbel(size=joint.shape)).argmax(axis=1)]


def _first_component(deviations: Array) -> Array:
    """(ids,) standardised, from the indicators that each person has."""
    standard = np.nan_to_num(deviations / np.nanstd(deviations, axis=0))
    axis = np.linalg.eigh(standard.T @ standard)[1][:, -1]
    component = standard @ axis / (~np.isnan(deviations) @ axis**2).clip(1e-9)
    return (component - component.mean()) / component.std()
