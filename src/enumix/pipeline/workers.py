"""Long-lived processes that do the work of a local run's jobs.

Importing Numba and loading the kernels takes about a second, as long as a whole batch may take. So a job's own process,
workflow/scripts/job.py, hands its arguments to a worker that has paid that once, and exits with the worker's answer.
The summaries have a worker of their own, which imports pandas and Matplotlib while the cells are being computed.
On a cluster or under conda there are no workers, and each job does its own work, with the same function.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name

from enumix.numerics import THREAD_LIMITS


@contextmanager
def workers(command: list[str], functions: Sequence[str], count: int) -> Iterator[None]:
    """Keep `count` workers ready for this process's jobs that call these functions. `command` runs the job script."""
    variables = [f"ENUMIX_WORKERS_{function.rpartition(':')[2].upper()}" for function in functions]
    environment = os.environ | dict.fromkeys(THREAD_LIMITS, "1")
    with tempfile.TemporaryDirectory(prefix="enumix-", ignore_cleanup_errors=True) as folder:
        with socket.socket(socket.AF_UNIX) as listener:
            try:
                listener.bind(f"{folder}/jobs")
            except OSError:  # The path is too long for a socket, or the file system holds none.
                count = 0
            else:
                listener.listen(socket.SOMAXCONN)
            serving = [*command, "serve", str(listener.fileno()), *functions]
            started = [
                subprocess.Popen(serving, stdin=subprocess.PIPE, pass_fds=[listener.fileno()], env=environment)
                for _ in range(count)
            ]
        os.environ.update(dict.fromkeys(variables, f"{folder}/jobs"))
        try:
            yield
        finally:
            for variable in variables:
                del os.environ[variable]
            for worker in started:
                worker.communicate()


def serve(descriptor: int, functions: Sequence[str]) -> None:
    """Do one job after another, for as long as the process that started this one lives."""
    from enumix.pipeline.calling import run_job

    listener = socket.socket(fileno=descriptor)
    threading.Thread(target=_end_with_parent, args=(Path(listener.getsockname()).parent,), daemon=True).start()
    for function in functions:
        resolve_name(function)
    while True:
        connection, _ = listener.accept()
        with connection, connection.makefile("rb") as request:
            *arguments, end = map(os.fsdecode, request.read().split(b"\0"))
            if end == "end":
                status = run_job(*arguments)
                with suppress(OSError):
                    connection.sendall(bytes([status]))


def _end_with_parent(folder: Path) -> None:
    """The parent holds the other end of standard input, which closes however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)
