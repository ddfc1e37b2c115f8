"""Point estimates and intervals from draws, and how sharply class probabilities sort persons."""

import numpy as np

from enumix.numerics.arrays import Array

INTERVAL = 0.025, 0.975
BINS = 512


def quantile(ascending: Array, level: float) -> Array:
    """Along the last axis of sorted draws, interpolating linearly."""
    place = level * (ascending.shape[-1] - 1)
    below = min(int(place), ascending.shape[-1] - 2)
    return ascending[..., below] + (place - below) * (ascending[..., below + 1] - ascending[..., below])


def mode(ascending: Array) -> float:
    """The peak of a Gaussian kernel density estimate of sorted draws, reflected at the ends of their range."""
    lower, upper = quantile(ascending, 0.25), quantile(ascending, 0.75)
    spread = upper - lower
    if not spread > 0:
        return float(lower)
    ends = max(ascending[0], lower - 4 * spread), min(ascending[-1], upper + 4 * spread)
    counts, edges = np.histogram(ascending, BINS, ends)
    # A peak's place is a zero of the density's slope, for which the bandwidth shrinks as the seventh root.
    bandwidth = 0.9 * min(ascending.std(), spread / 1.349) * len(ascending) ** (-1 / 7) / (edges[1] - edges[0])
    kernel = np.exp(-0.5 * (np.arange(-BINS, BINS + 1) / bandwidth) ** 2)
    peak = np.convolve(np.pad(counts, BINS, mode="symmetric"), kernel, mode="valid").argmax()
    return float(edges[peak : peak + 2].mean())


def entropy(membership: Array, weights: Array) -> float:
    """Relative entropy of `membership` (points, classes): 1 when everyone's class is certain, 0 when none is known."""
    classes = membership.shape[1]
    if classes == 1:
        return np.nan
    return float(1 - weights @ _surprise(membership).sum(axis=1) / (weights.sum() * np.log(classes)))


def distinguishability(membership: Array, weights: Array) -> Array:
    """(classes, classes): the index of Xiao, Rabe-Hesketh and Skrondal, from 0 for twins to 100."""
    classes = membership.shape[1]
    index = np.full((classes, classes), np.nan)
    for first in range(classes):
        for second in range(first):
            pair = membership[:, [first, second]] + 1e-300
            value = entropy(pair / pair.sum(axis=1, keepdims=True), weights * (pair.sum(axis=1) > 1e-30))
            index[first, second] = index[second, first] = 100 * value
    return index


def _surprise(probability: Array) -> Array:
    return -probability * np.log(np.maximum(probability, 1e-300))
