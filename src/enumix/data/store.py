"""A data set as plain arrays, to store without pickle."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from enumix.data.design import Variable
from enumix.data.sets import KINDS, Data, kind_of
from enumix.numerics.arrays import Array


def to_arrays(data: Data, prefix: str = "") -> dict[str, Array]:
    """Named arrays for `np.savez`. A prefix lets one file hold several data sets."""
    arrays, labels = {}, {"kind": kind_of(data)}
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
