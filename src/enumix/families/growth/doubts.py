"""What a reader of a growth fit should be told: singular covariances, improper posteriors, down-weighted data."""

import numpy as np

from enumix.data.sets import Panel
from enumix.families.growth.layout import LAPLACE, Layout, Prior
from enumix.families.growth.likelihood import Likelihood
from enumix.families.model import Flag
from enumix.numerics.arrays import Array
from enumix.numerics.variates import new_stream
from enumix.posterior.blocks import spans

SINGULAR = 0.01  # the least variance of the random effects in any direction, over the greatest
LOW_WEIGHT = 1 / 3  # of a typical residual's weight


def covariance_flags(theta: Array, layout: Layout, prior: Prior) -> list[Flag]:
    """Working terms are orthonormal, so their covariance's eigenvalues do not depend on the user's units."""
    flags = []
    if layout.q and not prior.wishart_scale.any() and prior.wishart_df[0] == 0:
        flags.append(
            Flag(
                "improper_posterior", "Under the prior IW(0, 0) the posterior is improper: the draws estimate nothing."
            )
        )
    if layout.q > 1:
        values = np.linalg.eigvalsh(np.median(layout.covariances(theta[:: len(theta) // 256 + 1]), axis=0))
        singular = np.flatnonzero(values[:, 0] < SINGULAR * values[:, -1]) + 1
        if len(singular):
            where = f" in class {', '.join(map(str, singular))}" if layout.own_covariance and len(values) > 1 else ""
            message = f"The covariance of the random effects is nearly singular{where}: one fewer may be enough."
            flags.append(Flag("singular_covariance", message))
    return flags


def downweighted(data: Panel, likelihood: Likelihood) -> dict[str, Array]:
    """The observations with under a third of the usual weight, lightest first, at the posterior mean of each curve.

    The t weighs a whole person by (df + occasions) / (df + squared residuals). The median model weighs each observation
    by 1 / |residual|, here relative to a residual of one standard deviation.
    """
    theta, layout, stream = likelihood.theta, likelihood.layout, new_stream(np.random.default_rng(0))
    parts = []
    for span in spans(data.persons, len(theta)):
        own = likelihood.evaluate(np.arange(span.start, span.stop), theta, stream=stream).own / len(theta)
        parts.append(likelihood.residuals(span, own)[0])
    residual = np.concatenate(parts)
    if layout.residuals == LAPLACE:
        weight = 1 / np.abs(residual).clip(1)
    else:
        df = theta[..., layout.df].mean()
        weight = ((df + likelihood.occasions) / (df + np.bincount(data.person, residual**2)))[data.person]
        residual *= np.sqrt((df - 2) / df)
    rows = np.flatnonzero(weight < LOW_WEIGHT)
    rows = rows[np.argsort(weight[rows], kind="stable")]
    columns = {"id": data.ids[data.person], "time": data.time, "outcome": data.outcome, "residual": residual}
    return {name: values[rows] for name, values in (columns | {"weight": weight}).items()}
