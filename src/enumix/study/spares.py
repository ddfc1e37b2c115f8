"""Writing a large temporary file over one that has been deleted.

A study's log-likelihoods come to tens of gigabytes, each file read once and deleted. Finding fresh memory and disk
blocks for them takes the system several times as long as the writing itself. So, where a run has made a folder of
spares, each file gets a second name in it. Once its first name has been deleted, the next file is written over it.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from enumix.data.writing import whole

SPARES = ".enumix-spares"


@contextmanager
def keeping_spares(folder: Path) -> Iterator[None]:
    """For the files that are written in this folder meanwhile."""
    (folder / SPARES).mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        shutil.rmtree(folder / SPARES, ignore_errors=True)


@contextmanager
def over_spare(path: Path) -> Iterator[BinaryIO]:
    """A file to write from its start, which takes the name `path` once it is whole."""
    spares = path.parent / SPARES
    with whole(path) as partial:
        for spare in spares.glob("*"):
            with suppress(OSError):  # Another job was quicker.
                if spare.stat().st_nlink == 1:
                    spare.replace(partial)
                    break
        with partial.open("r+b" if partial.exists() else "wb", buffering=0) as file:
            yield file
            file.truncate()
    with suppress(OSError):  # No spares are kept here, or the file system has no hard links.
        (spares / path.name).hardlink_to(path)
