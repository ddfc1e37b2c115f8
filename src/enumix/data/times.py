"""Columns of times or dates, as numbers from a stated origin."""

import re
import shlex
from datetime import date

import numpy as np
import pandas as pd

from enumix.data.codes import LONG_CODES, declared, numeric, stands_apart
from enumix.data.limits import MAX_CATEGORIES
from enumix.data.names import folded
from enumix.data.numbers import decimal_mark, is_empty, numbers, parse, refuse_codes
from enumix.data.raw import RawTable, as_text, text_of
from enumix.data.source import Source
from enumix.errors import InputError, listing
from enumix.numerics.arrays import Array

DAYS = {"years": 365.25, "months": 365.25 / 12, "weeks": 7.0, "days": 1.0, "hours": 1 / 24}
EPOCH = date(1970, 1, 1)
EXCEL_EPOCH = date(1899, 12, 30)
DAY_NUMBERS = "may be Excel's day numbers; if so, give --date-format excel"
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


def days(columns: list[pd.Series], table: RawTable, source: Source) -> Array:
    """(rows, columns): days since 1970, in the one format that all the dates follow."""
    if source.date_format == "excel":
        mark = decimal_mark(columns, table, source)
        serials = [numbers(column, mark, declared(source.missing, str(column.name)), table) for column in columns]
        return np.column_stack(serials) - (EPOCH - EXCEL_EPOCH).days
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


def plain_times(columns: list[pd.Series], observed: Array, mark: str, table: RawTable, source: Source) -> Array:
    """(rows, columns). A general missing-value code counts as a time too, unless it lies far from the others."""
    words = [code for code in source.missing if "=" not in code and not numeric([code])]
    _refuse_labels(columns, observed, mark, words)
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
    refuse_codes(
        dict.fromkeys(times, doubtful),
        dict(zip(times, used.T, strict=True)),
        columns[0].index.to_numpy(),
        table,
        source,
    )
    unused = np.column_stack(list(times.values()))
    return np.where(observed, used, np.where(np.isin(unused, general), np.nan, unused))


def _refuse_labels(columns: list[pd.Series], observed: Array, mark: str, codes: list[str]) -> None:
    """For a few labels such as `baseline` in place of times, show the flag that gives each its time."""
    cells = pd.concat(
        [as_text(column[seen]) for column, seen in zip(columns, observed.T, strict=True) if column.dtype != float]
        or [pd.Series(dtype="str")]
    )
    values, text = parse(cells, mark, codes)
    labels = cells[text | ~np.isnan(values)].unique().tolist()
    if text.sum() <= 0.1 * len(cells) or len(labels) > MAX_CATEGORIES:
        return
    parts = [re.split(r"(\d+(?:\.\d+)?)", re.sub(r"_arm_\d+$", "", label)) for label in labels]
    times = [part[1] if len(part) == 3 else "0" for part in parts]
    one_unit = len({(part[0], part[2]) for part in parts if len(part) == 3}) == 1 and len(set(times)) == len(times)
    example = ",".join(f"{label}={times[k] if one_unit else k}" for k, label in enumerate(labels))
    raise InputError(
        f"column `{columns[0].name}` holds labels where times belong; give each its time, after checking these: "
        f"--time-labels {shlex.quote(example)}"
    )


def labelled_times(columns: list[pd.Series], observed: Array, table: RawTable, source: Source) -> Array:
    """(rows, columns): the time that the user gave each label."""
    known = {folded(label): time for label, time in source.time_labels.items()}
    times = []
    for column, seen in zip(columns, observed.T, strict=True):
        cells = as_text(column)
        times.append(cells.map({label: known.get(folded(label)) for label in cells.unique()}).to_numpy(float))
        unknown = cells[seen & np.isnan(times[-1]) & ~is_empty(cells, declared(source.missing, str(column.name)))]
        if len(unknown):
            raise InputError(
                f"--time-labels gives no time for {listing(f'`{label[:60]}`' for label in unknown.unique())} "
                f"({table.rows(unknown.index, 4)}); add it or, to leave those rows out, name it in --missing"
            )
    return np.column_stack(times)


def like_day_numbers(time: Array) -> bool:
    """Whether they lie where Excel counts the days from 1927 to 2119."""
    return bool(np.nanmin(time, initial=np.inf) > 10_000 and np.nanmax(time, initial=0) < 80_000)


def refuse_unit(time: Array) -> None:
    """A unit that was given for plain numbers would be ignored."""
    remedy = f"these {DAY_NUMBERS}" if like_day_numbers(time) else "leave it out"
    raise InputError(f"--time-unit applies to dates, but the times are plain numbers; {remedy}")


def from_origin(time: Array, person: Array, name: str, dates: bool, source: Source) -> tuple[Array, str, Source]:
    """Times counted from the origin, what to call them, and the source with that origin filled in."""
    origin, unit = source.time_origin, source.time_unit or "years"
    if origin is None and dates:
        origin = date.fromordinal(EPOCH.toordinal() + int(time.min() // 1))
    if origin is None:
        return time, name, source
    if origin == "first":
        first = np.full(person.max() + 1, np.inf)
        np.minimum.at(first, person, time)
        time, name = time - first[person], f"{unit if dates else name} since the first observation"
    elif isinstance(origin, date) != dates:
        raise InputError(f"--time-origin must be `first` or, like `{name}`, {'a date' if dates else 'a number'}")
    elif isinstance(origin, date):
        time, name = time - (origin - EPOCH).days, f"{unit} since {origin}"
    elif origin:
        time, name = time - origin, f"{name} {'-' if origin > 0 else '+'} {text_of(abs(origin))}"
    return time / DAYS[unit] if dates else time, name, source.model_copy(update={"time_origin": origin})
