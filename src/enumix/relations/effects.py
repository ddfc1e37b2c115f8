"""One variable's estimates in every class, with their intervals and tests."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from enumix.numerics.arrays import Array

Z = float(ndtri(0.975))

type Kind = Literal["logit", "mean", "proportion"]


class WaldTest(NamedTuple):
    statistic: float
    df: int
    p_value: float


class Difference(NamedTuple):
    """One class's estimate less an earlier class's."""

    term: str
    later: int  # from 0
    earlier: int
    estimate: float
    se: float
    p_value: float
    p_holm: float  # adjusted for this term's other pairs


def wald(estimate: Array, covariance: Array) -> WaldTest:
    """That every entry is 0. One that follows from the others, as a last proportion does, adds no freedom."""
    sd = np.sqrt(np.diag(covariance))
    varies = sd > 1e-9 * sd.max(initial=0)
    sizes, directions = np.linalg.eigh(covariance[np.ix_(varies, varies)] / np.outer(sd[varies], sd[varies]))
    free = sizes > 1e-8
    statistic = float((((estimate[varies] / sd[varies]) @ directions[:, free]) ** 2 / sizes[free]).sum())
    return WaldTest(statistic, int(free.sum()), float(chdtrc(free.sum(), statistic)) if free.any() else np.nan)


@dataclass(frozen=True)
class Effect:
    """A predictor's log odds ratios against the first class, or a distal outcome's means or proportions."""

    variable: str
    kind: Kind
    terms: tuple[str, ...]  # such as `age`, or `sex=male`
    raw: Array  # (terms, classes) where a corrected proportion may lie outside 0 to 1
    covariance: Array  # of `raw`, flattened
    sizes: Array  # (classes,) the persons behind the estimates

    @property
    def role(self) -> str:
        return "predictor" if self.kind == "logit" else "distal"

    @property
    def persons(self) -> int:
        return round(self.sizes.sum())

    @property
    def estimate(self) -> Array:
        return self.raw.clip(0, 1) if self.kind == "proportion" else self.raw

    @property
    def se(self) -> Array:
        return np.sqrt(np.diag(self.covariance)).reshape(self.raw.shape)

    @property
    def interval(self) -> tuple[Array, Array]:
        """95% Wald intervals. A proportion's is at least Wilson's, which does not vanish at 0 or 1."""
        lower, upper = self.raw - Z * self.se, self.raw + Z * self.se
        if self.kind != "proportion":
            return lower, upper
        p, shrinkage = self.estimate, Z**2 / self.sizes
        centre, half = (
            (p + shrinkage / 2) / (1 + shrinkage),
            np.sqrt(shrinkage * p * (1 - p) + shrinkage**2 / 4) / (1 + shrinkage),
        )
        return np.minimum(lower, centre - half).clip(0, 1), np.maximum(upper, centre + half).clip(0, 1)

    def test(self) -> WaldTest:
        """That the classes do not differ in any term."""
        contrasts = np.kron(np.eye(len(self.terms)), np.diff(np.eye(len(self.sizes)), axis=0))
        return wald(contrasts @ self.raw.ravel(), contrasts @ self.covariance @ contrasts.T)

    def differences(self) -> list[Difference]:
        count, found = len(self.sizes), []
        earlier, later = np.array(list(combinations(range(count), 2))).T
        for k, term in enumerate(self.terms):
            own = self.covariance[k * count : (k + 1) * count, k * count : (k + 1) * count]
            gaps = self.estimate[k, later] - self.estimate[k, earlier]
            variances = np.maximum(own[later, later] + own[earlier, earlier] - 2 * own[later, earlier], 1e-300)
            p_values = chdtrc(1, gaps**2 / variances)
            columns = later, earlier, gaps, np.sqrt(variances), p_values, _holm(p_values)
            found += [Difference(term, *row) for row in zip(*(column.tolist() for column in columns), strict=True)]
        return found


def _holm(p_values: Array) -> Array:
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]
