"""The files that only the pipeline reads: a record per cell, in the order of the replicates."""

import gzip
import json
from collections.abc import Iterable, Iterator
from math import prod
from os import SEEK_CUR
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from enumix.data.writing import whole
from enumix.numerics.arrays import Array

type Notes = dict[str, Any]


class Record(NamedTuple):
    notes: Notes  # values that JSON holds
    arrays: dict[str, Array]


def write_records(path: Path, records: Iterable[Record]) -> None:
    """A temporary file between two stages. Each record is a line of JSON, then its arrays' bytes."""
    with whole(path) as partial, partial.open("wb") as file:
        for notes, arrays in records:
            layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
            file.write(_as_json([notes, layout]) + b"\n")
            file.writelines(array.tobytes() for array in arrays.values())


def read_notes(path: Path) -> Iterator[tuple[Notes, bool]]:
    """Each record's notes, and whether it has arrays, which are not read."""
    with path.open("rb") as file:
        while line := file.readline():
            notes, layout = json.loads(line)
            file.seek(sum(np.dtype(dtype).itemsize * prod(shape) for dtype, shape in layout.values()), SEEK_CUR)
            yield notes, bool(layout)


def read_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        while line := file.readline():
            notes, layout = json.loads(line)
            arrays = {name: np.empty(shape, dtype) for name, (dtype, shape) in layout.items()}
            for array in arrays.values():
                file.readinto(array.reshape(-1).view(np.uint8).data)
            yield Record(notes, arrays)


def write_batch(path: Path, cells: list[Notes], versions: dict[str, str]) -> None:
    """All that remains of a finished batch."""
    with whole(path) as partial:
        partial.write_bytes(gzip.compress(_as_json({"versions": versions, "cells": cells}), compresslevel=1, mtime=0))


def read_batch(path: Path) -> tuple[list[Notes], dict[str, str]]:
    batch = from_json(gzip.decompress(path.read_bytes()))  # It reads numbers several times faster than `json` does.
    return batch["cells"], batch["versions"]


def _as_json(values: Any) -> bytes:
    return json.dumps(values, default=lambda value: value.tolist(), separators=(",", ":")).encode()
