"""The criteria for draws that another sampler made."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from enumix.data.sets import Data
from enumix.enumeration.draws import read_log_likelihood, read_parameters
from enumix.errors import InputError, listing
from enumix.families import family_of
from enumix.families.analysis import Analysis
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.posterior.blocks import Block, spans
from enumix.posterior.criteria import Row
from enumix.posterior.reduction import criteria_rows
from enumix.sampling.fit import pooled
from enumix.sampling.labels import relabel

ROUNDING = 0.005  # how far from 1 shares that were printed to a few digits may sum


def criteria(
    log_likelihood: Any, variable: str | None = None, *, plug_in: Any = None, counts: Any = None
) -> pd.DataFrame:
    """The criteria that a pointwise log-likelihood allows, by name, on the deviance scale.

    `log_likelihood` is draws by persons, or chains by draws by persons: an array, a data frame, an ArviZ tree, or a
    .nc, .parquet, .npy or .csv file. Where it holds several variables, `variable` names the one.

    `plug_in`, each person's log-likelihood at the posterior mean, adds `dic`. `counts` says how many identical persons
    each column stands for.
    """
    values, variable = read_log_likelihood(log_likelihood, variable)
    draws, points = values.shape
    weights = np.ones(points) if counts is None else _per_column(counts, points, "counts")
    if (weights < 1).any() or (weights % 1).any():
        raise InputError("counts must be whole numbers, at least 1")
    at_mean = None if plug_in is None else _per_column(plug_in, points, "plug_in")
    table = _table(
        Block(
            "marginal",
            np.ascontiguousarray(values[:, span].T, dtype=np.float32),
            weights[span].astype(np.int64),
            None if at_mean is None else at_mean[span],
        )
        for span in spans(points, draws)
    )
    table.attrs = {"variable": variable, "draws": draws, "persons": int(weights.sum())}
    return table


def _per_column(given: Any, points: int, name: str) -> Array:
    values = read_parameters({name: given})[name].astype(float).ravel()
    if len(values) != points:
        raise InputError(f"{name} has {len(values):,} numbers, but the log-likelihood has {points:,} columns")
    return values


def _table(blocks: Iterable[Block]) -> pd.DataFrame:
    return pd.DataFrame(criteria_rows(blocks), columns=Row._fields).drop(columns="likelihood").set_index("criterion")


def marginal_criteria(draws: Any, data: Data, analysis: Analysis) -> pd.DataFrame:
    """The marginal criteria of parameter draws in the user's units, named as in `estimates.csv`."""
    shares = read_parameters(draws, {"share"}).get("share")
    if shares is not None and shares.ndim < 2 and (shares != 1).any():
        raise InputError("`share` needs a column for each class, the last one too")
    classes = 1 if shares is None or shares.ndim < 2 else shares.shape[-1]
    model = family_of(analysis).model(data, analysis, classes)
    theta = model.working(_stacked(read_parameters(draws, set(model.parameters)), model))
    if problem := model.impossible(theta):
        raise InputError(f"in some draws {problem}")
    return _table(model.pointwise(pooled(relabel(model, theta[None]))))


def _stacked(given: dict[str, Array], model: Model) -> Array:
    """(draws, classes, parameters). A parameter without a class axis is shared, and one without draws is fixed."""
    if missing := [name for name in model.parameters[1:] if name not in given]:
        raise InputError(f"the draws lack {listing(missing)}; this analysis needs {listing(model.parameters, 30)}")
    if model.classes > 1:
        sampled = given["share"].shape[:-1]
    else:
        first = given[model.parameters[1]]
        sampled = given["share"].shape[:-1] if np.ndim(given.get("share", 1)) > 1 else first.shape[:1]
        given = given | {"share": np.array(1.0)}
    if np.prod(sampled) < 2:
        raise InputError("the criteria need at least two draws")
    columns = []
    for name in model.parameters:
        values = given[name][..., None] if given[name].shape == sampled else given[name]
        if values.shape not in ((), (*sampled, 1), (*sampled, model.classes)):
            raise InputError(
                f"`{name}` has the shape {values.shape}, where `share` calls for {(*sampled, model.classes)} or, "
                f"if classes share it, {sampled}"
            )
        values = np.broadcast_to(values, (*sampled, model.classes)).reshape(-1, model.classes)
        if name in model.shared and (values != values[:, :1]).any():
            raise InputError(f"`{name}` differs by class, but the analysis shares it: set `class_specific`")
        columns.append(values.astype(float))
    totals = columns[0].sum(axis=1, keepdims=True)
    if (columns[0] < 0).any() or (abs(totals - 1) > ROUNDING).any():
        raise InputError("in each draw, `share` must be probabilities that sum to 1")
    return np.stack([columns[0] / totals, *columns[1:]], axis=-1)
