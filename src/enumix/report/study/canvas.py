"""What the study's figures share."""

import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap
from matplotlib.figure import Figure
from matplotlib.legend_handler import HandlerTuple

from enumix.report.study.layout import pages
from enumix.report.study.results import Results
from enumix.report.style import INK, MUTED, WIDTH, new_figure
from enumix.report.text import shorten

LINES_PER_PAGE = 70
MAX_NUMBERED_CELLS = 400
INTERVALS = "Error bars are 95% Monte Carlo intervals."
RIGHT = "Right choice (%)"

type Draw = Callable[[], Figure]
type Named = Iterator[tuple[str, Draw]]  # figures that are yet to be drawn, each with its file's name


def study_figure(results: Results, height: float, note: str = "") -> Figure:
    """An empty figure whose foot says what its marks are and what was left out."""
    figure = new_figure(height)
    foot = textwrap.fill(f"{note} {results.left_out}".strip(), 140)
    figure.supxlabel(foot, x=0.01, ha="left", fontsize=6.5, color=MUTED)
    return figure


def paged[Item](name: str, items: list[Item], most: int = LINES_PER_PAGE) -> Iterator[tuple[str, list[Item]]]:
    """Each page of a figure, with its file's name."""
    parts = pages(items, most)
    for page, part in enumerate(parts, 1):
        yield f"{name}_{page:0{len(str(len(parts)))}}" if len(parts) > 1 else name, part


def averages_note(results: Results) -> str:
    return "Each level is the average of its conditions." if results.layout.averaged else ""


def legend(figure: Figure, keys: Mapping[str, Any]) -> None:
    """Above the panels. Each key is an artist, or a tuple of them to show side by side."""
    labels = [shorten(label, 28) for label in keys]
    figure.legend(
        list(keys.values()),
        labels,
        loc="outside upper center",
        ncols=len(pages(labels, max(100 // (max(map(len, labels)) + 6), 2))[0]),
        handler_map={tuple: HandlerTuple(None)},
        handlelength=2.4,
        columnspacing=1.2,
        handletextpad=0.5,
    )


def wrapped(words: tuple[str, ...], width: int) -> str:
    """A word a line. One that is too long breaks at its underscores, and failing that loses its middle."""
    lines = [part for word in words for part in (word.split("_", 2) if len(word) > width else [word])]
    return "\n".join(shorten(line, width) for line in lines)


def rows_height(rows: int) -> float:
    """Inches for one line per condition, within a page."""
    return min(0.2 * max(rows, 3), 7.6)


def by_name(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    """A table whose rows are conditions, with the names that figures give them."""
    return table.rename(index=results.naming.conditions).rename_axis(results.naming.listed)


def name_rows(axes: Axes, names: pd.Index, offset: float = 0.0) -> None:
    height = rows_height(len(names))
    size = min(8.0, 0.8 * 72 * height / len(names))
    axes.set_yticks(np.arange(len(names)) + offset, [shorten(name, 44) for name in names], fontsize=size, rotation=0)
    axes.set_ylabel(shorten(names.name or "", int(14 * height)))


class Key(NamedTuple):
    """What a heat map's colours mean."""

    label: str
    palette: str
    low: float
    high: float
    centre: float | None = None  # the value that is white


def _palette(key: Key) -> Colormap:
    """A diverging palette is cut short on one side, so that equal distances from its centre are equally dark."""
    whole = colormaps[key.palette]
    if key.centre is None:
        return whole
    reach = max(key.centre - key.low, key.high - key.centre)
    return ListedColormap(whole(0.5 + (np.linspace(key.low, key.high, 256) - key.centre) / (2 * reach)))


def heat_map(
    results: Results, colours: pd.DataFrame, numbers: pd.DataFrame, key: Key, height: float, note: str = ""
) -> Figure:
    """`numbers` holds the cells' text, which shows where there is room."""
    figure = study_figure(results, height, note)
    axes = figure.subplots()
    room = (WIDTH - 1.0 - 0.06 * min(44, max(map(len, colours.index)))) / colours.shape[1]
    widest = max(len(text) for text in numbers.to_numpy().ravel())
    numbered = colours.size <= MAX_NUMBERED_CELLS and room >= 0.052 * widest
    sns.heatmap(
        colours,
        ax=axes,
        cmap=_palette(key),
        vmin=key.low,
        vmax=key.high,
        annot=numbers if numbered else False,
        fmt="",
        annot_kws={"fontsize": 6},
        linewidths=0.4,
        xticklabels=False,
        yticklabels=False,
        cbar_kws={"label": key.label, "aspect": 25, "fraction": 0.03, "pad": 0.02},
    )
    for text in axes.texts:
        text.set_in_layout(False)
    name_rows(axes, colours.index, 0.5)
    headings = [shorten(heading, 36) for heading in colours.columns]
    axes.set_xticks(np.arange(len(headings)) + 0.5, headings, rotation=50, ha="right", rotation_mode="anchor")
    axes.tick_params(length=0, labelcolor=INK)
    axes.tick_params(axis="x", labelsize=min(7.5, 50 * room))
    axes.set_xlabel(colours.columns.name or "")
    return figure
