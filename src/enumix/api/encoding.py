"""Records of numbers, text and arrays as JSON with named arrays beside it, and back again by their annotations.

Fields are stored by name, and one that a file lacks takes its default. So a record may gain fields between releases.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from enumix.numerics.arrays import Array


def encode(value: Any, arrays: dict[str, Array]) -> Any:
    """Plain values for JSON. Each array moves into `arrays` and leaves its name there."""
    if isinstance(value, np.ndarray):
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"$array": name}
    if isinstance(value, pd.DataFrame):
        return {"$frame": encode(value.to_dict("list"), arrays)}
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: encode(part, arrays) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [encode(part, arrays) for part in value]
    return value.item() if isinstance(value, np.generic) else None if value is pd.NA else value


def decode(kind: Any, value: Any, arrays: Mapping[str, Array]) -> Any:
    """The inverse of `encode`, for a value annotated as `kind`."""
    if isinstance(value, dict) and "$array" in value:
        return arrays[value["$array"]]
    if isinstance(value, dict) and "$frame" in value:
        return pd.DataFrame(value["$frame"])
    if not isinstance(value, dict | list):
        return value
    kind = getattr(kind, "__value__", kind)
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return decode(next(part for part in parts if part is not NoneType), value, arrays)
    if isinstance(value, list):
        return (origin or list)(decode(parts[0] if parts else Any, part, arrays) for part in value)
    if is_dataclass(kind) or hasattr(kind, "_fields"):
        hints = get_type_hints(kind, localns={"pd": pd})
        return kind(**{name: decode(hints[name], part, arrays) for name, part in value.items() if name in hints})  # type: ignore[operator]
    return {key: decode(parts[-1] if parts else Any, part, arrays) for key, part in value.items()}
