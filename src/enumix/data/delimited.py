"""Text files: CSV in any dialect, and columns apart by spaces, as Mplus has them."""

import csv
import io
import math
from collections.abc import Iterator
from itertools import batched, chain, islice, pairwise
from pathlib import Path

import charset_normalizer
import pandas as pd

from enumix.data.limits import within
from enumix.data.names import NUMBER, given_names, header_of, matches
from enumix.data.raw import HEAD_ROWS, RawTable
from enumix.data.source import Source
from enumix.errors import InputError

SEPARATORS = (";", "\t", ",", "|", " ")  # a semicolon first, because decimal commas may stand between semicolons
SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel and statistical programs write

type Rows = Iterator[tuple[int, list[str]]]


def read_delimited(path: Path, source: Source) -> RawTable:
    content = path.read_bytes()
    within("rows", content.count(b"\n") - 1)
    encoding = source.encoding or _encoding(content)
    notes = (
        []
        if source.encoding or encoding == "utf_8"
        else [f"The text was read as {encoding.replace('_', '-')}; --encoding names another."]
    )
    source = source.model_copy(update={"encoding": "utf-8-sig" if encoding == "utf_8" else encoding})
    separator = _separator(content, source)
    head = list(islice(_rows(content, source, separator), (source.header_row or 0) + HEAD_ROWS))
    start, header = header_of(source, head, "line")
    while not header[-1]:
        header.pop()
    body = [row for number, row in head if number > start and row]
    if separator in " \t" and not source.names and all(len(row) == len(header) + 1 and row[-1] for row in body):
        header.insert(0, "")  # R's write.table gives its row names no heading

    def fetch(positions: list[int]) -> list[pd.Series]:
        rows = _records(_closed(_rows(content, source, separator), separator), start, header, bool(source.names))
        parts = [
            pd.DataFrame({k: [row[k] for _, row in batch] for k in positions}, [n for n, _ in batch], dtype="str")
            for batch in batched(rows, max(1, 20_000 // len(header)))
        ]
        if not parts:
            raise InputError("there are no data below the header")
        frame = pd.concat(parts)
        return [frame[k].str.strip() for k in positions]

    table = RawTable(header, fetch, "line", semicolons=separator == ";", notes=notes)
    table.note_header(start)
    return table


def _encoding(content: bytes) -> str:
    found = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf, enable_fallback=False)
    if not found:
        raise InputError("this is not text in a usual encoding; save it as UTF-8 CSV, or give --encoding")
    return min((name for match in found for name in match.could_be_from_charset), key=ENCODINGS.index)


def _rows(content: bytes, source: Source, separator: str) -> Rows:
    """Each row, with the number of the line on which it begins."""
    number = 1
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding=source.encoding, newline="")
        lines = (line.replace("\t", " ").strip() for line in text) if separator == " " else text
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for row in reader:
            yield number, row
            number = reader.line_num + 1
    except UnicodeError:
        raise InputError(f"this is not {source.encoding} text; save it as UTF-8, or give --encoding") from None
    except LookupError:
        raise InputError(f"--encoding: there is no text encoding `{source.encoding}`") from None
    except csv.Error:
        raise _unclosed(number) from None


def _separator(content: bytes, source: Source) -> str:
    """The one that brings out the columns asked for."""
    if source.separator is not None:
        separator = SPELLED.get(source.separator, source.separator)
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError("--separator takes one character, `tab` or `space`")
        return separator
    width = len(given_names(source))

    def merit(separator: str) -> tuple[int, ...]:
        rows = [row for _, row in islice(_rows(content, source, separator), HEAD_ROWS) if row]
        split = sum(len(row) > 1 for row in rows)
        if width:
            found = sum(len(row) >= width and not "".join(row[width:]).strip() for row in rows)
        else:
            found = max((matches(source, row)[1] for row in rows), default=0)
        return found, 0 if found else split

    return max(SEPARATORS, key=merit)


def _closed(rows: Rows, separator: str) -> Rows:
    """The same rows, unless a stray quotation mark has drawn whole lines of data into one cell."""
    for (number, row), (following, _) in pairwise(chain(rows, [(0, [])])):
        if following != number + 1:
            inner = (line for cell in row for line in cell.splitlines()[1:])
            if any(_is_record(line.split(separator), len(row)) for line in inner):
                raise _unclosed(number)
        yield number, row


def _is_record(cells: list[str], width: int) -> bool:
    return len(cells) >= max(2, width) and any(cell and NUMBER.fullmatch(cell) for cell in cells)


def _unclosed(number: int) -> InputError:
    return InputError(f"line {number} opens a quotation mark that is never closed")


def _records(rows: Rows, start: int, header: list[str], named: bool) -> Rows:
    """The rows below the header, each as wide as it."""
    width = len(header)
    for number, row in rows:
        if number <= start or row == header:
            continue
        if len(row) < width or (len(row) > width and "".join(row[width:]).strip()):
            if not "".join(row).strip(" \t\x1a") or row[0].startswith("#"):
                continue
            raise InputError(_ragged(number, row, width, named))
        yield number, row


def _ragged(number: int, row: list[str], width: int, named: bool) -> str:
    if named:
        remedy = "--names must name every column, and each person or observation must have one line"
    elif len(row) > width:
        remedy = "put quotation marks around a value that holds the separator, such as a decimal comma"
    else:
        remedy = "complete the line, or delete it if it is not data"
    shown = " ".join(row)[:40]
    return f"line {number} (`{shown}`) has {len(row)} values for {width} column names; {remedy}"
