"""What the families' PyMC models have in common. Imported only where PyMC is asked for."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from enumix.numerics.arrays import Array

type Tensor = Any  # PyTensor's operators carry no types


class Graph(NamedTuple):
    """What a family's `pymc.graph(model)` gives: a PyMC model's structure, apart from its numbers.

    `build(structure, inputs)` adds variables to the PyMC model in context, and gives `theta`. It sees the numbers only
    as tensors, so models with equal structures share one compiled sampler.
    """

    build: Callable[[Any, dict[str, Tensor]], Tensor]
    structure: Hashable  # fixes the shapes of `priors` and of the free variables
    priors: dict[str, Array]
    data: dict[str, Array]  # the last axis may differ in length between data sets
    start: Callable[[Array], dict[str, Array]]  # at a `theta`: each free variable but the shares, unconstrained
    report: Callable[[Tensor], Tensor]  # `Model.report`, for a tensor

    def model(self) -> pm.Model:
        with pm.Model() as model:
            inputs = {name: _input(name, values, np.shape(values)) for name, values in self.priors.items()}
            inputs |= {name: _input(name, values, (*values.shape[:-1], None)) for name, values in self.data.items()}
            pm.Deterministic("theta", self.build(self.structure, inputs))
        return model

    def position(self, theta: Array) -> dict[str, Array]:
        """Each free variable at one `theta`, on the scale on which PyMC samples it."""
        return {"class_shares": simplex_position(theta[:, 0])} | self.start(theta)


def simplex_position(probabilities: Array) -> Array:
    """Where PyMC's transform puts probabilities (..., categories), moved off the boundary if need be."""
    logs = np.log(np.maximum(probabilities, 1e-6))
    return (logs - logs.mean(axis=-1, keepdims=True))[..., :-1]


def _input(name: str, values: Array, shape: tuple[int | None, ...]) -> Tensor:
    return pt.specify_shape(pm.Data(name, values), shape)


def class_shares(concentration: Tensor) -> Tensor:
    """(classes,) under a Dirichlet prior."""
    (classes,) = concentration.type.shape
    return pm.Dirichlet("class_shares", concentration, shape=classes) if classes > 1 else pt.ones(1)


def add_mixture(shares: Tensor, log_density: Tensor, weights: Tensor = 1) -> None:
    """Sum the classes out of `log_density` (classes, points), and add the result to the model's log density."""
    log_joint = pm.Deterministic("log_joint_of_points", pt.log(shares)[:, None] + log_density)
    pm.Potential("likelihood", (weights * pt.logsumexp(log_joint, axis=0)).sum())
