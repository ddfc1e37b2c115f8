"""What a study prints when it ends."""

from enumix.report.study.analysis_tables import search_tables
from enumix.report.study.cautions import cautions
from enumix.report.study.fit_tables import convergence_table
from enumix.report.study.recovery_tables import recovery_table
from enumix.report.study.results import Results
from enumix.report.study.tables import commonest_table, correct_table, summary_lines
from enumix.report.table import Table
from enumix.report.terminal import aligned, paragraph


def headline(results: Results) -> str:
    """The one table that best answers the study's question, those of any search, and the cautions."""
    warnings = [paragraph(text, "Caution: ") for text in cautions(results)]
    return "\n\n".join([*map(as_text, (_main_table(results), *search_tables(results))), *warnings])


def _main_table(results: Results) -> Table:
    if results.judged:
        return correct_table(results, summary_lines(results), errors=False)
    if results.choosing:
        return commonest_table(results)
    shares = results.recovery[results.recovery["parameter"] == "share"]
    if len(shares):
        return recovery_table(results, shares, "Recovery of the class shares", brief=True)
    return convergence_table(results)


def as_text(table: Table) -> str:
    """With its note. Each group of columns is a block of its own, beside the columns that have no group."""
    blocks = []
    for group in dict.fromkeys(column.group for column in table.columns if column.group):
        own = [index for index, column in enumerate(table.columns) if column.group in ("", group)]
        rows = [[row[index] for index in own] for row in table.rows]
        blocks.append(aligned(Table(f"{group}:", [table.columns[index] for index in own], rows)))
    body = [paragraph(table.title), *blocks] if blocks else [aligned(table)]
    return "\n\n".join([*body, paragraph(table.note)]).rstrip()
