"""The membership models in PyMC."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from enumix.mixture.graphs import Graph, Tensor, simplex_position
from enumix.numerics.arrays import Array


def shares_graph(concentration: Array) -> Graph:
    def start(theta: Array) -> dict[str, Array]:
        return {"class_shares": simplex_position(theta[:, 0])}

    return Graph(_shares, len(concentration), {"prior_shares": concentration}, {}, start, lambda theta: theta)


def _shares(classes: int, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    shares = pm.Dirichlet("class_shares", inputs["prior_shares"], shape=classes) if classes > 1 else pt.ones(1)
    return shares[:, None], pt.log(shares)[:, None]


def logit_graph(design: Array, classes: int, prior_sd: Array, to_user: Array) -> Graph:
    def start(theta: Array) -> dict[str, Array]:
        return {"class_logits": _contrasts(classes).T @ theta[:, 1:]}

    def report(theta: Tensor) -> Tensor:
        return pt.concatenate([theta[:, :1], (theta[:, 1:] - theta[:1, 1:]) @ to_user.T], axis=1)

    data = {"predictors": np.ascontiguousarray(design.T)}
    return Graph(_logit, (classes, len(prior_sd)), {"prior_logit_sd": prior_sd}, data, start, report)


def _contrasts(classes: int) -> Array:
    """(classes, classes - 1): an orthonormal basis of the vectors that sum to 0."""
    return np.linalg.qr(np.column_stack([np.ones(classes), np.eye(classes)[:, 1:]]))[0][:, 1:]


def _logit(shape: tuple[int, int], inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    (classes, terms), coefficients = shape, pt.zeros(shape)
    if classes > 1:
        free = pm.Normal("class_logits", 0, inputs["prior_logit_sd"], shape=(classes - 1, terms))
        coefficients = pt.dot(_contrasts(classes), free)
    logits = coefficients @ inputs["predictors"]
    logs = logits - pt.logsumexp(logits, axis=0)
    shares = pt.exp(logs) @ inputs["weights"] / inputs["weights"].sum()
    return pt.concatenate([shares[:, None], coefficients], axis=1), logs
