"""A check of BCH's assumption that, within a class, a distal outcome is unrelated to what was fitted.

Suppose instead that the outcome is its class's mean plus a linear function of some summaries of the person's
observations, centred within the class. Given the observations, its expectation is then linear in the class
probabilities and in the summaries less their expected class means. So a regression on those tests the assumption, by
the summaries' slopes, and gives class means that allow for such a dependence.
"""

import numpy as np

from enumix.data.sets import Data, Panel, Profiles
from enumix.numerics.arrays import Array
from enumix.relations.bch import BCH
from enumix.relations.classes import Classes

MOST_SUMMARIES = 10
SHARE_CYCLES = 50


def summaries(data: Data) -> Array:
    """(ids, summaries): each person's level and trend, or their scores and answers. A gap counts as the mean."""
    if isinstance(data, Panel):
        time = (data.time - data.time.mean()) / data.time.std()
        curve = np.vander(time, 3)
        residual = data.outcome - curve @ np.linalg.lstsq(curve, data.outcome)[0]
        sizes = np.bincount(data.person)
        since = time - (np.bincount(data.person, time) / sizes)[data.person]
        reach = np.bincount(data.person, since**2)
        trend = np.bincount(data.person, since * residual) / (reach + 0.1 * reach.mean())  # steady over a short span
        return np.column_stack([np.bincount(data.person, residual) / sizes, trend])
    values = np.where(data.answers < 0, np.nan, data.answers)
    values = np.hstack([data.scores, values]) if isinstance(data, Profiles) else values
    seen = ~np.isnan(values)
    return np.where(seen, values, data.counts @ np.nan_to_num(values) / np.maximum(data.counts @ seen, 1))


class DependenceRegression:
    """`estimate` is (outcomes, classes + summaries): the class means that allow for dependence, then the slopes."""

    def __init__(self, bch: BCH, observed: Array, classes: Classes, counts: Array) -> None:
        """`observed` is what `summaries` gives."""
        self._bch, self._counts, self._odds = bch, counts * bch.used, np.ones(len(bch.sizes))
        for _ in range(0 if bch.used.all() else SHARE_CYCLES):  # Those with an outcome may have other class shares.
            self._odds = self._counts @ self._membership(classes) / (counts @ classes.membership)
        self._summaries = self._components(observed, classes)
        design, outcomes = self._regression(classes)
        self.estimate = self.under(classes)

        count, weighted = len(bch.sizes), design.T * self._counts
        membership, slopes = design[:, :count], self.estimate[:, count:]
        residuals = (outcomes - design @ self.estimate.T) * bch.used[:, None]
        terms = design[:, :, None] * residuals[:, None, :] - weighted @ bch.adjusting @ bch.slope_influence
        self.influence = (np.linalg.inv(weighted @ design) @ terms).swapaxes(1, 2)
        # Each class's mean of the summaries is estimated too.
        explained, sizes = self._summaries @ slopes.T, self._counts @ membership
        within = explained[:, :, None] - self._class_means(explained, membership).T
        self.influence[:, :, :count] += within * (membership * bch.used[:, None] / sizes)[:, None, :]

        between = sizes @ (self.estimate[:, :count].T - np.average(outcomes, axis=0, weights=self._counts)) ** 2
        total = self._counts @ (outcomes - np.average(outcomes, axis=0, weights=self._counts)) ** 2
        shared = np.einsum("i,ig,ikg->k", self._counts, membership, within**2)
        self.correlation = float(np.sqrt((shared / np.maximum(total - between, shared + 1e-300)).max()))

    def under(self, classes: Classes) -> Array:
        design, outcomes = self._regression(classes)
        weighted = design.T * self._counts
        return np.linalg.solve(weighted @ design, weighted @ outcomes).T

    def _membership(self, classes: Classes) -> Array:
        odds = classes.membership * self._odds
        return odds / odds.sum(axis=1, keepdims=True)

    def _class_means(self, values: Array, membership: Array) -> Array:
        members = membership.T * self._counts
        return members @ values / members.sum(axis=1, keepdims=True)

    def _within(self, values: Array, membership: Array) -> Array:
        return values - membership @ self._class_means(values, membership)

    def _regression(self, classes: Classes) -> tuple[Array, Array]:
        """The design, and the outcomes without what the adjusting variables explain."""
        bch, membership = self._bch, self._membership(classes)
        slopes = bch.coefficients(classes)[len(bch.sizes) :]
        return np.hstack([membership, self._within(self._summaries, membership)]), bch.outcomes - bch.adjusting @ slopes

    def _components(self, observed: Array, classes: Classes) -> Array:
        """The leading principal components within classes, as far as the class probabilities do not imply them."""
        membership, roots = self._membership(classes), np.sqrt(self._counts / self._counts.sum())[:, None]
        varying = observed[:, np.ptp(observed[self._bch.used], axis=0) > 0]
        standard = (varying - varying.mean(axis=0)) / varying.std(axis=0)
        within, explaining = roots * self._within(standard, membership), roots * membership
        rest = within - explaining @ np.linalg.lstsq(explaining, within)[0]
        variances, directions = np.linalg.eigh(rest.T @ rest)
        most = min(MOST_SUMMARIES, int(self._counts.sum()) // 30)
        return standard @ directions[:, variances > 1e-6][:, ::-1][:, :most]
