"""Finished figures as PDF, SVG and PNG.

Matplotlib spends most of a drawing on deciding where things go: it chooses ticks, measures text and solves the layout.
Here that is done once for a figure, however many formats it is wanted in.
"""

import io
from collections.abc import Callable, Sequence
from copy import copy
from functools import lru_cache, partialmethod
from pathlib import Path
from typing import Any, Literal

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase, GraphicsContextBase, RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from enumix.report.style import print_style

type Format = Literal["png", "pdf", "svg"]

POINTS = 72  # to the inch: the resolution at which Matplotlib draws both PDF and SVG
_OPTIONS: dict[Format, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},  # twice as fast as the usual 6, and a tenth larger
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


@print_style()
def render(figure: Figure, kinds: Sequence[Format]) -> dict[Format, bytes]:
    """The same figure always gives the same bytes. Its layout is then fixed, so never pass one that a user holds."""
    figure.set_dpi(POINTS)
    recorder = _RecordingCanvas(figure).get_renderer()
    _lay_out(figure)
    drawn = dict.fromkeys(kinds, figure)
    if "svg" in kinds:
        figure.draw(recorder)
        replica = Figure(tuple(figure.get_size_inches()), frameon=False)
        replica.add_artist(_Replay(recorder.calls))
        drawn |= {kind: replica for kind in kinds if kind != "png"}
    files = {kind: io.BytesIO() for kind in kinds}
    for kind, file in files.items():
        drawn[kind].savefig(file, format=kind, **_OPTIONS[kind])
    return {kind: file.getvalue() for kind, file in files.items()}


def save(figure: Figure, folder: Path, name: str, kinds: Sequence[Format] = ("png", "pdf")) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kind, content in render(figure, kinds).items():
        (folder / f"{name}.{kind}").write_bytes(content)


def publish(figure: Figure, folder: Path, name: str, *, bitmap: bool) -> dict[Format, bytes]:
    """Write a report's figure to its folder as PDF. Gives the SVG for its page and, with `bitmap`, the PNG for Word."""
    files = render(figure, ["svg", "pdf", "png"] if bitmap else ["svg", "pdf"])
    (folder / "figures").mkdir(exist_ok=True)
    (folder / "figures" / f"{name}.pdf").write_bytes(files["pdf"])
    return files


def _lay_out(figure: Figure) -> None:
    if engine := figure.get_layout_engine():
        for axes in figure.axes:
            axes.get_tightbbox = _measured_once(axes)  # type: ignore[method-assign]
            for axis in (axes.xaxis, axes.yaxis):
                if not axis.get_label_text():  # or every tick label is measured again, to place an empty label
                    axis.set_label_coords(0.5, 0.5)
        engine.execute(figure)
        figure.set_layout_engine(None)


def _measured_once(axes: Axes) -> Callable[..., Bbox]:
    """The layout measures a panel's labels, moves the panel, and measures again. That matters only if ticks changed."""
    measure, margins = axes.get_tightbbox, {}

    def extent(*arguments: Any, **options: Any) -> Bbox:
        ticks = tuple(tuple(axis.get_majorticklocs()) for axis in (axes.xaxis, axes.yaxis) if axis.get_visible())
        if ticks not in margins:
            margins[ticks] = measure(*arguments, **options).get_points() - axes.bbox.get_points()  # type: ignore[union-attr]
        return Bbox(axes.bbox.get_points() + margins[ticks])

    return extent


@lru_cache(4096)
def _text_size(text: str, font: FontProperties) -> tuple[float, float, float]:
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)


type _Call = tuple[str, GraphicsContextBase, tuple[Any, ...], dict[str, Any]]


class _Recorder(RendererBase):
    """Notes each stroke and text of a drawing, in points. Figures for a page have no bitmaps, so it takes none."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[_Call] = []

    def _note(self, method: str, pen: GraphicsContextBase, *arguments: Any, **options: Any) -> None:
        self.calls.append((method, copy(pen), arguments, options))

    draw_path = partialmethod(_note, "draw_path")
    draw_markers = partialmethod(_note, "draw_markers")
    draw_path_collection = partialmethod(_note, "draw_path_collection")
    draw_text = partialmethod(_note, "draw_text")

    def flipy(self) -> bool:
        return False

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        return _text_size(s, prop)


class _RecordingCanvas(FigureCanvasBase):
    """The layout measures text with the renderer of the figure's canvas."""

    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        self.recorder = _Recorder()

    def get_renderer(self) -> _Recorder:
        return self.recorder


class _Replay(Artist):
    """Draws what a `_Recorder` noted."""

    def __init__(self, calls: list[_Call]) -> None:
        super().__init__()
        self.calls = calls

    def draw(self, renderer: RendererBase) -> None:
        height = renderer.get_canvas_width_height()[1]
        for method, noted, arguments, options in self.calls:
            if method == "draw_text" and renderer.flipy():  # Only text is placed from the top of an SVG.
                x, y, *rest = arguments
                arguments = (x, height - y, *rest)
            pen = renderer.new_gc()
            pen.copy_properties(noted)
            getattr(renderer, method)(pen, *arguments, **options)
