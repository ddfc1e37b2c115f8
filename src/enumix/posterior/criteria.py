"""The information criteria, all on the deviance scale. Registering a function here adds it to every table."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log, log10, nan, sqrt
from typing import Any, NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.posterior.blocks import Likelihood

HIGH_PARETO_K = 0.7
BATCHES = 25


def pareto_threshold(draws: int) -> float:
    """The Pareto k above which so many draws cannot give a reliable estimate (Vehtari and others 2024)."""
    return min(1 - 1 / log10(draws), HIGH_PARETO_K)


@dataclass(frozen=True)
class Reduced:
    """What one pass over a points-by-draws log-likelihood matrix keeps."""

    likelihood: Likelihood
    weights: Array  # (points,) the persons that each point stands for
    mean: Array  # (points,) of the log-likelihood over draws
    variance: Array  # (points,) likewise
    predictive: Array  # (points,) the log of the mean likelihood
    left_out_raw: Array  # (points,) the log of the harmonic mean likelihood
    left_out: Array  # (points,) the same with Pareto-smoothed weights
    pareto_k: Array  # (points,) NaN where the weights have no tail to fit
    plug_in: Array | None  # (points,) the log-likelihood at the posterior mean
    deviance: Array  # (draws,) minus twice each draw's total
    waic_influence: Array  # (draws,) a series whose mean has, to first order, the Monte Carlo error of `waic`
    loo_influence: Array  # (draws,) likewise for `loo_is`
    parameters: int | None = None  # the model's free parameters, where the caller knows them


class Score(NamedTuple):
    """A criterion's value. NaN stands for a quantity that it does not have."""

    value: float
    penalty: float = nan  # the effective number of parameters
    se: float = nan  # over samples of persons
    mcse: float = nan  # over runs of the sampler
    pareto_k: float = nan  # the largest
    high_pareto_k: float = nan  # how many persons are above `pareto_threshold`


class Row(NamedTuple):
    """A `Score` with its names: one row of a criteria table."""

    likelihood: Likelihood
    criterion: str
    value: float
    penalty: float = nan
    se: float = nan
    mcse: float = nan
    pareto_k: float = nan
    high_pareto_k: float = nan


class Peak(NamedTuple):
    """What the criteria of a maximum-likelihood fit see."""

    min_deviance: float
    parameters: int
    persons: int
    membership: Array | None = None  # (points, classes) class probabilities at the maximum
    weights: Array | None = None  # (points,) the persons that each point stands for


class Criterion[Source](NamedTuple):
    label: str
    selects: bool  # False for a quantity that is only reported
    score: Callable[[Source], Score | None]


POSTERIOR: dict[str, Criterion[Reduced]] = {}
MAXIMUM: dict[str, Criterion[Peak]] = {}


def criterion[Function: Callable[..., Score | None]](
    table: dict[str, Criterion[Any]], label: str, *, selects: bool = True
) -> Callable[[Function], Function]:
    """Register a function under its own name. It may give None where it does not apply."""

    def register(score: Function) -> Function:
        table[score.__name__] = Criterion(label, selects, score)
        return score

    return register


def labels() -> dict[str, str]:
    """Every criterion's name and printed label, in the tables' order."""
    return {name: entry.label for table in (POSTERIOR, MAXIMUM) for name, entry in table.items()}


def label(name: str) -> str:
    """A criterion's printed label. That of a plugin that is not loaded, as in a saved fit, is its name."""
    return labels().get(name, name)


def selecting() -> tuple[str, ...]:
    """The criteria by whose smallest value a number of classes may be chosen."""
    return tuple(name for table in (POSTERIOR, MAXIMUM) for name, entry in table.items() if entry.selects)


def rows[Source](table: dict[str, Criterion[Source]], source: Source, likelihood: Likelihood) -> list[Row]:
    """Every criterion of `table` that applies."""
    scores = {name: entry.score(source) for name, entry in table.items()}
    return [Row(likelihood, name, *score) for name, score in scores.items() if score is not None]


def total(pointwise: Array, weights: Array) -> tuple[float, float]:
    """The sum over persons, and its standard error."""
    value = float(weights @ pointwise)
    return value, sqrt(weights @ (pointwise - value / weights.sum()) ** 2)


def batch_error(series: Array) -> float:
    """The Monte Carlo error of a series' mean, from the means of consecutive batches."""
    batches = min(BATCHES, len(series))
    if batches < 2:
        return nan
    means = series[: len(series) // batches * batches].reshape(batches, -1).mean(axis=1)
    return float(means.std(ddof=1)) / sqrt(batches)


@criterion(POSTERIOR, "DIC")
def dic(reduced: Reduced) -> Score | None:
    """The mean deviance, plus its excess over the deviance at the posterior mean."""
    if reduced.plug_in is None:
        return None
    value, se = total(2 * reduced.plug_in - 4 * reduced.mean, reduced.weights)
    return Score(value, value - float(reduced.deviance.mean()), se, 2 * batch_error(reduced.deviance))


@criterion(POSTERIOR, "DIC (variance)")
def dic_var(reduced: Reduced) -> Score:
    """The mean deviance plus half its variance."""
    mean, penalty = float(reduced.deviance.mean()), float(reduced.deviance.var(ddof=1)) / 2
    return Score(mean + penalty, penalty, mcse=batch_error(reduced.deviance + (reduced.deviance - mean) ** 2 / 2))


@criterion(POSTERIOR, "WAIC")
def waic(reduced: Reduced) -> Score:
    """The predictive density of the data, less each person's variance of the log-likelihood."""
    value, se = total(-2 * (reduced.predictive - reduced.variance), reduced.weights)
    return Score(value, float(reduced.weights @ reduced.variance), se, batch_error(reduced.waic_influence))


@criterion(POSTERIOR, "LOO (raw)")
def loo_is(reduced: Reduced) -> Score:
    """Leave-one-person-out cross-validation by raw importance sampling."""
    return _cross_validation(reduced, reduced.left_out_raw)


@criterion(POSTERIOR, "LOO")
def loo(reduced: Reduced) -> Score:
    """Leave-one-person-out cross-validation by Pareto-smoothed importance sampling."""
    return _cross_validation(reduced, reduced.left_out)


def _cross_validation(reduced: Reduced, left_out: Array) -> Score:
    """With a high Pareto k the weights' variance cannot be estimated, so no Monte Carlo error is given."""
    value, se = total(-2 * left_out, reduced.weights)
    penalty = float(reduced.weights @ (reduced.predictive - left_out))
    high = int(reduced.weights[reduced.pareto_k > pareto_threshold(len(reduced.deviance))].sum())
    mcse = nan if high else batch_error(reduced.loo_influence)
    return Score(value, penalty, se, mcse, float(np.fmax.reduce(reduced.pareto_k)), high)


@criterion(POSTERIOR, "Mean deviance", selects=False)
def mean_deviance(reduced: Reduced) -> Score:
    value, se = total(-2 * reduced.mean, reduced.weights)
    return Score(value, se=se, mcse=batch_error(reduced.deviance))


@criterion(MAXIMUM, "AIC")
def aic(peak: Peak) -> Score:
    return Score(peak.min_deviance + 2 * peak.parameters, peak.parameters)


@criterion(MAXIMUM, "BIC")
def bic(peak: Peak) -> Score:
    return Score(peak.min_deviance + peak.parameters * log(peak.persons), peak.parameters)


@criterion(MAXIMUM, "Adjusted BIC")
def sabic(peak: Peak) -> Score:
    return Score(peak.min_deviance + peak.parameters * log((peak.persons + 2) / 24), peak.parameters)


@criterion(MAXIMUM, "CAIC")
def caic(peak: Peak) -> Score:
    """Bozdogan's consistent AIC."""
    return Score(peak.min_deviance + peak.parameters * (log(peak.persons) + 1), peak.parameters)


@criterion(MAXIMUM, "ICL-BIC")
def icl_bic(peak: Peak) -> Score | None:
    """BIC plus twice the entropy of the class probabilities, so that it also asks for classes that lie apart."""
    if peak.membership is None or peak.weights is None:
        return None
    terms = peak.membership * np.log(np.where(peak.membership > 0, peak.membership, 1))
    return Score(bic(peak).value - 2 * float(peak.weights @ terms.sum(axis=1)), peak.parameters)


@criterion(MAXIMUM, "Minimum deviance", selects=False)
def min_deviance(peak: Peak) -> Score:
    return Score(peak.min_deviance)
