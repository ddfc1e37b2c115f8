"""Draws from the model itself: parameters from the prior, and outcomes from parameters."""

import numpy as np

from enumix.errors import InputError
from enumix.families.growth.layout import GREATEST_VARIANCE, LAPLACE, STUDENT_T, Layout, Prior
from enumix.families.growth.persons import Persons
from enumix.families.growth.priors import is_proper
from enumix.numerics.arrays import Array


def _root(covariance: Array) -> Array:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(values.clip(0))[..., None, :]


def draw_prior(prior: Prior, layout: Layout, df: float | None, rng: np.random.Generator, draws: int) -> Array:
    """(draws, classes, columns)."""
    classes, q = len(prior.mean), layout.q
    if not is_proper(prior.variance_shape, prior.variance_scale, 0) or (
        q and not is_proper(prior.wishart_df, prior.wishart_scale, q - 1)
    ):
        raise InputError("an improper prior cannot be drawn from")
    theta = np.empty((draws, classes, layout.columns))
    theta[..., 0] = rng.dirichlet(prior.concentration, draws)
    noise = rng.standard_normal((draws, classes, layout.p, 1))
    theta[..., layout.means] = prior.mean + (_root(np.linalg.inv(prior.precision)) @ noise)[..., 0]

    own = slice(None if layout.own_covariance else 1)
    squares = rng.chisquare(prior.wishart_df[own, None] - np.arange(q), (draws, len(prior.mean[own]), q))
    bartlett = np.tril(rng.standard_normal((*squares.shape, q)), -1)
    bartlett += np.sqrt(squares.clip(1 / GREATEST_VARIANCE))[..., None] * np.eye(q)
    root = _root(prior.wishart_scale[own]) @ np.linalg.inv(bartlett).swapaxes(-1, -2)
    theta[..., layout.covariance] = (root @ root.swapaxes(-1, -2)).reshape(*squares.shape[:2], q * q)

    own = slice(None if layout.own_variance else 1)
    shape, scale = prior.variance_shape[own, None], prior.variance_scale[own, None]
    precision = rng.gamma(shape, 1 / scale, (draws, len(shape), layout.slots))
    theta[..., layout.variance] = 1 / precision.clip(1 / GREATEST_VARIANCE)
    theta[..., layout.df] = df or 2 + rng.gamma(prior.df_shape, 1 / prior.df_rate, (draws, 1, 1))
    return theta


def draw_outcomes(
    persons: Persons, person: Array, layout: Layout, theta: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Working outcomes, each person's class, and each observation's weight."""
    count = len(persons.pattern)
    classes = rng.choice(len(theta), count, p=theta[:, 0] / theta[:, 0].sum())
    curves = theta[classes, layout.means]
    roots = _root(layout.covariances(theta))[classes]
    curves[:, : layout.q] += np.einsum("nij,nj->ni", roots, rng.standard_normal((count, layout.q)))
    weight = np.ones(len(person))
    if layout.residuals == STUDENT_T:
        weight = rng.gamma(theta[0, -1] / 2, 2 / theta[0, -1], count)[person]
    elif layout.residuals == LAPLACE:
        weight = 1 / rng.exponential(size=len(person))
    variance = theta[:, layout.variance].take(classes.take(person) * layout.slots + persons.slot) / weight
    return persons.curves(curves) + np.sqrt(variance) * rng.standard_normal(len(person)), classes, weight
