"""Monte Carlo errors of rates."""

from typing import Any

import numpy as np

from enumix.numerics.arrays import Array

Z = 1.959964  # the normal quantile of a 95% interval


def rate_error(rate: Any, trials: Any) -> Any:
    """Of arrays or of a table's columns, as is the next."""
    return np.sqrt(rate * (1 - rate) / trials)


def difference_interval(difference: Any, mcse: Any) -> dict[str, Any]:
    """The 95% interval of a difference between two rates."""
    return {"lower": np.maximum(difference - Z * mcse, -1), "upper": np.minimum(difference + Z * mcse, 1)}


def wilson(rate: Array, trials: Array) -> tuple[Array, Array]:
    """The 95% score interval, which keeps its width at rates of 0 and 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        centre = (rate * trials + Z**2 / 2) / (trials + Z**2)
        half = Z * np.sqrt(trials * rate * (1 - rate) + Z**2 / 4) / (trials + Z**2)
    return np.clip(centre - half, 0, rate), np.clip(centre + half, rate, 1)


def replicates_needed(variance: Array, replicates: Array, target: float) -> Array:
    """For a Monte Carlo error of `target`, given one replicate's variance as that many replicates estimate it.

    Replicates that all agree do not show a variance of 0, so it is taken to be at least that of one dissent more.
    """
    return np.ceil(np.round(np.maximum(variance, replicates / (replicates + 1) ** 2) / target**2, 6))
