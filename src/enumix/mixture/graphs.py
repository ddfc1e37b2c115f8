"""A mixture in PyMC, with the classes summed out. Imported only where PyMC is asked for."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from enumix.numerics.arrays import Array

type Tensor = Any  # PyTensor's operators carry no types


class Graph(NamedTuple):
    """One part's structure in PyMC, apart from its numbers. The names of its inputs and variables must be its own.

    `build(structure, inputs)` adds variables to the PyMC model in context, and gives the part's `theta` and its log
    density (classes, points). It sees the numbers only as tensors, so equal structures share one compiled sampler.
    """

    build: Callable[[Any, dict[str, Tensor]], tuple[Tensor, Tensor]]
    structure: Hashable  # fixes the shapes of `priors` and of the free variables
    priors: dict[str, Array]
    data: dict[str, Array]  # the last axis may differ in length between data sets
    start: Callable[[Array], dict[str, Array]]  # at the part's `theta`: each free variable, unconstrained
    report: Callable[[Tensor], Tensor]  # `Part.report`, for a tensor


class MixtureGraph:
    """The parts' graphs, joined. Each may also use the input `weights`, the persons at each point."""

    def __init__(self, graphs: Sequence[Graph], slices: Sequence[slice], weights: Array) -> None:
        self._graphs, self._slices = graphs, slices
        self.key = tuple((graph.build, graph.structure) for graph in graphs)
        self.priors = {name: values for graph in graphs for name, values in graph.priors.items()}
        self.data = {name: values for graph in graphs for name, values in graph.data.items()}
        self.data["weights"] = weights.astype(float)

    def model(self) -> pm.Model:
        with pm.Model() as model:
            inputs = {name: _input(name, values, np.shape(values)) for name, values in self.priors.items()}
            inputs |= {name: _input(name, values, (*values.shape[:-1], None)) for name, values in self.data.items()}
            thetas, densities = zip(*(graph.build(graph.structure, inputs) for graph in self._graphs), strict=True)
            log_joint = pm.Deterministic("log_joint_of_points", sum(densities))
            pm.Potential("likelihood", (inputs["weights"] * pt.logsumexp(log_joint, axis=0)).sum())
            pm.Deterministic("theta", pt.concatenate(thetas, axis=1))
        return model

    def position(self, theta: Array) -> dict[str, Array]:
        """Each free variable at one `theta`, on the scale on which PyMC samples it."""
        starts = (graph.start(theta[:, own]) for graph, own in zip(self._graphs, self._slices, strict=True))
        return {name: values for start in starts for name, values in start.items()}

    def report(self, theta: Tensor) -> Tensor:
        values = [graph.report(theta[:, own]) for graph, own in zip(self._graphs, self._slices, strict=True)]
        return pt.concatenate(values, axis=1)


def simplex_position(probabilities: Array) -> Array:
    """Where PyMC's transform puts probabilities (..., categories), moved off the boundary if need be."""
    logs = np.log(np.maximum(probabilities, 1e-6))
    return (logs - logs.mean(axis=-1, keepdims=True))[..., :-1]


def _input(name: str, values: Array, shape: tuple[int | None, ...]) -> Tensor:
    return pt.specify_shape(pm.Data(name, values), shape)
