"""A posterior in ArviZ's layout, as an xarray DataTree and as a NetCDF file. Neither ArviZ nor PyMC is needed."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import xarray as xr

from enumix.data.writing import whole
from enumix.enumeration.results import LIKELIHOODS, Solution
from enumix.errors import InputError
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.posterior.blocks import Likelihood
from enumix.sampling.fit import variable_name

FORMAT = 1


def to_tree(solution: Solution, likelihoods: Iterable[Likelihood] = LIKELIHOODS) -> xr.DataTree:
    """The draws in the user's units, and the log-likelihoods by chain, draw and person.

    A parameter that classes share has no `class` dimension. One that the model fixes stands in `constant_data`.
    """
    model, fit = solution.model, solution.fit
    if model is None or fit is None:
        raise InputError(f"the fit with {solution.classes} classes has no posterior draws ({solution.verdict})")
    chains, draws = fit.theta.shape[:2]
    coordinates = {"chain": np.arange(chains), "draw": np.arange(draws), "class": np.arange(1, model.classes + 1)}
    values = xr.DataArray(model.report(fit.theta), coordinates, (*coordinates, "parameter"))
    groups = {"posterior": xr.Dataset(), "constant_data": xr.Dataset()}
    for column, name in enumerate(model.parameters):
        variable = values[..., column]
        if name in model.shared:
            variable = variable.isel({"class": 0}, drop=True)
        first = variable.isel(chain=0, draw=0, drop=True)
        if chains * draws > 1 and (variable == first).all():
            groups["constant_data"][variable_name(name)] = first
        else:
            groups["posterior"][variable_name(name)] = variable
    if wanted := tuple(likelihoods):
        groups["log_likelihood"] = _log_likelihoods(solution, model, chains, wanted)
    tree = xr.DataTree.from_dict({name: group for name, group in groups.items() if group.data_vars})
    tree.attrs = {
        "inference_library": "enumix",
        "format": FORMAT,
        "engine": model.analysis.engine,
        "classes": model.classes,
        "seed": str(solution.seed),
        "divergences": fit.divergences,
        "priors": json.dumps(model.priors),
    }
    return tree


def _log_likelihoods(solution: Solution, model: Model, chains: int, wanted: tuple[Likelihood, ...]) -> xr.Dataset:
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
    variables = {}
    for likelihood in wanted:
        values = np.concatenate([block.values for block in blocks if block.likelihood == likelihood])
        if likelihood == "marginal" and not np.array_equal(points, np.arange(len(values))):
            values = values[points]
        variables[likelihood] = (("chain", "draw", "person"), values.T.reshape(chains, draws, -1))
    return xr.Dataset(variables, {"chain": np.arange(chains), "draw": np.arange(draws), "person": _persons(model)})


def _persons(model: Model) -> list[str]:
    """The ids. Persons who share a row of counts are numbered after it: `7#1`, `7#2`."""
    rows = zip(model.data.ids, model.data.counts, strict=True)
    return [str(row) if count == 1 else f"{row}#{k + 1}" for row, count in rows for k in range(count)]


def save_posterior(solution: Solution, path: Path, *, log_likelihoods: bool = True) -> None:
    """Write `to_tree` as NetCDF. Of the log-likelihoods, it holds the solution's `saved_likelihoods`.

    The sampler's own `theta` goes with it, because the user's units can lose digits, as with a cubic in calendar years.
    """
    tree = to_tree(solution, solution.saved_likelihoods if log_likelihoods else ())
    assert solution.fit is not None
    tree["working_units"] = xr.Dataset({"theta": (("chain", "draw", "class", "column"), solution.fit.theta)})
    with whole(path) as partial:
        tree.to_netcdf(partial, engine="h5netcdf")


def open_tree(path: Path) -> xr.DataTree:
    """A NetCDF file, read lazily. Close it, or use it in a `with` block."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    try:
        return xr.open_datatree(path, engine="h5netcdf", cache=False)
    except (OSError, ValueError):
        raise InputError(f"{path}: not a NetCDF-4 file, or a damaged one") from None


def load_theta(model: Model, path: Path) -> Array:
    """(chains, draws, classes, columns): the draws that `save_posterior` wrote, in this model's working units."""
    with open_tree(path) as tree:
        if tree.attrs.get("format", FORMAT) > FORMAT:
            raise InputError(f"{path} was written by a later release of enumix: upgrade to read it")
        stored = {name: values for group in tree.children.values() for name, values in group.data_vars.items()}
        if missing := [name for name in model.parameters if variable_name(name) not in stored]:
            raise InputError(f"{path} holds no draws of `{missing[0]}`, so it belongs to another model")
        classes = xr.DataArray(np.arange(model.classes), dims="class")
        _, *columns = xr.broadcast(classes, *(stored[variable_name(name)].load() for name in model.parameters))
        values = np.stack([column.transpose("chain", "draw", "class") for column in columns], axis=-1)
        theta = model.working(values)
        exact = tree["working_units"]["theta"].to_numpy() if "working_units" in tree.children else theta
    # Another release may have other working units, and then only the reported values count.
    return exact if exact.shape == theta.shape and np.allclose(model.report(exact), values, 1e-9, 0) else theta
