"""Rank-normalised split R-hat and effective sample size (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021)."""

from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.jit import jit
from enumix.posterior.blocks import spans

_SIGN = -(2**63)  # the bit of a float64


class Diagnostics(NamedTuple):
    """One number per quantity; NaN for a quantity that is constant."""

    rhat: Array  # the greater of the bulk's and the tails'
    ess: Array  # of the bulk
    mcse: Array  # of the mean: the standard deviation over the root of `ess`


def diagnose(draws: Array) -> Diagnostics:
    """Of `draws` (chains, draws, ...). Each chain is split in two, so one chain is enough."""
    halves = _halves(draws)
    series = np.ascontiguousarray(halves.reshape(*halves.shape[:2], -1).transpose(2, 0, 1), dtype=np.float64)
    parts = [_diagnose(series[span]) for span in spans(len(series), 8 * series[0].size)]
    return Diagnostics(*(np.concatenate(values).reshape(draws.shape[2:]) for values in zip(*parts, strict=True)))


def scale_reduction(draws: Array) -> Array:
    """The potential scale reduction sqrt((W + B) / W) of `draws` (chains, draws, ...), as Mplus defines it.

    W is the mean variance within chains and B the variance of their means. A single chain is split in two.
    """
    chains = _halves(draws) if len(draws) == 1 else draws
    within, between = chains.var(axis=1).mean(axis=0), chains.mean(axis=1).var(axis=0, ddof=1)
    varies = np.ptp(chains, axis=(0, 1)) > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(varies, np.sqrt(1 + between / within), 1.0)


def _halves(draws: Array) -> Array:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _diagnose(series: Array) -> Diagnostics:
    """`series` is (quantities, chains, draws)."""
    flat = series.reshape(len(series), -1)
    scores = np.empty((2, *flat.shape), np.float32)
    with np.errstate(invalid="ignore", over="ignore"):
        median = _score_ranks(flat, scores[0])
        _score_ranks(np.abs(flat - median), scores[1])
    scores = scores.reshape(2, *series.shape)
    length = series.shape[2]
    means = scores.mean(axis=3, keepdims=True)
    scores -= means
    within = np.einsum("kqcd,kqcd->kq", scores, scores).astype(np.float64) / (series.shape[1] * (length - 1))
    pooled = within * (length - 1) / length + means[..., 0].var(axis=2, ddof=1, dtype=np.float64)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        varies = np.where((pooled[0] > 0) & ~np.isnan(flat.max(axis=1)), 1.0, np.nan)
        ess = varies * _effective_size(scores[0], within[0], pooled[0])
        return Diagnostics(varies * np.sqrt(np.fmax(*pooled / within)), ess, flat.std(axis=1, ddof=1) / np.sqrt(ess))


def _effective_size(centred: Array, within: Array, pooled: Array) -> Array:
    """By Geyer's initial monotone sequence of the sums of neighbouring autocorrelations."""
    quantities, chains, length = centred.shape
    padded = 1 << (2 * length - 1).bit_length()
    padded = next(size for size in (padded * 5 // 8, padded * 3 // 4, padded) if size >= 2 * length - 1)
    # NumPy transforms several rows at once, and in single precision, only if it need not pad them and has a `norm`.
    longer = np.zeros((quantities, chains, padded), np.float32)
    longer[..., :length] = centred
    spectrum = np.fft.rfft(longer, norm="ortho")
    power = (spectrum * spectrum.conj()).sum(axis=1)
    covariance = np.fft.irfft(power) * (padded / (chains * length))
    pairs = max((length - 1) // 2, 1)
    correlation = 1 - (within[:, None] - covariance[:, : 2 * pairs]) / pooled[:, None]
    correlation[:, 0] = 1
    sums = correlation[:, 0::2] + correlation[:, 1::2]
    sums[:, -1] = 0
    end = (sums <= 0).argmax(axis=1)
    kept = np.minimum.accumulate(sums[:, : end.max()], axis=1).clip(0).sum(axis=1)
    time = 2 * kept - 1 + correlation[np.arange(quantities), 2 * end].clip(0)
    return chains * length / np.maximum(time, 1 / np.log10(chains * length))


@lru_cache(8)
def _normal_scores(count: int) -> Array:
    """Blom's normal scores of the ranks 1, 1.5, 2, ..., `count`: ties share a mean rank."""
    quantile = NormalDist().inv_cdf
    lower = np.array([quantile((5 / 8 + place / 2) / (count + 1 / 4)) for place in range(count)], np.float32)
    return np.concatenate([lower, -lower[-2::-1]])


def _score_ranks(values: Array, scores: Array) -> Array:
    """Set `scores` to the normal scores of each row's ranks. Gives the rows' medians, of an even number of values.

    A value's lowest bits are replaced by its place, so that a sort does the work of `argsort` in a third of the time.
    Three or more values that differ only in those bits count as tied.
    """
    count, keys = values.shape[1], np.empty(values.shape, np.int64)
    place_bits = count.bit_length()
    _fill_keys(values.view(np.int64), place_bits, keys)
    keys.sort(axis=1)
    _assign_scores(values, keys, place_bits, _normal_scores(count), scores)
    middle = keys[:, count // 2 - 1 : count // 2 + 1] % 2**place_bits
    return np.take_along_axis(values, middle, axis=1).mean(axis=1, keepdims=True)


@jit
def _fill_keys(bits: Array, place_bits: int, keys: Array) -> None:
    """Without its sign, a float's bits are in the order of its size."""
    for row in range(len(bits)):
        for place in range(bits.shape[1]):
            size = (bits[row, place] & ~_SIGN) >> place_bits
            keys[row, place] = ((-size if bits[row, place] < 0 else size) << place_bits) | place


@jit
def _assign_scores(values: Array, keys: Array, place_bits: int, table: Array, scores: Array) -> None:
    count, place_mask = keys.shape[1], (1 << place_bits) - 1
    for row in range(len(keys)):
        own, rank = keys[row], 0
        while rank < count:
            last = rank
            while last + 1 < count and own[last + 1] >> place_bits == own[rank] >> place_bits:
                last += 1
            if last == rank + 1:  # as with the two distances of the middle values from their mean
                one, other = values[row, own[rank] & place_mask], values[row, own[last] & place_mask]
                if one > other:
                    own[rank], own[last] = own[last], own[rank]
                last -= one != other
            score = table[rank + last]
            while rank <= last:
                scores[row, own[rank] & place_mask] = score
                rank += 1
