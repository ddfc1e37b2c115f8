"""Variables from any table, one value for each person, matched by id to a data set that was fitted."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from enumix.data.design import Variable
from enumix.data.names import id_spellings, locate
from enumix.data.persons import PersonRows, read_persons
from enumix.data.raw import RawTable
from enumix.data.reading import opened
from enumix.data.sets import Data
from enumix.data.source import Accounting, Source
from enumix.data.variables import RawVariable, read_variables, with_reference
from enumix.errors import InputError, listing
from enumix.numerics.arrays import Array


class Linked(NamedTuple):
    variables: tuple[Variable, ...]
    values: Array  # (the fit's ids, variables) NaN is missing
    left_out: dict[str, list[str]]  # ids, by reason
    notes: list[str]


def link(source: Source, frame: pd.DataFrame | None, fitted: Data, accounting: Accounting) -> Linked:
    """`source.variables` for each fitted id. The table may be long, if each variable has one value for a person."""
    with opened(source, frame) as table:
        persons = read_persons(table, source, locate(list(source.variables), table.header))
        if not persons.named:
            _check_rows(persons, table, source, accounting)
        place = pd.Index(persons.ids).get_indexer(fitted.ids)
        known = np.isin(persons.ids, [*fitted.ids, *(name for ids in accounting.dropped.values() for name in ids)])
        _check_ids(fitted.ids[place < 0], persons.ids[~known], int((place >= 0).sum()))
        columns, left_out = [], {"not in the table": fitted.ids[place < 0], "not in the fit": persons.ids[~known]}
        for column in read_variables(table, source, persons, None):
            name, values = column.variable.name, np.append(_per_person(column, persons), np.nan)[place]
            if np.isnan(values).all():
                raise InputError(f"none of the fitted persons has a value of `{name}`")
            columns.append(with_reference(column._replace(values=values), source))
            left_out[f"no value of `{name}`"] = fitted.ids[np.isnan(values) & (place >= 0)]
    return Linked(
        tuple(column.variable for column in columns),
        np.column_stack([column.values for column in columns]),
        {reason: ids.tolist() for reason, ids in left_out.items() if len(ids)},
        table.all_notes(),
    )


def _per_person(column: RawVariable, persons: PersonRows) -> Array:
    own = pd.Series(column.values[:, 0]).groupby(persons.person)
    if (changing := (own.min() < own.max()).to_numpy()).any():
        raise InputError(
            f"`{column.variable.name}` changes within {changing.sum():,} of the persons, such as {persons.id_name} "
            f"{persons.ids[changing][0]}; give a column with one value for each, such as the first or the last"
        )
    return own.max().to_numpy()


def _check_rows(persons: PersonRows, table: RawTable, source: Source, accounting: Accounting) -> None:
    """Without ids, a person is known only by their row."""
    rows = len(table.fetch(locate(list(source.variables[:1]), table.header))[0])
    same_file = source.file is not None and source.file == accounting.source.file
    if not same_file and accounting.rows not in (rows, len(persons.rows)):
        raise InputError(
            f"the fitted table had no ids and {accounting.rows:,} rows, and this one has {rows:,}; give the same rows "
            "in the same order, or fit again with --id"
        )
    table.notes.append("There are no ids, so persons were matched by the number of their row.")


def _check_ids(unfound: Array, unknown: Array, matched: int) -> None:
    """Either table may have more persons than the other, but not both by far, and not by spelling."""
    ours, theirs = (id_spellings(ids).str.lstrip("0") for ids in (unfound, unknown))
    if (alike := ours[ours.isin(theirs)]).size:
        example = f"`{unfound[alike.index[0]]}` in the fit is `{unknown[(theirs == alike.iloc[0]).to_numpy()][0]}` here"
        raise InputError(
            f"{len(alike):,} of the ids are spelled otherwise than in the fit ({example}); spell them alike"
        )
    if matched < max(1, min(len(unfound), len(unknown))):
        raise InputError(
            f"the ids do not match: only {matched:,} of the fit's {matched + len(unfound):,} are here. The fit "
            f"has {listing(unfound, 3)}, and this table has {listing(unknown, 3) or 'no others'}; check --id"
        )
