"""Sharing work among threads. Kernels release the GIL, and every task has its own seed, so order changes nothing."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, get_ident

from enumix.numerics import interrupts


class Workers:
    """A `map` that may be nested: a worker that waits for its subtasks runs those that no other has taken."""

    def __init__(self, cores: int = 1) -> None:
        self.cores, self._owner, self._stop = cores, get_ident(), Event()
        self._pool = ThreadPoolExecutor(cores, "", interrupts.obey, (self._stop,)) if cores > 1 else None

    def map[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        if self._pool is None:
            return [function(item) for item in items]
        tasks = [(item, self._pool.submit(function, item)) for item in items]
        helping = get_ident() != self._owner
        done = {place: function(item) for place, (item, task) in enumerate(tasks) if helping and task.cancel()}
        return [done[place] if place in done else task.result() for place, (_, task) in enumerate(tasks)]

    def close(self) -> None:
        self._stop.set()
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)


SERIAL = Workers()


@contextmanager
def working(cores: int) -> Iterator[Workers]:
    """Workers that drop their work when the block is left, as on Ctrl-C."""
    workers = Workers(cores)
    try:
        yield workers
    finally:
        workers.close()
