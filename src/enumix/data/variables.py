"""Predictors, covariates and distal outcomes: numbers or categories, fixed for a person or changing over time."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from enumix.data.categories import read_item, refuse_coded
from enumix.data.codes import suspect_numbers, suspects_among_new
from enumix.data.design import Variable
from enumix.data.limits import MAX_CATEGORIES, within
from enumix.data.names import folded, locate, position
from enumix.data.numbers import decimal_mark, numbers, parse, refuse_codes
from enumix.data.persons import PersonRows
from enumix.data.raw import RawTable, as_text, text_of
from enumix.data.sets import Data
from enumix.data.source import Source
from enumix.errors import InputError, suggestion
from enumix.numerics.arrays import Array


class RawVariable(NamedTuple):
    """A variable as it stands in the table."""

    variable: Variable
    values: Array  # (rows, 1) or, if a wide table has it for each wave, (rows, waves); NaN is missing
    codes: tuple[str, ...] = ()  # the numbers behind labelled categories


def read_variables(
    table: RawTable,
    source: Source,
    persons: PersonRows,
    like: Data | None,
    waves: Sequence[int] = (),
    taken: Sequence[int] = (),
) -> list[RawVariable]:
    """The source's variables on the persons' rows. `waves` are the outcome's columns, `taken` all fitted ones."""
    within("predictors and covariates", len(source.variables))
    for key in () if like else ("categorical", "continuous", "reference", "varying"):
        for name in getattr(source, key):
            if position(name, source.variables) is None and position(name, table.header) not in taken:
                hint = f"; {suggestion(name, source.variables)}" if source.variables else ""
                raise InputError(f"--{key} names `{name}`, which is not a predictor or covariate here{hint}")
    places = {name: _places(name, table.header, source, waves) for name in source.variables}
    wanted = sorted({k for own in places.values() for k in own})
    for k in wanted:
        if k in taken or (persons.named and table.header[k] == persons.id_name):
            role = "is itself being fitted" if k in taken else "holds the ids"
            raise InputError(f"column `{table.header[k]}` {role}, so it cannot also be a predictor or covariate")
    within("cells to fit", len(persons.rows) * len(wanted))
    cells = dict(zip(wanted, table.fetch(wanted), strict=True)) if wanted else {}
    columns = []
    for name, own in places.items():
        stacked = pd.concat([cells[k].loc[persons.rows] for k in own]).rename(name if own[1:] else table.header[own[0]])
        if table.labels.get(table.header[own[0]]):
            table.labels[name] = table.labels[table.header[own[0]]]
        column = _read(name, stacked if stacked.dtype == float else as_text(stacked), table, source, like)
        values = column.values.reshape(len(own), -1).T
        columns.append(column._replace(values=values if own[1:] else _filled(name, values, persons, table)))
    return columns


def _places(name: str, header: list[str], source: Source, waves: Sequence[int]) -> list[int]:
    """A variable's column or, in a wide table, its columns: stress1 to stress4 go with read1 to read4."""
    if (given := position(name, list(source.varying))) is not None:
        own = locate(list(source.varying.values())[given], header)
        if len(own) != len(waves):
            raise InputError(f"--varying gives `{name}` {len(own)} columns, and --outcome has {len(waves)}")
        return own
    if len(waves) < 2 or position(name, header) is not None:
        return locate([name], header)
    outcomes = [header[k] for k in waves]
    stem = commonprefix(outcomes).rstrip("0123456789")  # noqa: RUF071 (these are not paths)
    for gap in ("", "_", ".", " ", *(stem[-n:] for n in (2, 3, 5))):
        found = [position(f"{name}{gap}{outcome.removeprefix(stem)}", header) for outcome in outcomes]
        if None not in found:
            return [k for k in found if k is not None]
    if len(alike := [other for other in header if folded(other).startswith(folded(name))]) > 1:
        example = ",".join(alike[: len(waves)])
        raise InputError(f"there is no column `{name}`; if it has one for each wave, give --varying {name}={example}")
    return locate([name], header)


def _read(name: str, cells: pd.Series, table: RawTable, source: Source, like: Data | None) -> RawVariable:
    heading, rows = str(cells.name), cells.index.to_numpy()
    mark, codes = decimal_mark([cells], table, source), table.missing_codes(heading, source.missing)
    values, text = parse(cells, mark, codes)
    observed = values[~np.isnan(values)]
    known = next((variable for variable in like.variables if variable.name == name), None) if like else None
    if not (known.categories if known else _is_categorical(name, heading, observed, text, table, source)):
        values = numbers(cells, mark, codes, table)
        fitted = like.values[:, like.variables.index(known)] if like and known else None
        suspected = suspects_among_new(suspect_numbers, values, fitted)
        refuse_codes({heading: suspected}, {heading: values}, rows, table, source)
        return RawVariable(Variable(name), values)
    if (distinct := cells.nunique()) > 2 * MAX_CATEGORIES:
        raise InputError(
            f"column `{heading}` has {distinct:,} different values, and a categorical variable may have "
            f"{MAX_CATEGORIES}; group them or, if they are dates or amounts, write them as plain numbers"
        )
    item = read_item(cells, table, source, new=known is not None)
    if known:
        item = item.among(known.categories, rows, table)
    else:
        refuse_coded([item], rows, table, source)
    numbered = () if item.codes is None else tuple(map(text_of, item.codes))
    return RawVariable(Variable(name, item.categories), np.where(item.answers < 0, np.nan, item.answers), numbered)


def _is_categorical(name: str, heading: str, observed: Array, text: Array, table: RawTable, source: Source) -> bool:
    if position(name, source.continuous) is not None:
        return False
    if any(position(name, list(names)) is not None for names in (source.categorical, source.reference)):
        return True
    if text.any():
        return bool(text.sum() > len(observed) or len(np.unique(observed)) < 10)
    labels = table.labels.get(heading, {})
    return heading in table.orders or (bool(labels) and set(np.unique(observed).tolist()) <= labels.keys())


def _filled(name: str, values: Array, persons: PersonRows, table: RawTable) -> Array:
    """A variable that never changes within a person need stand on only one of their rows."""
    own = pd.Series(values[:, 0]).groupby(persons.person)
    highest = own.transform("max").to_numpy()
    gaps = np.isnan(values[:, 0]) & ~np.isnan(highest)
    if not gaps.any() or (own.transform("min").to_numpy() < highest).any():
        return values
    table.notes.append(f"`{name}` never changes within a person, so their value fills its {gaps.sum():,} empty cells.")
    return highest[:, None]


def complete(columns: list[RawVariable], usable: Array, persons: PersonRows, table: RawTable) -> Array:
    """The (rows, waves) mask `usable` without what lacks a variable. Persons left with nothing count as dropped."""
    for (name, _), values, _ in columns:
        kept = usable & ~np.isnan(values)
        if not kept.any():
            raise InputError(f"nobody who could be fitted has a value of `{name}`")
        staying = persons.having(kept.any(axis=1))
        persons.drop(persons.having(usable.any(axis=1)) & ~staying, f"no value of `{name}`")
        if (lost := usable & ~kept & staying[persons.person, None]).any():
            where = table.rows(persons.rows[lost.any(axis=1)])
            table.notes.append(f"Observations without `{name}` were left out: {lost.sum():,}, in {where}.")
        usable = kept
    return usable.copy()


def settled(
    columns: list[RawVariable], row: Array, wave: Array | int, source: Source, table: RawTable, *, fitted: bool
) -> dict[str, Any]:
    """A data set's `variables` and `values` at the cells that are used. `fitted` variables keep their categories."""
    used = [column._replace(values=column.values[row, wave if column.values.shape[1] > 1 else 0]) for column in columns]
    if not fitted:
        used = [with_reference(column, source) for column in used]
        for name, categories in (column.variable for column in used if column.variable.categories):
            table.notes.append(f"`{name}` is categorical, and its reference is `{categories[0]}`.")
    values = np.column_stack([column.values for column in used]) if used else np.empty((len(row), 0))
    return {"variables": tuple(column.variable for column in used), "values": values}


def with_reference(column: RawVariable, source: Source) -> RawVariable:
    """With only the categories that occur, and the reference first. Refuses a variable that is constant."""
    (name, categories), values, codes = column
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) == 1:
        only = categories[int(distinct[0])] if categories else text_of(distinct[0])
        raise InputError(f"`{name}` is constant among the persons used: every value is `{only}`; leave it out")
    if not categories:
        return column
    order = distinct.astype(int).tolist()
    if (given := position(name, list(source.reference))) is not None:
        chosen = list(source.reference.values())[given]
        spellings = {folded(names[k]): k for names in (codes, categories) if names for k in order}
        if folded(chosen) not in spellings:
            hint = suggestion(chosen, [categories[k] for k in order])
            raise InputError(f"--reference: nobody used has `{chosen}` as their `{name}`; {hint}")
        order.sort(key=lambda k: k != spellings[folded(chosen)])
    renumbered = pd.Series(values).map({old: new for new, old in enumerate(order)}).to_numpy(float)
    return RawVariable(Variable(name, tuple(categories[k] for k in order)), renumbered)
