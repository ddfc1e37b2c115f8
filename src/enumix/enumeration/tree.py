"""A posterior in ArviZ's layout, as an xarray DataTree and as a NetCDF file. Neither ArviZ nor PyMC is needed."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from enumix.data.writing import whole
from enumix.enumeration.results import LIKELIHOODS, Solution
from enumix.errors import InputError
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.posterior.blocks import Likelihood
from enumix.sampling.fit import variable_name

if TYPE_CHECKING:
    import xarray as xr

FORMAT = 1  # of a posterior's file


type Group = dict[str, tuple[tuple[str, ...], Array]]  # each variable's axes and values; a coordinate is its own axis


def to_tree(solution: Solution, likelihoods: Iterable[Likelihood] = LIKELIHOODS) -> "xr.DataTree":
    """The draws in the user's units, and the log-likelihoods by chain, draw and person.

    A parameter that classes share has no `class` dimension. One that the model fixes stands in `constant_data`.
    """
    import xarray as xr

    groups, attributes = _contents(solution, tuple(likelihoods))
    tree = xr.DataTree.from_dict({name: xr.Dataset(group) for name, group in groups.items()})
    tree.attrs = attributes
    return tree


def _contents(solution: Solution, likelihoods: tuple[Likelihood, ...]) -> tuple[dict[str, Group], dict[str, Any]]:
    """The groups and the attributes. Saving needs no more, which spares it the import of xarray."""
    model, fit = solution.model, solution.fit
    if model is None or fit is None:
        raise InputError(f"the fit with {solution.classes} classes has no posterior draws ({solution.verdict})")
    chains, draws = fit.theta.shape[:2]
    labels = {"chain": np.arange(chains), "draw": np.arange(draws), "class": np.arange(1, model.classes + 1)}
    groups: dict[str, Group] = {"posterior": {}, "constant_data": {}}
    for name, values in zip(model.parameters, np.moveaxis(model.report(fit.theta), -1, 0), strict=True):
        axes = ("chain", "draw") if name in model.shared else ("chain", "draw", "class")
        values = values[..., 0] if name in model.shared else values
        if chains * draws > 1 and (values == values[0, 0]).all():
            groups["constant_data"][variable_name(name)] = axes[2:], values[0, 0]
        else:
            groups["posterior"][variable_name(name)] = axes, values
    if likelihoods:
        groups["log_likelihood"] = _log_likelihoods(solution, model, chains, likelihoods)
        labels["person"] = np.array(_persons(model))
    attributes = {
        "inference_library": "enumix",
        "format": FORMAT,
        "engine": model.analysis.engine,
        "classes": model.classes,
        "seed": str(solution.seed),
        "divergences": fit.divergences,
        "priors": json.dumps(model.priors),
    }
    return {name: _labelled(group, labels) for name, group in groups.items() if group}, attributes


def _labelled(group: Group, labels: Mapping[str, Array]) -> Group:
    return {axis: ((axis,), labels[axis]) for axes, _ in group.values() for axis in axes} | group


def _log_likelihoods(solution: Solution, model: Model, chains: int, wanted: tuple[Likelihood, ...]) -> Group:
    """The same values that the criteria saw, with one column per person, since ArviZ knows no weights."""
    from enumix.enumeration.stages import log_likelihood

    if unknown := set(wanted) - set(LIKELIHOODS):
        raise InputError(f"there is no likelihood `{unknown.pop()}`; choose from marginal and conditional")
    theta, blocks = solution.theta, solution.blocks
    if not set(wanted) <= {block.likelihood for block in blocks}:
        blocks = tuple(
            log_likelihood(model, theta, solution.seed) if "conditional" in wanted else model.pointwise(theta)
        )
    draws, points = len(theta) // chains, np.repeat(model.point, model.data.counts)
    variables: Group = {}
    for likelihood in wanted:
        values = np.concatenate([block.values for block in blocks if block.likelihood == likelihood])
        if likelihood == "conditional":
            weights = np.concatenate([block.weights for block in blocks if block.likelihood == likelihood])
            values = np.repeat(values, weights.astype(int), axis=0) if len(values) < len(points) else values
        elif not np.array_equal(points, np.arange(len(values))):
            values = values[points]
        variables[likelihood] = (("chain", "draw", "person"), values.T.reshape(chains, draws, -1))
    return variables


def _persons(model: Model) -> list[str]:
    """The ids. Persons who share a row of counts are numbered after it: `7#1`, `7#2`."""
    rows = zip(model.data.ids, model.data.counts, strict=True)
    return [str(row) if count == 1 else f"{row}#{k + 1}" for row, count in rows for k in range(count)]


def save_posterior(solution: Solution, path: Path, *, log_likelihoods: bool = True) -> None:
    """Write `to_tree` as NetCDF. Of the log-likelihoods, it holds the solution's `saved_likelihoods`.

    The sampler's own `theta` goes with it, because the user's units can lose digits, as with a cubic in calendar years.
    """
    groups, attributes = _contents(solution, solution.saved_likelihoods if log_likelihoods else ())
    assert solution.fit is not None
    axes, theta = ("chain", "draw", "class", "column"), solution.fit.theta
    labels = {axis: np.arange(size) for axis, size in zip(axes, theta.shape, strict=True)}
    groups["working_units"] = _labelled({"theta": (axes, theta)}, labels)
    with whole(path) as partial:
        partial.write_bytes(_netcdf(groups, attributes))


def _netcdf(groups: Mapping[str, Group], attributes: Mapping[str, Any]) -> memoryview:
    """The file's bytes, made in memory because HDF5 crashes on a full disk.

    NetCDF-4 is HDF5 in which each axis is a "dimension scale". It is written so directly, because xarray's writers
    take a time that grows with the square of the number of variables.
    """
    memory = io.BytesIO()
    with h5py.File(memory, "w", track_order=True) as file:
        file.attrs.update(attributes)
        for name, variables in groups.items():
            group, scales = file.create_group(name, track_order=True), {}
            for key, (axes, values) in variables.items():
                is_text = values.dtype.kind == "U"
                stored = group.create_dataset(key, data=values.astype(h5py.string_dtype()) if is_text else values)
                if axes == (key,):
                    stored.make_scale(key)
                    scales[key] = stored
                else:
                    for dimension, axis in zip(stored.dims, axes, strict=True):
                        dimension.attach_scale(scales[axis])
    return memory.getbuffer()


def open_tree(path: Path) -> "xr.DataTree":
    """A NetCDF file, read lazily. Close it, or use it in a `with` block."""
    import xarray as xr

    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    try:
        return xr.open_datatree(path, engine="h5netcdf", cache=False)
    except (OSError, ValueError):
        raise InputError(f"{path}: not a NetCDF-4 file, or a damaged one") from None


@contextmanager
def reading(path: Path) -> Iterator[h5py.File]:
    """A saved posterior, as HDF5. Damage may show only when a part of it is read."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    try:
        with h5py.File(path, locking=False) as file:
            yield file
    except InputError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError, TypeError):
        raise InputError(f"{path} is damaged, or belongs to another fit; restore it, or fit again") from None


def load_theta(model: Model, path: Path) -> Array:
    """(chains, draws, classes, columns): the draws that `save_posterior` wrote, in this model's working units."""
    with reading(path) as file:
        exact = file["working_units/theta"][()] if "working_units" in file else np.empty(0)
        groups = (file[name] for name in ("posterior", "constant_data") if name in file)
        stored = {name: values for group in groups for name, values in group.items()}
        values = np.empty((len(stored["chain"]), len(stored["draw"]), model.classes, len(model.parameters)))
        for column, name in enumerate(model.parameters):
            if variable_name(name) not in stored:
                raise InputError(f"{path} holds no draws of `{name}`, so it belongs to another model")
            own = stored[variable_name(name)][()]
            values[..., column] = own[..., None] if own.ndim == 2 else own
    theta = model.working(values)
    # Another release may have other working units, and then only the reported values count.
    return exact if exact.shape == theta.shape and np.allclose(model.report(exact), values, 1e-9, 0) else theta
