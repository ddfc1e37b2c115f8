"""Working units: the outcome centred and scaled, and the growth terms made orthonormal over the observations.

Calendar years as time would otherwise ruin the conditioning. The change of terms is triangular, so the leading q terms
span the same curves in both, and priors and results map across exactly.
"""

from dataclasses import dataclass
from math import comb

import numpy as np

from enumix.data.sets import Panel
from enumix.errors import InputError
from enumix.families.growth.spec import GrowthAnalysis
from enumix.numerics.arrays import Array
from enumix.parts.growth.curves import design


def tamed(values: Array) -> Array:
    """`values` with wild ones pulled in to half the central 95% range beyond that range."""
    low, high = np.quantile(values, 0.025, method="higher"), np.quantile(values, 0.975, method="lower")
    return np.clip(values, low - (high - low) / 2, high + (high - low) / 2) if high > low else values


def _centred_terms(analysis: GrowthAnalysis, origin: float, time: Array, occasion: Array) -> Array:
    if analysis.loadings is not None and occasion.max() >= len(analysis.loadings):
        raise InputError(
            f"loadings has {len(analysis.loadings)} rows, but the data have {occasion.max() + 1} occasions"
        )
    knots = [knot - origin for knot in analysis.knots]
    return design(time - origin, occasion, analysis.degree, knots, analysis.loadings)


def _uncentring(analysis: GrowthAnalysis, origin: float) -> Array:
    """The matrix that takes coefficients of the centred terms to those of the user's."""
    matrix = np.eye(len(analysis.terms))
    if analysis.knots:
        matrix[0, 1] = -origin
    elif analysis.loadings is None:
        for k, j in zip(*np.triu_indices(len(matrix)), strict=True):
            matrix[k, j] = comb(j, k) * (-origin) ** (j - k)
    return matrix


@dataclass(frozen=True)
class Units:
    """The user's coefficients are `to_user @ (working + centre)`."""

    analysis: GrowthAnalysis
    origin: float  # of time
    basis: Array  # (p, p): centred terms to working terms
    centre: Array  # (p,) the overall curve
    scale: float  # the outcome's spread about it
    to_user: Array  # (p, p), upper triangular
    to_working: Array  # its inverse

    @classmethod
    def of(cls, data: Panel, analysis: GrowthAnalysis) -> "Units":
        origin = float(data.time.mean())
        terms = _centred_terms(analysis, origin, data.time, data.occasion)
        size = np.sqrt((terms**2).mean(axis=0))
        triangle = np.linalg.qr(terms, mode="r") / np.sqrt(len(terms))
        if len(triangle) < len(size) or (np.abs(np.diag(triangle)) <= 1e-7 * size).any():
            raise InputError(
                f"the {len(np.unique(data.time))} distinct times in `{data.time_name}` cannot identify the terms "
                f"{', '.join(analysis.terms)}: lower `degree`, or check `knots` and `loadings` against the times"
            )
        triangle *= np.sign(np.diag(triangle))[:, None]
        basis = np.linalg.inv(triangle)
        working, outcome = terms @ basis, tamed(data.outcome)
        centre = outcome @ working / len(outcome)
        scale = float(np.sqrt(np.mean((outcome - working @ centre) ** 2)))
        if not scale > 1e-12 * np.abs(outcome).max():
            raise InputError(f"`{data.outcome_name}` does not vary about its mean curve, so there is nothing to fit")
        to_user = _uncentring(analysis, origin) @ basis * scale
        to_working = triangle @ _uncentring(analysis, -origin) / scale
        return cls(analysis, origin, basis, centre / scale, scale, to_user, to_working)

    def design(self, time: Array, occasion: Array) -> Array:
        """(observations, p). Summed term by term, so that equal times give exactly equal rows."""
        terms = _centred_terms(self.analysis, self.origin, time, occasion)
        return np.ascontiguousarray(sum(column[:, None] * row for column, row in zip(terms.T, self.basis, strict=True)))

    def working_outcome(self, outcome: Array, working_design: Array) -> Array:
        return outcome / self.scale - working_design @ self.centre

    def user_outcome(self, outcome: Array, working_design: Array) -> Array:
        return (outcome + working_design @ self.centre) * self.scale

    def user_means(self, means: Array) -> Array:
        return (means + self.centre) @ self.to_user.T

    def working_means(self, means: Array) -> Array:
        return means @ self.to_working.T - self.centre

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
