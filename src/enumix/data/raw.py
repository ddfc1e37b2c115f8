"""What every file format is read into: named columns of numbers or text, whose rows keep their place in the file."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from enumix.data.codes import declared, numeric
from enumix.data.names import folded
from enumix.errors import InputError, listing

HEAD_ROWS = 100  # how far down a header is looked for


@dataclass
class RawTable:
    """`fetch` reads the columns at some positions. Each is float or text, indexed by the row's number in the file."""

    header: list[str]
    fetch: Callable[[list[int]], list[pd.Series]]
    unit: str = "row"
    labels: dict[str, dict[Any, str]] = field(default_factory=dict)  # per column, the names of coded values
    orders: dict[str, list[str]] = field(default_factory=dict)  # per column, its categories in their declared order
    semicolons: bool = False  # such a file usually has decimal commas
    notes: list[str] = field(default_factory=list)
    missing_words: Counter[str] = field(default_factory=Counter)  # how many cells held `NA` and its like

    def rows(self, numbers: Iterable[int], limit: int = 8) -> str:
        """`line 3`, or `lines 3, 8 and 9`."""
        distinct = np.unique(np.asarray(numbers))
        return f"{self.unit}{'s' if len(distinct) > 1 else ''} {listing(distinct, limit)}"

    def missing_codes(self, column: str, codes: list[str]) -> list[str]:
        """The codes declared for a column, and the values whose labels are among them."""
        own = declared(codes, column)
        labelled = self.labels.get(column, {}).items()
        return own + [text_of(code) for code, label in labelled if folded(label) in map(folded, own)]

    def count_missing_words(self, cells: pd.Series) -> None:
        """Record text cells that were taken as missing."""
        words = cells[cells != ""].value_counts()
        self.missing_words.update({str(word): int(count) for word, count in words.items() if not numeric([str(word)])})

    def all_notes(self) -> list[str]:
        words = [f"`{word}` ({count:,} cell{'s' * (count > 1)})" for word, count in self.missing_words.most_common()]
        return [*self.notes, f"These were read as missing values: {listing(words, 20)}."] if words else self.notes

    def note_header(self, number: int) -> None:
        if number > 1:
            names = listing(filter(None, self.header))
            self.notes.append(f"The header was taken from {self.unit} {number} ({names}); what is above was skipped.")


def damaged(error: Exception, kind: str) -> InputError:
    return InputError(f"this cannot be read as {kind} ({error}); save it again, or give it its format's extension")


def text_of(value: Any) -> str:
    """A cell as its owner would have typed it: the number 1 is `1`, not `1.0`."""
    if isinstance(value, float | np.floating):
        whole = value.is_integer() and -1e18 < value < 1e18
        return f"{value:z.0f}" if whole else "" if value != value else str(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, datetime | date):
        return value.isoformat().removesuffix("T00:00:00")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def as_text(column: pd.Series) -> pd.Series:
    """Without surrounding space; a missing cell is empty."""
    if not isinstance(column.dtype, pd.StringDtype):
        if column.dtype == object:
            column = column.map(text_of)
        else:
            codes, values = pd.factorize(column)
            column = pd.Series(np.array([*map(text_of, values), ""], dtype=object)[codes], column.index)
    return column.astype("str").fillna("").str.strip()


def plain(column: pd.Series) -> pd.Series:
    """A column of any type as numbers, where they lose nothing, or else as text."""
    kind = column.dtype.kind
    if kind == "f" and column.dtype.itemsize < 8:  # 30.13 in single precision should not become 30.129999
        return pd.Series(column.to_numpy(np.float32, na_value=np.nan).astype(str).astype(float), column.index)
    if kind == "f" or (kind in "iu" and not (column.abs() >= 2**53).any()):
        return pd.Series(column.to_numpy(float, na_value=np.nan), column.index)
    return as_text(column)
