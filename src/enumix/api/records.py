"""The records of a saved fit: their keys in the file, and the attributes that those stand for.

The keys belong to the format, which docs/saved-format.md describes, and never change. When an attribute is renamed,
its entry becomes `key=attribute`. A new attribute gets a new key, and files that lack the key get its default.
"""

from collections.abc import Mapping
from dataclasses import is_dataclass
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from enumix.data.design import Variable
from enumix.data.sets import Panel, Profiles, Responses
from enumix.data.source import Accounting
from enumix.enumeration.comparison import Compared
from enumix.enumeration.recommendation import Recommendation, Rule
from enumix.enumeration.results import (
    CalibratedTest,
    Check,
    Classification,
    Estimates,
    Maximum,
    Search,
    Solution,
    Tried,
)
from enumix.enumeration.sensitivity import Sensitivity
from enumix.mixture.part import Flag
from enumix.numerics.arrays import Array
from enumix.posterior.criteria import Row
from enumix.report.choice import Choice
from enumix.sampling.fit import Fit, Rival
from enumix.settings import Settings

type Record = dict[str, Any]

_ANSWERS = "ids answers counts items categories id_name unordered variables values value_labels"
_KEYS = {
    Panel: "ids person occasion time outcome id_name time_name outcome_name variables values value_labels",
    Responses: _ANSWERS,
    Profiles: f"{_ANSWERS} indicators scores",
    Variable: "name categories",
    Accounting: "source name rows persons_read persons_used observations missing dropped notes",
    Solution: "classes seed failure sampling=fit maximum estimates classification flags checks tests criteria "
    "pointwise_loo pareto_k",
    Fit: "draws=theta seed converged restarts rhat ess deviance warmup thin psr rivals divergences",
    Rival: "excess_deviance shares chains",
    Maximum: "values=theta log_likelihood starts replicated",
    Estimates: "estimate mean sd median lower upper mcse rhat ess ml",
    Classification: "membership entropy sizes assigned table distinguishability",
    Flag: "kind message ids",
    Check: "name observed replicated p_value rejected",
    CalibratedTest: "name classes gain simulated p_value rejected",
    Row: "likelihood criterion value penalty se mcse pareto_k high_pareto_k",
    Recommendation: "classes criterion strength close passed_over try_more sentences margin rule",
    Rule: "surcharge most doubt",
    Search: "model stated_model rows",
    Tried: "model classes measure criterion value chosen log_likelihood parameters bic eligible",
    Sensitivity: "choices shifts",
    Choice: "classes names beside",
    Compared: "fit model classes parameters log_likelihood bic loo "
    "loo_difference loo_difference_se entropy recommended",
}
ATTRIBUTES: dict[type, dict[str, str]] = {
    kind: {entry.split("=")[0]: entry.split("=")[-1] for entry in entries.split()} for kind, entries in _KEYS.items()
}


def encode(value: Any) -> Any:
    """Lists and mappings of numbers, text and arrays."""
    if isinstance(value, pd.DataFrame):
        return encode(value.to_dict("list"))
    if attributes := ATTRIBUTES.get(type(value)):
        return {key: encode(getattr(value, name)) for key, name in attributes.items()}
    if isinstance(value, Settings):  # Its keys are those that users type.
        return value.model_dump(mode="json", by_alias=True)
    if is_dataclass(value) or hasattr(value, "_fields"):
        raise TypeError(f"the saved format has no keys for {type(value).__name__}")
    if isinstance(value, Mapping):
        return {key: encode(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [encode(part) for part in value]
    return value.item() if isinstance(value, np.generic) else None if value is pd.NA else value


def decode(kind: Any, value: Any) -> Any:
    """The inverse of `encode`, for a value annotated as `kind`."""
    if not isinstance(value, dict | list):
        return value
    kind = getattr(kind, "__value__", kind)
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return decode(next(part for part in parts if part is not NoneType), value)
    if isinstance(value, list):
        return (origin or list)(decode(parts[0] if parts else Any, part) for part in value)
    if attributes := ATTRIBUTES.get(kind):
        hints = get_type_hints(kind)
        return kind(**{name: decode(hints[name], value[key]) for key, name in attributes.items() if key in value})
    if kind is pd.DataFrame:
        return pd.DataFrame(value)
    return {key: decode(parts[-1] if parts else Any, part) for key, part in value.items()}


class Arrays(dict[str, Array]):
    """The arrays beside a JSON record, in which each stands as `{"$array": name}`."""

    def take(self, array: Array) -> dict[str, str]:
        name = f"array{len(self)}"
        self[name] = array.astype(str) if array.dtype == object else array
        return {"$array": name}

    def put_back(self, mapping: dict[str, Any]) -> Any:
        return self[mapping["$array"]] if "$array" in mapping else mapping
