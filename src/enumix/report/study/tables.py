"""A study's tables, as its page and the terminal show them."""

import textwrap
from collections.abc import Iterator, Sequence

import pandas as pd

from enumix.report.study.results import Method, Results, label, significant
from enumix.report.table import Column, Strong, Table
from enumix.report.text import ABSENT, counted, decimals_for, number, percent, printable
from enumix.study.summary.correct import SCOPE
from enumix.study.summary.selection import METHOD

MAX_RECOVERY_ROWS = 4000

type Lines = dict[tuple[str, str, str], str]  # each row's heading, by its scope, factor and name


def headline(results: Results) -> str:
    """The one table that best answers the study's question, for a terminal."""
    return as_text(_main_table(results))


def _main_table(results: Results) -> Table:
    if results.judged:
        return correct_table(results, summary_lines(results), errors=False)
    if results.choosing:
        return commonest_table(results)
    shares = results.recovery[results.recovery["parameter"] == "share"]
    if len(shares):
        return recovery_table(shares, "Recovery of the class shares", by_condition=True)
    return convergence_table(results)


def condition_lines(results: Results) -> Lines:
    return {("condition", "", condition.name): condition.name for condition in results.judged}


def summary_lines(results: Results) -> Lines:
    """The conditions or, where they are many, the levels; then the average of them all."""
    lines = condition_lines(results)
    if results.averaged:
        lines = {group.key: f"{group.key[1]}: {group.words[0]}" for row in results.rows for group in row.groups}
    if len(results.judged) == len(results.study.conditions) > 1:
        lines["study", "", results.study.name] = "All conditions"
    return lines


def _method_columns(first: str, methods: Sequence[Method]) -> list[Column]:
    return [Column(first, numeric=False), *(Column(label(name), group=side.capitalize()) for side, name in methods)]


def _grid(cells: dict[tuple, str], lines: Lines, methods: Sequence[Method]) -> list[list[str]]:
    return [[words, *(cells.get((*key, *method), ABSENT) for method in methods)] for key, words in lines.items()]


def _keys(table: pd.DataFrame) -> Iterator[tuple]:
    return zip(*(table[key].tolist() for key in (*SCOPE, *METHOD)), strict=True)


def _with_error(value: float, error: float, decimals: int, error_decimals: int) -> str:
    return number(value, decimals) + ("" if pd.isna(error) else f" ({number(error, error_decimals)})")


def _points(rate: float, mcse: float) -> str:
    """In percentage points. Only an error that is below one point gets a decimal, so that a row fits a page."""
    return _with_error(100 * rate, 100 * mcse, 0, int(0 < mcse < 0.0095))


def correct_table(results: Results, lines: Lines, *, errors: bool = True) -> Table:
    table = results.correct
    best = table["correct"] == table.groupby(SCOPE)["correct"].transform("max")
    cells: dict[tuple, str] = {}
    for key, rate, mcse, leads in zip(_keys(table), table["correct"], table["mcse"], best, strict=True):
        text = _points(rate, mcse) if errors else number(100 * rate, 0)
        cells[key] = Strong(text) if leads and rate else text
    largest = max((mcse for key, mcse in zip(_keys(table), table["mcse"], strict=True) if key[:3] in lines), default=0)
    note = "Monte Carlo errors are in brackets, and each row's best rate is bold."
    if not errors:
        note = f"The largest Monte Carlo error is {100 * largest:.1f} points." if largest else ""
    return Table(
        "Percent of replicates in which the right number of classes was chosen",
        _method_columns("Condition", results.methods),
        _grid(cells, lines, results.methods),
        f"{note} {results.left_out}".strip(),
    )


def difference_table(results: Results) -> Table:
    table, methods = results.differences, results.methods[:-1]
    cells: dict[tuple, str] = {}
    for key, row in zip(_keys(table), table.itertuples(), strict=True):
        text = _points(row.difference, row.mcse)
        cells[key] = Strong(text) if row.lower > 0 or row.upper < 0 else text
    return Table(
        f"Each criterion's percent right, less that of {results.reference[1]} on the same data",
        _method_columns("Condition", methods),
        _grid(cells, summary_lines(results), methods),
        "Monte Carlo errors of the paired differences are in brackets. Bold marks a 95% interval that excludes 0, "
        f"with no allowance for the number of comparisons. comparisons.csv has every pair. {results.left_out}",
    )


def commonest_table(results: Results) -> Table:
    """For data whose true number of classes is not known."""
    rates = results.rates.dropna(subset="rate")
    rates = rates.loc[rates.groupby(["condition", *METHOD])["rate"].idxmax()]
    cells = {
        ("condition", "", row.condition, row.likelihood, row.criterion): f"{row.classes}"
        + (f" ({percent(row.rate)})" if row.replicates > 1 else "")
        for row in rates.itertuples()
    }
    lines = {("condition", "", condition.name): condition.name for condition in results.choosing}
    several = any(condition.replicates > 1 for condition in results.choosing)
    title = "The number of classes chosen" + (" most often" if several else "")
    columns = _method_columns("Condition", results.methods)
    return Table(title, columns, _grid(cells, lines, results.methods), results.left_out)


def shares_table(results: Results) -> Table:
    """The numbers behind Figure 2."""
    parts: dict[tuple, list[str]] = {}
    for row in results.rates.itertuples():
        key = ("condition", "", row.condition, row.likelihood, row.criterion)
        parts.setdefault(key, []).append(number(100 * row.rate, 0))
    lines = {
        ("condition", "", each.name): f"{each.name} ({'/'.join(map(str, each.classes))})" for each in results.choosing
    }
    rows = _grid({key: "/".join(shares) for key, shares in parts.items()}, lines, results.methods)
    columns = _method_columns("Condition (classes)", results.methods)
    return Table("Percent of replicates that chose each number of classes", columns, rows, results.left_out)


def convergence_table(results: Results) -> Table:
    counts = ["fits", "converged", "restarted", "unconverged", "failed", "dropped"]
    totals = results.convergence.groupby("classes")[counts].sum()
    columns = [Column(name.capitalize()) for name in ("classes", *counts)]
    return Table("Fits by number of classes", columns, [[f"{count:,}" for count in row] for row in totals.itertuples()])


def trouble_table(results: Results) -> Table:
    """Only the conditions and class counts that had any."""
    table = results.convergence[results.convergence[["unconverged", "failed", "dropped"]].any(axis="columns")]
    columns = [Column("Condition", numeric=False)]
    columns += [Column(name.capitalize()) for name in ("classes", "fits", "unconverged", "failed", "dropped")]
    rows = [
        [row.condition, *(f"{getattr(row, column.heading.lower()):,}" for column in columns[1:]), row.failure]
        for row in table.itertuples()
    ]
    columns.append(Column("Commonest reason for failure", numeric=False))
    return Table("Where fits did not converge or failed", columns, rows, "fits.parquet has each fit's seed and reason.")


def recovery_tables(results: Results) -> list[tuple[str, Table]]:
    """One for each condition, with a line that sums it up. A page holds only so many rows."""
    tables = []
    shown = results.recovery["condition"].head(MAX_RECOVERY_ROWS)
    for name, rows in results.recovery[results.recovery["condition"].isin(shown)].groupby("condition", sort=False):
        first = rows.iloc[0]
        accuracy = _with_error(100 * first["accuracy"], 100 * first["accuracy_mcse"], 1, 1)
        summary = f"{name}: {counted(first['replicates'], 'replicate')}, percent classified rightly {accuracy}"
        tables.append((summary, recovery_table(rows, f"Recovery in {name}")))
    return tables


def recovery_table(table: pd.DataFrame, title: str, *, by_condition: bool = False) -> Table:
    measures = {"bias": "Bias", "empirical_se": "Empirical SE", "model_se": "Model SE", "rmse": "RMSE"}
    measures |= {"width": "Interval width"}
    rows = []
    for row in table.to_dict("records"):
        decimals = decimals_for(row["rmse"])
        rows.append(
            [
                row["condition" if by_condition else "parameter"],
                str(row["class"]),
                significant(row["truth"]) if abs(row["truth"]) < 0.01 else number(row["truth"], decimals),
                *(_with_error(row[key], row[f"{key}_mcse"], decimals, decimals) for key in measures),
                _points(row["coverage"], row["coverage_mcse"]),
            ]
        )
    columns = [Column("Condition" if by_condition else "Parameter", numeric=False)]
    columns += map(Column, ["Class", "Truth", *measures.values(), "Coverage (%)"])
    left_out = table.groupby("condition")[["failed", "unconverged", "dropped"]].first().sum()
    note = "Monte Carlo errors are in brackets. Fits with the true count: " + ", ".join(
        f"{count:,} {kind}" for kind, count in left_out.items()
    )
    return Table(title, columns, rows, f"{note}.")


def as_text(table: Table) -> str:
    """Aligned columns, each heading a word a line."""
    widths = table.widths()

    def line(cells: Sequence[str]) -> str:
        parts = zip(map(printable, cells), table.columns, widths, strict=True)
        return "  ".join(f"{cell:{'>' if column.numeric else '<'}{width}}" for cell, column, width in parts).rstrip()

    headings = [textwrap.wrap(column.heading, width) for column, width in zip(table.columns, widths, strict=True)]
    depth = max(map(len, headings))
    lines = [line(cells) for cells in zip(*([""] * (depth - len(words)) + words for words in headings), strict=True)]
    spans, first = [], 0
    for group, span in table.groups:
        width = sum(widths[first : first + span]) + 2 * (span - 1)
        spans.append(f" {group} ".center(width, "-") if group else " " * width)
        first += span
    lines = [table.title, "", *(["  ".join(spans)] if spans else []), *lines, *map(line, table.rows)]
    return "\n".join([*lines, "", textwrap.fill(table.note, 100)]).rstrip()
