"""Named parameters in the user's units, from `theta` and back."""

import numpy as np

from enumix.families.growth.layout import STUDENT_T, Layout
from enumix.families.growth.units import Units
from enumix.numerics.arrays import Array


class Parameters:
    """Share, means, variances and covariances of the random effects, residual variances, and `df`.

    `residual_variance` is the variance of the residuals whatever their distribution: for the t, its squared scale times
    df / (df - 2).
    """

    def __init__(self, layout: Layout, units: Units, occasions: Array) -> None:
        self._layout, self._units = layout, units
        terms = units.analysis.terms
        pairs = [(i, i) for i in range(layout.q)] + list(zip(*np.triu_indices(layout.q, 1), strict=True))
        self._rows, self._columns = np.array(pairs, dtype=int).reshape(-1, 2).T
        covariance = [f"{terms[i]}_variance" if i == j else f"{terms[i]}_{terms[j]}_covariance" for i, j in pairs]
        residual = ["residual_variance"]
        if units.analysis.time_specific:
            residual = [f"residual_variance_{occasion + 1}" for occasion in occasions]
        df = ["df"] * (layout.residuals == STUDENT_T)
        self.names = ("share", *terms, *covariance, *residual, *df)
        self.shared = frozenset(covariance * (not layout.own_covariance) + residual * (not layout.own_variance) + df)
        self._ends = np.cumsum([1, layout.p, len(pairs), layout.slots])

    def _variance_unit(self, df: Array) -> Array | float:
        return self._units.scale**2 * (df / (df - 2) if df.shape[-1] else 1.0)

    def report(self, theta: Array) -> Array:
        layout, units, flat = self._layout, self._units, theta.reshape(-1, theta.shape[-1])
        covariance = units.user_covariance(layout.covariances(flat))[:, self._rows, self._columns]
        variance = flat[:, layout.variance] * self._variance_unit(flat[:, layout.df])
        parts = flat[:, :1], units.user_means(flat[:, layout.means]), covariance, variance, flat[:, layout.df]
        return np.concatenate(parts, axis=1).reshape(*theta.shape[:-1], -1)

    def working(self, values: Array) -> Array:
        share, means, entries, variance, df = np.split(values, self._ends, axis=-1)
        matrix = np.zeros((*values.shape[:-1], self._layout.q, self._layout.q))
        matrix[..., self._rows, self._columns] = matrix[..., self._columns, self._rows] = entries
        covariance = self._units.working_covariance(matrix).reshape(*values.shape[:-1], self._layout.q**2)
        parts = share, self._units.working_means(means), covariance, variance / self._variance_unit(df), df
        return np.concatenate(parts, axis=-1)
