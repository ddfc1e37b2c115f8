"""A study's `data` block: one real file, or replicates that were made elsewhere."""

import glob
import hashlib
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from enumix.data.sets import Data
from enumix.data.source import Source
from enumix.errors import InputError
from enumix.families import Family, family_for


class DataBlock(Source):
    """The flags of `enumix fit`, for one file or for many with the same columns."""

    files: str | None = Field(
        None, description="In place of `file`: a pattern such as sim/rep*.csv, one per replicate."
    )
    true_classes: int | None = Field(None, ge=1, description="The right number of classes, if it is known.")

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.file is None) == (self.files is None):
            raise ValueError("give either `file` or `files`")
        return self


@dataclass(frozen=True)
class GivenData:
    """A `data` block whose files have been found."""

    block: DataBlock  # with an absolute `file` or `files`
    paths: tuple[Path, ...]

    @classmethod
    def parse(cls, values: Any, folder: Path = Path(), variables: tuple[str, ...] = ()) -> Self:
        """Look for the files from `folder`, the study file's. `variables` are the analyses' covariates."""
        block = DataBlock.parse(values, "data").with_variables(variables)
        key, given = ("file", str(block.file)) if block.files is None else ("files", block.files)
        paths, absolute = locate(key, given, folder)
        return cls(block.model_copy(update={key: absolute if block.files else paths[0]}), paths)

    @property
    def true_classes(self) -> int | None:
        return self.block.true_classes

    @property
    def family(self) -> Family:
        return family_for(self.block.kind, self.block.family)

    def replicates(self, wanted: int | None) -> int:
        """One per file. A single `file` may be fitted again and again, each time from another seed."""
        if self.block.files and wanted and wanted > len(self.paths):
            raise InputError(f"replicates: {wanted} are asked for, but data.files matches {len(self.paths)}")
        return wanted or len(self.paths)

    def path(self, replicate: int) -> Path:
        return self.paths[replicate - 1 if self.block.files else 0]

    def data_set(self, replicate: int) -> Data:
        from enumix.data.reading import read

        return read(Source.parse(self._columns() | {"file": self.path(replicate)}))[0]

    def content(self, replicate: int) -> str:
        """A digest of a replicate's file."""
        return _content(self.path(replicate))

    def canonical(self) -> dict[str, Any]:
        """Plain values that parse to this block."""
        return self.block.plain()

    def identity(self) -> dict[str, Any]:
        """All that determines the data sets: the files' contents and how they are read, but not their names."""
        return self._columns() | {"contents": [_content(path) for path in self.paths]}

    def describe(self) -> str:
        """The data in words."""
        if self.block.files is None:
            return f"The file {self.paths[0].name}."
        return f"The {len(self.paths):,} files {Path(self.block.files).name}, one for each replicate."

    def _columns(self) -> dict[str, Any]:
        return {key: value for key, value in self.canonical().items() if key not in ("file", "files", "true_classes")}


def locate(key: str, given: str, folder: Path) -> tuple[tuple[Path, ...], str]:
    """What `file` or `files` names, in `folder` or the working folder: the files, and its value as a full path."""
    pattern = glob.escape(given) if key == "file" else given
    patterns = {Path(glob.escape(str(root.resolve()))) / Path(pattern).expanduser() for root in (folder, Path())}
    found = {paths: str(pattern) for pattern in sorted(patterns) if (paths := _matches(pattern))}
    if not found:
        raise InputError(f"data.{key}: {given} is found neither beside the study file nor in the working folder")
    if len(found) > 1:
        raise InputError(
            f"data.{key}: {given} is both beside the study file and in the working folder: give the full path"
        )
    ((paths, absolute),) = found.items()
    return paths, str(paths[0]) if key == "file" else absolute


def _matches(pattern: Path) -> tuple[Path, ...]:
    """Files in the order of their names, with rep2 before rep10."""

    def natural(name: str) -> list[str | int]:
        return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]

    paths = (Path(name) for name in sorted(glob.glob(str(pattern)), key=natural))  # noqa: PTH207
    return tuple(path.resolve() for path in paths if path.is_file())


def _content(path: Path) -> str:
    status = path.stat()
    return _digest(path, status.st_mtime_ns, status.st_size)


@cache
def _digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
