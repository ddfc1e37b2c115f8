"""The suite's results as a table and as rank plots."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import binom

from enumix.data.writing import write_csv
from enumix.numerics.arrays import Array
from enumix.report.rendering import save
from enumix.report.style import FAINT, colour, new_panels, print_style
from enumix.validation.suite import Outcome


def write_results(outcomes: Sequence[Outcome], folder: Path) -> None:
    """`ranks.png` has each case's least uniform quantity, and `ranks/` has all of them."""
    write_csv(folder / "validation.csv", pd.DataFrame([outcome.record() for outcome in outcomes]))
    ranked = {outcome.case: outcome.verdict for outcome in outcomes if outcome.verdict.ranks}
    for case, verdict in ranked.items():
        save(rank_figure(verdict.ranks), folder / "ranks", case.replace("/", "_"), ("png",))
    if ranked:
        worst = {f"{case}\n{verdict.worst}": verdict.ranks[verdict.worst] for case, verdict in ranked.items()}
        save(rank_figure(worst), folder, "ranks", ("png",))


@print_style()
def rank_figure(ranks: dict[str, Array]) -> Figure:
    """A histogram for each title."""
    figure, panels = new_panels(len(ranks), 4, 1.25, shared=True)
    for panel, (title, counts) in zip(panels, ranks.items(), strict=True):
        _histogram(panel, counts)
        panel.set_title(title, fontsize=6)
    figure.supxlabel(
        "Rank of the truth among posterior draws. Grey: where 99% of bars end if the ranks are uniform.", size=8
    )
    figure.supylabel("Data sets", size=8)
    return figure


def _histogram(panel: Axes, counts: Array) -> None:
    panel.axhspan(*binom.interval(0.99, counts.sum(), 1 / len(counts)), color=FAINT, linewidth=0)
    panel.bar(np.arange(len(counts)), counts, width=0.8, color=colour(0))
    panel.set_xticks([0, len(counts) - 1])
