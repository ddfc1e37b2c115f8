"""Flags made from the keys of a block of settings, so that a new key is a new flag."""

import argparse
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from enumix.data.source import Source
from enumix.errors import listing
from enumix.settings import parse_yaml
from enumix.shorthands import flag

REPEATABLE = ("missing", "not_missing", "recode", "reference", "varying", "time_labels")


def add_source(parser: argparse.ArgumentParser, but: frozenset[str] = frozenset()) -> None:
    """A flag for each key of `Source` but its file. `Source` itself splits lists, as it knows the columns' names."""
    group = parser.add_argument_group("reading the data")
    for key, field in Source.model_fields.items():
        if key != "file" and key not in but:
            text = (field.description or "").replace("%", "%%")
            group.add_argument(flag(key), action="append" if key in REPEATABLE else "store", help=text)


def source_values(options: argparse.Namespace) -> dict[str, Any]:
    given = {key: getattr(options, key) for key in Source.model_fields if key != "file"}
    return {key: ",".join(value) if key in REPEATABLE else value for key, value in given.items() if value}


def add_keys(group: argparse._ArgumentGroup, keys: Mapping[str, Mapping[str, FieldInfo]]) -> None:
    """A flag for each key. `keys` has each key's field in every block that holds it, by the block's name."""
    for key, fields in keys.items():
        forms = [form for field in fields.values() for form in _forms(field.annotation)]
        text = _help(fields).replace("%", "%%")
        if all(form is bool for form in forms):
            group.add_argument(flag(key), action=argparse.BooleanOptionalAction, help=text)
        else:
            action = "extend" if all(get_origin(form) in (list, tuple) for form in forms) else "store"
            group.add_argument(flag(key), type=partial(_value, forms=forms, key=key), action=action, help=text)


def _forms(annotation: Any) -> Iterator[Any]:
    """What a value may be: each type, list type or literal value in an annotation. None stands for a key left out."""
    origin = get_origin(annotation)
    if hasattr(annotation, "__value__"):
        yield from _forms(annotation.__value__)
    elif origin is Annotated:
        yield from _forms(get_args(annotation)[0])
    elif origin is Literal:
        yield from get_args(annotation)
    elif origin in (None, list, tuple, dict):
        yield from [annotation] * (annotation is not NoneType)
    else:
        for part in get_args(annotation):
            yield from _forms(part)


def _value(text: str, forms: list[Any], key: str, separators: str = ",:") -> Any:
    """`a,b` is a list and `a:b,c:d` a list of lists. Any other structure is written as in YAML, within brackets."""
    text = text.strip()
    if text in forms:
        return text
    if text.startswith(("[", "{")):
        return parse_yaml(text, flag(key))
    if text.lower() in ("true", "false") and any(form is bool or isinstance(form, bool) for form in forms):
        return text.lower() == "true"
    if separators and (lists := [form for form in forms if get_origin(form) in (list, tuple)]):
        inner = [form for each in lists for form in _forms(get_args(each)[0])]
        parts = [part for part in text.split(separators[0]) if part.strip()] * (text != "none")
        return [_value(part, inner, key, separators[1:]) for part in parts]
    for number in (int, float):
        if number in forms:
            with suppress(ValueError):
                return number(text)
    return text


def _help(fields: Mapping[str, FieldInfo]) -> str:
    """The key's description, choices and default. Where the families differ in these, each is named."""
    names: dict[str, list[str]] = {}
    for name, field in fields.items():
        names.setdefault(_described(field), []).append(name)
    return " ".join(f"For {listing(own)}: " * (len(names) > 1) + text for text, own in names.items())


def _described(field: FieldInfo) -> str:
    forms, text = list(_forms(field.annotation)), field.description or ""
    inner = [part for form in forms if get_origin(form) in (list, tuple) for part in _forms(get_args(form)[0])]
    sentences = [text]
    for opening, found in (("One of", forms), ("Any of", inner)):
        if found and all(isinstance(form, str) for form in found) and not all(form in text for form in found):
            sentences.append(f"{opening} {', '.join(found)}.")
    if any(get_origin(form) in (list, tuple) for form in inner):
        sentences.append("Write a list of lists as a:b,c:d.")
    default = field.get_default(call_default_factory=True)
    if default and isinstance(default, str | int | float | list) and "efault" not in text:
        sentences.append(f"Default: {','.join(map(str, default)) if isinstance(default, list) else default}.")
    return " ".join(filter(None, sentences))
