"""Progress, shown in a terminal or a notebook while a fit runs, and gone once it ends. A log gets none."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from html import escape

from enumix.enumeration.run import Progress


def showing(*, shown: bool = True) -> AbstractContextManager[Progress]:
    if shown and "ipykernel" in sys.modules:
        return _in_notebook()
    if shown and sys.stderr and sys.stderr.isatty():
        return _in_terminal()
    return nullcontext(lambda *_: None)


@contextmanager
def _in_terminal() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    label = progress.TextColumn("{task.description}", markup=False)
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn(), label
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, text: bar.update(task, completed=done, total=total, description=text)


@contextmanager
def _in_notebook() -> Iterator[Progress]:
    """One output that is updated in place. Unlike rich's bar, it needs no widgets to be installed."""
    from IPython.display import display  # type: ignore[import-not-found]

    output = display({"text/html": ""}, raw=True, display_id=True)

    def show(done: int, total: int, text: str) -> None:
        output.update({"text/html": f'<progress value="{done}" max="{total}"></progress> {escape(text)}'}, raw=True)

    try:
        yield show
    finally:
        output.update({"text/html": ""}, raw=True)
