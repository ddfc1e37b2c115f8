"""Whether the priors on the mean curves all but rule out the data."""

from typing import TYPE_CHECKING

import numpy as np

from enumix.errors import listing
from enumix.families.model import CONFLICT
from enumix.numerics.arrays import Array

if TYPE_CHECKING:
    from enumix.families.growth.model import GrowthModel

CURVE_BIAS, DROPOUT_BIAS = 0.02, 0.3  # outcome SDs by which the overall curve may be off; more per share missing


def prior_conflict(model: "GrowthModel") -> str:
    """The classes' mean curve under the priors against the data's overall curve, which is 0 in working units."""
    counts = model.prior.concentration
    shares, total = counts / counts.sum(), counts.sum() + 1
    expected = shares @ model.prior.mean
    precisions, directions = np.linalg.eigh(model.prior.precision)  # a diffuse prior's may round to 0 or less
    roots, apart = directions / np.sqrt(np.maximum(precisions, 1e-8))[:, None], model.prior.mean - expected
    covariance = (
        np.einsum("g,gik,gjk->ij", shares * (counts + 1) / total, roots, roots)
        + apart.T * shares @ apart / total
        + _curve_error(model)
    )
    if expected @ np.linalg.solve(covariance, expected) < CONFLICT**2:
        return ""
    prior, seen = (
        listing(f"{term} {value:z.4g}" for term, value in zip(model.analysis.terms, curve, strict=True))
        for curve in model.units.user_means(np.array([expected, 0 * expected]))
    )
    return (
        f"The priors on the mean growth terms conflict with the data. They centre the overall curve on {prior}, "
        f"but the data's has {seen}. Check the priors' units and their origin of time first: such a "
        "conflict distorts the variances, the checks and the number of classes too."
    )


def _curve_error(model: "GrowthModel") -> Array:
    """The covariance of the overall curve's working terms, from the persons' scores, with room for bias."""
    person = model.data.person
    scores = np.array([np.bincount(person, term * model.outcome) for term in model.design.T]) / len(person)
    seen = np.bincount(person)
    bias = CURVE_BIAS + DROPOUT_BIAS * (1 - seen.mean() / seen.max())
    return scores @ scores.T + bias**2 * np.eye(len(scores))
