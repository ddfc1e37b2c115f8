"""One run at a time in a results folder."""

import fcntl
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from enumix.errors import InputError

LIVE_STATES = "pending,configuring,running,suspended,completing"


@contextmanager
def locked(folder: Path, slurm_name: str | None = None) -> Iterator[TextIO]:
    """Hold a results folder. The kernel frees the lock however its holder ends, so it never needs clearing.

    SLURM jobs outlive the run that submitted them. The lock file keeps their name for the next run to ask after,
    so empty the file once they have all ended.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("a+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is writing to {folder}: wait for it, or choose other `results`") from None
        lock.seek(0)
        if (earlier := lock.read().strip()) and (jobs := _live_jobs(earlier)):
            raise InputError(
                f"an earlier run's SLURM jobs ({jobs} of them) are still writing to {folder}: "
                f"wait for them, or end them with `scancel --name {earlier}`"
            )
        lock.truncate(0)
        print(slurm_name or "", end="", file=lock, flush=True)
        yield lock


def _live_jobs(name: str) -> int:
    if not shutil.which("squeue"):
        return 0
    command = ["squeue", "--noheader", "--format=%i", f"--states={LIVE_STATES}", f"--name={name}"]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise InputError(
            f"squeue cannot say whether an earlier run's jobs, named {name}, have ended. "
            "Once they have, delete .lock in the results folder"
        )
    return len(answer.stdout.split())
