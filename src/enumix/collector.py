"""The one place where Python's garbage collector is tuned."""

import atexit
import gc


def collect_rarely() -> None:
    """For a process of our own: the command, Snakemake, or a job. Never call it inside a user's program.

    The libraries' objects are many and never garbage, and each pass over them takes a tenth of a second. So passes are
    made rare, and the last one, at exit, is skipped.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
