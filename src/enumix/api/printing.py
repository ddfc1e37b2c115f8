"""A result as plain text, for the terminal."""

import shutil
import textwrap
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from enumix.data.source import Accounting
from enumix.enumeration.results import Solution
from enumix.errors import listing
from enumix.report.table import Table
from enumix.report.text import ABSENT, MINUS, printable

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
    """The conditional criteria apart, then the enumeration table with its doubts, and last the recommendation."""
    from enumix.report.fit import tables

    enumeration, parts = result.enumeration, []
    if conditional := tables.conditional_table(enumeration):
        parts.append(f"{aligned(conditional)}\n{paragraph(conditional.note)}")
    parts += [aligned(tables.enumeration_table(enumeration)), _doubts(enumeration.solutions)]
    if tests := tables.tests_table(enumeration):
        parts.append(aligned(tests))
    return "\n\n".join(
        filter(None, [*parts, *map(paragraph, (result.recommendation, result.report.sensitivity_in_words))])
    )


def aligned(table: Table) -> str:
    """A star marks the highlighted row. Columns that the terminal has no room for follow in a block of their own."""
    rows = [[printable(cell).translate(ASCII) for cell in row] for row in table.rows]
    table = replace(table, rows=rows)
    headings = [
        textwrap.wrap(column.heading.translate(ASCII), width)
        for column, width in zip(table.columns, table.widths(), strict=True)
    ]
    depth = max(map(len, headings))
    first, *others = (
        [(cell.rjust if column.numeric else cell.ljust)(width) for cell in [*[""] * (depth - len(top)), *top, *cells]]
        for column, width, top, *cells in zip(table.columns, table.widths(), headings, *rows, strict=True)
    )
    stub = [("* " if k - depth == table.highlight else "  ") + cell for k, cell in enumerate(first)]
    blocks, room = [stub], shutil.get_terminal_size((200, 0)).columns
    for column in others:
        if len(blocks[-1][0]) + len(column[0]) + 2 > room:
            blocks.append(stub)
        blocks[-1] = [f"{line}  {cell}" for line, cell in zip(blocks[-1], column, strict=True)]
    groups = [group.lower() for group, _ in table.groups if group]
    body = "\n\n".join("\n".join(filter(None, map(str.rstrip, block))) for block in blocks)
    return f"{table.title}{f' ({listing(groups)})' * bool(groups)}\n{body}"


def _doubts(solutions: Mapping[int, Solution]) -> str:
    """Each failure and flag once, with the counts that it concerns."""
    counts = defaultdict(list)
    for count, solution in solutions.items():
        for message in [f"Not fitted: {solution.failure}"] if solution.failure else [f.message for f in solution.flags]:
            counts[message].append(count)
    return "\n".join(
        paragraph(f"{listing(concerned)} {'class' if concerned == [1] else 'classes'}: {message}", "- ")
        for message, concerned in counts.items()
    )
