"""Ctrl-C reaches only the main thread, and only between kernels. Long work in any thread asks here whether to stop."""

import threading

_own = threading.local()


def obey(stop: threading.Event) -> None:
    """Make this thread's work end once `stop` is set."""
    _own.stop = stop


def check() -> None:
    if hasattr(_own, "stop") and _own.stop.is_set():
        raise KeyboardInterrupt
