"""Which batches a run needs, and where their files lie.

A batch's files are named for its series, whose name is a digest of all that determines a cell. A whole file is
therefore right, whatever has been edited, killed or deleted since, and planning is only a matter of covering each
series's replicates with the batches that are there and with new ones.
"""

import gzip
import json
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

from enumix.errors import InputError
from enumix.pipeline import sizes
from enumix.pipeline.launch import find_study
from enumix.pipeline.options import Options
from enumix.study.cells import Series, digest
from enumix.study.design import Condition, Study, load_study
from enumix.study.reproducing import reproducing_files

RESULT = re.compile(r"(\d+)-(\d+)\.json\.gz")
KEPT = {"data": ("data",), "draws": ("draws",), "loglik": ("loglik", "points")}
MAX_BATCHES = 100_000  # Snakemake holds four jobs in memory for each.


class Batch(NamedTuple):
    """Consecutive replicates of one series. The fields are the rules' wildcards."""

    series: str
    first: int
    last: int

    @property
    def replicates(self) -> int:
        return self.last - self.first + 1

    @property
    def name(self) -> str:
        return f"{self.series}-{self.first}-{self.last}"


class Plan:
    """A study, the options of this run, and what its results folder already holds."""

    def __init__(self, options: Options, capacity: sizes.Capacity, *, submitting: bool = True) -> None:
        """`submitting` is false inside a cluster's job, which reads the Snakefile again."""
        self.options, self.capacity, self._submitting = options, capacity, submitting
        self._path = find_study(options.study)
        self.whole_study = load_study(self._path, options.replicates)
        self.folder = Path(options.results) / self.whole_study.name
        for folder in map(sizes.nearest_existing, (self.folder, self.temporary)):
            if not folder.is_dir():
                raise InputError(f"{folder} is a file, so the run cannot write in it: choose another folder")
        self.series: dict[str, Series] = {}
        self._names: dict[str, list[str]] = {}  # of each condition's series
        self._costs: dict[str, sizes.Cost] = {}
        self._shapes: dict[str, tuple[int, int]] = {}
        for condition in self.whole_study.conditions:
            each = (Series.of(condition, classes, self.whole_study.seed) for classes in condition.classes)
            found = {series.name: series for series in each}
            self._names[condition.name] = list(found)
            self.series |= found
        self._present = {name: self._finished(name) for name in self.series}
        self._asked = [self.whole_study.condition(name).name for name in (*options.only, *options.redo)]

    @cached_property
    def study(self) -> Study:
        """What the tables will cover: after `only` or `redo`, those conditions and any others that are finished."""
        if not self._asked:
            return self.whole_study
        conditions = self.whole_study.conditions
        return self.whole_study.restricted([*self._asked, *(each.name for each in conditions if self._complete(each))])

    @cached_property
    def batches(self) -> dict[str, list[Batch]]:
        """By condition. Conditions with the same data and analysis share their batches."""
        replicates: dict[str, int] = {}
        for condition in self.study.conditions:
            for name in self._names[condition.name]:
                replicates[name] = max(replicates.get(name, 0), condition.replicates)
        covers = {name: list(_cover(self._present[name], count)) for name, count in replicates.items()}
        missing = sum(len(span) for cover in covers.values() for span in cover if isinstance(span, range))
        if (size := self.options.batch_size) and missing / size > MAX_BATCHES:
            raise InputError(f"batch_size: {size} makes {missing // size:,} batches, and the limit is {MAX_BATCHES:,}")
        cut = {name: list(self._cut(name, cover, missing)) for name, cover in covers.items()}
        return {
            each.name: [
                batch for name in self._names[each.name] for batch in cut[name] if batch.first <= each.replicates
            ]
            for each in self.study.conditions
        }

    @cached_property
    def redone(self) -> set[Batch]:
        """The batches to compute although their files exist: those asked for, and those whose files are damaged."""
        if not self._submitting:
            return set()
        damaged = {batch for batch, files in self.targets.items() if any(map(_is_damaged, files))}
        return damaged | {batch for name in self.options.redo for batch in self.batches[name]}

    @cached_property
    def study_files(self) -> dict[str, Any]:
        """The files that reproduce the results. Those that this very run reads are `spared`, and the rest `written`."""
        covered = {each.name for each in self.study.conditions}
        left_out = [each.levels for each in self.whole_study.conditions if each.name not in covered]
        files = reproducing_files(self._path, self.study, self.options.replicates, left_out)
        spared = [
            name for name in files if (self.folder / name).resolve() in (self._path.resolve(), *self.study.plugins)
        ]
        return {"written": {name: text for name, text in files.items() if name not in spared}, "spared": spared}

    @cached_property
    def targets(self) -> dict[Batch, list[str]]:
        """Each batch's files that must exist in the end: its result, and what is kept of the conditions asked for."""
        targets = {batch: [self.result(batch)] for batches in self.batches.values() for batch in batches}
        for name in self._asked or self.batches:
            for batch in self.batches[name]:
                targets[batch][1:] = [self.kept(kind, batch) for kept in self.options.keep for kind in KEPT[kept]]
        return targets

    @cached_property
    def pending(self) -> list[Batch]:
        """The batches that this run must compute."""
        exists = os.path.exists
        return [batch for batch, files in self.targets.items() if batch in self.redone or not all(map(exists, files))]

    @cached_property
    def temporary(self) -> Path:
        """Where intermediates lie. A variable in `scratch`, such as $TMPDIR, may be set on a cluster's nodes only."""
        scratch = os.path.expandvars(Path(self.options.scratch or "$").expanduser())
        if "$" in scratch:
            return self.folder / "temporary"
        return Path(scratch) / f"enumix-{digest(str(self.folder.resolve()))}"

    def cells(self, batch: Batch) -> int:
        return batch.replicates * len(self.series[batch.series].counts)

    def result(self, batch: Batch) -> str:
        return f"{self.folder}/cells/{batch.series}/{batch.first}-{batch.last}.json.gz"

    def kept(self, kind: str, batch: Batch) -> str:
        return f"{self.folder}/{kind}/{batch.name}.parquet"

    def cost(self, name: str) -> sizes.Cost:
        """Of one replicate of a series, going by its first."""
        if name not in self._costs:
            series = self.series[name]
            if (origin := json.dumps(series.origin.canonical())) not in self._shapes:
                data = series.data_set(1).data
                self._shapes[origin] = len(data.ids), data.observations
            self._costs[name] = sizes.cost(series, *self._shapes[origin])
        return self._costs[name]

    def _finished(self, name: str) -> list[Batch]:
        folder = self.folder / "cells" / name
        found = (RESULT.fullmatch(path.name) for path in (folder.iterdir() if folder.is_dir() else ()))
        return [Batch(name, int(match[1]), int(match[2])) for match in found if match]

    def _complete(self, condition: Condition) -> bool:
        covers = (_cover(self._present[name], condition.replicates) for name in self._names[condition.name])
        return all(isinstance(span, Batch) for cover in covers for span in cover)

    def _cut(self, name: str, cover: Iterable[Batch | range], missing: int) -> Iterator[Batch]:
        for span in cover:
            if isinstance(span, Batch):
                yield span
            else:
                free = shutil.disk_usage(sizes.nearest_existing(self.temporary)).free
                size = self.options.batch_size or sizes.batch_size(self.cost(name), missing, self.capacity, free)
                yield from (Batch(name, part[0], part[-1]) for part in batched(span, size))


def _is_damaged(file: str) -> bool:
    """A file is whole when it takes its name, but a power cut or a copy that broke off can still cut it short."""
    try:
        with Path(file).open("rb") as stream:
            if file.endswith(".gz"):
                return not gzip.decompress(stream.read())
            stream.seek(max(stream.seek(0, os.SEEK_END) - 4, 0))
            return stream.read() != b"PAR1"
    except FileNotFoundError:
        return False
    except (EOFError, gzip.BadGzipFile, zlib.error):
        return True


def _cover(present: list[Batch], replicates: int) -> Iterator[Batch | range]:
    """Replicates 1 to `replicates`, in order, as finished batches that do not overlap and as the gaps between them."""
    following = 1
    for batch in sorted(present, key=lambda batch: (batch.first, -batch.last)):
        if following <= batch.first <= replicates:
            if following < batch.first:
                yield range(following, batch.first)
            yield batch
            following = batch.last + 1
    if following <= replicates:
        yield range(following, replicates + 1)
