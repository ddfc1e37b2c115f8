"""A result as plain text, for the terminal."""

import shutil
import textwrap
from itertools import zip_longest
from typing import TYPE_CHECKING

from enumix.data.source import Accounting
from enumix.errors import listing
from enumix.report.table import Table
from enumix.report.text import ABSENT, MINUS, counted, printable

if TYPE_CHECKING:
    from enumix.api.result import Result

ASCII = str.maketrans({MINUS: "-", ABSENT: "-", "\N{GREEK CAPITAL LETTER DELTA}": "d"})


def paragraph(text: str, bullet: str = "") -> str:
    width = max(60, min(shutil.get_terminal_size((120, 0)).columns, 120))
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def account(accounting: Accounting) -> str:
    """Who was read, who was dropped, and how the table was understood."""
    dropped = [f"Dropped, {reason}: {listing(names, 12)}." for reason, names in accounting.dropped.items()]
    return "\n".join([paragraph(accounting.describe()), *(paragraph(n, "- ") for n in dropped + accounting.notes)])


def findings(result: "Result") -> str:
    """The enumeration table, the doubts, the conditional criteria apart, and the recommendation."""
    from enumix.report.fit.tables import enumeration_table

    parts = []
    for each in filter(None, (result, result.robust)):
        parts += [aligned(enumeration_table(each.enumeration)), _doubts(each)]
    parts.append(paragraph(result.recommendation))
    return "\n\n".join(filter(None, parts))


def aligned(table: Table) -> str:
    """Headings wrap to the width of their columns. A star marks the highlighted row."""
    rows = [[printable(cell).translate(ASCII) for cell in row] for row in table.rows]
    widths = table.widths()
    headings = [textwrap.wrap(column.heading, width) for column, width in zip(table.columns, widths, strict=True)]
    top = list(zip_longest(*(reversed(lines) for lines in headings), fillvalue=""))[::-1]
    lines = [
        "  ".join(
            cell.rjust(width) if column.numeric else cell.ljust(width)
            for cell, column, width in zip(row, table.columns, widths, strict=False)
        ).rstrip()
        for row in (*top, *rows)
    ]
    marked = [("* " if k - len(top) == table.highlight else "  ") + line for k, line in enumerate(lines)]
    return "\n".join([table.title, *marked])


def _doubts(result: "Result") -> str:
    return "\n".join(
        paragraph(f"{counted(count, 'class')}: {flag.message}", "- ")
        for count, solution in result.solutions.items()
        for flag in solution.flags
    )
