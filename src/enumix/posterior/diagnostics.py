"""Rank-normalised split R-hat and effective sample size (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021)."""

from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.jit import jit, step
from enumix.posterior.blocks import spans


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
    _score_ranks(flat, flat.argsort(axis=1), _normal_scores(flat.shape[1]), scores)
    scores = scores.reshape(2, *series.shape)
    length = series.shape[2]
    means = scores.mean(axis=3, keepdims=True)
    scores -= means
    within = np.einsum("kqcd,kqcd->kq", scores, scores).astype(np.float64) / (series.shape[1] * (length - 1))
    pooled = within * (length - 1) / length + means[..., 0].var(axis=2, ddof=1, dtype=np.float64)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        varies = np.where(flat.min(axis=1) < flat.max(axis=1), 1.0, np.nan)
        ess = varies * _effective_size(scores[0], within[0], pooled[0])
        return Diagnostics(varies * np.sqrt(np.fmax(*pooled / within)), ess, flat.std(axis=1, ddof=1) / np.sqrt(ess))


def _effective_size(centred: Array, within: Array, pooled: Array) -> Array:
    """By Geyer's initial monotone sequence of the sums of neighbouring autocorrelations."""
    quantities, chains, length = centred.shape
    padded = 1 << (2 * length - 1).bit_length()
    padded = next(size for size in (padded * 5 // 8, padded * 3 // 4, padded) if size >= 2 * length - 1)
    spectrum = np.fft.rfft(centred, padded)
    covariance = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=1), padded) / length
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


@step
def _assign(ascending: Array, places: Array, table: Array, into: Array) -> None:
    """Give each of `places` the score of its rank."""
    first = 0
    for last in range(len(ascending)):
        if last + 1 == len(ascending) or ascending[last + 1] != ascending[last]:
            for rank in range(first, last + 1):
                into[places[rank]] = table[first + last]
            first = last + 1


@jit
def _score_ranks(values: Array, order: Array, table: Array, scores: Array) -> None:
    """The normal scores of each row's values, and of their distances from the median, which need no second sort."""
    count = values.shape[1]
    ascending, distances, places = np.empty(count), np.empty(count), np.empty(count, np.int64)
    for row in range(len(values)):
        for rank in range(count):
            ascending[rank] = values[row, order[row, rank]]
        _assign(ascending, order[row], table, scores[0, row])
        median = (ascending[count // 2 - 1] + ascending[count // 2]) / 2
        low, high = 0, count - 1
        for rank in range(count - 1, -1, -1):
            below, above = median - ascending[low], ascending[high] - median
            from_below = below > above
            distances[rank] = below if from_below else above
            places[rank] = order[row, low if from_below else high]
            low += from_below
            high -= not from_below
        _assign(distances, places, table, scores[1, row])
