"""The continuous growth models whose kernels work on the observations themselves, and not on pooled moments."""

from functools import cached_property
from typing import Any

import numpy as np

from enumix.data.sets import Panel
from enumix.mixture.arrays import in_lanes
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import lane_zeros
from enumix.parts.growth.covariates import new_equations
from enumix.parts.growth.density import CROSS
from enumix.parts.growth.draws import new_draws
from enumix.parts.growth.extended import ExtendedGrowth
from enumix.parts.growth.groups import new_work, single_groups
from enumix.parts.growth.laplace import RATE, new_grid
from enumix.parts.growth.laplace_scorer import LaplaceScorer
from enumix.parts.growth.layout import LAPLACE, NORMAL, STUDENT_T
from enumix.parts.growth.row_climber import GREATEST_TAIL, LEAST_TAIL, RowClimber
from enumix.parts.growth.row_sampler import CORRELATION_STEPS, Extras, RowSampler
from enumix.parts.growth.row_scorer import RowScorer
from enumix.parts.growth.rows import Rows, arrange_rows, places_by_length
from enumix.parts.growth.serial import NO_GAP, Sequences
from enumix.parts.growth.slopes import new_integrator
from enumix.parts.growth.spec import GrowthKeys, PriorKeys
from enumix.parts.growth.student import new_nodes
from enumix.parts.growth.weights import Weighted
from enumix.priors.steps import normal_record

FINENESS = tuple(1.5**level for level in range(9))  # quadrature nodes per unit, relative to the coarsest rule
STEERING = 4 / 7  # a Laplace grid of four nodes, the fewest that steer the first steps of a climb well


class RowGrowth(ExtendedGrowth):
    def __init__(self, data: Panel, keys: GrowthKeys, asked: PriorKeys, classes: int) -> None:
        super().__init__(data, keys, asked, classes)
        residuals, q = self.layout.residuals, self.layout.q
        if residuals == STUDENT_T or (residuals == LAPLACE and q > 1):
            self.fineness = FINENESS
        if residuals == STUDENT_T:
            self.tolerances = (1e-2, 1e-8)
        elif residuals == LAPLACE and q:
            self.tolerances = (5e-2, 1e-4)  # smaller gains are lost in the quadrature's error

    @cached_property
    def places(self) -> Array:
        return places_by_length(self.observations)

    def visiting_order(self, points: Array) -> Array:
        return np.lexsort((self.moments.pattern[points], self.sizes[points]))

    @cached_property
    def _arranged(self) -> tuple[Rows, Array]:
        return arrange_rows(self.observations, self.places, self.data.time)

    @cached_property
    def _in_lanes(self) -> Sequences:
        (rows, where), plain = self._arranged, self.sequences
        where = where[self.order]
        columns, gap = in_lanes(plain.columns, where), in_lanes(plain.gap, where)
        gap[rows.seen == 0] = NO_GAP
        return Sequences(rows.first, rows.slot, columns, in_lanes(plain.per_score, where[: len(plain.per_score)]), gap)

    def free(self, theta: Array) -> Array:
        layout = self.layout
        tail = (1 / theta[:, layout.df][:, : layout.free_df] - LEAST_TAIL) / (GREATEST_TAIL - LEAST_TAIL)
        correlation = theta[:, layout.correlation]
        rest = np.arcsin(np.sqrt(tail.clip(1e-10, 1 - 1e-10))), np.log(correlation / (1 - correlation))
        return np.hstack([super().free(theta[:, : layout.variance.stop]), *rest, theta[:, layout.scores]])

    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> RowSampler:
        (rows, where), persons, layout, classes = self._arranged, self._in_lanes, self.layout, self.classes
        groups, columns, extras = single_groups(rows.occasions, layout, classes), persons.columns, None
        if layout.correlated or layout.free_scores:
            columns = lane_zeros(*columns.shape[:-1])
        if layout.correlated or layout.free_scores or layout.k:
            equations, scores = new_equations(layout, classes, np.diff(rows.first).max()), layout.free_scores
            room = np.zeros(1), theta.copy(), np.zeros((scores, scores)), np.zeros((2, scores))
            extras = Extras(equations, persons, self.correlation_prior, normal_record(self.scores_prior), *room)
        weight = in_lanes(np.ones(len(where)) if latent is None else latent, where)
        residual, misfit = lane_zeros(len(rows.slot)), lane_zeros(len(rows.occasions))
        return RowSampler(
            theta,
            Weighted(rows.first, rows.slot, columns, rows.seen, weight, residual, misfit),
            groups,
            new_work(groups, layout, classes, curves=True),
            layout,
            self.usual,
            self.prior_record,
            self.df_prior,
            extras,
            np.zeros(3, np.int64),
        )

    def latent(self, sampler: RowSampler) -> Array | None:
        """Each observation's weight."""
        return None if self.layout.residuals == NORMAL else sampler.rows.weight.reshape(-1)[self._arranged[1]]

    def acceptance(self, sampler: RowSampler) -> dict[str, float]:
        sweeps, df, correlation = sampler.counts.tolist()
        steps = {
            "df": (self.layout.free_df, df),
            "residual_correlation": (self.layout.correlated, correlation / CORRELATION_STEPS),
        }
        return {name: taken / max(sweeps, 1) for name, (used, taken) in steps.items() if used}

    @property
    def _spreads(self) -> int:
        """How many covariances of a person's outcomes there are: one, or one for each class."""
        return self.classes if self.layout.own_covariance or self.layout.own_variance else 1

    def climber(self, climb: Climb, *, polish: bool) -> RowClimber:
        rows, layout, classes = self._arranged[0], self.layout, self.classes
        most, grid, weights = np.diff(rows.first).max(), None, lane_zeros(0, 0)
        if layout.residuals == LAPLACE:
            fineness = FINENESS[max(4 - layout.q, 0)] if polish else STEERING  # the grid has q - 1 dimensions
            grid = new_grid(fineness, most, layout.q, 3e-3 if polish else 0.15, slopes=True)
            weights = lane_zeros(classes, len(rows.slot))
            weights += RATE
        table, slopes, scaled = lane_zeros(3, most, 1 + layout.q)
        return RowClimber(
            climb,
            self._in_lanes,
            layout,
            self.usual,
            self.log_unit,
            new_integrator(classes, self._spreads * (layout.residuals == STUDENT_T), layout.q, polish=polish),
            grid,
            placed=np.zeros(1, bool),
            constant=np.zeros(2),
            root=np.zeros((classes, layout.q, layout.q)),
            scales=np.zeros((classes, layout.variances)),
            log_variance=np.zeros((classes, layout.variances)),
            weights=weights,
            seen=rows.seen,
            occasions=rows.occasions,
            used=lane_zeros(2, most, layout.p + layout.k + 1),
            table=table,
            slopes=slopes,
            scaled=scaled,
            scores=lane_zeros(classes, len(rows.occasions), len(self.shared_coordinates)),
        )

    def scorer(self, theta: Array, visits: Array, fineness: float) -> RowScorer | LaplaceScorer:
        layout, most, classes, spreads = self.layout, self.sizes.max(), self.classes, self._spreads
        common = new_draws(theta, layout, self.log_unit, len(visits)), self.sequences, layout, self.usual
        p, q, used = layout.p, layout.q, lane_zeros(most, layout.p + layout.k + 1)
        if layout.residuals == LAPLACE:
            return LaplaceScorer(
                *common,
                grid=new_grid(fineness, most, q, 0.3, slopes=False),
                settled=np.zeros((self.data.observations, classes)),
                used=used,
                weights=lane_zeros(most),
                tables=lane_zeros(classes + 1, most, 1 + q),
                centred=lane_zeros(most, 1 + q, dtype=np.float32),
                centre=lane_zeros(classes, q),
                factor=lane_zeros(classes, q, q),
                normaliser=lane_zeros(classes),
            )
        sets, variances = classes if layout.own_effects or layout.own_variance else 1, lane_zeros(spreads, q)
        variances += 1
        return RowScorer(
            *common,
            nodes=new_nodes(fineness, classes, spreads * (layout.residuals == STUDENT_T), q, np.float32),
            mass=lane_zeros(classes, dtype=np.float32),
            constants=lane_zeros(3),
            used=used,
            precision=lane_zeros(sets, layout.variances),
            gram=lane_zeros(sets, p, p),
            features=lane_zeros(sets, CROSS + p),
            normaliser=lane_zeros(sets),
            last_gram=lane_zeros(spreads, p, p),
            spread=lane_zeros(spreads, q, q),
            variances=variances,
            log_determinant=lane_zeros(spreads),
        )
