"""Who each row belongs to, which rows repeat one another, and who is left out."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from enumix.data.limits import within
from enumix.data.names import locate, position
from enumix.data.raw import RawTable, as_text, text_of
from enumix.data.source import Source
from enumix.errors import InputError, listing
from enumix.numerics.arrays import Array

SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average|mittelwert|median|sd|std\.? ?dev\.?):?", re.I)


@dataclass
class PersonRows:
    """A table's rows of data, and their owners in order of first appearance."""

    id_name: str
    named: bool  # False where the ids are the rows' numbers
    ids: Array  # (persons,)
    person: Array  # (rows,) index into `ids`
    rows: Array  # (rows,) each row's number in the file
    columns: list[pd.Series]
    dropped: dict[str, list[str]] = field(default_factory=dict)
    uncounted: int = 0  # the persons beyond one whom the dropped ids stand for

    def drop(self, mask: Array, reason: str) -> None:
        if mask.any():
            self.dropped[reason] = self.ids[mask].tolist()

    def having(self, rows: Array) -> Array:
        """A mask of the persons who own any row of this mask."""
        return np.bincount(self.person, rows, len(self.ids)) > 0


def read_persons(table: RawTable, source: Source, positions: list[int]) -> PersonRows:
    """The columns at `positions`, without the rows that are blank or that sum the table up."""
    where = position("id", table.header) if source.id is None else locate([source.id], table.header)[0]
    if source.id is None and where in positions:
        where = None
    wanted = positions if where is None else [*positions, where]
    if len(set(wanted)) < len(wanted):
        twice = next(k for k in wanted if wanted.count(k) > 1)
        raise InputError(f"column `{table.header[twice]}` is asked for twice")
    columns = [column.rename(table.header[k]) for k, column in zip(wanted, table.fetch(wanted), strict=True)]
    within("cells to fit", len(columns[0]) * len(positions))
    if described := _descriptions(columns, table):
        rows = table.rows(columns[0].index[:described])
        table.notes.append(
            f"{('One row of description was', 'Two rows of description were')[described - 1]} skipped ({rows})."
        )
        columns = [column.iloc[described:] for column in columns]
    filled = np.array([column.notna() if column.dtype == float else column != "" for column in columns])
    keep = filled.any(axis=0)
    if not keep.any():
        raise InputError(f"there are no data in {listing(f'`{column.name}`' for column in columns)}")
    if where is None:
        keep[: np.flatnonzero(keep)[-1]] = True
        labels = pd.Series(np.arange(1, len(keep) + 1).astype(str), columns[0].index)
    else:
        labels = as_text(columns.pop())
        for row in np.flatnonzero(keep)[::-1][:5]:
            if not SUMMARY.fullmatch(labels.iloc[row]) or (labels == labels.iloc[row]).sum() > 1:
                break
            keep[row] = False
            table.notes.append(f"The summary in {table.rows([labels.index[row]])} (`{labels.iloc[row]}`) was skipped.")
        if (nobody := keep & ~filled[-1]).any():
            raise InputError(
                f"column `{table.header[where]}` has no id in {table.rows(labels.index[nobody])}; "
                f"fill in the id on every {table.unit}, or delete those that are not data"
            )
    person, ids = pd.factorize(labels[keep])
    if not len(ids):
        raise InputError("there are no data below the header")
    within("ids", len(ids))
    within("characters in an id", ids.str.len().max())
    name = "row" if where is None else table.header[where]
    rows = labels.index[keep].to_numpy()
    return PersonRows(
        name, where is not None, ids.to_numpy(dtype=str), person, rows, [column[keep] for column in columns]
    )


def _descriptions(columns: list[pd.Series], table: RawTable) -> int:
    """How many rows Qualtrics has put below the header: the questions' wording and, in a CSV file, their ids."""
    for row, cell in enumerate(as_text(columns[0].iloc[:2]), 1):
        if cell.startswith('{"ImportId"'):
            return row
    for name, wording in (("ResponseId", "Response ID"), ("StartDate", "Start Date")):
        if name in table.header and columns[0].dtype != float:
            return int(as_text(table.fetch([table.header.index(name)])[0].iloc[:1]).tolist() == [wording])
    return 0


def repeats(cases: pd.DataFrame, keys: list[str], persons: PersonRows, table: RawTable, source: Source) -> Array:
    """A mask of the cases to keep, by the user's rule. `cases` has `person`, `row`, other `keys`, and values."""
    repeated = cases.duplicated(keys, keep=False)
    if source.duplicates == "keep" or not repeated.any():
        return np.ones(len(cases), dtype=bool)
    groups = cases[repeated].groupby(keys, sort=False)
    conflicts = cases[repeated].drop(columns="row").drop_duplicates().groupby(keys, sort=False).size() > 1
    shown = []
    for key in conflicts.sort_values(ascending=False, kind="stable").index[:5]:
        group = groups.get_group(key if len(keys) > 1 else (key,))
        when = "".join(f", {name} {text_of(group[name].iloc[0])}" for name in keys[1:])
        values = listing(map(text_of, group["value"])) if "value" in group else "different values"
        verdict = f"in conflict: {values}" if conflicts[key] else "exact repeats"
        owner = persons.ids[group["person"].iloc[0]]
        shown.append(f"{persons.id_name} {owner}{when} ({table.rows(group['row'], 4)}, {verdict})")
    summary = f"{groups.ngroups:,} in all, {conflicts.sum():,} in conflict: {'; '.join(shown)}"
    if source.duplicates is None:
        rules = "first, last, mean or keep" if source.outcome else "first, last or keep"
        raise InputError(f"there are duplicate rows, {summary}. Correct the file, or give --duplicates {rules}")
    table.notes.append(f"Of duplicate rows, the {source.duplicates} was used; {summary}.")
    return ~cases.duplicated(keys, keep="last" if source.duplicates == "last" else "first").to_numpy()
