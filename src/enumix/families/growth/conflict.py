"""Whether the priors on the mean curves all but rule out the data."""

import numpy as np

from enumix.errors import listing
from enumix.families.model import CONFLICT
from enumix.numerics.arrays import Array
from enumix.parts.growth.base import GrowthPart

CURVE_BIAS, DROPOUT_BIAS = 0.02, 0.3  # outcome SDs by which the overall curve may be off; more per share missing
WIDEST = 1e4  # outcome SDs. Beside a wider prior's variance, the others would be lost to rounding


def prior_conflict(part: GrowthPart, counts: Array) -> str:
    """The classes' mean curve under the priors against the data's overall curve. `counts` are the shares' Dirichlet."""
    shares, total, (mean, root) = counts / counts.sum(), counts.sum() + 1, part.prior.means
    expected, (overall, error) = shares @ mean, _overall_curve(part)
    directions, spreads, _ = np.linalg.svd(root)
    roots, apart = directions * np.minimum(spreads, WIDEST)[:, None], mean - expected
    within = np.einsum("g,gik,gjk->ij", shares * (counts + 1) / total, roots, roots)
    covariance = within + apart.T * shares @ apart / total + error
    if (expected - overall) @ np.linalg.solve(covariance, expected - overall) < CONFLICT**2:
        return ""
    prior, seen = (
        listing(f"{term} {value:z.4g}" for term, value in zip(part.keys.terms, curve, strict=True))
        for curve in part.units.user_means(np.array([expected, overall]))
    )
    return (
        f"The priors on the mean growth terms conflict with the data. They centre the overall curve on {prior}, "
        f"but the data's has {seen}. Check the priors' units and their origin of time first: such a "
        "conflict distorts the variances, the checks and the number of classes too."
    )


def _overall_curve(part: GrowthPart) -> tuple[Array, Array]:
    """Its working terms, and their covariance from the persons' scores, with room for bias."""
    (first, design, outcome, _), p, seen = part.observations, part.layout.p, part.sizes
    fitted = np.linalg.lstsq(design, outcome)[0] if part.layout.k or part.layout.free_scores else np.zeros(p)
    scores = np.add.reduceat(design[:, :p] * (outcome - design @ fitted)[:, None], first[:-1]) / len(outcome)
    bias = CURVE_BIAS + DROPOUT_BIAS * (1 - seen.mean() / seen.max() + bool(part.layout.free_scores))
    return fitted[:p], scores.T @ scores + bias**2 * np.eye(p)
