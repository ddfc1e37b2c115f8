"""A growth mixture bound to a data set."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from enumix.data.sets import Data, Panel
from enumix.errors import InputError
from enumix.families.growth import conflict, doubts, replicas
from enumix.families.growth.discrepancies import Discrepancies
from enumix.families.growth.kernels.groups import Groups, arrange, new_work
from enumix.families.growth.layout import NORMAL, RESIDUALS, Layout
from enumix.families.growth.likelihood import Likelihood
from enumix.families.growth.parameters import Parameters
from enumix.families.growth.persons import OwnCurves, reduce_persons
from enumix.families.growth.priors import stated_priors, user_priors, working_prior
from enumix.families.growth.spec import GrowthAnalysis
from enumix.families.growth.starts import Starts
from enumix.families.growth.units import Units, tamed
from enumix.families.model import Flag, Model, Simulated, State
from enumix.numerics.arrays import Array
from enumix.numerics.variates import new_stream
from enumix.posterior.blocks import Block

_OF_THE_DATA = ("_noise", "_arranged", "_starts", "_discrepancies")  # cached properties that new data outdate


class GrowthModel(Model):
    """`design`, `outcome` and `slot` have a row per observation; like `prior`, they are in working units."""

    data: Panel
    analysis: GrowthAnalysis

    def __init__(self, data: Panel, analysis: GrowthAnalysis, classes: int) -> None:
        stated = stated_priors(analysis, classes)
        self.analysis, self.classes = analysis, classes
        self.units = Units.of(data, analysis)
        self._occasions = _occasions_with_variances(data, analysis)
        self.layout = layout = Layout(
            p=len(analysis.terms),
            q=len(analysis.random_terms),
            slots=len(self._occasions),
            residuals=RESIDUALS[analysis.residuals],
            own_covariance="covariance" in analysis.class_specific,
            own_variance="residual_variance" in analysis.class_specific,
            free_df=analysis.residuals == "student_t" and analysis.df is None,
        )
        self._bind(data)

        self.prior = working_prior(stated, classes, self.units, lambda: self._noise, data.observations / data.persons)
        self.priors: dict[str, Any] = user_priors(stated, self.prior, self.units)
        self.exchangeable = all((values == values[0]).all() for values in self.prior if isinstance(values, np.ndarray))
        if layout.q and self.prior.wishart_df[0] + data.persons <= layout.q:
            raise InputError(f"{data.persons} persons are too few for an improper prior on the covariance")

        self._parameters = Parameters(layout, self.units, self._occasions)
        self.parameters, self.shared = self._parameters.names, self._parameters.shared
        fixed = 1 + (analysis.df is not None)  # the shares sum to 1
        self.free_parameters = sum(1 if name in self.shared else classes for name in self.parameters) - fixed
        self.has_maximum = layout.residuals == NORMAL

    def _bind(self, data: Panel) -> None:
        self.data = data
        self.design = self.units.design(data.time, data.occasion)
        self.outcome = self.units.working_outcome(data.outcome, self.design)
        self.slot = np.zeros(data.observations, np.int64)
        if self.analysis.time_specific:
            if len(unknown := data.time[~np.isin(data.occasion, self._occasions)]):
                raise InputError(
                    f"this fit has no residual variance for the occasion at {data.time_name} {unknown[0]:g}"
                )
            self.slot = np.searchsorted(self._occasions, data.occasion)
        self.persons = reduce_persons(data.person, self.design, self.outcome, self.slot, self.layout)
        self.point, self.weights = np.arange(data.persons), data.counts

    def with_data(self, data: Data) -> Self:
        assert isinstance(data, Panel)
        other = object.__new__(type(self))
        vars(other).update((name, value) for name, value in vars(self).copy().items() if name not in _OF_THE_DATA)
        other._bind(data)
        return other

    @cached_property
    def _noise(self) -> float:
        return OwnCurves(self.persons).noise(tamed(self.outcome))

    @cached_property
    def _arranged(self) -> tuple[Groups, Array]:
        return arrange(self.persons, self.layout)

    @cached_property
    def _starts(self) -> Starts:
        return Starts(self.persons, self.layout, self._noise, self.analysis.df)

    @cached_property
    def _discrepancies(self) -> Discrepancies:
        return Discrepancies(self.persons, self.data.time, self.layout)

    def report(self, theta: Array) -> Array:
        return self._parameters.report(theta)

    def working(self, values: Array) -> Array:
        return self._parameters.working(values)

    def profile(self, theta: Array) -> Array:
        """The mean curve in orthonormal terms and, where classes may differ in them, log standard deviations."""
        layout = self.layout
        parts = [theta[..., layout.means]]
        if layout.own_covariance:
            parts.append(0.5 * np.log(theta[..., layout.covariance][..., :: layout.q + 1] + 1e-12))
        if layout.own_variance:
            parts.append(0.5 * np.log(theta[..., layout.variance].mean(axis=-1, keepdims=True)))
        return np.concatenate(parts, axis=-1)

    def start(self, rng: np.random.Generator) -> Array:
        return self._starts.draw(self.classes, rng)

    def gibbs(self, rng: np.random.Generator, state: State, warmup: int, draws: int, thin: int) -> tuple[Array, State]:
        from enumix.families.growth.kernels.gibbs import run_chain

        groups, places = self._arranged
        work, theta = new_work(groups, self.layout, self.classes), np.array(state.theta, dtype=np.float64, order="C")
        weights = work.row_weight.reshape(-1)
        if state.latent is not None:
            weights[places] = state.latent
        kept, spare, stream = np.empty((draws, *theta.shape)), np.empty_like(theta), new_stream(rng)
        permute = not self.exchangeable
        run_chain(groups, work, theta, self.layout, self.prior, permute, rng, stream, warmup, thin, kept, spare)
        return kept, State(theta, None if self.layout.residuals == NORMAL else weights[places])

    def likelihood(self, theta: Array) -> Likelihood:
        return Likelihood(self.persons, self.layout, math.log(self.units.scale), theta)

    def pointwise(self, theta: Array, rng: np.random.Generator | None = None) -> Iterator[Block]:
        return self.likelihood(theta).blocks(rng)

    def membership(self, theta: Array) -> Array:
        return self.likelihood(theta).membership()

    def maximise(self, theta: Array, *, polish: bool) -> tuple[Array, float]:
        from enumix.families.growth.em import maximise

        best, log_likelihood = maximise(self._arranged[0], theta, self.layout, polish=polish)
        return best, log_likelihood - self.data.observations * math.log(self.units.scale)

    def simulate(self, theta: Array, rng: np.random.Generator) -> Simulated:
        outcome, classes, weights = replicas.draw_outcomes(self.persons, self.data.person, self.layout, theta, rng)
        data = replace(self.data, outcome=self.units.user_outcome(outcome, self.design))
        return Simulated(data, classes, None if self.layout.residuals == NORMAL else weights)

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        return replicas.draw_prior(self.prior, self.layout, self.analysis.df, rng, draws)

    def discrepancies(self, data: Data, theta: Array) -> dict[str, float]:
        assert isinstance(data, Panel)
        return self._discrepancies.of(self.units.working_outcome(data.outcome, self.design), theta)

    def impossible(self, theta: Array) -> str | None:
        if not (theta[..., self.layout.df] > 2).all():
            return "df is not above 2"
        if not (theta[..., self.layout.variance] > 0).all():
            return "a residual variance is not positive"
        if (np.linalg.eigvalsh(self.layout.covariances(theta)) < -1e-4).any():  # less may be rounding
            return "the random effects' variances and covariances form no covariance matrix"
        return None

    def flags(self, theta: Array) -> list[Flag]:
        return doubts.covariance_flags(theta, self.layout, self.prior)

    def prior_conflict(self) -> str:
        return conflict.prior_conflict(self)

    def unidentified(self) -> str | None:
        data, layout = self.data, self.layout
        times = len(np.unique(data.time))
        variances = layout.q * (layout.q + 1) // 2 + layout.slots
        if variances > times * (times + 1) // 2 or (layout.q and data.observations == data.persons):
            occasions = "one observation per person" if data.observations == data.persons else f"{times} times"
            return f"{occasions} cannot tell the random effects from the residuals: use fewer `random_effects`"
        if self.classes > data.persons or self.free_parameters >= data.observations:
            return (
                f"{data.persons} persons with {data.observations} observations are too few for {self.classes} classes "
                f"with {self.free_parameters} parameters"
            )
        return None

    def downweighted(self, theta: Array) -> dict[str, Array] | None:
        enough = theta[:: max(1, len(theta) // 500)]
        return None if self.layout.residuals == NORMAL else doubts.downweighted(self.data, self.likelihood(enough))


def _occasions_with_variances(data: Panel, analysis: GrowthAnalysis) -> Array:
    """The occasion of each slot."""
    if not analysis.time_specific:
        return np.zeros(1, np.int64)
    occasions = np.unique(data.occasion)
    if data.observations < 5 * len(occasions):
        raise InputError(
            f"time_specific needs occasions that persons share, but {data.observations} observations fall on "
            f"{len(occasions)} occasions: name the column that holds the wave, with --wave"
        )
    return occasions


def MODEL(data: Panel, analysis: GrowthAnalysis, classes: int) -> Model:
    from enumix.families.growth.parts import part_for
    from enumix.families.mixture import Mixture

    new = {"covariates", "slope_covariates", "residual_correlation"} & analysis.plain().keys()
    if not new and analysis.features.keys() <= {"student_t", "laplace", "time_specific"}:
        return GrowthModel(data, analysis, classes)
    asked = analysis.priors.for_classes(classes)
    return Mixture(data, analysis, classes, lambda _: [part_for(analysis)(data, analysis, asked, classes)])
