"""The parameters that robust or correlated residuals and free time scores add to continuous growth."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from enumix.data.sets import Panel
from enumix.errors import InputError
from enumix.mixture.part import Parameter, Simulated
from enumix.numerics.arrays import Array
from enumix.parts.growth.base import PART
from enumix.parts.growth.continuous import ContinuousGrowth
from enumix.parts.growth.layout import LAPLACE, NORMAL, RESIDUALS, STUDENT_T
from enumix.parts.growth.serial import NO_GAP, Sequences
from enumix.parts.growth.spec import Correlation, GrowthKeys, PriorKeys
from enumix.priors.blocks import Gamma
from enumix.priors.normal import Normal

DF_PRIOR = Gamma(shape=2.0, rate=0.1)
SCORE_SD = 2.0  # of the default prior of a free time score, about its place on a straight line
LOW_WEIGHT = 1 / 3  # of a typical residual's weight


class ExtendedGrowth(ContinuousGrowth):
    """`theta` holds the correlation of two residuals that are `lag` apart, and `report` gives it for a unit of time.

    `residual_variance` is the variance of the residuals whatever their distribution: for the t, its squared scale times
    df / (df - 2).
    """

    def __init__(self, data: Panel, keys: GrowthKeys, asked: PriorKeys, classes: int) -> None:
        super().__init__(data, keys, asked, classes)
        inner = self.occasions[1:-1] if keys.loadings == "free" else self.occasions[:0]
        self.layout = layout = self.layout._replace(
            residuals=RESIDUALS[keys.residuals],
            free_df=keys.residuals == "student_t" and keys.df is None,
            correlated=keys.residual_correlation is not None,
            free_scores=len(inner),
        )
        df, correlation = asked.df or DF_PRIOR, asked.residual_correlation or Correlation()
        self.df_prior, self.correlation_prior, self.lag = (df.shape, df.rate), (correlation.a, correlation.b), 1.0
        self.scores_prior = Normal.centred(1, len(inner), SCORE_SD)
        if layout.residuals == STUDENT_T:
            self.add_columns(Parameter("df", PART, "df", (), True), fixed=not layout.free_df)
            self.priors |= {"df": dict(df)} if layout.free_df else {}
        if layout.correlated:
            gaps = self._gaps[np.isfinite(self._gaps)]
            self.lag = correlation.lag or (float(np.median(gaps)) if len(gaps) else 1.0)
            self.add_columns(Parameter("residual_correlation", PART, "correlation", (), True))
            self.priors["residual_correlation"] = dict(correlation) | {"lag": self.lag}
        if layout.free_scores:
            self.scores_prior = self.scores_prior._replace(mean=self.units.scores[None, inner])
            if asked.loadings:
                self.scores_prior = Normal.stated(asked.loadings, 1, len(inner), "loadings")
            self.add_columns(*(Parameter(f"loading_{k + 1}", PART, "loading", (k,), True) for k in inner.tolist()))
            self.priors["loadings"] = self.scores_prior.plain()

    @cached_property
    def order(self) -> Array:
        """The observations by person, and then by time."""
        return np.lexsort((self.data.time, self.data.person))

    @cached_property
    def _gaps(self) -> Array:
        """In that order, the time since the person's last observation; infinite for their first."""
        data = self.data
        gaps = np.diff(data.time[self.order], prepend=0.0)
        gaps[self.observations.first[:-1]] = np.inf
        if self.layout.correlated and len(tied := self.order[gaps == 0]):
            raise InputError(
                f"`residual_correlation: ar1` needs distinct times, but {data.id_name} "
                f"{data.ids[data.person[tied[0]]]} has two observations at {data.time_name} {data.time[tied[0]]:g}"
            )
        return gaps

    @cached_property
    def sequences(self) -> Sequences:
        (first, design, outcome, slot), order = self.observations, self.order
        per_score = np.empty((0, design.shape[1] + 1))
        if self.layout.free_scores:
            design, at_one = (self.units.design(self.data, np.full_like(self.units.scores, x)) for x in (0, 1))
            per_score = np.column_stack([at_one - design, 0 * outcome])[order]
        gap = np.minimum(self._gaps / self.lag, NO_GAP)
        return Sequences(first, slot[order], np.column_stack([design, outcome])[order], per_score, gap)

    def time_scores(self, theta: Array) -> Array:
        """(..., classes, slots) with the first, 0, and the last, 1."""
        ends = np.zeros((*theta.shape[:-1], 1))
        return np.concatenate([ends, theta[..., self.layout.scores], ends + 1], axis=-1)

    def mean_curves(self, theta: Array, time: Array, occasion: Array) -> Array:
        if not self.layout.free_scores:
            return super().mean_curves(theta, time, occasion)
        weights = np.array([np.interp(occasion, self.occasions, unit) for unit in np.eye(len(self.occasions))])
        means = self.units.user_means(theta[..., self.layout.means])
        return means[..., :1] + means[..., 1:] * (self.time_scores(theta) @ weights)

    def _own(self, values: Array) -> tuple[Array, Array, Array]:
        """Views of the variances, `df` and the correlation in reported values."""
        layout, shift = self.layout, self.columns - len(self.parameters)
        variance, df, correlation = (
            values[..., own.start - shift : own.stop - shift]
            for own in (layout.variance, layout.df, layout.correlation)
        )
        return variance, df, correlation

    def report(self, theta: Array) -> Array:
        values = super().report(theta)
        variance, df, correlation = self._own(values)
        variance *= df / (df - 2) if df.shape[-1] else 1.0
        correlation **= 1 / self.lag
        return values

    def working(self, values: Array) -> Array:
        values = values.copy()
        variance, df, correlation = self._own(values)
        variance *= (df - 2) / df if df.shape[-1] else 1.0
        correlation[:] = np.where(correlation < 0, correlation, np.maximum(np.abs(correlation) ** self.lag, 1e-12))
        return super().working(values)

    def with_values(self, theta: Array, values: Array, stated: Array) -> Array:
        """A t whose variance is not stated keeps its scale: with `df` near 2, the variance would leave it none."""
        start = super().with_values(theta, values, stated)
        own = self.layout.variance
        start[:, own] = np.where(self._own(stated)[0], start[:, own], theta[:, own])
        return start

    @cached_property
    def _wave_scores(self) -> Array:
        """The free time scores that the waves' mean outcomes suggest."""
        slot = self.observations.slot
        means = np.bincount(slot, self.observations.outcome) / np.bincount(slot)
        return ((means[1:-1] - means[0]) / (means[-1] - means[0] + 1e-12)).clip(-1, 2)

    def start(self, rng: np.random.Generator) -> Array:
        layout, theta = self.layout, super().start(rng)
        theta[:, layout.df] = self.keys.df or rng.uniform(4, 20)
        theta[:, layout.correlation] = rng.uniform(0.1, 0.6)
        if layout.free_scores:
            straight = self.units.scores[self.occasions[1:-1]]
            theta[:, layout.scores] = straight + rng.random() * (self._wave_scores - straight)
        return theta

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        layout, theta, (shape, rate) = self.layout, super().draw_prior(rng, draws), self.df_prior
        theta[..., layout.df] = self.keys.df or 2 + rng.gamma(shape, 1 / rate, (draws, 1, 1))
        theta[..., layout.correlation] = rng.beta(*self.correlation_prior, (draws, 1, 1))
        theta[..., layout.scores] = self.scores_prior.draw(rng, draws)
        return theta

    def impossible(self, theta: Array) -> str | None:
        if not (theta[..., self.layout.df] > 2).all():
            return "df is not above 2"
        if not (np.abs(theta[..., self.layout.correlation] - 0.5) < 0.5).all():
            return "residual_correlation is not between 0 and 1"
        return super().impossible(theta)

    def _curves(self, theta: Array, rows: Array | slice, coefficients: Array) -> Array:
        """At these rows of `sequences`, each with its own coefficients, under the time scores of one `theta`."""
        _, slot, columns, per_score, _ = self.sequences
        design = columns[rows, :-1]
        if self.layout.free_scores:
            design = design + self.time_scores(theta[0])[slot[rows], None] * per_score[rows, :-1]
        return np.einsum("ni,ni->n", design, coefficients)

    def simulate(self, theta: Array, persons: Simulated, rng: np.random.Generator) -> Simulated:
        layout, data, first = self.layout, self.data, self.observations.first
        curves = self._curves(theta, slice(None), self.draw_curves(theta, persons.classes, rng).repeat(self.sizes, 0))
        noise, weight = rng.standard_normal(data.observations), np.ones(data.observations)
        if layout.correlated:
            phi = theta[0, layout.correlation] ** self.sequences.gap
            noise *= np.sqrt(1 - phi**2)
            for t in range(1, self.sizes.max()):
                rows = first[:-1][self.sizes > t] + t
                noise[rows] += phi[rows] * noise[rows - 1]
        if layout.residuals == STUDENT_T:
            half = theta[0, layout.df.start] / 2
            weight = rng.gamma(half, 1 / half, data.persons)[data.person]
        elif layout.residuals == LAPLACE:
            weight = 1 / rng.exponential(size=data.observations)
        outcome = np.empty(data.observations)
        outcome[self.order] = (
            curves + noise * np.sqrt(self.residual_variances(theta, persons.classes) / weight)[self.order]
        )
        data = replace(data, outcome=self.units.user_outcome(outcome, self.observations.design))
        return persons._replace(data=data, latent=None if layout.residuals == NORMAL else weight)

    def residuals(self, scorer: Any, visits: Array, theta: Array) -> tuple[Array, Array, Array]:
        """At each person's posterior means: rows of `sequences`, their standardised residuals, and their variances.

        Under `ar1` the last two are given the observation before.
        """
        layout, (first, slot, columns, _, gap), mean = self.layout, self.sequences, theta.mean(axis=0)
        sizes, size = self.sizes[visits], layout.p + layout.k
        rows = np.arange(sizes.sum()) + np.repeat(first[visits] - (np.cumsum(sizes) - sizes), sizes)
        person, own = np.arange(len(visits)).repeat(sizes), scorer.draws.tallies / len(theta)
        slots = slot[rows] * (layout.variances > 1)
        variance = own[person, size + slots] if layout.own_variance else mean[0, layout.variance][slots]
        residual = columns[rows, -1] - self._curves(mean, rows, own[person, :size])
        if layout.correlated:
            phi = mean[0, layout.correlation] ** gap[rows]
            residual, variance = residual - phi * np.roll(residual, 1), variance * (1 - phi**2)
        return rows, residual / np.sqrt(variance), variance

    def plug_in(self, scorer: Any, visits: Array, theta: Array) -> Array:
        """Each person's posterior means of their curve and of their class's variance need no labels."""
        (_, residual, variance), sizes = self.residuals(scorer, visits, theta), self.sizes[visits]
        first = np.cumsum(sizes) - sizes
        scales = np.add.reduceat(-0.5 * (self.log_unit + np.log(variance)), first)
        if self.layout.residuals == LAPLACE:
            return scales + np.add.reduceat(0.5 * math.log(math.pi) - math.sqrt(2) * np.abs(residual), first)
        misfit = np.add.reduceat(residual**2, first)
        if self.layout.residuals == NORMAL:
            return scales - misfit / 2
        df = theta[:, 0, self.layout.df].mean()
        half = (df + sizes) / 2
        gammas = np.vectorize(math.lgamma)(half) - math.lgamma(df / 2)
        return scales + gammas - sizes / 2 * math.log(df / 2) - half * np.log1p(misfit / df)

    def downweighted(self, scorer: Any, visits: Array, theta: Array) -> dict[str, Array]:
        """These persons' observations that have under a third of the usual weight, at each one's mean curve.

        The t weighs a whole person by (df + occasions) / (df + squared residuals). The median model weighs each
        observation by 1 / |residual|, here relative to a residual of one standard deviation.
        """
        (rows, residual, _), data, sizes = self.residuals(scorer, visits, theta), self.data, self.sizes[visits]
        if self.layout.residuals == LAPLACE:
            weight = 1 / np.abs(residual).clip(1)
        else:
            df = theta[..., self.layout.df].mean()
            weight = ((df + sizes) / (df + np.add.reduceat(residual**2, np.cumsum(sizes) - sizes))).repeat(sizes)
            residual *= np.sqrt((df - 2) / df)
        low, rows = weight < LOW_WEIGHT, self.order[rows]
        found = {"id": data.ids[data.person[rows]], "time": data.time[rows], "outcome": data.outcome[rows]}
        return {name: values[low] for name, values in (found | {"residual": residual, "weight": weight}).items()}
