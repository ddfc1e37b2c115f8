"""A result in about one screen of plain text. The rest is in the report."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from enumix.api.contents import Contents
from enumix.data.source import Accounting
from enumix.errors import listing
from enumix.report import terminal
from enumix.report.advice import as_typed
from enumix.report.table import Table
from enumix.report.terminal import aligned, paragraph
from enumix.report.text import counted

MOST_CAUTIONS = 3
MOST_ODDS = 10  # rows
SPARED = ("Adjusted BIC", "AIC", "LMR p", "DIC", "WAIC", "Parameters", "Log-likelihood")  # in turn, for lack of room


class Summary(str):
    """Text that a notebook or a prompt shows as it is, without quotes."""

    def __repr__(self) -> str:
        return str(self)


def account(accounting: Accounting, *, as_flags: bool = False) -> str:
    """Who was read, who was dropped, and how the table was understood."""
    notes = [f"Dropped, {reason}: {listing(names, 12)}." for reason, names in accounting.dropped.items()]
    notes += [as_typed(note, as_flags=as_flags) for note in accounting.notes]
    return "\n".join([paragraph(accounting.describe()), *(paragraph(note, "- ") for note in notes)])


def findings(result: Contents, *, as_flags: bool = False) -> str:
    """The counts compared, the classes themselves, the cautions about them, and last the answer."""
    from enumix.report.fit.counts import enumeration_table
    from enumix.report.fit.tables import classes_table, predictors_table

    report = result.report
    counts = _narrowed(enumeration_table(result.enumeration, result.chosen, brief=True))
    if search := result.enumeration.search:
        tried = len({row.model for row in search.rows})
        counts = replace(counts, title=f"{counts.title} for the model chosen among {tried}: {search.model}")
    parts = ["\n".join([aligned(counts), *_failures(result)])]
    if view := report.view:
        odds = predictors_table(view)
        parts += [
            aligned(classes_table(view)),
            aligned(odds) if odds and len(odds.rows) <= MOST_ODDS else "",
            _cautions([as_typed(each, as_flags=as_flags) for each in view.cautions]),
        ]
    answer = (result.recommendation, report.choice_in_words, report.sensitivity_in_words)
    parts += [paragraph(as_typed(text, as_flags=as_flags)) for text in answer]
    return "\n\n".join(filter(None, parts))


def whereabouts(folder: Path) -> str:
    return f"The report is {folder / 'report.html'}, with the write-up and the tables beside it."


def _narrowed(table: Table) -> Table:
    """Without as many of the lesser columns as must go for the rest to stand side by side."""
    for heading in SPARED:
        if terminal.width(table) > terminal.room():
            kept = [place for place, column in enumerate(table.columns) if column.heading != heading]
            rows = [[row[place] for place in kept] for row in table.rows]
            table = replace(table, columns=[table.columns[place] for place in kept], rows=rows)
    return table


def _failures(result: Contents) -> list[str]:
    counts = defaultdict(list)
    for count, solution in result.solutions.items():
        if solution.failure:
            counts[solution.failure.rstrip(".")].append(count)
    return [
        paragraph(f"{listing(own)} {'class' if own == [1] else 'classes'} could not be fitted: {reason}.", "- ")
        for reason, own in counts.items()
    ]


def _cautions(cautions: list[str]) -> str:
    shown = cautions if len(cautions) <= MOST_CAUTIONS else cautions[: MOST_CAUTIONS - 1]
    if rest := len(cautions) - len(shown):
        shown = [*shown, f"The report has {counted(rest, 'more caution')}."]
    return "\n".join(["Read this solution with care:", *(paragraph(text, "- ") for text in shown)]) if shown else ""
