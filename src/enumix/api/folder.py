"""Replacing an output folder's files as a set, without touching any that enumix did not write."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from enumix.data.writing import whole
from enumix.errors import InputError

CONTENTS = ".enumix-files.json"
LOCK = ".enumix-lock"
STAGING = ".enumix-partial"
KEY_FILES = frozenset({"result.npz", "relations.csv"})  # one for each command that writes a folder


def written_earlier(folder: Path) -> set[str]:
    """The files that an earlier fit left in a folder, as paths within it."""
    try:
        names = json.loads((folder / CONTENTS).read_text())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return set()
    inside = {name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())}
    return {name for name in inside if (folder / name).is_file()}


def check_kind(folder: Path, last: str) -> None:
    """Refuse a folder that holds another command's files. `last` is one that this command always writes."""
    earlier = written_earlier(folder)
    if others := sorted(earlier & KEY_FILES - {last}):
        raise InputError(f"{folder} holds {others[0]}, which another command wrote; choose another output folder")


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse a folder where writing `names` would cost the user a file, or cannot be done."""
    for place in sorted({folder, *((folder / name).parent for name in names)}):
        existing = next(path for path in (place, *place.absolute().parents) if os.path.lexists(path))
        if not existing.is_dir():
            raise InputError(f"{existing} is a file, and the output needs a folder")
        if not os.access(existing, os.W_OK | os.X_OK):
            raise InputError(f"there is no permission to write in {existing}; choose another output folder")
    earlier = written_earlier(folder)
    for path in inputs:
        if any(path.resolve() == (folder / name).resolve() for name in (*earlier, *names)):
            raise InputError(f"writing to {folder} would replace the input {path}; choose another output folder")
    for name in names:
        if os.path.lexists(folder / name) and name not in earlier:
            raise InputError(f"{folder / name} is in the way, and no fit wrote it; move it, or choose another folder")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other fits out of a folder. The system frees the lock however its holder ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another fit is writing to {folder}; wait for it, or choose another folder") from None
    with held:
        yield


@contextmanager
def replacing(folder: Path, last: str, inputs: Iterable[Path]) -> Iterator[Path]:
    """In a claimed folder, a place to write a set of files, which replaces the earlier set wholly or not at all.

    The file named `last` goes first and comes last, so it never stands beside files of another run.
    """
    staging = folder / STAGING
    new, old = staging / "new", staging / "old"
    shutil.rmtree(staging, ignore_errors=True)  # what a killed run was writing
    try:
        new.mkdir(parents=True)
        yield new
        names = {path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file()}
        check_folder(folder, names, inputs)
        earlier = written_earlier(folder)
        moves = [(folder / name, old / name) for name in sorted(earlier, key=lambda name: (name != last, name))]
        moves += [(new / name, folder / name) for name in sorted(names, key=lambda name: (name == last, name))]
        with ExitStack() as undo:
            _record(folder, earlier | names)
            undo.callback(_record, folder, earlier)
            for source, target in moves:
                _move(source, target, undo)
            _record(folder, names)
            undo.pop_all()
        for emptied in {(folder / name).parent for name in earlier - names}:
            with suppress(OSError):
                emptied.rmdir()
    except BaseException:
        if any(path.is_file() for path in old.rglob("*")):  # Not even the undoing worked: these are the only copies.
            old.rename(folder / "earlier_fit")
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    """Renaming fails on Windows while another program, such as Excel, holds the file open."""
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
    undo.callback(target.replace, source)


def _record(folder: Path, names: set[str]) -> None:
    with whole(folder / CONTENTS) as partial:
        partial.write_text(json.dumps(sorted(names)))
