"""Tables of how a study's fits went: convergence, flags, entropy and effective draws."""

from enumix.report.study.results import Results
from enumix.report.table import Column, Strong, Table
from enumix.report.text import number

MAX_ROWS = 1200


def convergence_table(results: Results) -> Table:
    counts = ["fits", "converged", "restarted", "unconverged", "failed", "dropped"]
    totals = results.table("convergence").groupby("classes")[counts].sum()
    columns = [Column(name.capitalize()) for name in ("classes", *counts)]
    return Table("Fits by number of classes", columns, [[f"{count:,}" for count in row] for row in totals.itertuples()])


def trouble_table(results: Results) -> Table:
    """Only the conditions and class counts that had any."""
    table = results.table("convergence")
    table = table[table[["unconverged", "failed", "dropped"]].any(axis="columns")]
    columns = [Column("Condition", numeric=False)]
    columns += [Column(name.capitalize()) for name in ("classes", "fits", "unconverged", "failed", "dropped")]
    rows = [
        [row.condition, *(f"{getattr(row, column.heading.lower()):,}" for column in columns[1:]), row.failure]
        for row in table.itertuples()
    ]
    columns.append(Column("Commonest reason for failure", numeric=False))
    return Table("Where fits did not converge or failed", columns, rows, "fits.parquet has each fit's seed and reason.")


def solutions_table(results: Results, *, true_count: bool) -> Table:
    """By condition, at the true count or at every count."""
    whole = results.at_true_count("diagnostics") if true_count else results.table("diagnostics")
    table, flags = whole.head(MAX_ROWS), dict[tuple[str, int], list[str]]()
    for row in results.table("flags").sort_values("flagged_fits", ascending=False, kind="stable").itertuples():
        flags.setdefault((row.condition, row.classes), []).append(f"{row.flag.replace('_', ' ')} {row.flagged_fits:,}")

    def numbers(key: str, decimals: int, scale: float = 1) -> list[str]:
        return [number(scale * value, decimals) for value in table[key]]

    columns = {
        Column("Condition", numeric=False): [results.naming.conditions[name] for name in table["condition"]],
        Column("Classes"): numbers("classes", 0),
        Column("Fits"): numbers("completed_fits", 0),
        Column("Improper"): [Strong(f"{count:,}") if count else "0" for count in table["improper_fits"]],
    }
    for key, column, decimals, scale in (
        ("accuracy", Column("Classified rightly (%)"), 0, 100),
        ("median_entropy", Column("Median", group="Entropy"), 2, 1),
        ("least_entropy", Column("Least", group="Entropy"), 2, 1),
        ("median_effective_draws", Column("Median", group="Effective draws"), 0, 1),
        ("least_effective_draws", Column("Least", group="Effective draws"), 0, 1),
    ):
        if table[key].notna().any():
            columns[column] = numbers(key, decimals, scale)
    keys = zip(table["condition"], table["classes"], strict=True)
    columns[Column("Fits with each flag", numeric=False)] = [", ".join(flags.get(key, ["none"])) for key in keys]
    note = (
        "A solution is improper if it did not converge, has a class that is empty, vanishing, tiny, collapsed, "
        "unstable or another's twin, has a singular covariance or a runaway parameter, or has no standard errors. That "
        "is usual with too many classes."
        + " A fit's effective draws are those of its worst parameter." * int(table["least_effective_draws"].any())
        + f" diagnostics.csv has {len(whole) - len(table):,} more rows." * (len(whole) > len(table))
    )
    return Table.of_columns(f"The solutions {'with the true count' if true_count else 'at every count'}", columns, note)
