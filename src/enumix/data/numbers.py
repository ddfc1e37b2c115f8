"""Numbers as people write them: either decimal mark, grouped thousands, and the usual words for a missing value."""

import shlex

import numpy as np
import pandas as pd

from enumix.data.codes import EMPTY_NUMBER, declared, labelled_codes, numeric
from enumix.data.raw import RawTable, text_of
from enumix.data.source import Source
from enumix.errors import InputError, listing
from enumix.numerics.arrays import Array

LARGEST = 1e30
GROUPING = " '\u00a0\u202f\u2009\u2019"
AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


def _pattern(mark: str) -> str:
    other = "," if mark == "." else "."
    return rf"[-+]?((\d+|[1-9]\d{{0,2}}([{other}{GROUPING}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"


def _signed(column: pd.Series) -> pd.Series:
    return column.str.replace("\N{MINUS SIGN}", "-")


def _grouped(column: pd.Series) -> bool:
    """Whether points look as if they group thousands: 1.013 beside 987, say."""
    pointed = column.str.contains(".", regex=False) & (column != ".")
    if not pointed.any() or not column[pointed].str.fullmatch(AMBIGUOUS).all():
        return False
    return column[column.str.fullmatch(r"[1-8]\d\d|9[0-8]\d")].nunique() > 2


def decimal_mark(columns: list[pd.Series], table: RawTable, source: Source) -> str:
    """The mark that the numbers show. Where they all could be read either way, as 1,250 can, the user must say."""
    texts = [column for column in columns if column.dtype != float]
    if source.decimal or not texts:
        return source.decimal or "."
    cells = _signed(pd.concat(texts))
    if not table.semicolons and not cells.str.contains(",", regex=False).any() and not any(map(_grouped, texts)):
        return "."
    point, comma = (cells.str.fullmatch(_pattern(mark)).to_numpy() for mark in ".,")
    unclear = cells[cells.str.fullmatch(AMBIGUOUS)]
    if (point != comma).any():
        mark = "," if (comma & ~point).sum() > (point & ~comma).sum() else "."
    elif unclear.empty:
        mark = "."
    elif table.semicolons and unclear.str.contains(",", regex=False).all():
        mark = ","
    else:
        raise InputError(
            f"`{unclear.iloc[0]}` in {table.rows(unclear.index[:1])} may have decimals or thousands; "
            "give the decimal mark with --decimal , or --decimal ."
        )
    if mark == ",":
        table.notes.append("Numbers were read with a decimal comma.")
    return mark


def parse(column: pd.Series, mark: str, codes: list[str]) -> tuple[Array, Array]:
    """The numbers, NaN where a cell is missing or holds text, and a mask of the cells that hold text."""
    if column.dtype == float:
        values, text = column.to_numpy(copy=True), np.zeros(len(column), dtype=bool)
    else:
        cells = _signed(column)
        valid = cells.str.fullmatch(_pattern(mark)).to_numpy()
        digits = cells[valid].str.replace(f"[{',' if mark == '.' else '.'}{GROUPING}]", "", regex=True)
        values, text = np.full(len(cells), np.nan), ~valid
        values[valid] = digits.str.replace(",", ".").astype(float)
        text[~valid] = ~is_empty(cells[~valid], codes)
    values[np.isin(values, numeric(codes))] = np.nan
    return values, text


def is_empty(cells: pd.Series, codes: list[str]) -> Array:
    lower = cells.str.lower()
    return (lower.str.fullmatch(f"(?:{EMPTY_NUMBER})") | lower.isin([code.lower() for code in codes])).to_numpy()


def numbers(column: pd.Series, mark: str, codes: list[str], table: RawTable) -> Array:
    """A column that must hold numbers."""
    values, text = parse(column, mark, codes)
    if text.any() and np.isnan(values).all():
        shown = listing((f"`{value[:30]}`" for value in column[text].unique()), 4)
        raise InputError(
            f"column `{column.name}` must hold numbers, but has only text: {shown}; replace each by its number"
        )
    if text.any():
        raise text_among_numbers(column[text], table)
    if column.dtype != float:
        table.count_missing_words(column[np.isnan(values)])
    huge = np.abs(values) > LARGEST
    if huge.any():
        raise InputError(
            f"column `{column.name}` holds {values[huge][0]:g} in {table.rows(column.index[huge])}, "
            "which is no measurement; correct those cells or empty them"
        )
    return values


def text_among_numbers(cells: pd.Series, table: RawTable, otherwise: str = "") -> InputError:
    shown = listing((f"`{value[:30]}`" for value in cells.unique()), 4)
    return InputError(
        f"column `{cells.name}` has text where numbers belong: {shown} in {table.rows(cells.index)}; correct those "
        f"cells, delete a {table.unit} that is not data or, if a value means missing, give it with --missing{otherwise}"
    )


def refuse_codes(
    suspected: dict[str, list[float]],
    columns: dict[str, Array],
    rows: Array,
    table: RawTable,
    source: Source,
    *,
    measured: bool = True,
) -> None:
    """Stop at each column's suspected or labelled missing-value codes, unless the user has called them real."""
    hits, labels = dict[str, Array](), dict[float, str]()
    for name, values in columns.items():
        own = table.labels.get(name, {})
        codes = suspected[name] + labelled_codes(values, own, measured=measured)
        hit = np.isin(values, codes) & ~np.isin(values, numeric(declared(source.not_missing, name)))
        if hit.any():
            hits[name], labels = hit, labels | own
    if not hits:
        return
    found = np.unique(np.concatenate([columns[name][hit] for name, hit in hits.items()])).tolist()
    shown = [f"{text_of(code)} ({labels[code]})" if code in labels else text_of(code) for code in found]
    rest = {name: values[~hits[name]] if name in hits else values for name, values in columns.items()}
    if any(np.isin(values, found).any() for values in rest.values()):  # real elsewhere, so each names its column
        flag = ",".join(f"{name}={text_of(code)}" for name in hits for code in np.unique(columns[name][hits[name]]))
    else:
        flag = ",".join(map(text_of, found))
    others = np.concatenate([rest[name][~np.isnan(rest[name])] for name in hits])
    beside = f", where the other values run from {others.min():g} to {others.max():g}" if len(others) else ""
    verdict = "looks like a missing-value code" if len(found) == 1 else "look like missing-value codes"
    count = sum(hit.sum() for hit in hits.values())
    raise InputError(
        f"{listing(shown, 20)} {verdict}"
        f": {count:,} {'cell' if count == 1 else 'cells'} of {listing(f'`{name}`' for name in hits)} "
        f"({table.rows(rows[np.any(list(hits.values()), axis=0)], 5)}){beside}; give --missing={shlex.quote(flag)}, "
        f"or --not-missing={shlex.quote(flag)} if the values are real"
    )
