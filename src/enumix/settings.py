"""Settings that users type: read from YAML 1.2, checked strictly, and refused in one line."""

import io
import json
import re
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from enumix.errors import InputError, suggestion

MAX_YAML_BYTES = 1_000_000
MAX_YAML_VALUES = 100_000
MAX_YAML_DEPTH = 30

KINDS = {
    "float": "a number",
    "int": "a whole number",
    "string": "text",
    "path": "a file's name",
    "bool": "true or false",
    "list": "a list",
    "tuple": "a list",
    "set": "a list",
    "dict": "`key: value` pairs",
    "model": "`key: value` pairs",
    "date": "a date such as 2020-01-31",
    "none": "nothing",
}
BOUNDS = {
    "greater_than": "above {gt:g}",
    "greater_than_equal": "at least {ge:,.15g}",
    "less_than": "below {lt:g}",
    "less_than_equal": "at most {le:,.15g}",
    "finite_number": "a finite number",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length}",
}


class Settings(BaseModel):
    """A block of a study or analysis file. Unknown keys are errors, and so is `true` in place of a number."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        keys = _keys(cls)
        for key, value in values.items():
            if key not in keys and cls.model_config["extra"] == "forbid":
                raise _refusal(key, f"unknown key; {suggestion(str(key), keys)}")
            if not keys.get(key, True) and _holds_boolean(value):
                raise _refusal(key, "cannot be true or false")
        return values

    @classmethod
    def parse(cls, values: Any, place: str = "") -> Self:
        """Check `values`; `place` says where they stand, such as `study.yaml: population`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(": ".join(filter(None, (place, explain(error, values))))) from None

    def plain(self) -> dict[str, Any]:
        """What differs from the defaults, as values that YAML and JSON hold and that `parse` takes back."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def merged(values: Any, changes: Any, dropped: Callable[[Any, Any], Container[Any]] = lambda old, new: ()) -> Any:
    """Mappings merge, at any depth, and anything else replaces. `dropped` names the keys that a merge leaves out."""
    if not isinstance(changes, Mapping):
        return changes
    old = dict(values) if isinstance(values, Mapping) else {}
    new, gone = {key: merged(old.get(key), value, dropped) for key, value in changes.items()}, dropped(old, changes)
    return {key: value for key, value in (old | new).items() if key not in gone}


def _refusal(key: object, cause: str) -> PydanticCustomError:
    return PydanticCustomError("key", "{cause}", {"key": str(key), "cause": cause})


@cache
def _keys(block: type[BaseModel]) -> dict[str, bool]:
    """A block's keys, and whether each takes a boolean."""
    return {
        field.alias or name: any(part in (bool, Any, object) or part is True or part is False for part in parts)
        for name, field in block.model_fields.items()
        for parts in [list(_parts(field.annotation, set()))]
    }


def _parts(annotation: Any, seen: set[int]) -> Iterator[Any]:
    if id(annotation) not in seen:
        seen.add(id(annotation))
        yield annotation
        for inner in (annotation.__value__,) if hasattr(annotation, "__value__") else get_args(annotation):
            yield from _parts(inner, seen)


def _holds_boolean(value: Any) -> bool:
    return any(map(_holds_boolean, value)) if isinstance(value, list | tuple) else isinstance(value, bool)


def explain(error: ValidationError, values: Any) -> str:
    """The first fault in `values`, as `place: cause`.

    A value that may take several forms fails once for each. The form that got furthest into it is the one meant.
    """
    faults = [(_place(fault, values), fault) for fault in error.errors()]
    place = max((other for other, _ in faults if other[:1] == faults[0][0][:1]), key=len)
    rivals = [fault for other, fault in faults if other == place]
    definite = [fault for fault in rivals if _kind(fault) is None]
    if definite:
        cause = _cause(definite[0])
    else:
        kinds = dict.fromkeys(filter(None, map(_kind, rivals)))
        cause = f"must be {' or '.join(kinds)}, not {_shown(rivals[0]['input'])}"
    words = "".join(f" (entry {part + 1})" if isinstance(part, int) else f".{part}" for part in place)
    words = re.sub(r"\(entry (\d+)\) \(", r"(row \1, ", words)
    return ": ".join(filter(None, (words.lstrip(". "), cause)))


def _place(fault: ErrorDetails, values: Any) -> tuple[str | int, ...]:
    """The keys and list positions that lead to a fault, without the names that pydantic gives a union's branches."""
    place: list[str | int] = []
    for part in fault["loc"]:
        if isinstance(values, dict) and part in values:
            place.append(str(part))
        elif isinstance(values, list | tuple) and isinstance(part, int) and part < len(values):
            place.append(part)
        else:
            continue
        values = values[part]  # type: ignore[index]
    if fault["type"] == "missing":
        place.append(fault["loc"][-1])
    elif fault["type"] == "key":
        place.append(fault["ctx"]["key"])
    return tuple(place)


def _kind(fault: ErrorDetails) -> str | None:
    """What was expected, if the value is of the wrong kind altogether."""
    if fault["type"] in ("literal_error", "enum"):
        return str(fault["ctx"]["expected"]).replace("'", "`")
    return KINDS.get(fault["type"].split("_")[0])


def _cause(fault: ErrorDetails) -> str:
    if fault["type"] == "missing":
        return "is required"
    if fault["type"] in BOUNDS:
        return f"must be {BOUNDS[fault['type']].format(**fault.get('ctx', {}))}, not {_shown(fault['input'])}"
    return fault["msg"].removeprefix("Value error, ")


def _shown(value: Any) -> str:
    text = "empty" if value is None else f"`{value}`" if isinstance(value, str) else json.dumps(value, default=str)
    return text if len(text) <= 60 else f"{text[:57]}..."


def read_yaml(path: Path) -> dict[Any, Any]:
    """The plain values in a YAML 1.2 file of `key: value` pairs."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(MAX_YAML_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    values = parse_yaml(text, str(path))
    if values is None:
        raise InputError(f"{path}: the file is empty")
    if not isinstance(values, dict):
        raise InputError(f"{path}: the file must hold `key: value` pairs, not {_shown(values)}")
    return values


def parse_yaml(text: str, place: str) -> Any:
    """The plain values in YAML 1.2 text."""
    from ruamel.yaml import YAML, YAMLError

    if len(text) > MAX_YAML_BYTES:
        raise InputError(f"{place}: this is longer than the limit of {MAX_YAML_BYTES:,} characters for settings")
    try:
        yaml = YAML(typ="safe", pure=True)
        if (root := yaml.compose(text)) is None:
            return None
        _check_size(root)
        return yaml.constructor.construct_document(root)
    except RecursionError:
        raise InputError(f"{place}: the values are nested deeper than the limit of {MAX_YAML_DEPTH} levels") from None
    except (YAMLError, ValueError, TypeError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or str(error)
        if "duplicate key" in problem:
            problem = f"the key `{problem.split('"')[1]}` is given twice"
        elif "'\\t'" in problem:
            problem = "indent with spaces, not tabs"
        elif (start := getattr(error, "context_mark", None)) and mark and start.line != mark.line:
            problem += f", in what begins on line {start.line + 1}"
        raise InputError(f"{place}{f', line {mark.line + 1}' if mark else ''}: {' '.join(problem.split())}") from None


def _check_size(root: Any) -> None:
    """Aliases let a few lines stand for billions of values, or for a list that holds itself."""
    waiting, size = [(root, 0)], 0
    while waiting:
        node, depth = waiting.pop()
        if depth > MAX_YAML_DEPTH:
            raise RecursionError
        if node.id != "scalar":
            inner = node.value if node.id == "sequence" else [part for pair in node.value for part in pair]
            waiting += [(part, depth + 1) for part in inner]
        size += len(node.value) // 100 if node.id == "scalar" else len(node.value)
        if size > MAX_YAML_VALUES:
            raise ValueError(
                f"with any aliases written out, this holds more than the limit of {MAX_YAML_VALUES:,} values"
            )


def to_yaml(values: Any) -> str:
    """YAML 1.2 for plain values, keys in their order and innermost lists on one line. `parse_yaml` gives them back."""
    from ruamel.yaml import YAML

    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_flow_style = None
    writer.width = 120
    writer.representer.sort_base_mapping_type_on_output = False
    writer.representer.ignore_aliases = lambda _: True
    writer.dump(values, text)
    return text.getvalue()
