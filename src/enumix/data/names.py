"""Matching the names that a user types to a table's columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import pandas as pd

from enumix.data.source import Columns, Source, name_range
from enumix.errors import InputError, listing, suggestion
from enumix.numerics.arrays import Array

NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?|[.*]|NA|")


def folded(text: str) -> str:
    """Text without its differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").casefold().split())


def id_spellings(ids: Array) -> pd.Series:
    """Ids without the differences of case, spacing and a closing `.0`, which may hide one person."""
    return pd.Series([folded(name) for name in ids], dtype="str").str.replace(r"\.0+$", "", regex=True)


def position(name: str, header: Sequence[str]) -> int | None:
    """Where a column stands. An exact match goes before one that differs in case or spacing."""
    found = [k for k, other in enumerate(header) if other == name]
    found = found or [k for k, other in enumerate(header) if folded(other) == folded(name)]
    if len(found) > 1:
        raise InputError(f"columns {listing(k + 1 for k in found)} are all named `{name}`; rename all but one")
    return found[0] if found else None


def expand(typed: Columns | None, header: Sequence[str]) -> list[str]:
    """The names in `a,b`, `y1-y4` or `first-last`, unless the header has a column of that very name."""
    known = {folded(name): k for k, name in enumerate(header)}
    if isinstance(typed, str):
        typed = [typed] if folded(typed) in known else [part.strip() for part in typed.split(",") if part.strip()]
    names = []
    for name in typed or []:
        first, _, last = (known.get(folded(end)) for end in name.partition("-"))
        if folded(name) in known:
            names.append(name)
        elif name_range(name) == [name] and first is not None and last is not None and first < last:
            names.extend(header[first : last + 1])
        else:
            names.extend(name_range(name))
    return names


def locate(typed: Columns | None, header: Sequence[str]) -> list[int]:
    """The positions of the columns that were asked for."""
    positions = []
    for name in expand(typed, header):
        found = position(name, header)
        if found is None:
            raise InputError(f"there is no column `{name}`; {suggestion(name, filter(None, header))}")
        positions.append(found)
    return positions


def as_fitted(names: Sequence[str], fitted: Sequence[str], what: str) -> list[int]:
    """Which new column stands for each fitted one. Those with other names take the places left, in turn."""
    if len(names) != len(fitted):
        raise InputError(f"the fit has {len(fitted)} {what}: {listing(fitted)}")
    places = [position(name, names) for name in fitted]
    others = (k for k in range(len(names)) if k not in places)
    return [next(others) if place is None else place for place in places]


def matches(source: Source, row: Sequence[str]) -> tuple[bool, int]:
    """Whether a row holds all the names that the source asks for, and how many it holds."""
    cells = set(map(folded, row))
    asked = (source.id, source.outcome, source.time, source.wave, source.items, source.indicators)
    found = [folded(name) in cells for typed in asked for name in expand(typed, row)]
    return all(found), sum(found)


def given_names(source: Source) -> list[str]:
    """The names for a file without a header, which may be typed with spaces between them, as in Mplus."""
    typed = source.names or []
    return [name for part in (typed[0].split() if len(typed) == 1 else typed) for name in name_range(part)]


def renamed(header: list[str], source: Source) -> list[str]:
    """The header, or the names that were given in its place."""
    names = given_names(source) or header
    if len(names) != len(header):
        raise InputError(f"--names gives {len(names)} names for {len(header)} columns")
    return names


def header_of(source: Source, rows: Iterable[tuple[int, list[str]]], unit: str) -> tuple[int, list[str]]:
    """The header's number and names, among a table's first rows. Without a header, the number is 0."""
    filled = {number: [cell.lstrip("\ufeff").strip() for cell in row] for number, row in rows if "".join(row).strip()}
    if not filled:
        raise InputError("there are no data")
    top = next(iter(filled))
    if source.names:
        names = given_names(source)
        repeated = list(map(folded, filled[top])) == list(map(folded, names))
        return source.header_row or (top if repeated else 0), names
    if source.header_row is None:
        number = max(filled, key=lambda number: matches(source, filled[number]))
    elif (number := source.header_row) not in filled:
        raise InputError(f"{unit} {number} is empty, so it cannot be the header")
    complete, found = matches(source, filled[number])
    shown = listing(f"`{cell}`" for cell in filled[number] if cell)
    if not found and all(map(NUMBER.fullmatch, filled[number])):
        raise InputError(
            f"there is no header: {unit} {number} holds numbers ({shown}); "
            f"give the names of its {len(filled[number])} columns with --names"
        )
    if not found or (not complete and source.header_row):
        raise InputError(
            f"{unit} {number} was taken as the header, and it holds {shown}, which are not the columns asked for; "
            "check their names, or give --header-row, or --names if there is no header"
        )
    return number, filled[number]
