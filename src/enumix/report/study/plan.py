"""A plan's table, verdict and figure."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from enumix.report.study.naming import label
from enumix.report.style import MUTED, colour, marker, new_figure, print_style
from enumix.report.table import Column, Table
from enumix.report.text import number, percent
from enumix.study.planning import needed
from enumix.study.summary.errors import Z


def plan_summary(table: pd.DataFrame, criterion: str, note: str) -> Table:
    def percents(key: str, decimals: int = 0) -> list[str]:
        return [number(100 * value, decimals) for value in table[key]]

    columns = {Column("Design", numeric=False): list(table["design"])} if table["design"].any() else {}
    columns |= {
        Column("N"): [f"{size:,}" for size in table["n"]],
        Column("Too few (%)"): percents("too_few"),
        Column("Right (%)"): percents("correct"),
        Column("Too many (%)"): percents("too_many"),
        Column("Error"): percents("mcse", 1),
        Column("Classified rightly (%)"): percents("accuracy"),
        Column("Share RMSE"): [number(value, 3) for value in table["share_rmse"]],
        Column("Coverage (%)"): percents("coverage"),
    }
    note = (
        f"The choice is that of {label(criterion)}, and Error is the Monte Carlo error of its right choices. The last "
        f"three columns describe the fit with the true count. {note}"
    )
    return Table.of_columns("The chance of finding the right number of classes", columns, note)


def verdicts(table: pd.DataFrame, rate: float) -> Iterator[str]:
    """For each design, the sample size that reaches the rate."""
    goal = f"{100 * rate:g}%"
    for design, rows in table.groupby("design", sort=False):
        answer, largest = needed(rows, rate), rows.iloc[-1]
        if answer.smallest is None:
            words = f"No size tried reaches {goal}: N = {largest['n']:,} gives {percent(largest['correct'])}."
        else:
            words = f"N = {answer.smallest:,} is the smallest size tried that reaches {goal}"
            words += f"; by interpolation, about {answer.between:,} would." if answer.between else "."
            if answer.assured is None:
                words += " No size reaches it beyond Monte Carlo error."
            elif answer.assured > answer.smallest:
                words += f" N = {answer.assured:,} reaches it beyond Monte Carlo error."
            words += " A larger size falls short again." * answer.falls_back
        yield f"{design}: {words}" if design else words


@print_style()
def plan_figure(table: pd.DataFrame, criterion: str, rate: float, note: str) -> Figure:
    designs = table["design"].nunique()
    figure = new_figure(3.0 + 0.2 * (designs // 3))
    choice, classified = figure.subplots(1, 2, sharex=True)
    for index, (design, rows) in enumerate(table.groupby("design", sort=False)):
        style = {"color": colour(index), "marker": marker(index), "markersize": 4, "linewidth": 1.2, "elinewidth": 0.7}
        sizes = rows["n"] * 1.02 ** (index - (designs - 1) / 2)  # so that intervals do not hide each other
        reach = 100 * (rows[["lower", "upper"]].to_numpy().T - rows["correct"].to_numpy())
        choice.errorbar(sizes, 100 * rows["correct"], abs(reach), label=design, **style)
        classified.errorbar(sizes, 100 * rows["accuracy"], 100 * Z * rows["accuracy_mcse"], **style)
    choice.axhline(100 * rate, color=MUTED, linewidth=0.8, linestyle="--")
    choice.set(title=f"Right number of classes: {label(criterion)}", ylabel="Replicates (%)", ylim=(-2, 102))
    classified.set(title="Classified rightly, given that number", ylabel="Persons (%)")
    ticks = sorted(table["n"].unique())
    for axes in (choice, classified):
        axes.set(xscale="log", xlabel="Sample size")
        axes.set_xticks(ticks, [f"{size:,}" for size in ticks], rotation=45 * (len(ticks) > 6))
        axes.minorticks_off()
        axes.grid(axis="y")
    if designs > 1:
        figure.legend(loc="outside upper center", ncols=min(designs, 3))
    figure.supxlabel(f"Error bars are 95% Monte Carlo intervals. {note}", x=0.01, ha="left", fontsize=6.5, color=MUTED)
    return figure
