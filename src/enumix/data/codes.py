"""Missing-value codes: those that were declared, and those that were forgotten."""

import re

import numpy as np

from enumix.data.names import folded
from enumix.numerics.arrays import Array

EMPTY = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", ".", "*")
EMPTY_NUMBER = r"|n\.?/?a\.?|#n/a|<na>|nan|nat|#?null!?|none|\*|\.[a-z]?|[-\x{2013}\x{2014}]"

_LONG = [
    float(sign + digits)
    for sign in ("", "-")
    for length in range(2, 10)
    for digits in (*("9" * (length - 1) + last for last in "6789"), *(digit * length for digit in "678"))
] + [sign * (10**whole - 10**-decimals) for sign in (1, -1) for whole in (2, 3, 4) for decimals in (1, 2, 3)]
LONG_CODES = np.round(_LONG, 3)  # 99, -999, 98, 777, 999.9 and so on
SHORT_CODES = np.array([7, 8, 9, *range(-9, 0)], dtype=float)


def declared(codes: list[str], column: str, *, general: bool = True) -> list[str]:
    """The codes for one column: those written `COLUMN=CODE` and, if `general`, those that name no column."""
    pairs = [code.rpartition("=") for code in codes]
    return [code.strip() for name, _, code in pairs if (folded(name) == folded(column) if name else general)]


def numeric(codes: list[str]) -> list[float]:
    return [float(code) for code in codes if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", code)]


def suspects(values: Array) -> list[float]:
    """The customary codes among measurements that stand apart from the rest, or that pile up as no neighbour does."""
    distinct, counts = np.unique(values, return_counts=True)
    long = np.isin(distinct, LONG_CODES)
    customary = long | np.isin(distinct, SHORT_CODES)
    found = np.zeros(len(distinct), dtype=bool)
    for side in (slice(None), slice(None, None, -1)):
        for first in _tail(customary[side]):
            rest = distinct[side][:first]
            ordinary = rest[~long[side][:first]] if (~long[side][:first]).sum() > 1 else rest
            gap, nearest = abs(distinct[side][first] - rest[-1]), rest[-10:]
            step = np.ptp(nearest) / (len(nearest) - 1)
            count = counts[side][first:].sum()
            if (long[side][first] and gap > np.ptp(ordinary)) or (count >= 3 and count * (gap / step - 1.5) >= 6):
                found[side][first:] = True
                break
    for k in np.flatnonzero(long & (counts >= 5)):
        neighbours = np.r_[counts[max(0, k - 10) : k], counts[k + 1 : k + 11]]
        found[k] |= len(neighbours) >= 10 and counts[k] >= 5 * neighbours.max()
    return distinct[found].tolist()


def suspect_categories(distinct: Array, elsewhere: Array) -> list[float]:
    """The customary codes among an item's sorted categories that break their run, as 9 does in 1, 2, 9."""
    customary = np.isin(distinct, LONG_CODES) | np.isin(distinct, SHORT_CODES)
    found: list[float] = []
    for side in (slice(None), slice(None, None, -1)):
        ordered = distinct[side]
        for first in _tail(customary[side]):
            gap, step = abs(ordered[first] - ordered[first - 1]), np.abs(np.diff(ordered[:first])).min()
            merely_unused = gap == 2 * step and (ordered[first] + ordered[first - 1]) / 2 in elsewhere
            if gap > step and not merely_unused:
                found.extend(ordered[first:].tolist())
                break
    return sorted(set(found))


def _tail(customary: Array) -> range:
    """The positions in the closing run of customary values that leave at least two others before them."""
    others = np.flatnonzero(~customary)
    return range(max(2, others[-1] + 1 if len(others) else 0), len(customary))


def stands_apart(code: float, values: Array) -> bool:
    """Whether a value lies further from the others than half their range."""
    others = values[(values != code) & ~np.isin(values, LONG_CODES) & ~np.isnan(values)]
    return len(others) > 0 and max(code - others.max(), others.min() - code) > max(np.ptp(others) / 2, 1)
