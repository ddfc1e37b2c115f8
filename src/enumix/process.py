"""The one place where the memory management of a process is tuned."""

import atexit
import gc


def tune_memory() -> None:
    """For a process of our own: the command, Snakemake, or a job. Never call it inside a user's program."""
    _collect_rarely()
    _reuse_freed_arrays()


def _collect_rarely() -> None:
    """The libraries' objects are half a million and never garbage, and a pass over them takes a tenth of a second.

    So the first pass waits until they are all made, later ones are rare, and the last one, at exit, is skipped.
    """
    gc.set_threshold(700_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(100_000))
    atexit.register(gc.freeze)


def _reuse_freed_arrays() -> None:
    """glibc gives a large array's memory back to the system, so that the next array pays for each page again.

    What it counts as large grows to the largest block yet freed, up to 32 MB (see `man mallopt`). So one is freed now.
    """
    bytes(31 * 2**20)
