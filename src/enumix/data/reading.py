"""From a source to a checked data set, with an account of everyone in it."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from enumix.data.formats import from_frame, open_table
from enumix.data.names import expand, locate
from enumix.data.panels import read_panel
from enumix.data.responses import read_responses
from enumix.data.sets import Data, Panel, Profiles, Responses
from enumix.data.source import Accounting, Source
from enumix.errors import InputError, listing

READERS: dict[type, Callable[..., Any]] = {Panel: read_panel, Responses: read_responses, Profiles: read_responses}


def read_data(source: Source, frame: pd.DataFrame | None, like: Data | None) -> tuple[Data, Accounting]:
    try:
        if frame is not None:
            table = from_frame(frame, source)
        elif source.file is not None:
            table = open_table(source.file.expanduser(), source)
        else:
            raise InputError("name the data `file`")
        if like is None:
            locate(
                [code.rpartition("=")[0] for code in source.missing + source.not_missing if "=" in code], table.header
            )
        data, persons, resolved, missing = READERS[source.kind](table, source, like)
    except (InputError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{source.file}: {cause}" if frame is None and source.file else str(cause)) from None
    if source.missing:
        table.notes.append(f"Taken as missing: {listing(source.missing)}.")
    return data, Accounting(
        source=_spelled_out(resolved, table.header),
        name=source.file.name if frame is None and source.file else "the data frame",
        rows=len(persons.rows),
        persons_read=data.persons + sum(map(len, persons.dropped.values())) + persons.uncounted,
        persons_used=data.persons,
        observations=data.observations,
        missing=missing,
        dropped=persons.dropped,
        notes=table.notes,
    )


def _spelled_out(source: Source, header: list[str]) -> Source:
    """With each range such as `jan-may` as its names, since new persons' columns may stand in another order."""
    typed = {key: getattr(source, key) for key in ("outcome", "time", "items", "indicators")}
    names = {key: expand(value, header) for key, value in typed.items()}
    return source.model_copy(update={key: names[key] for key in typed if names[key] != expand(typed[key], [])})
