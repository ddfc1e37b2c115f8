"""Paragraphs and tables as plain text."""

import shutil
import textwrap
from dataclasses import replace

from enumix.report.table import Table
from enumix.report.text import ABSENT, DELTA, MINUS, printable

WIDTH = 100
ASCII = str.maketrans({MINUS: "-", ABSENT: "-", DELTA: "d"})


def room() -> int:
    return max(60, min(shutil.get_terminal_size((WIDTH, 0)).columns, WIDTH))


def paragraph(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        printable(text).replace(MINUS, "-"),
        room(),
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def width(table: Table) -> int:
    """Of the table in one block."""
    return sum(table.widths()) + 2 * len(table.columns)


def aligned(table: Table) -> str:
    """A star marks the highlighted row. Columns that the terminal has no room for follow in a block of their own."""
    rows = [[printable(cell).translate(ASCII) for cell in row] for row in table.rows]
    subheadings = {place: row[0] for place, row in enumerate(rows) if table.is_subheading(row)}
    rows = [[""] * len(table.columns) if place in subheadings else row for place, row in enumerate(rows)]
    table = replace(table, rows=rows)
    headings = [
        textwrap.wrap(printable(column.heading).translate(ASCII), size, break_on_hyphens=False)
        for column, size in zip(table.columns, table.widths(), strict=True)
    ]
    depth = max(map(len, headings))
    first, *others = (
        [(cell.rjust if column.numeric else cell.ljust)(size) for cell in [*[""] * (depth - len(top)), *top, *cells]]
        for column, size, top, *cells in zip(table.columns, table.widths(), headings, *rows, strict=True)
    )
    stub = [("* " if k - depth == table.highlight else "  ") + cell for k, cell in enumerate(first)]
    blocks = [stub]
    for column in others:
        if len(blocks[-1][0]) + len(column[0]) + 2 > room():
            blocks.append(stub)
        blocks[-1] = [f"{line}  {cell}" for line, cell in zip(blocks[-1], column, strict=True)]
    for block in blocks:
        for place, text in subheadings.items():
            block[depth + place] = paragraph(text)
    body = "\n\n".join("\n".join(filter(None, map(str.rstrip, block))) for block in blocks)
    return f"{paragraph(table.title)}\n{body}"
