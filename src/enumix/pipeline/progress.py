"""One line of progress in place of Snakemake's account of every job, which still goes to its log file."""

import logging
import sys
import time

BAR = 24


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class Progress(logging.Filter):
    """A filter for Snakemake's terminal handler that counts finished cells and lets only trouble through."""

    def __init__(self, cells: dict[int, int]) -> None:
        """`cells` says how many cells each job completes, by the job's number."""
        super().__init__()
        self._cells, self._total, self._done = cells, sum(cells.values()), 0
        self._start = time.monotonic()
        self._in_place = sys.stderr.isatty()
        if self._in_place and self._total:
            self._show()

    def filter(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", ""))
        if event == "job_finished" and (cells := self._cells.pop(getattr(record, "job_id", -1), 0)):
            tenths = 10 * self._done // self._total
            self._done += cells
            if self._in_place or 10 * self._done // self._total > tenths:
                self._show()
        if event == "job_error":
            logs = ", ".join(map(str, getattr(record, "log", ())))
            self._print(f"A job of the rule `{getattr(record, 'rule_name', '')}` failed. See {logs}\n")
        # A job that fails gives the cause itself.
        repeats = event in ("job_error", "group_error") or "CalledProcessError" in record.getMessage()
        if shown := record.levelno >= logging.WARNING and not repeats:
            self._print("")
        return shown

    def _show(self) -> None:
        filled = BAR * self._done // self._total
        line = f"[{'#' * filled:<{BAR}}] {self._done:,} of {self._total:,} cells"
        elapsed = time.monotonic() - self._start
        if self._done == self._total:
            self._print(f"{line} in {duration(elapsed)}\n")
            return
        if self._done:
            line += f", about {duration(elapsed * (self._total / self._done - 1))} left"
        self._print(line if self._in_place else line + "\n")

    def _print(self, text: str) -> None:
        print("\r\x1b[K" * self._in_place + text, end="", file=sys.stderr, flush=True)
