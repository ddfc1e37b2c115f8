"""What an enumeration gives: plain rows and arrays. `frames` shows them as data frames."""

from dataclasses import dataclass
from math import nan
from typing import Any, NamedTuple

import numpy as np

from enumix.data.sets import Data
from enumix.enumeration.recommendation import Candidate, Recommendation
from enumix.families.analysis import Analysis
from enumix.families.model import Model
from enumix.mixture.part import Flag
from enumix.numerics.arrays import Array
from enumix.posterior.blocks import Block, Likelihood
from enumix.posterior.criteria import Row
from enumix.sampling.fit import Fit

LIKELIHOODS: tuple[Likelihood, ...] = ("marginal", "conditional")
SAVED_VALUES = 1 << 22  # of log-likelihood, in one posterior's file: 17 MB


class Estimates(NamedTuple):
    """Each field is (classes, model.parameters), in the user's units.

    Without a posterior, `estimate`, `mean` and `ml` hold the maximum, `sd` its standard error and `lower` and `upper`
    a Wald interval. The rest is NaN.
    """

    estimate: Array  # the mean, median or mode, as the analysis asks
    mean: Array
    sd: Array
    median: Array
    lower: Array  # the central 95% interval
    upper: Array
    mcse: Array  # of the mean
    rhat: Array
    ess: Array
    ml: Array  # NaN where no maximum was sought


class Classification(NamedTuple):
    """How sharply persons fall into classes."""

    membership: Array  # (points, classes); `membership[model.point]` has a row for each id
    entropy: float  # NaN for one class
    sizes: Array  # (classes,) expected persons
    assigned: Array  # (classes,) persons for whom the class is the most likely
    table: Array  # (classes, classes) mean class probabilities (columns) by most likely class (rows)
    distinguishability: Array  # (classes, classes) 0 for twins to 100; NaN on the diagonal


class Maximum(NamedTuple):
    """The best of many climbs."""

    theta: Array  # (classes, columns), in the order of the posterior's classes where there is one
    log_likelihood: float
    starts: int  # in the round of the search that found it
    replicated: int  # how many of those starts led to it


class Check(NamedTuple):
    """A posterior predictive check: one discrepancy, of the data and of data simulated at the same draws."""

    name: str
    observed: Array  # (draws,)
    replicated: Array  # (draws,)
    p_value: float  # small means misfit
    rejected: bool


class CalibratedTest(NamedTuple):
    """A test of `classes` against one more."""

    name: str  # `bootstrap_lrt` or `bootstrap_loo`
    classes: int
    gain: float  # on the deviance scale
    simulated: Array  # the gains in data simulated with `classes` classes, up to where the verdict was settled
    p_value: float  # NaN if the test could not be run
    rejected: bool


@dataclass(frozen=True)
class Solution:
    """One class count. With a `failure`, nothing after it is filled in."""

    classes: int
    seed: int
    model: Model | None = None
    failure: str | None = None
    fit: Fit | None = None  # None with `sampler: none`
    maximum: Maximum | None = None
    estimates: Estimates | None = None
    classification: Classification | None = None
    flags: tuple[Flag, ...] = ()
    checks: tuple[Check, ...] = ()
    tests: tuple[CalibratedTest, ...] = ()
    criteria: tuple[Row, ...] = ()
    pointwise_loo: Array | None = None  # (points,) each point's part of the marginal `loo`
    pareto_k: Array | None = None  # (points,) of the marginal likelihood
    blocks: tuple[Block, ...] = ()  # of `saved_likelihoods`, where the criteria have just computed them

    @property
    def theta(self) -> Array:
        """(draws, classes, columns): the posterior's draws, else the maximum as a single draw."""
        if self.fit is not None:
            return self.fit.draws
        if self.maximum is None:
            raise ValueError(f"there is no solution with {self.classes} classes: {self.failure}")
        return self.maximum.theta[None]

    @property
    def saved_likelihoods(self) -> tuple[Likelihood, ...]:
        """Those that are small enough for the posterior's file."""
        return LIKELIHOODS[: SAVED_VALUES // (self.model.data.persons * len(self.theta))] if self.model else ()

    @property
    def converged(self) -> bool:
        return self.failure is None and (self.fit is None or self.fit.converged)

    @property
    def marginal(self) -> dict[str, float]:
        """The marginal criteria by name."""
        return {row.criterion: row.value for row in self.criteria if row.likelihood == "marginal"}

    @property
    def verdict(self) -> str:
        """Convergence in plain words."""
        if self.failure is not None:
            return f"failed: {self.failure}"
        if self.fit is None:
            once = any(flag.kind == "maximum_not_replicated" for flag in self.flags)
            return "maximum found only once" if once else "converged"
        if not self.fit.converged:
            return "not converged"
        return "converged, in the best of several modes" if self.fit.rivals else "converged"

    def record(self) -> dict[str, Any]:
        """One flat row about the fit, with the same keys and types whatever happened. `Candidate.of` reads it."""
        fit, classification = self.fit, self.classification
        p_values = {test.name: test.p_value for test in self.tests}
        return {
            "classes": self.classes,
            "parameters": self.model.free_parameters if self.model else 0,
            "measure": self.model.analysis.measure if self.model else "",
            "seed": self.seed,
            "converged": self.converged,
            "failure": self.failure or "",
            "restarts": fit.restarts if fit else 0,
            "draws": len(fit.draws) if fit else 0,
            "rhat": fit.rhat if fit else nan,
            "ess": fit.ess if fit else nan,
            "parameter_rhat": float(np.fmax.reduce(self.estimates.rhat, axis=None)) if self.estimates else nan,
            "parameter_ess": float(np.fmin.reduce(self.estimates.ess, axis=None)) if self.estimates else nan,
            "divergences": fit.divergences if fit else 0,
            "entropy": classification.entropy if classification else nan,
            "smallest_share": float(classification.sizes.min() / classification.sizes.sum()) if classification else nan,
            "flags": ",".join(sorted({flag.kind for flag in self.flags})),
            "bootstrap_lrt_p": p_values.get("bootstrap_lrt", nan),
            "bootstrap_loo_p": p_values.get("bootstrap_loo", nan),
        }

    def candidate(self) -> Candidate:
        candidate = Candidate.of(self.record(), self.marginal)
        if self.model is None or self.failure:
            return candidate
        pointwise = -2 * self.model.log_likelihoods(self.theta[0]) if self.fit is None else self.pointwise_loo
        return candidate._replace(pointwise=pointwise, weights=self.model.weights)

    def estimate_columns(self) -> dict[str, Array]:
        """`class` (from 1), `parameter` and the fields of `Estimates`, with a row per class and parameter."""
        if self.model is None or self.estimates is None:
            return {}
        names = np.array(self.model.parameters)
        return {
            "class": np.repeat(np.arange(1, self.classes + 1), len(names)),
            "parameter": np.tile(names, self.classes),
        } | {name: values.ravel() for name, values in self.estimates._asdict().items()}


class Tried(NamedTuple):
    """One model at one class count, in the search. Only rows of one `measure` can be ranked."""

    model: str
    classes: int
    measure: str
    criterion: str
    value: float
    chosen: bool
    log_likelihood: float  # at the highest maximum that the screen found
    parameters: int
    bic: float
    eligible: bool  # False where what the user stated rules the model out, or where a class is tiny


class Search(NamedTuple):
    """The models that were compared, by name."""

    model: str  # the chosen one
    stated_model: str
    rows: tuple[Tried, ...]


@dataclass(frozen=True)
class Enumeration:
    """One data set under one model, with several class counts."""

    data: Data
    analysis: Analysis  # with its switches resolved
    seed: int
    solutions: dict[int, Solution]  # by rising count
    recommendation: Recommendation
    stated: "Enumeration | None" = None  # the model that was asked for, if this is another that is recommended
    search: Search | None = None  # None if the stated model was fitted alone

    @property
    def tests(self) -> tuple[CalibratedTest, ...]:
        return tuple(test for solution in self.solutions.values() for test in solution.tests)

    @property
    def recommended(self) -> Solution | None:
        """None if every count failed."""
        return None if self.recommendation.classes is None else self.solutions[self.recommendation.classes]
