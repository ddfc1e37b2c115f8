"""Starting values for the skew. Near a lean of 0 the likelihood is flat, so a climb must begin on the right side."""

import numpy as np

from enumix.numerics.arrays import Array
from enumix.parts.growth.layout import Layout

LEAN = 0.75  # in standard deviations
FURTHEST = 4.0  # likewise: one wild person must not set the direction


def _nearest(theta: Array, curves: Array, layout: Layout) -> Array:
    """The class whose mean is nearest to each person's curve."""
    return (((curves[:, None] - theta[:, layout.means]) / (curves.std(axis=0) + 1e-12)) ** 2).sum(axis=2).argmin(axis=1)


def settled(theta: Array, curves: Array, layout: Layout) -> Array:
    """`theta` with each mean moved among the persons nearest to it, and with their covariance: a step of k-means."""
    classes, q = _nearest(theta, curves, layout), layout.q
    member = np.eye(len(theta))[classes]
    theta[:, layout.means] = (member.T @ curves + theta[:, layout.means]) / (member.sum(axis=0)[:, None] + 1)
    apart = curves[:, :q] - theta[classes, :q]
    theta[:, layout.covariance] = (apart.T @ apart / len(apart)).ravel() + 0.05 * theta[:, layout.covariance]
    return theta


def aimed_leans(theta: Array, curves: Array, layout: Layout) -> Array:
    """(classes, q) towards where the persons' curves are most skewed about the nearest mean, by power iteration."""
    q, covariances = layout.q, layout.covariances(theta)
    classes, roots = _nearest(theta, curves, layout), np.linalg.cholesky(covariances + 1e-6 * np.eye(q))
    apart = np.einsum("nij,nj->ni", np.linalg.inv(roots)[classes], curves[:, :q] - theta[classes, :q])
    apart -= apart.mean(axis=0)
    apart /= np.linalg.norm(apart, axis=1, keepdims=True).clip(FURTHEST)
    direction = (apart**2).sum(axis=1) @ apart
    for _ in range(3):
        direction /= np.linalg.norm(direction) or 1.0
        pull = (apart @ direction) ** 2 @ apart
        direction += pull / (np.linalg.norm(pull) or 1.0)
    return LEAN * roots @ direction / (np.linalg.norm(direction) or 1.0)
