"""Columns of times or dates, as numbers from a stated origin."""

import re
from datetime import date

import numpy as np
import pandas as pd

from enumix.data.codes import LONG_CODES, declared, numeric, stands_apart
from enumix.data.numbers import is_empty, numbers, refuse_codes
from enumix.data.source import Source
from enumix.data.table import Table, as_text, text_of
from enumix.errors import InputError
from enumix.numerics.arrays import Array

DAYS = {"years": 365.25, "months": 365.25 / 12, "weeks": 7.0, "days": 1.0, "hours": 1 / 24}
EPOCH = date(1970, 1, 1)
LOOKS_LIKE_DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}.*|\d{4}-\d\d|(\d{1,2}[-. ]*)?[A-Za-z]{3,9}[-., ]*(\d{1,2},? )?\d{4}.*"
    r"|\d{1,2}-[A-Za-z]{3}-\d\d|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
)
DAY_FORMATS = (
    *(f"%{a}{gap}%{b}{gap}%{year}" for gap in "/-" for year in "Yy" for a, b in ("dm", "md")),
    *("%d.%m.%Y", "%d.%m.%y", "%Y/%m/%d", "%Y.%m.%d", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y"),
    *(form.replace("%b", month) for form in ("%d %b %Y", "%b %d, %Y", "%b %d %Y", "%b %Y") for month in ("%b", "%B")),
)
FORMATS = ("ISO8601", *(day + clock for clock in ("", " %H:%M", " %H:%M:%S", " %I:%M %p") for day in DAY_FORMATS))


def holds_dates(columns: list[pd.Series], source: Source) -> bool:
    cells = pd.concat([as_text(column.iloc[:1000]) for column in columns])
    filled = cells[~is_empty(cells, source.missing)]
    dates = sum(bool(LOOKS_LIKE_DATE.fullmatch(cell)) for cell in filled)
    return source.date_format is not None or dates > len(filled) / 2


def days(columns: list[pd.Series], table: Table, source: Source) -> Array:
    """(rows, columns): days since 1970, in the one format that all the dates follow."""
    texts = [as_text(column) for column in columns]
    empty = np.concatenate(
        [
            is_empty(text, declared(source.missing, str(column.name)))
            for text, column in zip(texts, columns, strict=True)
        ]
    )
    cells = pd.concat(texts)[~empty]
    codes, distinct = pd.factorize(cells)

    def attempt(values: pd.Index, form: str) -> Array:
        try:
            moments = pd.to_datetime(values, format=form, errors="coerce", utc=True)
        except (ValueError, re.error) as error:
            raise InputError(f"--date-format: {error}") from None
        return ((moments - pd.Timestamp(EPOCH, tz="UTC")) / pd.Timedelta(days=1)).to_numpy()

    forms = [source.date_format] if source.date_format else FORMATS
    read = {form: np.isfinite(attempt(distinct[:200], form)).sum() for form in forms}
    readings = {form: attempt(distinct, form) for form in forms if read[form] == max(read.values())}
    complete = {form: values for form, values in readings.items() if np.isfinite(values).all()}
    if not complete:
        unread = cells[min((np.isnan(values) for values in readings.values()), key=np.sum)[codes]]
        raise InputError(
            f"`{unread.iloc[0]}` is not a date like the others ({table.rows(unread.index)}); correct it, "
            "or give the dates' form with --date-format, such as %d/%m/%Y"
        )
    (form, values), *rivals = complete.items()
    for rival, others in rivals:
        if (differ := values != others).any():
            raise InputError(
                f"`{distinct[differ][0]}` in {table.rows(cells.index[differ[codes]][:1])} may have the day or the "
                f"month first; give --date-format '{form}' or --date-format '{rival}'"
            )
    result = np.full(len(empty), np.nan)
    result[~empty] = values[codes]
    return result.reshape(len(columns), -1).T


def plain_times(columns: list[pd.Series], observed: Array, mark: str, table: Table, source: Source) -> Array:
    """(rows, columns). A general missing-value code counts as a time too, unless it lies far from the others."""
    words = [code for code in source.missing if "=" not in code and not numeric([code])]
    times = {
        str(column.name): numbers(
            column, mark, declared(source.missing, str(column.name), general=False) + words, table
        )
        for column in columns
    }
    used = np.where(observed, np.column_stack(list(times.values())), np.nan)
    general = numeric(declared(source.missing, ""))
    nines = [code for code in LONG_CODES if set(text_of(code)) <= set("-9.")]
    doubtful = [code for code in {*general, *nines} if (used == code).any() and stands_apart(code, used)]
    for code in set(doubtful) & set(general) & set(LONG_CODES):
        used[used == code] = np.nan
    for name, values in zip(times, used.T, strict=True):
        unsure = [code for code in doubtful if code in general and code in values]
        if unsure and unsure[0] not in numeric(declared(source.not_missing, name)):
            pair = f"{name}={text_of(unsure[0])}"
            raise InputError(
                f"column `{name}` holds the missing-value code {text_of(unsure[0])}, which could also be a time; "
                f"add {pair} to --missing, or give --not-missing {pair}"
            )
    refuse_codes(doubtful, dict(zip(times, used.T, strict=True)), columns[0].index.to_numpy(), table, source)
    unused = np.column_stack(list(times.values()))
    return np.where(observed, used, np.where(np.isin(unused, general), np.nan, unused))


def from_origin(time: Array, person: Array, name: str, dates: bool, source: Source) -> tuple[Array, str, Source]:
    """Times counted from the origin, what to call them, and the source with that origin filled in."""
    origin = source.time_origin
    if origin is None and dates:
        origin = date.fromordinal(EPOCH.toordinal() + int(time.min() // 1))
    if origin is None:
        return time, name, source
    if origin == "first":
        first = np.full(person.max() + 1, np.inf)
        np.minimum.at(first, person, time)
        time, name = time - first[person], f"{source.time_unit if dates else name} since the first observation"
    elif isinstance(origin, date) != dates:
        raise InputError(f"--time-origin must be `first` or, like `{name}`, {'a date' if dates else 'a number'}")
    elif isinstance(origin, date):
        time, name = time - (origin - EPOCH).days, f"{source.time_unit} since {origin}"
    elif origin:
        time, name = time - origin, f"{name} {'-' if origin > 0 else '+'} {text_of(abs(origin))}"
    return time / DAYS[source.time_unit] if dates else time, name, source.model_copy(update={"time_origin": origin})
