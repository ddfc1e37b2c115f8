"""One print style for every figure, and what figures share. No pyplot, so nothing outlives a figure."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from math import ceil
from threading import RLock
from typing import TYPE_CHECKING, Any, Literal

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from enumix.report import fonts
from enumix.report.text import MINUS

if TYPE_CHECKING:
    from enumix.families.display import Curves

WIDTH = 7.0  # inches: a journal's full text width
INK, MUTED, FAINT = "#1f2933", "#66727f", "#d9dee3"

# Okabe and Ito's colours, which stay distinct under colour blindness, then some of Paul Tol's.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#999933", "#882255", "#44aa99", "#aa4499", "#117733"),
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<")  # so that lines stay distinct in greyscale

_PRINT: dict[str, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # a fixed place spares Matplotlib from measuring every tick label for each title
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 7),
    "font.family": [fonts.FAMILY, "sans-serif"],
    "font.size": 8.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "text.color": INK,
    "text.parse_math": False,  # a name such as `u1$1` is text
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.major.size": 3,
    "ytick.major.size": 3,
    "savefig.dpi": 180,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "ps.fonttype": 42,  # the PDF backend reads this too, and under 3 embeds the font anew for every 256 characters
    "svg.fonttype": "none",
    "svg.hashsalt": "enumix",
}
_drawing = RLock()  # The style is the whole process's, so threads take turns, and each gives back what it found.


@contextmanager
def print_style() -> Iterator[None]:
    """Seaborn's `ticks` style at `paper` size, whatever the user's own settings. Also a decorator: `@print_style()`.

    Matplotlib ships these two styles, which saves the second that importing seaborn takes. Seaborn's axes-level
    functions follow them too. Since no text is read as mathematics, a log axis needs a plain formatter.
    """
    styles: list[Any] = ["default", "seaborn-v0_8-ticks", "seaborn-v0_8-paper", _PRINT]
    with _drawing, ExitStack() as applied:
        if matplotlib.rcParams["svg.hashsalt"] != _PRINT["svg.hashsalt"]:  # or else an outer block has applied it
            applied.enter_context(matplotlib.style.context(styles))
            applied.enter_context(warnings.catch_warnings())
            fonts.register()
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


class PrintFigure(Figure):
    """A figure that a notebook shows although pyplot knows nothing of it, and that users save in the print style."""

    @print_style()
    def savefig(self, *arguments: Any, **options: Any) -> None:
        super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(height: float, width: float = WIDTH) -> Figure:
    """An empty figure, in inches. Call it, and draw on it, under `print_style`."""
    return PrintFigure(figsize=(width, height), layout="constrained")


def new_panels(count: int, columns: int, height: float, *, shared: bool = False) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels in even rows of at most `columns`. Each row is `height` inches high."""
    rows = ceil(count / columns)
    columns = ceil(count / rows)
    figure = new_figure(0.5 + rows * height)
    grid = figure.add_gridspec(rows, columns)
    panels: list[Axes] = []
    for index in range(count):
        first = panels[0] if shared and panels else None
        panels.append(figure.add_subplot(grid[divmod(index, columns)], sharey=first))
        if shared and index % columns:
            panels[-1].tick_params(labelleft=False)
    return figure, panels


class RoundTicks(MaxNLocator):
    """Multiples of 1, 2 or 5. Matplotlib would also make a tick beyond each end, at a cost, and never draw it."""

    def __init__(self, most: int | Literal["auto"], *, integer: bool = False) -> None:
        super().__init__(most, steps=[1, 2, 5, 10], integer=integer)

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        low, high = sorted((vmin, vmax))
        slack = 1e-9 * (high - low)
        return [tick for tick in super().tick_values(vmin, vmax) if low - slack <= tick <= high + slack]


def plain_ticks(axis: Axis, most: int | Literal["auto"]) -> None:
    """Round ticks, each written in full: a common exponent above the axis would run into the panel's title."""
    axis.set_major_locator(RoundTicks(most))
    axis.set_major_formatter(_in_full)


def _in_full(value: float, _: float) -> str:
    return f"{value:z.9g}".replace("-", MINUS)


def draw_band(axes: Axes, curves: "Curves", line: int, **look: object) -> None:
    """One of the lines, over its interval, in its class's colour."""
    axes.fill_between(curves.x, curves.lower[line], curves.upper[line], color=colour(line), alpha=0.22, linewidth=0)
    axes.plot(curves.x, curves.centre[line], color=colour(line))[0].set(**look)


def class_legend(figure: Figure, labels: Sequence[str], *, markers: bool = False, extra: Sequence[Line2D] = ()) -> None:
    """Above the panels: each class's colour."""
    keys = [Line2D([], [], color=colour(k), marker=marker(k) * markers, label=text) for k, text in enumerate(labels)]
    entries = len(keys) + len(extra)
    figure.legend(handles=[*keys, *extra], loc="outside upper center", ncols=ceil(entries / ceil(entries / 5)))
