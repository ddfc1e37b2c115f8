"""An estimated rising transformation H of a score, in NumPy and in compiled steps.

The reciprocal of H's slope, which is the scores' local spread, is linear between a few knots and constant beyond them.
So H is a shifted logarithm on each piece. That holds the identity and any log scale exactly, comes close to roots and
logits, maps the whole line onto itself, and has an inverse in closed form.

The parameters are the *bends*: how much the logarithm of the slope changes over each piece. Zeros give the identity.
H leaves the outermost inner knots where they are, so a transformed score keeps about its own units, and rescaling the
knots with the scores changes no bend.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import exp, log
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, polynomial, where

QUANTILES = (0.05, 0.3, 0.7, 0.95)  # of the inner knots; the outer ones lie just beyond the scores
MOST_BENDS = len(QUANTILES) + 1
BEND_VARIANCE = 4.0  # of each bend's default prior, a normal about 0

# The compiled steps' table has a row for the lower tail, each piece and the upper tail. At a distance d past START the
# slope is SLOPE / (1 + RATE d). GROWTH is RATE's derivative in the piece's bend, negated. The other three give H's
# derivative in that bend: LIFT + H past the piece, less SHIFT + STRETCH H everywhere, which keeps the anchors in place.
START, HEIGHT, SLOPE, RATE, GROWTH, LIFT, SHIFT, STRETCH = range(8)
TABLE_ROWS, TABLE_FIELDS = MOST_BENDS + 2, 8

_RATIO_SERIES = tuple((-1) ** k / (k + 1) for k in range(9))
_RATIO_DERIVATIVE_SERIES = tuple(-((-1) ** k) * (k + 1) / (k + 2) for k in range(9))


normal_quantile = np.vectorize(NormalDist().inv_cdf, [float])  # every search tries H, and SciPy is slow to import


def _exprel(x: Array) -> Array:
    """(exp(x) - 1) / x."""
    x = np.where(x == 0, 1e-300, x)
    return np.expm1(x) / x


@dataclass(frozen=True)
class Transformation:
    """In each method `bends` is (..., size), and its leading axes broadcast against the values."""

    knots: Array  # (size + 1,) rising

    @classmethod
    def of(cls, values: Array) -> Self:
        """For `values`, of which two must differ. Few distinct values get fewer bends.

        No knot lies on a value, and the outer ones keep clear of a pile: a slope without bound at tied values would
        give a likelihood without bound.
        """
        distinct, counts = np.unique(values, return_counts=True)
        reached = counts.cumsum()
        before = np.unique(np.searchsorted(reached, np.multiply(QUANTILES, reached[-1])))
        before = before[(before > 0) & (before < len(distinct) - 2)]
        ranks = np.clip([2 * counts[0], reached[-1] + 1 - 2 * counts[-1]], 1, reached[-1])
        inward = distinct[np.searchsorted(reached, ranks)]
        least, greatest = 1.5 * distinct[[0, -1]] - 0.5 * inward
        return cls(np.r_[least, (distinct[before] + distinct[before + 1]) / 2, greatest])

    @property
    def size(self) -> int:
        return len(self.knots) - 1

    def guess(self, values: Array) -> Array:
        """Bends that make `values` roughly normal: a start for a climb or a chain."""
        values = np.sort(values)
        below = (np.searchsorted(values, self.knots) + np.searchsorted(values, self.knots, "right")) / 2
        chords = np.diff(normal_quantile((below + 0.5) / (len(values) + 1))) / np.diff(self.knots)
        if self.size < 2:
            return np.zeros(self.size)
        changes = np.diff(np.log(np.maximum(chords, 1e-6 * chords.max())))
        return np.clip((np.append(changes[0], changes) + np.append(changes, changes[-1])) / 2, -4, 4)

    def _table(self, bends: Array) -> Array:
        """(4, ..., size + 2): START, HEIGHT, SLOPE and RATE."""
        knots, widths, zero = self.knots, np.diff(self.knots), np.zeros((*bends.shape[:-1], 1))
        slopes = np.exp(np.concatenate([zero, bends.cumsum(axis=-1)], axis=-1))
        heights = np.concatenate([zero, (widths * slopes[..., :-1] / _exprel(-bends)).cumsum(axis=-1)], axis=-1)
        low, high = (1, -2) if self.size > 2 else (0, -1)
        scale = (knots[high] - knots[low]) / (heights[..., high, None] - heights[..., low, None])
        heights, rows = knots[low] + scale * (heights - heights[..., low, None]), np.append(0, np.arange(len(knots)))
        rates = np.concatenate([zero, np.expm1(-bends) / widths, zero], axis=-1)
        return np.array([zero + knots[rows], heights[..., rows], (scale * slopes)[..., rows], rates])

    def _pieces(self, values: Array, bends: Array, by: int) -> list[Array]:
        table = self._table(np.asarray(bends, float))
        piece = sum(values >= table[by, ..., row] for row in range(1, self.size + 2))
        first = np.arange(0, table[0].size, self.size + 2).reshape(table.shape[1:-1])
        return list(table.reshape(4, -1).take(first + piece, axis=1))

    def apply(self, values: Array, bends: Array) -> Array:
        start, height, slope, rate = self._pieces(values, bends, START)
        distance = values - start
        return height + slope * distance / _exprel(np.log1p(rate * np.where(rate == 0, 0, distance)))

    def log_slope(self, values: Array, bends: Array) -> Array:
        """The log Jacobian, which turns a density of transformed values into one of the values."""
        start, _, slope, rate = self._pieces(values, bends, START)
        return np.log(slope) - np.log1p(rate * np.where(rate == 0, 0, values - start))

    def invert(self, transformed: Array, bends: Array) -> Array:
        start, height, slope, rate = self._pieces(transformed, bends, HEIGHT)
        distance = (transformed - height) / slope
        return start + distance * _exprel(rate * np.where(rate == 0, 0, distance))


@step
def _log_ratio(x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """log(1 + x), that over x, and the derivative of that."""
    small, logarithm, inverse = abs(x) < 0.06, log(1.0 + x), 1.0 / x
    ratio = where(small, polynomial(x, _RATIO_SERIES), logarithm * inverse)
    change = where(small, polynomial(x, _RATIO_DERIVATIVE_SERIES), (1.0 / (1.0 + x) - ratio) * inverse)
    return logarithm, ratio, change


@step
def set_table(knots: Array, bends: Lanes, table: Lanes) -> None:
    """Fill `table` (TABLE_ROWS, TABLE_FIELDS) from `bends` (size,), both lanes of one precision."""
    size = len(knots) - 1
    table[1, HEIGHT], table[1, SLOPE] = 0.0, 1.0
    for k in range(size):
        width, spread = knots[k + 1] - knots[k], exp(-bends[k])
        _, ratio, change = _log_ratio(spread - 1.0)
        rise = width * table[k + 1, SLOPE]
        table[k + 1, RATE], table[k + 1, GROWTH] = (spread - 1.0) / width, spread / width
        table[k + 1, LIFT] = -rise * spread * change
        table[k + 2, HEIGHT], table[k + 2, SLOPE] = table[k + 1, HEIGHT] + rise * ratio, table[k + 1, SLOPE] / spread
    low, high = (1, size - 1) if size > 2 else (0, size)
    base, span = table[low + 1, HEIGHT], knots[high] - knots[low]
    scale = span / (table[high + 1, HEIGHT] - base)
    for k in range(size + 1):
        table[k + 1, START], table[k + 1, SLOPE] = knots[k], scale * table[k + 1, SLOPE]
        table[k + 1, HEIGHT] = knots[low] + scale * (table[k + 1, HEIGHT] - base)
    for k in range(size):
        lift = table[k + 1, LIFT] = scale * table[k + 1, LIFT] - table[k + 2, HEIGHT]
        at_low, at_high = where(k < low, lift + knots[low], 0.0), where(k < high, lift + knots[high], 0.0)
        table[k + 1, STRETCH] = (at_high - at_low) / span
        table[k + 1, SHIFT] = at_low - knots[low] * table[k + 1, STRETCH]
    for field in range(RATE):
        table[0, field] = table[1, field]
    table[0, RATE] = table[0, GROWTH] = table[size + 1, RATE] = table[size + 1, GROWTH] = 0.0


@step
def _piece(table: Lanes, size: int, value: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    start, height, slope, rate, growth = (
        table[0, START],
        table[0, HEIGHT],
        table[0, SLOPE],
        table[0, RATE],
        table[0, RATE],
    )
    for row in range(1, size + 2):
        past = value >= table[row, START]
        start, height = where(past, table[row, START], start), where(past, table[row, HEIGHT], height)
        slope, rate = where(past, table[row, SLOPE], slope), where(past, table[row, RATE], rate)
        growth = where(past, table[row, GROWTH], growth)
    return value - start, height, slope, rate, growth


@step
def transformed(table: Lanes, size: int, value: Lanes) -> tuple[Lanes, Lanes]:
    """H and its log slope at finite values."""
    distance, height, slope, rate, _ = _piece(table, size, value)
    logarithm, ratio, _ = _log_ratio(rate * distance)
    return height + slope * distance * ratio, log(slope) - logarithm


@step
def with_derivatives(
    table: Lanes, size: int, value: Lanes, of_height: Lanes, of_log_slope: Lanes
) -> tuple[Lanes, Lanes]:
    """The same, and it sets `of_height` and `of_log_slope` (size,) to their derivatives in the bends."""
    distance, height, slope, rate, growth = _piece(table, size, value)
    logarithm, ratio, change = _log_ratio(rate * distance)
    height += slope * distance * ratio
    lift, tilt = -slope * distance * distance * growth * change, distance * growth / (1.0 + rate * distance)
    for k in range(size):
        reached, past, stretch = value >= table[k + 1, START], value >= table[k + 2, START], table[k + 1, STRETCH]
        raw = where(past, table[k + 1, LIFT] + height, where(reached, lift, 0.0))
        of_height[k] = raw - table[k + 1, SHIFT] - stretch * height
        of_log_slope[k] = where(past, 1.0, where(reached, tilt, 0.0)) - stretch
    return height, log(slope) - logarithm
