"""The PyMC engine: a model's PyMC graph, sampled by nutpie's No-U-Turn sampler."""

import threading
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.errors import FitError, InputError
from enumix.families.model import Model, State
from enumix.numerics.arrays import Array
from enumix.sampling.fit import variable_name

if TYPE_CHECKING:
    import pymc as pm

    from enumix.mixture.graphs import MixtureGraph

TARGET_ACCEPTANCE = 0.9
LEAST_WARMUP = 50  # NUTS cannot run without tuning its step size
ORDERING_SWEEPS = 300

_compiled: dict[Hashable, tuple[Any, list[str]]] = {}
_compiling = threading.Lock()  # PyTensor is not safe in threads


def require_pymc() -> None:
    if not (find_spec("pymc") and find_spec("nutpie")):
        raise InputError("the PyMC engine needs pymc and nutpie: install enumix with its extra, as `enumix[pymc]`")


def graph_of(model: Model) -> "MixtureGraph":
    require_pymc()
    return model.graph()


def pymc_model(model: Model) -> "pm.Model":
    """The model that the engine samples, with each parameter also under its own name and in the user's units."""
    graph = graph_of(model)
    import pymc as pm

    with graph.model() as built:
        built.add_coords({"class": range(1, model.classes + 1), "person": model.data.ids})
        pm.Deterministic("log_joint", built["log_joint_of_points"][:, model.point], dims=("class", "person"))
        values = graph.report(built["theta"])
        for column, name in enumerate(model.parameters):
            if name in model.shared:
                pm.Deterministic(variable_name(name), values[0, column])
            else:
                pm.Deterministic(variable_name(name), values[:, column], dims="class")
    return built


def sample(model: Model, starts: Array, warmup: int, draws: int, seed: int) -> tuple[Array, int]:
    """One chain from each of `starts`: `theta` (chains, draws, classes, columns), and how many draws diverged."""
    graph, sampler, free = prepare(model)
    import nutpie

    chains, divergences = [], 0
    for start, chain_seed in zip(starts, np.random.SeedSequence(seed).generate_state(len(starts)), strict=True):
        position = graph.position(_in_priors_order(model, start, int(chain_seed)))
        point = np.concatenate([np.ravel(position[name]) for name in free])
        try:
            trace = nutpie.sample(
                replace(sampler, initial_point_func=partial(_near, point)),
                chains=1,
                cores=1,
                tune=max(warmup, LEAST_WARMUP),
                draws=draws,
                seed=int(chain_seed),
                target_accept=TARGET_ACCEPTANCE,
                save_warmup=False,
                progress_bar=False,
            )
        except RuntimeError as error:
            raise FitError(f"NUTS stopped: {str(error).splitlines()[0]}") from None
        if trace.posterior.sizes["draw"] < draws:  # nutpie answers Ctrl-C with the draws so far
            raise KeyboardInterrupt
        chains.append(trace.posterior["theta"].to_numpy()[0])
        divergences += int(trace.sample_stats["diverging"].sum())
    return np.array(chains), divergences


def _near(point: Array, seed: int) -> Array:
    """nutpie refuses a start at which any entry of the gradient is exactly 0, and then asks for another."""
    return point + np.random.default_rng(seed).normal(0, 1e-3, len(point))


def _in_priors_order(model: Model, start: Array, seed: int) -> Array:
    """Priors that differ by class fix the labels. NUTS cannot swap classes, so a short Gibbs run, which can, does."""
    if model.exchangeable:
        return start
    return model.gibbs(np.random.default_rng(seed), State(start), ORDERING_SWEEPS, 1, 1)[0][0]


def prepare(model: Model) -> "tuple[MixtureGraph, Any, list[str]]":
    """The model's graph, a compiled sampler that holds its numbers, and the free variables' names in their order.

    A process compiles each structure once, so a batch of replicates pays for one compilation.
    """
    with _compiling:
        graph = graph_of(model)
        if graph.key not in _compiled:
            _compiled[graph.key] = _compile(graph)
    sampler, free = _compiled[graph.key]
    used = {variable.name for variable in sampler.shared_var_keys}
    numbers = {name: values for name, values in (graph.priors | graph.data).items() if name in used}
    return graph, sampler.with_data(**numbers), free


def _compile(graph: "MixtureGraph") -> tuple[Any, list[str]]:
    import nutpie

    built = graph.model()
    return nutpie.compile_pymc_model(built, var_names=["theta"]), [variable.name for variable in built.free_RVs]
