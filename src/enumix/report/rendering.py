"""Drawing several figures in turn."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from matplotlib.figure import Figure

from enumix.report.style import Format, print_style, render

type Draw = Callable[[], Figure]
type Images = dict[Format, bytes]


@contextmanager
def rendering(figures: Sequence[Draw], kinds: Sequence[Format], cores: int) -> Iterator[Iterator[Images]]:
    """Each figure in each format, in order."""
    yield (_images(draw, kinds) for draw in figures)


def load_backends(kinds: Sequence[Format]) -> None:
    """Import what Matplotlib would import at its first file of each kind."""
    for kind in kinds:
        import_module(f"matplotlib.backends.backend_{'agg' if kind == 'png' else kind}")


@print_style()
def _images(draw: Draw, kinds: Sequence[Format]) -> Images:
    figure = draw()
    return {kind: render(figure, kind) for kind in kinds}
