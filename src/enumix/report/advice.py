"""Advice in the terms that its reader would type: flags in a terminal, and keywords in Python.

Messages name a setting in backticks, as `key` or `key: value`, or as a flag.
"""

import re
from functools import cache

from enumix.data.source import Source
from enumix.families import FAMILIES
from enumix.settings import Settings
from enumix.shorthands import INNER_KEYS, OF_THE_CALL, SWITCHES, flag

_SWITCHED = {name: (switch.key, str(switch.value).lower()) for name, switch in SWITCHES.items()}  # as YAML has them
_SETTING = re.compile(r"`(?:(?:sampler|maximum_likelihood)\.)?([a-z_]+)(?:: ([^`]+))?`")
_FLAG = re.compile(r"(?<![\w-])--([a-z][a-z-]*[a-z])(?:=(\S*\w)| (-?\d[\d,.:-]*\d|\d)(?!\w))?")


@cache
def _keys() -> frozenset[str]:
    blocks: list[type[Settings]] = [Source, *(family.analysis for family in FAMILIES.values())]
    return frozenset(key for block in blocks for key in block.model_fields).union(INNER_KEYS, OF_THE_CALL)


def as_typed(text: str, *, as_flags: bool) -> str:
    """The text with each setting that it names written as a flag, or else as a keyword of `enumix.fit`."""
    write = _flag if as_flags else _keyword
    if not as_flags:
        text = _FLAG.sub(_flag_as_keyword, text)
    return _SETTING.sub(lambda found: write(found[1], found[2]) if found[1] in _keys() else found[0], text)


def keywords_for(text: str) -> list[str]:
    """The keywords that stand for the flags which a message names."""
    return [keyword for found in _FLAG.finditer(text) if (keyword := _flag_as_keyword(found)) != found[0]]


def _flag(key: str, value: str | None) -> str:
    if switch := next((name for name, setting in _SWITCHED.items() if setting == (key, value)), None):
        return flag(switch)
    if value is None or value == "true":
        return flag(key)
    if value == "false" and key not in ("floor", "ceiling"):
        return flag(f"no_{key}")
    if rows := re.findall(r"\[([^][]*)\]", value):
        within = ":" if value.startswith("[[") else ","
        value = ",".join(within.join(part.strip() for part in row.split(",")) for row in rows) or "none"
    return f"{flag(key)} {value}"


def _keyword(key: str, value: str | None) -> str:
    if value is None:
        return f"{key}="
    if value in ("true", "false"):
        return f"{key}={value.capitalize()}"
    if re.fullmatch(r"-?[\d.]+", value):
        return f"{key}={value}"
    if value.startswith("["):
        return f"{key}=" + re.sub(r"[^][, ][^][,]*", lambda part: f'"{part[0]}"', value)
    return f'{key}="{value}"'


def _flag_as_keyword(found: re.Match[str]) -> str:
    key = found[1].replace("-", "_")
    if switch := _SWITCHED.get(key):
        return _keyword(*switch)
    if key in _keys():
        return _keyword(key, found[2] or found[3])
    return _keyword(key[3:], "false") if key.startswith("no_") and key[3:] in _keys() else found[0]
