"""Working units: the outcome centred and scaled, and the growth terms made orthonormal over the observations.

Calendar years as time would otherwise ruin the conditioning. The change of terms is triangular, so the leading q terms
span the same curves in both, and priors and results map across exactly. Covariates are centred, and made orthonormal
among themselves, so the working means describe a person with average covariates.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from math import ceil, comb
from typing import Self

import numpy as np

from enumix.data.design import Design, Term
from enumix.data.sets import Panel
from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.parts.growth.curves import design
from enumix.parts.growth.spec import GrowthKeys


def tamed(values: Array) -> Array:
    """`values` with wild ones pulled in to half the central 95% range beyond that range."""
    last = len(values) - 1
    low, high = np.sort(values)[[ceil(0.025 * last), int(0.975 * last)]]
    return np.clip(values, low - (high - low) / 2, high + (high - low) / 2) if high > low else values


def _terms(keys: GrowthKeys, origin: float, time: Array, occasion: Array, scores: Array) -> Array:
    """(observations, p), with time counted from `origin`. Only free loadings use `scores`, one for each occasion."""
    loadings = np.vander(scores, 2, increasing=True).tolist() if keys.loadings == "free" else keys.loadings
    if loadings is not None and occasion.max() >= len(loadings):
        raise InputError(f"loadings has {len(loadings)} rows, but the data have {occasion.max() + 1} occasions")
    return design(time - origin, occasion, keys.degree, [knot - origin for knot in keys.knots], loadings)


def _uncentring(keys: GrowthKeys, origin: float) -> Array:
    """The matrix that takes coefficients of the terms counted from `origin` to those of the terms counted from 0."""
    matrix = np.eye(len(keys.terms))
    if keys.knots:
        matrix[0, 1] = -origin
    elif keys.loadings is None:
        for k, j in zip(*np.triu_indices(len(matrix)), strict=True):
            matrix[k, j] = comb(j, k) * (-origin) ** (j - k)
    return matrix


def _triangle(columns: Array) -> Array:
    """The upper-triangular R, positive on its diagonal, for which columns R^-1 is orthonormal in mean squares."""
    triangle = np.linalg.qr(columns, mode="r") / np.sqrt(len(columns))
    return triangle * np.sign(np.diag(triangle))[:, None]


def _even_scores(data: Panel) -> Array:
    """(occasions,) time scores from 0 to 1 under which growth is a straight line."""
    seen, count = np.unique(data.occasion, return_counts=True)
    times = np.bincount(data.occasion, data.time)[seen] / count
    if len(seen) < 3 or times[0] == times[-1]:
        raise InputError(f"`loadings: free` needs at least 3 waves at different times, and the data have {len(seen)}")
    return np.interp(np.arange(seen[-1] + 1), seen, (times - times[0]) / (times[-1] - times[0]))


def _covariates(data: Panel, keys: GrowthKeys) -> tuple[Array, Array, tuple[str, ...]]:
    """The columns (observations, k), the term that each one multiplies, and their effects' names."""
    level, slope = data.design(keys.covariates), data.design(keys.slope_covariates)
    names = (*(f"intercept~{name}" for name in level.names), *(f"slope~{name}" for name in slope.names))
    return np.hstack([level.matrix, slope.matrix]), np.repeat([0, 1], [len(level.terms), len(slope.terms)]), names


def _in_order(columns: Array, basis: Array) -> Array:
    """columns @ basis, summed term by term so that equal rows stay exactly equal."""
    return reduce(np.add, (column[:, None] * row for column, row in zip(columns.T, basis, strict=True)))


@dataclass(frozen=True)
class Units:
    """At average covariates, the user's means are `to_user @ (working + centre)`."""

    keys: GrowthKeys
    origin: float  # of time
    triangle: Array  # (p, p): the terms counted from the origin are the working terms times this
    centre: Array  # (p,) the overall curve
    scale: float  # the outcome's spread about it
    scores: Array  # (occasions,) for free loadings: those of a straight line
    effect_names: tuple[str, ...]  # (k,)
    effect_terms: Array  # (k,) 0 for an effect on the level, 1 on the slope
    averages: Array  # (k,) of the covariates, over persons
    effect_basis: Array  # (k, k): centred covariates to working ones

    @classmethod
    def of(cls, data: Panel, keys: GrowthKeys, outcome: Array, scale: float | None = None) -> Self:
        """`outcome` is on the scale of the linear predictor, roughly if need be. `scale` fixes the working unit."""
        free, origin = keys.loadings == "free", float(data.time.mean())
        scores = _even_scores(data) if free else np.empty(0)
        terms = _terms(keys, origin, data.time, data.occasion, scores)
        size, triangle = np.sqrt((terms**2).mean(axis=0)), _triangle(terms)
        if len(triangle) < len(size) or (np.diag(triangle) <= 1e-7 * size).any():
            raise InputError(
                f"the {len(np.unique(data.time))} distinct times in `{data.time_name}` cannot identify the terms "
                f"{', '.join(keys.terms)}: lower `degree`, or check `knots` and `loadings` against the times"
            )
        working, outcome = terms @ np.linalg.inv(triangle), tamed(outcome)
        centre = outcome @ working / len(outcome) * ([1, 0] if free else 1)  # which must not depend on free scores
        if scale is None:
            scale = float(np.sqrt(np.mean((outcome - working @ centre) ** 2)))
            if not scale > 1e-12 * np.abs(outcome).max():
                raise InputError(
                    f"`{data.outcome_name}` does not vary about its mean curve, so there is nothing to fit"
                )
        columns, multiplied, names = _covariates(data, keys)
        averages, basis = np.empty(0), np.empty((0, 0))
        if names:
            averages = 1 / np.bincount(data.person)[data.person] @ columns / data.persons
            factors = _terms(keys, 0.0, data.time, data.occasion, scores)[:, multiplied]
            growth = Design(working, tuple(map(Term, keys.terms)))
            Design(columns * factors, tuple(map(Term, names))).check(beside=growth)
            basis = np.linalg.inv(_triangle((columns - averages) * factors))
        return cls(keys, origin, triangle, centre / scale, scale, scores, names, multiplied, averages, basis)

    def to_working_from(self, origin: float) -> Array:
        """(p, p): from the user's coefficients, with time counted from `origin`, to working ones."""
        return self.triangle @ _uncentring(self.keys, origin - self.origin) / self.scale

    @cached_property
    def to_working(self) -> Array:
        return self.to_working_from(0.0)

    @cached_property
    def to_user(self) -> Array:
        return _uncentring(self.keys, self.origin) @ np.linalg.inv(self.triangle) * self.scale

    @cached_property
    def effects_to_user(self) -> Array:
        return self.effect_basis * self.scale

    @cached_property
    def coefficients_to_user(self) -> Array:
        """(p + k, p + k), for means and effects together: the user's means are then those at covariates of 0."""
        p = len(self.centre)
        shift = (np.arange(p)[:, None] == self.effect_terms) * self.averages @ self.effects_to_user
        return np.block([[self.to_user, -shift], [np.zeros_like(shift.T), self.effects_to_user]])

    def terms(self, time: Array, occasion: Array, scores: Array | None = None) -> Array:
        """(observations, p) the working growth terms."""
        terms = _terms(self.keys, self.origin, time, occasion, self.scores if scores is None else scores)
        return _in_order(terms, np.linalg.inv(self.triangle))

    def design(self, data: Panel, scores: Array | None = None) -> Array:
        """(observations, p + k) the working growth terms, and then the working covariates."""
        terms = self.terms(data.time, data.occasion, scores)
        if not self.effect_names:
            return np.ascontiguousarray(terms)
        factors = _terms(self.keys, 0.0, data.time, data.occasion, self.scores if scores is None else scores)
        centred = (_covariates(data, self.keys)[0] - self.averages) * factors[:, self.effect_terms]
        return np.ascontiguousarray(np.hstack([terms, centred @ self.effect_basis]))

    def working_outcome(self, outcome: Array, working_design: Array) -> Array:
        return outcome / self.scale - working_design[:, : len(self.centre)] @ self.centre

    def user_outcome(self, outcome: Array, working_design: Array) -> Array:
        return (outcome + working_design[:, : len(self.centre)] @ self.centre) * self.scale

    def user_means(self, means: Array) -> Array:
        """At average covariates."""
        return (means + self.centre) @ self.to_user.T

    def user_coefficients(self, coefficients: Array) -> Array:
        return (coefficients + np.append(self.centre, 0 * self.averages)) @ self.coefficients_to_user.T

    def working_coefficients(self, coefficients: Array) -> Array:
        p = len(self.centre)
        effects = coefficients[..., p:]
        means = coefficients[..., :p] + (effects * self.averages) @ (self.effect_terms[:, None] == np.arange(p))
        return np.concatenate(
            [means @ self.to_working.T - self.centre, effects @ np.linalg.inv(self.effects_to_user).T], axis=-1
        )

    def user_covariance(self, covariance: Array) -> Array:
        return _congruent(covariance, self.to_user)

    def working_covariance(self, covariance: Array) -> Array:
        return _congruent(covariance, self.to_working)


def _congruent(covariance: Array, change: Array) -> Array:
    """change @ covariance @ change' on the leading terms, as one product for any number of draws."""
    size = covariance.shape[-1]
    if size == 0:
        return covariance
    both_sides = np.kron(change[:size, :size], change[:size, :size])
    return (covariance.reshape(-1, size * size) @ both_sides.T).reshape(covariance.shape)
