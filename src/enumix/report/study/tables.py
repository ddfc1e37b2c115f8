"""Tables of how the methods choose a number of classes."""

from collections.abc import Iterator, Sequence

import pandas as pd

from enumix.report.study.results import REFERENCE, Method, Results, points
from enumix.report.table import Column, Strong, Table
from enumix.report.text import ABSENT, number, percent
from enumix.study.design import Condition
from enumix.study.summary.correct import SCOPE
from enumix.study.summary.selection import METHOD

PAIRED = (
    "Monte Carlo errors of the paired differences are in brackets. Bold marks a 95% interval that excludes 0, with no "
    "allowance for the number of comparisons."
)

type Lines = dict[tuple[str, str, str], str]  # each row's heading, by its scope, factor and name


def condition_lines(results: Results, conditions: Sequence[Condition]) -> Lines:
    return {("condition", "", each.name): results.naming.conditions[each.name] for each in conditions}


def summary_lines(results: Results) -> Lines:
    """The conditions or, where they are many, the levels; then the average of them all."""
    lines = condition_lines(results, results.judged)
    if results.layout.averaged:
        lines = {group.key: results.of_level(group) for group in results.layout.groups}
    if len(results.judged) == len(results.study.conditions) > 1:
        lines["study", "", results.study.name] = "All conditions"
    return lines


def method_columns(results: Results, first: str, methods: Sequence[Method]) -> list[Column]:
    columns = (Column(results.naming.criterion(name), group=side.capitalize()) for side, name in methods)
    return [Column(first, numeric=False), *columns]


def _grid(cells: dict[tuple, str], lines: Lines, methods: Sequence[Method]) -> list[list[str]]:
    return [[words, *(cells.get((*key, *method), ABSENT) for method in methods)] for key, words in lines.items()]


def _keys(table: pd.DataFrame) -> Iterator[tuple]:
    return zip(*(table[key].tolist() for key in (*SCOPE, *METHOD)), strict=True)


def correct_table(results: Results, lines: Lines, *, errors: bool = True) -> Table:
    table = results.correct[pd.MultiIndex.from_frame(results.correct[METHOD]).isin(results.methods)]
    best = table["correct"] == table.groupby(SCOPE)["correct"].transform("max")
    cells: dict[tuple, str] = {}
    for key, rate, mcse, leads in zip(_keys(table), table["correct"], table["mcse"], best, strict=True):
        text = points(rate, mcse) if errors else number(100 * rate, 0)
        cells[key] = Strong(text) if leads and rate else text
    largest = max((mcse for key, mcse in zip(_keys(table), table["mcse"], strict=True) if key[:3] in lines), default=0)
    note = "Monte Carlo errors are in brackets, unless all replicates agreed. Each row's best rate is bold."
    if not errors:
        note = f"The largest Monte Carlo error is {100 * largest:.1f} points." if largest else ""
    return Table(
        "Percent of replicates in which the right number of classes was chosen",
        method_columns(results, "Condition", results.methods),
        _grid(cells, lines, results.methods),
        f"{note} {results.left_out}".strip(),
    )


def difference_table(results: Results) -> Table:
    table, methods = results.differences, [method for method in results.methods if method != REFERENCE]
    cells: dict[tuple, str] = {}
    for key, row in zip(_keys(table), table.itertuples(), strict=True):
        text = points(row.difference, row.mcse)
        cells[key] = Strong(text) if row.lower > 0 or row.upper < 0 else text
    return Table(
        f"Each criterion's percent right, less that of {results.naming.criterion(REFERENCE[1])} on the same data",
        method_columns(results, "Condition", methods),
        _grid(cells, summary_lines(results), methods),
        f"{PAIRED} comparisons.csv has every pair. {results.left_out}",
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
    lines = condition_lines(results, results.choosing)
    several = any(condition.replicates > 1 for condition in results.choosing)
    title = "The number of classes chosen" + (" most often" if several else "")
    columns = method_columns(results, "Condition", results.methods)
    return Table(title, columns, _grid(cells, lines, results.methods), results.left_out)


def shares_table(results: Results) -> Table:
    """The numbers behind Figure 2."""
    parts: dict[tuple, list[str]] = {}
    for row in results.rates.itertuples():
        key = ("condition", "", row.condition, row.likelihood, row.criterion)
        parts.setdefault(key, []).append(number(100 * row.rate, 0))
    lines = {
        ("condition", "", each.name): f"{results.naming.conditions[each.name]} ({'/'.join(map(str, each.classes))})"
        for each in results.choosing
    }
    rows = _grid({key: "/".join(shares) for key, shares in parts.items()}, lines, results.methods)
    columns = method_columns(results, "Condition (classes)", results.methods)
    return Table("Percent of replicates that chose each number of classes", columns, rows, results.left_out)
