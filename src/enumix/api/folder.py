"""Replacing an output folder's files as a set, without touching any that enumix did not write."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from enumix.data.writing import whole
from enumix.errors import InputError

CONTENTS = ".enumix-files.json"
STAGING = ".enumix-partial-"


def written_earlier(folder: Path) -> set[str]:
    """The files that an earlier fit left in a folder, as paths within it."""
    try:
        names = json.loads((folder / CONTENTS).read_text())
    except (FileNotFoundError, ValueError):
        return set()
    return {name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())}


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse a folder where writing `names` would cost the user a file, or cannot be done."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{existing} is a file, and the output needs a folder")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"there is no permission to write in {existing}; choose another output folder")
    earlier = written_earlier(folder)
    for path in inputs:
        if any(path.resolve() == (folder / name).resolve() for name in (*earlier, *names)):
            raise InputError(f"writing to {folder} would replace the input {path}; choose another output folder")
    for name in names:
        if (folder / name).exists() and name not in earlier:
            raise InputError(f"{folder / name} is in the way, and no fit wrote it; move it, or choose another folder")


@contextmanager
def replacing(folder: Path, last: str, inputs: Iterable[Path]) -> Iterator[Path]:
    """A place to write a set of files, which replaces the earlier set once the block has ended well.

    The file named `last` goes first and comes last, so it never stands beside files of another run.
    """
    folder.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(folder)
    staging = folder / f"{STAGING}{os.getpid()}"
    staging.mkdir(exist_ok=True)
    try:
        yield staging
        names = {path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file()}
        check_folder(folder, names, inputs)
        earlier = written_earlier(folder)
        _record(folder, earlier | names)
        for name in sorted(earlier, key=lambda name: name != last):
            (folder / name).unlink(missing_ok=True)
        for name in sorted(names, key=lambda name: name == last):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(folder / name)
        for emptied in {(folder / name).parent for name in earlier - names}:
            with suppress(OSError):
                emptied.rmdir()
        _record(folder, names)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _record(folder: Path, names: set[str]) -> None:
    with whole(folder / CONTENTS) as partial:
        partial.write_text(json.dumps(sorted(names)))


def _clear_abandoned(folder: Path) -> None:
    """Remove what a killed run was writing."""
    import psutil

    for staging in folder.glob(f"{STAGING}*"):
        owner = staging.name.removeprefix(STAGING)
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(staging, ignore_errors=True)
