"""One run at a time in a results folder."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from enumix.errors import InputError

LIVE_STATES = "pending,configuring,running,suspended,completing"


@contextmanager
def locked(folder: Path, slurm_name: str | None = None) -> Iterator[Path]:
    """Hold a results folder. A run that has died does not keep the lock, so it never needs clearing.

    SLURM jobs outlive the run that submitted them. The file that this gives keeps their name for the next run to ask
    after, so delete it once they have all ended.
    """
    submitted = folder / ".stamps" / "slurm"
    submitted.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(submitted.with_name("lock"), thread_local=False).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing to {folder}: wait for it, or choose other `results`") from None
    with held:
        if submitted.exists() and (earlier := submitted.read_text()) and (jobs := _live_jobs(earlier, submitted)):
            raise InputError(
                f"an earlier run's SLURM jobs ({jobs} of them) are still writing to {folder}: "
                f"wait for them, or end them with `scancel --name {earlier}`"
            )
        submitted.write_text(slurm_name or "")
        yield submitted


def _live_jobs(name: str, record: Path) -> int:
    if not shutil.which("squeue"):
        return 0
    command = ["squeue", "--noheader", "--format=%i", f"--states={LIVE_STATES}", f"--name={name}"]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise InputError(
            f"squeue cannot say whether an earlier run's jobs, named {name}, have ended. "
            f"Once they have, delete {record}"
        )
    return len(answer.stdout.split())
