"""How far data are from what a fit expects: in each indicator's distribution, and in each pair's correlation."""

from statistics import NormalDist

import numpy as np

from enumix.numerics.arrays import Array

QUANTILES = (0.02, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 0.98)
# A pile gets a bin of its own. It is the least or greatest value if so large a share of the persons have it, or else
# one that so many have, and so many times as many as its neighbours. Mild clipping and heaping are no piles.
END_SHARE, PILE_SHARE, PILE_PERSONS, PILE_RATIO = 0.05, 0.02, 8, 4.0
LEAST_PAIRS = 5

normal_cdf = np.vectorize(NormalDist().cdf, otypes=[float])  # for a few values: importing SciPy's takes far longer


def between(distinct: Array) -> Array:
    """The edges of the intervals that rising values stand for: halfway between them, and as far out at the ends."""
    padded = np.pad(distinct, 1, mode="reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2


def _piles(counts: Array) -> Array:
    """Which of the rising values, that so many persons have, are piles."""
    neighbours = np.convolve(np.pad(counts, 2, mode="reflect"), [0.25, 0.25, 0, 0.25, 0.25], "valid")
    piled = counts >= np.maximum(PILE_SHARE * counts.sum(), PILE_RATIO * neighbours)
    piled[[0, -1]] |= counts[[0, -1]] >= END_SHARE * counts.sum()
    return np.flatnonzero(piled & (counts >= PILE_PERSONS))


def _edges(values: Array) -> Array:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 2:
        return np.zeros(1)
    at_quantiles = np.searchsorted(np.cumsum(counts), np.multiply(QUANTILES, counts.sum())) + 1
    piles = _piles(counts)
    return between(distinct)[np.unique(np.concatenate([at_quantiles.clip(max=len(distinct) - 1), piles, piles + 1]))]


def bin_edges(values: Array) -> Array:
    """(edges, indicators), of which the last may repeat. They lie between values, so rounding is no misfit."""
    columns = [_edges(column) for column in values.T]
    most = max(map(len, columns))
    return np.column_stack([np.pad(edges, (0, most - len(edges)), mode="edge") for edges in columns])


def bin_counts(values: Array, edges: Array) -> Array:
    """(edges + 1, indicators): the values below, between and above the edges."""
    ends = np.vstack([edges, np.full(edges.shape[1], np.inf)])  # missing values are sorted beyond this
    below = [column.searchsorted(own) for column, own in zip(np.sort(values.T), ends.T, strict=True)]
    return np.diff(np.transpose(below), axis=0, prepend=0)


def distribution_misfits(values: Array, edges: Array, shares: Array, means: Array, spreads: Array) -> Array:
    """(indicators,) Freeman and Tukey's statistic, which an all but impossible bin does not blow up."""
    observed = bin_counts(values, edges)
    below = np.einsum("g,egj->ej", shares, normal_cdf((edges[:, None] - means) / spreads))
    expected = observed.sum(axis=0) * np.diff(below, axis=0, prepend=0, append=1).clip(0)
    return ((np.sqrt(observed) + np.sqrt(observed + 1) - np.sqrt(4 * expected + 1)) ** 2).sum(axis=0)


def correlation_misfits(values: Array, shares: Array, means: Array, covariances: Array) -> Array:
    """(indicators, indicators) above the diagonal: squared differences of Fisher's z, in standard errors."""
    centre = shares @ means
    expected = np.tensordot(shares, covariances, 1) + (means - centre).T * shares @ (means - centre)
    seen = ~np.isnan(values)
    filled, present = np.where(seen, values - centre, 0.0), seen.astype(float)
    pairs, sums = present.T @ present, filled.T @ present
    with np.errstate(all="ignore"):  # two indicators may have no persons in common
        squares = (filled**2).T @ present - sums**2 / pairs
        observed = (filled.T @ filled - sums * sums.T / pairs) / np.sqrt(squares * squares.T)
        spread = np.sqrt(np.diag(expected))
        misfits = (pairs - 3) * (np.arctanh(observed) - np.arctanh(expected / np.outer(spread, spread))) ** 2
    return np.triu(np.where((pairs >= LEAST_PAIRS) & np.isfinite(misfits), misfits, 0.0), 1)


def dependence_misfits(values: Array, shares: Array, means: Array, spreads: Array) -> Array:
    """The same for indicators that should be independent: the squared score statistic of a correlation within classes.

    Ordered classes can mimic the overall correlations closely, and this sees what they leave.
    """
    seen = ~np.isnan(values)
    residuals = np.where(seen, (values - means[:, None]) / spreads[:, None], 0.0)
    logs = np.log(shares)[:, None] - 0.5 * np.einsum("gnj,gnj->gn", residuals, residuals) - np.log(spreads) @ seen.T
    odds = np.exp(logs - logs.max(axis=0))
    weighted = (residuals * np.sqrt(odds / odds.sum(axis=0))[..., None]).reshape(-1, values.shape[1])
    present = seen.astype(float)
    return np.triu((weighted.T @ weighted) ** 2 / np.maximum(present.T @ present, LEAST_PAIRS), 1)
