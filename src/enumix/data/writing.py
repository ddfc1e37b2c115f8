"""Writing files whole or not at all, and tables whose text stays text in a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from enumix.errors import InputError

FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.]*(e[+-]?\d+)?$)", re.IGNORECASE)


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the name `path` only once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.partial.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_new_csv(path: Path) -> None:
    """Refuse an `--out` that would cost the user a file, or that promises another format."""
    if path.exists():
        raise InputError(f"{path} exists already; name another file with --out")
    if path.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"the table is written as CSV, so give --out {path.with_suffix('.csv')}")


def inert(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. All other text stays as it is."""
    return f"'{text}" if FORMULA.match(text) else text


def write_csv(path: Path, columns: Mapping[str, Any]) -> None:
    """Write named columns, or a data frame, as UTF-8 CSV. NaN and None become empty cells."""
    with whole(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(inert(str(name)) for name in columns)
        writer.writerows(zip(*(_cells(columns[name]) for name in columns), strict=True))


def _cells(column: Any) -> list[Any]:
    if hasattr(column, "isna"):
        column = column.astype(object).where(~column.isna(), None)
    values = column.tolist() if hasattr(column, "tolist") else column
    return [inert(value) if isinstance(value, str) else value if value == value else None for value in values]
