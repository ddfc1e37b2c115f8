"""A skewed, heavy-tailed distribution of vectors with mean 0 and a given covariance.

    v = lean (V e - 1) / sd(V e) + S w,    w ~ N(0, covariance - lean lean'),    e ~ Exponential(1)

So one direction, `lean`, holds a one-sided component. V = exp(long_tail u - long_tail^2 / 2) lengthens its tail, and
S = exp(tail u - tail^2) thickens all the others, with one u ~ N(0, 1). With both weights at 0 the skewness reaches 2,
the exponential's, and with `long_tail` at its limit of 1 it reaches 11. With all three at 0, v is normal.

Every function takes any leading axes. `tails` is (..., 2): `tail`, then `long_tail`.
"""

import numpy as np

from enumix.numerics.arrays import Array

TAIL_PRIOR = 3.0  # in a fit, each weight is Beta(1, this), with a median of 0.2


def spread(tails: Array) -> Array:
    """(..., 1) the standard deviation of V e."""
    return np.sqrt(2 * np.exp(tails[..., 1:] ** 2) - 1)


def _sources(tails: Array) -> tuple[Array, Array]:
    """Each (..., 1): the skewness of V e, and that which comes of V and S rising together."""
    tail, long_tail, sd = tails[..., :1], tails[..., 1:], spread(tails)
    own = (6 * np.exp(3 * long_tail**2) - 6 * np.exp(long_tail**2) + 2) / sd**3
    return own, 3 * np.expm1(2 * tail * long_tail) / sd


def skewness(correlation: Array, tails: Array) -> Array:
    """Of the entries of v whose `lean` is `correlation` times their standard deviation. It rises with that."""
    own, joint = _sources(tails)
    return own * correlation**3 + joint * correlation * (1 - correlation**2)


def correlation_for(wanted: Array, tails: Array) -> Array:
    """The inverse of `skewness`, by Newton's method. Past the greatest skewness, it is 1."""
    own, joint = _sources(tails)
    size, cubic, linear = np.minimum(np.abs(wanted), own), own - joint, joint + 1e-100
    found = np.minimum(np.cbrt(size / own), size / linear)
    for _ in range(6):
        found = (size + 2 * cubic * found**3) / (linear + 3 * cubic * found**2)
    return np.copysign(found, wanted)


def reach(lean: Array, covariance: Array) -> Array:
    """(...,) lean' covariance^-1 lean, the one-sided component's share of the variance along it. At most 1."""
    sd = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1)).clip(1e-150)
    inverse = np.linalg.inv(covariance / sd[..., None] / sd[..., None, :] + 1e-10 * np.eye(lean.shape[-1]))
    return np.einsum("...i,...ij,...j->...", lean / sd, inverse, lean / sd)


def draw_scales(rng: np.random.Generator, persons: int, tails: Array) -> tuple[Array, Array, Array]:
    """Each (persons, 1): u, the standardised one-sided component, and S."""
    u, tail, long_tail = rng.standard_normal((persons, 1)), tails[..., :1], tails[..., 1:]
    one_sided = np.exp(long_tail * (u - long_tail / 2)) * rng.standard_exponential((persons, 1)) - 1
    return u, one_sided / spread(tails), np.exp(tail * (u - tail))
