"""Excel and OpenDocument workbooks."""

from collections.abc import Callable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import python_calamine as calamine

from enumix.data import sheet_sizes
from enumix.data.limits import within
from enumix.data.names import folded, header_of, matches, renamed
from enumix.data.raw import HEAD_ROWS, RawTable, damaged, plain, text_of
from enumix.data.source import Source
from enumix.errors import InputError, listing, suggestion


def read_workbook(path: Path, source: Source) -> RawTable:
    try:
        sheet_sizes.check_workbook(path)
        book = calamine.CalamineWorkbook.from_path(path)

        @cache
        def load(name: str) -> tuple[calamine.CalamineSheet, dict[int, list[int]]]:
            uncomputed = sheet_sizes.check_sheet(path, name)
            return book.get_sheet_by_name(name, load_merged_cells=False), uncomputed

        sheets = [about.name for about in book.sheets_metadata if about.typ == calamine.SheetTypeEnum.WorkSheet]
        name = _sheet(sheets, source, lambda name: load(name)[0].to_python(False, HEAD_ROWS))
        sheet, uncomputed = load(name)
        within("cells in a sheet", (sheet.total_height + 1) * (sheet.total_width + 1))
        cells: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except (calamine.CalamineError, *sheet_sizes.DAMAGE) as error:
        raise damaged(error, "a workbook") from None
    head = islice(enumerate(cells, 1), (source.header_row or 0) + HEAD_ROWS)
    start, header = header_of(source, ((number, list(map(text_of, row))) for number, row in head), "row")
    renamed(cells[0], source)
    index = pd.RangeIndex(start + 1, len(cells) + 1)

    def fetch(positions: list[int]) -> list[pd.Series]:
        for k in positions:
            if rows := [row for row in uncomputed.get(k, ()) if row > start]:
                raise InputError(
                    f"column `{header[k]}` has formulas whose values are not stored in the file ({table.rows(rows, 4)})"
                    "; open the workbook in Excel or LibreOffice and save it, so that they are computed"
                )
        columns = ([getattr(row[k], "value", row[k]) for row in cells[start:]] for k in positions)  # errors, as shown
        return [plain(pd.Series([None if cell == "" else cell for cell in column], index)) for column in columns]

    table = RawTable(header, fetch, notes=[f"The sheet `{name}` was read."] if len(sheets) > 1 else [])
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
    try:
        merit = {
            name: max((matches(source, list(map(text_of, row))) for row in head(name)), default=(False, 0))
            for name in sheets
        }
    except InputError as error:
        raise InputError(f"{error}; if the data are on another sheet, name it with --sheet") from None
    holding = [name for name in sheets if merit[name][0]]
    if len(holding) > 1:
        raise InputError(f"the sheets {listing(holding)} all hold these columns; choose one with --sheet")
    return max(sheets, key=merit.__getitem__)
