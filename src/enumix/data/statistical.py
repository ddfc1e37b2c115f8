"""SPSS, Stata and SAS files. Values that a file declares missing are missing, and labels do not replace numbers."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from enumix.data.limits import within
from enumix.data.names import renamed
from enumix.data.raw import RawTable, damaged, plain
from enumix.data.source import Source

DAY = 86_400
SAS_DATES = (
    r"DATE|DAY|DDMMYY|MMDDYY|YYMM|MMYY|YYMON|YYQ|YYWEEK|MONYY|MONNAME|MONTH|YEAR|QTR|JUL|DOWNAME|WEEK|WORDDAT|NLDATE"
    r"|EURDF|(E|B|IS)8601DA"
)
# Per program: the moment that it counts from, and the seconds in one unit under each kind of display format.
CALENDARS: dict[str, tuple[str, dict[str, float]]] = {
    "SPSS": ("1582-10-14", {r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS": 1}),
    "Stata": ("1960-01-01", {r"%-?t[cC]": 1e-3, r"%-?t?d": DAY}),
    "SAS": ("1960-01-01", {r"DATETIME|DATEAMPM|MDYAMPM|DT|NLDATM|EURDFDT|(E|B|IS)8601(D[TZNX]|LX)": 1, SAS_DATES: DAY}),
}
STATA_PERIODS = {"m": 12, "q": 4, "h": 2}  # in a year


def read_statistical(path: Path, source: Source, kind: str, program: str) -> RawTable:
    """`kind` is pyreadstat's name for the format."""

    def load(**options: Any) -> tuple[pd.DataFrame, Any]:
        encoding = {"encoding": source.encoding} if source.encoding and kind != "por" else {}
        try:
            return getattr(pyreadstat, f"read_{kind}")(path, **encoding, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise damaged(error, f"a {path.suffix} file") from None

    _, about = load(metadataonly=True)
    within("rows", about.number_rows or 0)

    def fetch(positions: list[int]) -> list[pd.Series]:
        within("cells to fit", (about.number_rows or 0) * (len(positions) - 1))
        names = [about.column_names[k] for k in positions]
        frame, _ = load(usecols=names, disable_datetime_conversion=True)  # It knows only some formats of dates.
        frame.index += 1
        single = {name: np.float32 for name in names if about.readstat_variable_types[name] == "float"}
        return [
            plain(_dated(column, about.original_variable_types[name] or "", program))
            for name, column in frame.astype(single)[names].items()
        ]

    header = renamed(about.column_names, source)
    labels = [about.variable_value_labels.get(name, {}) for name in about.column_names]
    return RawTable(header, fetch, labels=dict(zip(header, labels, strict=True)))


def _dated(column: pd.Series, form: str, program: str) -> pd.Series:
    """The column as moments, if its display format says that it holds them."""
    epoch, units = CALENDARS[program]
    unit = next((seconds for pattern, seconds in units.items() if re.match(pattern, form)), None)
    period = re.match(r"%-?t([wmqh])", form)
    if (unit is None and period is None) or pd.api.types.infer_dtype(column) == "string":
        return column
    values = column.to_numpy(float, na_value=np.nan)
    if np.nanmax(np.abs(values), initial=0) * (unit or 183 * DAY) > 2e11:  # beyond the year 8000, so no date
        return column
    if period is None:
        moments = np.datetime64(epoch, "s") + np.round(values * unit).astype("timedelta64[s]")
    elif period[1] == "w":
        years, weeks = np.divmod(values, 52)
        moments = np.datetime64("1960") + years.astype("timedelta64[Y]") + (7 * weeks).astype("timedelta64[D]")
    else:
        moments = np.datetime64("1960-01") + (values * 12 / STATA_PERIODS[period[1]]).astype("timedelta64[M]")
    return pd.Series(moments.astype("datetime64[s]"), column.index)
