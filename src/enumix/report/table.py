"""A table of text that renders as HTML, LaTeX and Word. Cells hold plain text, and each format escapes it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby
from math import isnan, nan
from pathlib import Path
from typing import Self

from enumix.report.text import latex, number

ROWS_ON_A_PAGE = 28

_PREAMBLE = r"""\documentclass{article}
% Names in a script other than Latin need XeLaTeX or LuaLaTeX, and \setmainfont with a font that has it.
\usepackage{iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\else\usepackage{fontspec}\fi
\usepackage[margin=1.5cm,landscape]{geometry}
\usepackage{booktabs,longtable}
"""


class Strong(str):
    """A cell that is set in bold, such as the best value of its column."""


def numbers(values: Iterable[float | None], decimals: int, *, best: bool = False) -> list[str]:
    """A column's cells. With `best`, the smallest of several is bold."""
    floats = [nan if value is None else float(value) for value in values]
    known = [value for value in floats if not isnan(value)]
    marked = min(known) if best and len(known) > 1 else nan
    return [Strong(number(value, decimals)) if value == marked else number(value, decimals) for value in floats]


@dataclass(frozen=True)
class Column:
    heading: str
    numeric: bool = True  # set flush right and never wrapped
    group: str = ""  # a heading above this column and its neighbours of the same group


@dataclass(frozen=True)
class Table:
    """A row with one cell, in a table with more columns, is a subheading."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[str]]
    note: str = ""
    highlight: int | None = None  # the row that a page marks out

    @classmethod
    def of_columns(
        cls, title: str, columns: Mapping[Column, Sequence[str]], note: str = "", highlight: int | None = None
    ) -> Self:
        return cls(title, list(columns), list(zip(*columns.values(), strict=True)), note, highlight)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The upper headings, each with the columns that it spans; empty if there are none."""
        spans = [(group, len(list(members))) for group, members in groupby(self.columns, lambda column: column.group)]
        return spans if any(group for group, _ in spans) else []

    @property
    def fits_a_page(self) -> bool:
        """Such a table is never split over two."""
        return len(self.rows) <= ROWS_ON_A_PAGE

    def is_subheading(self, row: Sequence[str]) -> bool:
        return len(row) == 1 < len(self.columns)

    def widths(self) -> list[int]:
        """Each column's longest cell, or its heading's longest word, in characters."""
        body = [row for row in self.rows if not self.is_subheading(row)]
        return [
            max([1, *map(len, column.heading.split(" ")), *(len(row[index]) for row in body)])
            for index, column in enumerate(self.columns)
        ]

    def ems(self, wrapped: int = 14, character: float = 0.64) -> list[float]:
        """The room that each column needs if text wraps at so many characters, each of so many ems.

        A page or a document shrinks a wide table's type to fit.
        """
        sizes = zip(self.columns, self.widths(), strict=True)
        widths = [width if column.numeric else min(width, wrapped) for column, width in sizes]
        above = [max(map(len, group.split(" "))) / span for group, span in self.groups for _ in range(span)]
        return [1.2 + character * max(pair) for pair in zip(widths, above or widths, strict=True)]

    def __html__(self) -> str:
        """Jinja calls this, so `{{ table }}` is enough in a template."""
        head = ""
        if self.groups:
            spans = (f'<th colspan="{span}" class="group">{escape(group)}</th>' for group, span in self.groups)
            head = f"<tr>{''.join(spans)}</tr>"
        head += f"<tr>{self._html_cells('th', [column.heading for column in self.columns])}</tr>"
        body = "\n".join(
            f'<tr><th colspan="{len(self.columns)}" class="subheading">{escape(row[0])}</th></tr>'
            if self.is_subheading(row)
            else f"<tr{' class="chosen"' * (index == self.highlight)}>{self._html_cells('td', row)}</tr>"
            for index, row in enumerate(self.rows)
        )
        note = f'<p class="note">{escape(self.note)}</p>' if self.note else ""
        return (
            f'<figure class="table"><figcaption>{escape(self.title)}</figcaption><div class="scroll">'
            f'<table style="--ems: {sum(self.ems()):.0f}"><thead>{head}</thead><tbody>\n{body}\n</tbody></table>'
            f"</div>{note}</figure>"
        )

    _repr_html_ = __html__

    def _html_cells(self, tag: str, cells: Sequence[str]) -> str:
        return "".join(
            f"<{tag}{' class="number"' * column.numeric}>"
            f"{f'<b>{escape(cell)}</b>' if isinstance(cell, Strong) else escape(cell)}</{tag}>"
            for column, cell in zip(self.columns, cells, strict=True)
        )

    def latex(self) -> str:
        """A `longtable` with `booktabs` rules, so that a long table runs on over pages."""
        lines = [rf"\begin{{longtable}}{{{self._latex_columns()}}}", rf"\caption{{{latex(self.title)}}} \\"]
        head = [r"\toprule"]
        if self.groups:
            head.append(" & ".join(rf"\multicolumn{{{n}}}{{c}}{{{latex(group)}}}" for group, n in self.groups) + r" \\")
        head += [" & ".join(latex(column.heading) for column in self.columns) + r" \\", r"\midrule"]
        lines += [*head, r"\endfirsthead", *head, r"\endhead"]
        for row in self.rows:
            if self.is_subheading(row):
                lines.append(rf"\multicolumn{{{len(self.columns)}}}{{l}}{{\emph{{{latex(row[0])}}}}} \\*")
            else:
                cells = (rf"\textbf{{{latex(cell)}}}" if isinstance(cell, Strong) else latex(cell) for cell in row)
                lines.append(" & ".join(cells) + r" \\" + "*" * self.fits_a_page)
        lines += [r"\bottomrule", r"\end{longtable}"]
        if self.note:
            lines.append(rf"\noindent\emph{{Note.}} {latex(self.note)}\par")
        return "\n".join([r"\begingroup\footnotesize\setlength{\tabcolsep}{4pt}", *lines, r"\endgroup", ""])

    def _latex_columns(self) -> str:
        """Text columns wrap once they are long."""
        return "".join(
            "r" if column.numeric else "l" if width <= 30 else r"p{0.28\linewidth}"
            for column, width in zip(self.columns, self.widths(), strict=True)
        )


def write_latex(tables: Sequence[Table], path: Path) -> None:
    """A document that compiles as it is, and whose tables can be copied out one by one."""
    body = "\n".join(table.latex() for table in tables)
    path.write_text(f"{_PREAMBLE}\\begin{{document}}\n\n{body}\n\\end{{document}}\n", encoding="utf-8")
