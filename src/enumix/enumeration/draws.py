"""Reading the draws of another sampler: arrays, tables, ArviZ trees, and their files."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from enumix.enumeration.tree import open_tree
from enumix.errors import InputError, listing, suggestion
from enumix.numerics.arrays import Array

BOOKKEEPING = re.compile(
    r"\.?(chain|draw|iter|iteration)|deviance|Unnamed: 0|.*__", re.IGNORECASE
)  # Stan's own end in __
ELEMENT = re.compile(r"(.+?)(?:\[([\d, ]+)\]|((?:\.\d+)+)\.?)")  # share[2] in JAGS, share.2 in Stan, share.2. in R
USUAL_NAMES = ("marginal", "log_lik", "loglik", "log_likelihood")
USUAL_CHAINS = 16  # an unlabelled axis that is longer may as well be persons
TRANSPOSED = 25  # rows whose means vary this many times more than the columns' are persons, not draws


def read_log_likelihood(source: Any, variable: str | None) -> tuple[Array, str | None]:
    """The matrix (draws, persons), chain after chain, and the name that it was found under."""
    source = _opened(source, ("log_likelihood",))
    if isinstance(source, pd.DataFrame):
        variables = _columns_by_variable(source)
        if variable is None and not any(ELEMENT.fullmatch(name) and name[0].isalpha() for name in map(str, source)):
            source = source[[column for columns in variables.values() for column in columns]]
        else:
            variable = _chosen(variables, variable)
            source = source[variables[variable]]
            if len(re.findall(r"\d+", str(source.columns[-1]).removeprefix(variable))) > 1:
                raise InputError(f"`{source.columns[-1]}` has several indices: sum each person's occasions first")
    elif isinstance(source, Mapping):
        variable = _chosen(source, variable)
        source = source[variable]
    elif variable is not None:
        raise InputError(f"a plain array has no variable `{variable}`")
    labelled, values = isinstance(source, xr.DataArray), _numbers(source, "the log-likelihood")
    if values.ndim == 3 and not labelled and min(values.shape[:2]) <= min(values.shape[2], USUAL_CHAINS):
        values, labelled = values.reshape(-1, values.shape[-1]), True
    if values.ndim != 2 or min(values.shape) < 2:
        raise InputError(
            f"the log-likelihood has the shape {values.shape}, but it needs a row per draw and a column per person; "
            "sum each person's occasions, or join the chains, first"
        )
    if not labelled and values.mean(axis=1).var() > TRANSPOSED * values.mean(axis=0).var() > 0:
        raise InputError(
            f"the log-likelihood's {len(values):,} rows differ as persons do, and its columns as draws do: transpose "
            "it or, if it is the right way round, give it as an array of chains by draws by persons"
        )
    return values, variable


def read_parameters(source: Any, wanted: set[str] | None = None) -> dict[str, Array]:
    """Each variable's values, or the `wanted` ones'. A table's `name[1]`, `name[2]` become (draws, 2)."""
    source = _opened(source, ("posterior", "constant_data"))
    if isinstance(source, pd.DataFrame):
        source = {name: source[columns] for name, columns in _columns_by_variable(source).items()}
    if not isinstance(source, Mapping):
        raise InputError("give the draws by parameter: a mapping, a data frame, an ArviZ tree, or a file of one")
    return {name: _numbers(source[name], f"`{name}`") for name in source if wanted is None or name in wanted}


def _opened(source: Any, groups: tuple[str, ...]) -> Any:
    """A file's contents. Of a tree, the variables of `groups` or, if it has no groups, its own."""
    if isinstance(source, xr.DataTree):
        nodes = [source[group] for group in groups if group in source.children] or [source]
        found = {name: values for node in nodes for name, values in node.data_vars.items()}
        if not found:
            raise InputError(f"there is no group `{groups[0]}`, only {listing(source.children) or 'an empty tree'}")
        return found
    if not isinstance(source, str | Path):
        return source
    path = Path(source)
    if path.suffix in (".nc", ".nc4", ".netcdf"):
        with open_tree(path) as tree:
            return {name: values.load() for name, values in _opened(tree, groups).items()}
    readers = {".npy": np.load, ".parquet": pd.read_parquet, ".csv": _read_csv}
    if path.suffix not in readers:
        raise InputError(f"{path}: draws are read from .nc, .parquet, .npy and .csv files")
    try:
        return readers[path.suffix](path)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or str(error).splitlines()[0]}") from None


def _read_csv(path: Path) -> pd.DataFrame:
    """A first row of numbers, not all whole, is a draw and no header."""
    kinds = {kind.kind for kind in pd.read_csv(path, comment="#", header=None, nrows=1).dtypes}
    return pd.read_csv(path, comment="#", header=None if kinds - {"i"} == {"f"} else 0)


def _columns_by_variable(table: pd.DataFrame) -> dict[str, list[Any]]:
    """Each variable's columns, in the order of their indices, and without the sampler's bookkeeping."""
    found: dict[str, list[tuple[list[int], Any]]] = {}
    for column in table.columns:
        if not BOOKKEEPING.fullmatch(name := str(column)):
            element = ELEMENT.fullmatch(name)
            stem = element[1] if element else name
            found.setdefault(stem, []).append(([int(k) for k in re.findall(r"\d+", name[len(stem) :])], column))
    return {stem: [column for _, column in sorted(columns)] for stem, columns in found.items()}


def _chosen(variables: Mapping[str, Any], variable: str | None) -> str:
    if variable is None:
        usual = [name for name in variables if name in USUAL_NAMES or len(variables) == 1]
        if len(usual) != 1:
            raise InputError(f"say which `variable` is the log-likelihood: there are {listing(variables)}")
        return usual[0]
    if variable not in variables:
        raise InputError(f"there is no variable `{variable}`; {suggestion(variable, variables)}")
    return variable


def _numbers(values: Any, name: str) -> Array:
    """Finite numbers. Dimensions named `chain` and `draw` become the first axis."""
    if isinstance(values, xr.DataArray) and (sampled := [dim for dim in ("chain", "draw") if dim in values.dims]):
        ordered = values.transpose(*sampled, ...).to_numpy()
        values = ordered.reshape(-1, *ordered.shape[len(sampled) :])
    try:
        array = np.asarray(values)
        array = array if array.dtype.kind == "f" else array.astype(float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a rectangular array of numbers") from None
    if not (finite := np.isfinite(array)).all():
        place = ", ".join(str(index + 1) for index in np.unravel_index(finite.argmin(), array.shape))
        raise InputError(f"{name} is missing or infinite in {(~finite).sum():,} places, first at [{place}]")
    return array
