"""Run one job: `python job.py PACKAGE MODULE:FUNCTION LOG FILE...`, with the job's settings as JSON on standard input.

The job goes to one of the run's workers if there are any (see enumix.pipeline.workers), and is done here otherwise.
"""

import os
import signal
import socket
import sys


def hand_over(address: str, arguments: list[str]) -> int | None:
    """The job's exit status, or None if no worker is there."""
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(address):
            return None
        connection.sendall(b"\0".join(map(os.fsencode, [*arguments, "end"])))
        connection.shutdown(socket.SHUT_WR)
        if answer := connection.recv(1):
            return answer[0]
    print("enumix: a job's process was killed, perhaps for want of memory", file=sys.stderr)
    return 1


def load_package(folder: str) -> None:
    """Make enumix importable in a conda environment, without the packages that are installed beside it."""
    from importlib.util import module_from_spec, spec_from_file_location

    spec = spec_from_file_location("enumix", f"{folder}/__init__.py")
    assert spec and spec.loader
    sys.modules["enumix"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["enumix"])
    from enumix.process import tune_memory

    tune_memory()


def main(package: str, function: str, *files: str) -> int:
    if function == "serve":
        load_package(package)
        from enumix.pipeline.workers import serve

        serve(int(files[0]), files[1:])
    arguments = [function, sys.stdin.read(), *files]
    address = os.environ.get(f"ENUMIX_WORKERS_{function.rpartition(':')[2].upper()}")
    if address and (status := hand_over(address, arguments)) is not None:
        return status
    load_package(package)
    from enumix.pipeline.calling import run_job

    return run_job(*arguments)


if __name__ == "__main__":
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a job at once, even inside a compiled chain.
    sys.exit(main(*sys.argv[1:]))
