"""A progress bar on standard error: redrawn in a terminal or a notebook, and a line per step in a log."""

import sys
import time
from typing import Self

WIDTH = 24


class ProgressBar:
    """Call it with the steps done, the steps in all, and what is going on."""

    def __init__(self, *, shown: bool = True) -> None:
        self._shown, self._start, self._length = shown, time.monotonic(), 0
        self._in_place = sys.stderr.isatty() or "ipykernel" in sys.modules

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._in_place and self._length:
            print(f"\r{'':{self._length}}\r", end="", file=sys.stderr, flush=True)

    def __call__(self, done: int, total: int, label: str) -> None:
        if not self._shown:
            return
        filled, elapsed = "#" * (WIDTH * done // max(total, 1)), time.monotonic() - self._start
        line = f"[{filled:<{WIDTH}}] {done}/{total} {elapsed:3.0f} s  {label}"
        self._length = max(self._length, len(line))
        print(f"\r{line:{self._length}}" if self._in_place else f"{line}\n", end="", file=sys.stderr, flush=True)
