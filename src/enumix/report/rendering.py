"""Drawing several figures at once, each on its own core."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib import import_module

from matplotlib.figure import Figure

from enumix.report.style import Format, print_style, render

type Draw = Callable[[], Figure]
type Images = dict[Format, bytes]

_inherited: Sequence[Draw] = ()  # in a forked process: what it may be asked to draw


@contextmanager
def rendering(figures: Sequence[Draw], kinds: Sequence[Format], cores: int) -> Iterator[Iterator[Images]]:
    """Each figure in each format, in order. With several cores they are drawn while the caller's block runs.

    Matplotlib holds the interpreter's lock, so threads would not help, and a fresh process takes longer to start than
    all the figures take to draw. That leaves forking, which is safe only on Linux.
    """
    if cores < 2 or len(figures) < 2 or sys.platform != "linux":
        yield (_images(draw, kinds) for draw in figures)
        return
    load_backends(kinds)
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(min(cores, len(figures)), context, _inherit, (figures,)) as pool:
        with warnings.catch_warnings():  # the idle threads of BLAS and Arrow hold no lock that drawing needs
            warnings.filterwarnings("ignore", ".*multi-threaded.*fork", DeprecationWarning)
            images = pool.map(_inherited_images, range(len(figures)), [kinds] * len(figures))
        yield images


def load_backends(kinds: Sequence[Format]) -> None:
    """Import what Matplotlib would import at its first file of each kind, so that no forked process has to."""
    for kind in kinds:
        import_module(f"matplotlib.backends.backend_{'agg' if kind == 'png' else kind}")


@print_style()
def _images(draw: Draw, kinds: Sequence[Format]) -> Images:
    figure = draw()
    return {kind: render(figure, kind) for kind in kinds}


def _inherit(figures: Sequence[Draw]) -> None:
    global _inherited
    _inherited = figures
    gc.freeze()  # a collection would walk, and so copy, all the parent's objects
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends this process without a traceback
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's processes would wait for ever for a parent that was killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _inherited_images(index: int, kinds: Sequence[Format]) -> Images:
    return _images(_inherited[index], kinds)
