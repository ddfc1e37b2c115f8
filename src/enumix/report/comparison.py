"""Several fits of the same data in one table, and in words."""

from collections.abc import Sequence
from math import isnan

from enumix.enumeration.comparison import Compared
from enumix.errors import listing
from enumix.report.table import Column, Table, numbers
from enumix.report.text import DELTA, counted, number, with_error


def comparison_table(rows: Sequence[Compared]) -> Table:
    """Each fit's counts under a subheading that names it."""
    values = dict(zip(Compared._fields, zip(*rows, strict=True), strict=True))
    columns = {Column("Classes"): numbers(values["classes"], 0), Column("Parameters"): numbers(values["parameters"], 0)}
    if not all(map(isnan, values["bic"])):
        columns[Column("Log-likelihood")] = numbers(values["log_likelihood"], 2)
        columns[Column("BIC")] = numbers(values["bic"], 1, best=True)
    if not all(map(isnan, values["loo"])):
        columns[Column("LOO")] = numbers(values["loo"], 1, best=True)
        columns[Column(f"{DELTA}LOO (SE)")] = [with_error(row.loo_difference, row.loo_difference_se) for row in rows]
    columns[Column("Entropy")] = numbers(values["entropy"], 2)
    columns[Column("Within its fit", numeric=False)] = ["recommended" * row.recommended for row in rows]
    body: list[Sequence[str]] = []
    for place, (row, *cells) in enumerate(zip(rows, *columns.values(), strict=True)):
        body += [[_name(row)]] * (place == 0 or row.fit != rows[place - 1].fit) + [cells]
    note = f"Smaller is better. {DELTA}LOO is the distance from the best row, with its standard error."
    return Table("Models of the same data", list(columns), body, note if Column("LOO") in columns else "")


def comparison_in_words(rows: Sequence[Compared], classes: int | None = None) -> str:
    """Each other fit's recommended solution against the first fit's, or against its solution with so many classes."""
    first, *others = (row for row in rows if row.recommended)
    first = next((row for row in rows if (row.fit, row.classes) == (first.fit, classes)), first)
    key = "bic" if any(isnan(row.loo) for row in (first, *others)) else "loo"
    gaps = [getattr(row, key) - getattr(first, key) for row in others]
    parts = [
        f"{_name(row)} favoured {counted(row.classes, 'class')}, with a {key.upper()} "
        f"{number(abs(gap), 1)} {'higher' if gap >= 0 else 'lower'}"
        for row, gap in zip(others, gaps, strict=True)
    ]
    return f"Against the {first.classes}-class solution of {_name(first)}, {listing(parts, 20)}."


def _name(row: Compared) -> str:
    return f"{row.fit} ({row.model})" if row.model else row.fit
