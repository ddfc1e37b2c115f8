"""Missing-value codes: those that were declared, and those that were forgotten."""

import re
from collections.abc import Callable

import numpy as np

from enumix.data.names import folded
from enumix.numerics.arrays import Array

EMPTY = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", ".", "*")
EMPTY_NUMBER = r"|n\.?/?a\.?|#n/a|<na>|nan|nat|#?null!?|none|\*|\.[a-z]?|-|" "\N{EN DASH}|\N{EM DASH}"

_LONG = [
    float(sign + digits)
    for sign in ("", "-")
    for length in range(2, 10)
    for digits in (*("9" * (length - 1) + last for last in "6789"), *(digit * length for digit in "678"))
] + [sign * (10**whole - 10**-decimals) for sign in (1, -1) for whole in (2, 3, 4) for decimals in (1, 2, 3)]
LONG_CODES = np.round(_LONG, 3)  # 99, -999, 98, 777, 999.9 and so on
SHORT_CODES = np.array([7, 8, 9, *range(-9, 0)], dtype=float)
CATEGORY_CODES = np.r_[LONG_CODES, SHORT_CODES, 6]  # on a short scale, 6 to 9 are four kinds of no answer
NO_ANSWER = re.compile(
    r"refus|declin|(don.?t|do not|not) know|unknown|no (answer|response|data|opinion)|missing|skip|prefer not"
    r"|not (applicable|asked|answered|ascertained|available|stated|in universe)|inapplicable|non-?(interview|resp)"
    r"|^(dk|n/?a)$",
    re.IGNORECASE,
)
BOTH_ENDS = (slice(None), slice(None, None, -1))  # sorted values, read towards the highest and towards the lowest


def declared(codes: list[str], column: str, *, general: bool = True) -> list[str]:
    """The codes for one column: those written `COLUMN=CODE` and, if `general`, those that name no column."""
    pairs = [code.rpartition("=") for code in codes]
    return [code.strip() for name, _, code in pairs if (folded(name) == folded(column) if name else general)]


def numeric(codes: list[str]) -> list[float]:
    return [float(code) for code in codes if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", code)]


def suspects(values: Array) -> list[float]:
    """The customary codes among measurements that stand apart from the rest, or that pile up as no neighbour does."""
    distinct, counts = np.unique(values, return_counts=True)
    found = _piled(distinct, counts)
    for side in BOTH_ENDS:
        found[side][_first_apart(distinct[side], counts[side]) :] = True
    for side in BOTH_ENDS:
        found[side][_first_at_ceiling(distinct[side], counts[side], found[side]) :] = False
    found[~found] = _below_zero(distinct[~found], counts[~found], company=bool(found[distinct < 0].any()))
    return distinct[found].tolist()


def _below_zero(distinct: Array, counts: Array, *, company: bool) -> Array:
    """A mask of codes from -1 to -9 that leave no gap below a scale from 0.

    A real lower tail thins out towards its end, and codes do not. Fewer cells will do in the `company` of other codes.
    """
    negative = distinct < 0
    if not negative.any() or not np.isin(distinct[negative], SHORT_CODES).all():
        return np.zeros(len(distinct), dtype=bool)
    abrupt = counts[0] >= (3 if company else 5) and 3 * counts[0] >= counts[negative].max()
    return negative & (
        abrupt and counts[negative].sum() >= (5 if company else 10) and distinct[-1] >= max(10, -3 * distinct[0])
    )


def labelled_codes(values: Array, labels: dict[float, str], *, measured: bool) -> list[float]:
    """The values whose labels mark them as no answer.

    A category `Don't know` may be meant, unless it has a customary code. Among `measured` values it cannot be, nor can
    a labelled negative value on a scale that is otherwise unlabelled and never negative.
    """
    distinct = np.unique(values[~np.isnan(values)]).tolist() if labels else []
    bare = [value for value in distinct if value not in labels]
    return [
        code
        for code in distinct
        if code in labels
        and (
            (NO_ANSWER.search(labels[code]) and (measured or code < 0 or code in CATEGORY_CODES))
            or (len(bare) > 1 and code < 0 <= bare[0])
        )
    ]


def _piled(distinct: Array, counts: Array) -> Array:
    """A mask of the long codes that are five times as common as any of the ten values on either side."""
    piled = np.zeros(len(distinct), dtype=bool)
    for k in np.flatnonzero(np.isin(distinct, LONG_CODES) & (counts >= 5)):
        neighbours = np.r_[counts[max(0, k - 10) : k], counts[k + 1 : k + 11]]
        piled[k] = len(neighbours) >= 10 and counts[k] >= 5 * neighbours.max()
    return piled


def _first_apart(ordered: Array, counts: Array) -> int:
    """Where the closing codes begin that lie beyond a gap; the length if there are none.

    A long code may be alone if the gap is wider than the other values' range. Otherwise, the fewer the codes, the more
    of the usual steps between values the gap must span.
    """
    long = np.isin(ordered, LONG_CODES)
    for first in _tail(ordered, np.r_[LONG_CODES, SHORT_CODES]):
        rest = ordered[:first]
        ordinary = rest[~long[:first]] if (~long[:first]).sum() > 1 else rest
        gap, nearest, count = abs(ordered[first] - rest[-1]), rest[-10:], counts[first:].sum()
        step = np.ptp(nearest) / (len(nearest) - 1)
        if (long[first] and gap > np.ptp(ordinary)) or (count >= 3 and count * (gap / step - 1.5) >= 6):
            return first
    return len(ordered)


def _first_at_ceiling(ordered: Array, counts: Array, suspected: Array) -> int:
    """Where the closing suspects begin, if they are only the end of a scale; otherwise the length.

    Other values crowd up to a ceiling or a floor: within half an SD of it lie at least a sixth as many as are on it.
    That holds for a normal outcome until half of it is cut off. A scale that is otherwise never negative ends at 0.
    """
    if not suspected[-1] or suspected.all():
        return len(ordered)
    first, others = int(np.flatnonzero(~suspected)[-1]) + 1, np.repeat(ordered[~suspected], counts[~suspected])
    near = (abs(others - ordered[first]) <= others.std() / 2).sum()
    return first if 6 * near >= counts[first:].sum() and not ordered[first] < 0 <= others.min() else len(ordered)


def suspect_categories(distinct: Array, elsewhere: Array) -> list[float]:
    """The customary codes among an item's sorted categories that break their run, as 9 does in 1, 2, 9."""
    found: list[float] = []
    for side in BOTH_ENDS:
        ordered = distinct[side]
        for first in _tail(ordered, CATEGORY_CODES):
            gap, step = abs(ordered[first] - ordered[first - 1]), np.abs(np.diff(ordered[:first])).min()
            merely_unused = gap == 2 * step and (ordered[first] + ordered[first - 1]) / 2 in elsewhere
            if gap > step and not merely_unused:
                gaps = np.flatnonzero(np.abs(np.diff(ordered[: first + 1])) > 2 * step) + 1
                # Codes come in blocks, so 95 goes with 99.
                block = [int(k) for k in gaps if k >= 2 and abs(ordered[first] - ordered[k]) <= 5]
                found.extend(ordered[min([first, *block]) :].tolist())
                break
    return sorted(set(found))


def suspect_numbers(values: Array) -> list[float]:
    """The customary codes in a column that may hold measurements or a short scale."""
    observed = values[~np.isnan(values)]
    distinct = np.unique(observed)
    if len(distinct) < 3:
        return []
    if len(distinct) > 8 or (distinct % 1).any():
        return suspects(observed)
    found = suspect_categories(distinct, distinct)
    return found if np.isin(found, LONG_CODES).any() or np.isin(observed, found).sum() >= 3 else []  # or a count's tail


def suspects_among_new(find: Callable[[Array], list[float]], new: Array, fitted: Array | None) -> list[float]:
    """What `find` suspects in a table's values. New persons may be few, so they are judged beside the fitted ones.

    A value that the fit took as real is suspected only if the new persons alone give cause.
    """
    if fitted is None:
        return find(new)
    return [code for code in find(np.r_[new, fitted]) if code not in fitted or code in find(new)]


def _tail(ordered: Array, customary: Array) -> range:
    """The positions in the closing run of customary values that leave at least two others before them."""
    others = np.flatnonzero(~np.isin(ordered, customary))
    return range(max(2, others[-1] + 1 if len(others) else 0), len(ordered))


def stands_apart(code: float, values: Array) -> bool:
    """Whether a value lies further from the others than half their range."""
    others = values[(values != code) & ~np.isin(values, LONG_CODES) & ~np.isnan(values)]
    return len(others) > 0 and max(code - others.max(), others.min() - code) > max(np.ptp(others) / 2, 1)
