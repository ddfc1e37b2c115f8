"""A user's own data frame, with each person's class beside their rows."""

import numpy as np
import pandas as pd

from enumix.data.names import position
from enumix.data.raw import as_text, plain, text_of
from enumix.data.source import Accounting
from enumix.errors import InputError, listing


def with_classes(frame: pd.DataFrame, membership: pd.DataFrame, accounting: Accounting, prefix: str) -> pd.DataFrame:
    """`membership` is one count's table, whose second column holds the ids as text."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"classes are added to a pandas data frame, not to {type(frame).__name__}")
    table = membership.set_index(membership.columns[1]).drop(columns="classes").astype({"class": "Int64"})
    ids = _ids(frame, accounting)
    if ids.dtype == float:  # A file's `007` is 7 in the frame that pandas reads from it.
        numbers = pd.to_numeric(table.index, errors="coerce")
        table = table.set_axis(numbers)[numbers.notna()]
        if not table.index.is_unique:
            raise InputError("some of the fit's ids, like 7 and 007, are the same number; read the id column as text")
    added = table.reindex(ids).add_prefix(prefix).set_axis(frame.index)
    if taken := [name for name in added if name in frame]:
        raise InputError(f"the frame already has {listing(f'`{name}`' for name in taken)}; give a `prefix`")
    if len(frame) and added.isna().all(axis=None):
        raise InputError("none of these ids was in the fit; `classify` gives new persons their classes")
    return frame.assign(**added)


def _ids(frame: pd.DataFrame, accounting: Accounting) -> pd.Series:
    """Each row's id, as the reader takes it: a number, or text. Without a column of ids, it is the row's number."""
    columns = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])
    where = position(accounting.source.id or "id", [text_of(name).strip() for name in columns])
    if where is not None:
        ids = plain(columns.iloc[:, where])
        return ids if ids.dtype == float else as_text(ids)
    if accounting.source.id is not None:
        raise InputError(f"the frame has no column `{accounting.source.id}`, which held the fit's ids")
    if len(frame) < accounting.rows:
        raise InputError(f"the fit had no ids, so this needs all of its {accounting.rows:,} rows, in the same order")
    return pd.Series(np.arange(1.0, len(frame) + 1))
