"""From a source to a checked data set, with an account of everyone in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd

from enumix.data.formats import from_frame, open_table
from enumix.data.names import expand, locate, position
from enumix.data.panels import read_panel
from enumix.data.raw import RawTable
from enumix.data.responses import read_responses
from enumix.data.sets import Data
from enumix.data.source import Accounting, Source
from enumix.errors import InputError, listing

FITTED = ("outcome", "time", "items", "indicators")


def read(source: Source, frame: pd.DataFrame | None = None, like: Data | None = None) -> tuple[Data, Accounting]:
    """The data set in `source.file` or, if given, in `frame`. Anything wrong or ambiguous raises InputError.

    New persons are read `like` a fitted data set: with its waves or categories, and however few they are.
    """
    reader: Any = read_panel if source.outcome else read_responses
    with opened(source, frame) as table:
        if like is None:
            named = [code.rpartition("=")[0] for code in source.missing + source.not_missing if "=" in code]
            locate([name for name in named if name not in source.variables], table.header)
        else:
            _lend_labels(like, table)
        data, persons, resolved, missing = reader(table, source, like)
        used = [table.header[k] for key in FITTED for k in locate(getattr(source, key), table.header)]
    labels = tuple(
        (name, float(code), label)
        for name in (*used, *source.variables)
        for code, label in table.labels.get(name, {}).items()
        if not isinstance(code, str)
    )
    if source.missing:
        table.notes.append(f"Taken as missing: {listing(source.missing)}.")
    return replace(data, value_labels=like.value_labels if like else labels), Accounting(
        source=_spelled_out(resolved, table.header),
        name=source.file.name if frame is None and source.file else "the data frame",
        rows=len(persons.rows),
        persons_read=data.persons + sum(map(len, persons.dropped.values())) + persons.uncounted,
        persons_used=data.persons,
        observations=data.observations,
        missing=missing,
        dropped=persons.dropped,
        notes=table.all_notes(),
    )


@contextmanager
def opened(source: Source, frame: pd.DataFrame | None) -> Iterator[RawTable]:
    """The source's table. An error in the block is given the file's name."""
    try:
        if frame is not None:
            yield from_frame(frame, source)
        elif source.file is not None:
            yield open_table(source.file.expanduser(), source)
        else:
            raise InputError("name the data `file`")
    except (InputError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{source.file}: {cause}" if frame is None and source.file else str(cause)) from None


def _lend_labels(like: Data, table: RawTable) -> None:
    """New persons may come with the bare codes of a labelled file that was fitted."""
    own = {name for name, labels in table.labels.items() if labels}
    for name, code, label in like.value_labels:
        heading = name if (k := position(name, table.header)) is None else table.header[k]
        if heading not in own:
            table.labels.setdefault(heading, {})[code] = label


def _spelled_out(source: Source, header: list[str]) -> Source:
    """With each range such as `jan-may` as its names, since new persons' columns may stand in another order."""
    typed = {key: getattr(source, key) for key in FITTED}
    names = {key: expand(value, header) for key, value in typed.items()}
    return source.model_copy(update={key: names[key] for key in typed if names[key] != expand(typed[key], [])})
