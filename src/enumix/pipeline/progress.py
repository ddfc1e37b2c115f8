"""One line that counts a run's finished cells."""

import sys
import time

BAR = 24


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class CellCount:
    """It is redrawn in a terminal. A file, such as a cluster's log, gets a line for each tenth of the cells."""

    def __init__(self, total: int) -> None:
        self._total, self._done, self._start = total, 0, time.monotonic()
        self._in_place, self._shown = sys.stderr.isatty(), 0
        if self._in_place and total:
            self._show()

    def add(self, cells: int) -> None:
        tenths = 10 * self._done // self._total
        self._done += cells
        if self._in_place or 10 * self._done // self._total > tenths:
            self._show()

    def say(self, text: str = "") -> None:
        """Wipe the line, and write `text` in its place."""
        wipe = f"\r{' ' * self._shown}\r" if self._shown else ""
        self._shown = 0 if text.endswith("\n") else len(text)
        print(wipe + text, end="", file=sys.stderr, flush=True)

    def _show(self) -> None:
        filled = BAR * self._done // self._total
        line = f"[{'#' * filled:<{BAR}}] {self._done:,} of {self._total:,} cells"
        elapsed = time.monotonic() - self._start
        if self._done == self._total:
            self.say(f"{line} in {duration(elapsed)}\n")
            return
        if self._done:
            line += f", about {duration(elapsed * (self._total / self._done - 1))} left"
        self.say(line if self._in_place else line + "\n")
