"""Opening a file of any supported format, or a data frame, as a table."""

from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from enumix.data.delimited import read_delimited
from enumix.data.limits import within
from enumix.data.names import folded, given_names, header_of, matches
from enumix.data.source import Source
from enumix.data.table import HEAD_ROWS, Table, plain, text_of
from enumix.errors import InputError, listing, suggestion

UNREAD = {
    (".rds", ".rdata", ".rda"): "write it from R with write.csv()",
    (".zip", ".gz", ".bz2", ".xz", ".7z"): "unpack it first",
    (".json", ".jsonl", ".numbers", ".pdf", ".docx", ".pkl", ".feather", ".mat"): "save the table as CSV",
}


def open_table(path: Path, source: Source) -> Table:
    if not path.exists():
        raise InputError("there is no such file")
    if path.is_dir():
        raise InputError("this is a folder; name the data file")
    within("bytes", path.stat().st_size)
    suffix = path.suffix.lower()
    for suffixes, remedy in UNREAD.items():
        if suffix in suffixes:
            raise InputError(f"{suffix} files are not read; {remedy}")
    return READERS.get(suffix, read_delimited)(path, source)


def from_frame(frame: pd.DataFrame, source: Source) -> Table:
    """A named index counts as columns. Rows are numbered from 1."""
    within("rows", len(frame))
    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame.columns])
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    header = _renamed([text_of(name).strip() for name in frame.columns], source)
    orders = {
        name: list(map(text_of, dtype.categories))
        for name, dtype in zip(header, frame.dtypes, strict=True)
        if isinstance(dtype, pd.CategoricalDtype)
    }
    return Table(header, lambda positions: [plain(frame.iloc[:, k]) for k in positions], orders=orders)


def _renamed(header: list[str], source: Source) -> list[str]:
    names = given_names(source) or header
    if len(names) != len(header):
        raise InputError(f"--names gives {len(names)} names for {len(header)} columns")
    return names


def _damaged(error: Exception, kind: str) -> InputError:
    return InputError(f"this cannot be read as {kind} ({error}); save it again, or give it its format's extension")


def read_parquet(path: Path, source: Source) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path)
        within("rows", file.metadata.num_rows)
        return from_frame(file.read().to_pandas(integer_object_nulls=True), source)
    except pa.ArrowException as error:
        raise _damaged(error, "Parquet") from None


def read_statistical(path: Path, source: Source) -> Table:
    """SPSS, Stata or SAS. Values that the file declares missing are missing, and labels do not replace numbers."""
    import pyreadstat

    suffix = path.suffix.lower()[1:].replace("zsav", "sav").replace("xpt", "xport")

    def load(**options: Any) -> tuple[pd.DataFrame, Any]:
        encoding = {"encoding": source.encoding} if source.encoding and suffix != "por" else {}
        try:
            return getattr(pyreadstat, f"read_{suffix}")(path, **encoding, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise _damaged(error, f"a {path.suffix} file") from None

    _, about = load(metadataonly=True)
    within("rows", about.number_rows or 0)

    def fetch(positions: list[int]) -> list[pd.Series]:
        names = [about.column_names[k] for k in positions]
        frame, _ = load(usecols=names)
        frame.index += 1
        single = {name: np.float32 for name in names if about.readstat_variable_types[name] == "float"}
        return [plain(column) for _, column in frame.astype(single)[names].items()]

    header = _renamed(about.column_names, source)
    labels = [about.variable_value_labels.get(name, {}) for name in about.column_names]
    return Table(header, fetch, labels=dict(zip(header, labels, strict=True)))


def read_workbook(path: Path, source: Source) -> Table:
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_path(path)
        load = cache(partial(book.get_sheet_by_name, load_merged_cells=False))
        sheets = [about.name for about in book.sheets_metadata if about.typ == calamine.SheetTypeEnum.WorkSheet]
        name = _sheet(sheets, source, lambda name: load(name).to_python(False, HEAD_ROWS))
        sheet = load(name)
        within("cells to fit", (sheet.total_height + 1) * (sheet.total_width + 1))
        cells: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except calamine.CalamineError as error:
        raise _damaged(error, "a workbook") from None
    head = islice(enumerate(cells, 1), (source.header_row or 0) + HEAD_ROWS)
    start, header = header_of(source, ((number, list(map(text_of, row))) for number, row in head), "row")
    _renamed(cells[0], source)
    index = pd.RangeIndex(start + 1, len(cells) + 1)

    def fetch(positions: list[int]) -> list[pd.Series]:
        columns = ([getattr(row[k], "value", row[k]) for row in cells[start:]] for k in positions)  # errors, as shown
        return [plain(pd.Series([None if cell == "" else cell for cell in column], index)) for column in columns]

    table = Table(header, fetch, notes=[f"The sheet `{name}` was read."] if len(sheets) > 1 else [])
    table.note_header(start)
    return table


def _sheet(sheets: list[str], source: Source, head: Callable[[str], list[list[Any]]]) -> str:
    """The sheet that was named, or else the one that holds the columns."""
    if not sheets:
        raise InputError("the workbook has no sheet of data")
    if source.sheet is not None:
        known = {str(k): name for k, name in enumerate(sheets, 1)} | {folded(name): name for name in sheets}
        if folded(source.sheet) not in known:
            raise InputError(f"there is no sheet `{source.sheet}`; {suggestion(source.sheet, sheets)}")
        return known[folded(source.sheet)]
    if len(sheets) == 1:
        return sheets[0]
    merit = {
        name: max((matches(source, list(map(text_of, row))) for row in head(name)), default=(False, 0))
        for name in sheets
    }
    holding = [name for name in sheets if merit[name][0]]
    if len(holding) > 1:
        raise InputError(f"the sheets {listing(holding)} all hold these columns; choose one with --sheet")
    return max(sheets, key=merit.__getitem__)


READERS: dict[str, Callable[[Path, Source], Table]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"), read_statistical),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
}
