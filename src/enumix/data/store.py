"""A data set as plain arrays, to store without pickle, and as columns, to export. Nothing here needs pandas."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from enumix.data.design import Variable
from enumix.data.sets import Data, Panel, Profiles, Responses
from enumix.numerics.arrays import Array

KINDS: dict[str, type[Data]] = {"panel": Panel, "responses": Responses, "profiles": Profiles}


def to_arrays(data: Data, prefix: str = "") -> dict[str, Array]:
    """Named arrays for `np.savez`. A prefix lets one file hold several data sets."""
    arrays, labels = {}, {"kind": next(name for name, kind in KINDS.items() if type(data) is kind)}
    for field in fields(data):
        value = getattr(data, field.name)
        if isinstance(value, np.ndarray):
            arrays[prefix + field.name] = value.astype(str) if value.dtype == object else value
        else:
            labels[field.name] = value
    return arrays | {f"{prefix}labels": np.array(json.dumps(labels))}


def from_arrays(arrays: Mapping[str, Array], prefix: str = "") -> Data:
    """The inverse of `to_arrays`; `arrays` may be what `np.load` gives."""
    labels = json.loads(str(arrays[f"{prefix}labels"]))
    kind = KINDS[labels.pop("kind")]
    values: dict[str, Any]
    values = {field.name: arrays[prefix + field.name] for field in fields(kind) if prefix + field.name in arrays}
    values |= {name: _tuples(value) for name, value in labels.items()}
    values["variables"] = tuple(Variable(*variable) for variable in values.get("variables", ()))
    return kind(**values)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def to_columns(data: Data, *, wide: bool = False) -> dict[str, Array]:
    """A table that `read` takes back, ids first. A missing number is NaN and a missing answer is empty text.

    Responses have a row for each id. So has a `wide` panel, with an outcome column for each wave and, where times
    differ between persons, a time column for each too, as has a variable that changes within persons. Otherwise a
    panel has a row for each observation.
    """
    variables = {
        name: np.array(categories)[data.values[:, k].astype(int)] if categories else data.values[:, k]
        for k, (name, categories) in enumerate(data.variables)
    }
    if isinstance(data, Responses):
        scores = dict(zip(data.indicators, data.scores.T, strict=True)) if isinstance(data, Profiles) else {}
        answers = {
            item: np.array([*categories, ""])[data.answers[:, k]]
            for k, (item, categories) in enumerate(zip(data.items, data.categories, strict=True))
        }
        counts = {"count": data.counts} if (data.counts > 1).any() else {}
        return {data.id_name: data.ids, **scores, **answers, **variables, **counts}
    if not wide:
        measures = {data.time_name: data.time, data.outcome_name: data.outcome}
        return {data.id_name: data.ids[data.person], **measures, **variables}
    first = np.searchsorted(data.person, np.arange(data.persons))
    fixed = {name: values[first] for name, values in variables.items() if (values == values[first][data.person]).all()}
    spread = {data.outcome_name: data.outcome} | ({data.time_name: data.time} if wave_times(data) is None else {})
    spread |= {name: values for name, values in variables.items() if name not in fixed}
    columns = {data.id_name: data.ids}
    for name, values in spread.items():
        text = values.dtype.kind == "U"
        table = np.full(
            (data.occasion.max() + 1, data.persons), "" if text else np.nan, values.dtype if text else float
        )
        table[data.occasion, data.person] = values
        columns |= {f"{name}{wave + 1}": column for wave, column in enumerate(table)}
    return columns | fixed


def wave_times(data: Panel) -> Array | None:
    """Each wave's time, if it is the same for everyone; NaN for a wave at which nobody was seen."""
    times = np.full(data.occasion.max() + 1, np.nan)
    times[data.occasion] = data.time
    return times if np.array_equal(times[data.occasion], data.time) else None
