"""A batch's pointwise log-likelihoods in Parquet.

The values are one float32 column, a point's draws adjacent, with a row group for each block of points. Unlike lists or
a column per person, that is written and read at the speed of a copy, for any number of persons. A second file says
which points they are.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from enumix.numerics.arrays import Array
from enumix.posterior.blocks import Block
from enumix.study.parquet import FORMAT_TAG, as_array, as_column, write_columns
from enumix.study.spares import over_spare

SCHEMA = pa.schema([pa.field("value", pa.float32(), nullable=False)], metadata=FORMAT_TAG)
PAGE_BYTES = 1 << 18  # A page stays in the processor's cache between the copies that Parquet makes of it.
HEADER_BYTES = 1 << 10  # A buffer that holds only a page's header lets the page itself be read without one.
PIECE_VALUES = 1 << 19  # So many are still in the cache when the criteria come to them.
PLAIN: dict[str, Any] = {
    "compression": "none",
    "use_dictionary": False,
    "write_statistics": False,
    "data_page_size": PAGE_BYTES,
    "write_batch_size": PAGE_BYTES // 4,
    "max_rows_per_page": PAGE_BYTES // 4,
}


class Writer:
    """Takes one cell's blocks after another."""

    def __init__(self, file: pq.ParquetWriter) -> None:
        self._file = file
        # By row group: the replicate, the likelihood, its points, whether it has a plug-in, and any excess.
        self.blocks: list[tuple[int, str, int, bool, list[float] | None]] = []
        self.points: list[dict[str, Any]] = []
        self.failures: dict[int, str] = {}  # by replicate: why its blocks break off

    def add(self, replicate: int, blocks: Iterable[Block]) -> None:
        written = {"marginal": 0, "conditional": 0}
        for likelihood, values, weights, plug_in, excess in blocks:
            points, draws = values.shape
            table = pa.Table.from_arrays([as_column(values.reshape(-1))], schema=SCHEMA)
            self._file.write_table(table, row_group_size=values.size)
            self.points.append(
                {
                    "replicate": np.full(points, replicate),
                    "likelihood": np.full(points, likelihood),
                    "point": written[likelihood] + np.arange(1, points + 1),
                    "weight": np.array(weights, dtype=np.int64),
                    "plug_in": np.full(points, np.nan) if plug_in is None else np.array(plug_in, dtype=float),
                    "draws": np.full(points, draws),
                    "row_group": np.full(points, len(self.blocks)),
                }
            )
            self.blocks.append(
                (replicate, likelihood, points, plug_in is not None, None if excess is None else excess.tolist())
            )
            written[likelihood] += points


@contextmanager
def writing(values: Path, points: Path) -> Iterator[Writer]:
    with (
        over_spare(values) as opened,
        pa.OSFile(os.dup(opened.fileno()), "w") as sink,  # A Python file would be handed a copy of each page.
        pq.ParquetWriter(sink, SCHEMA, **PLAIN) as file,
    ):
        writer = Writer(file)
        yield writer
    names = ("replicate", "likelihood", "point", "weight", "plug_in", "draws", "row_group")
    columns = {name: np.concatenate([part[name] for part in writer.points] or [np.empty(0)]) for name in names}
    write_columns(points, [columns], {"index": json.dumps([writer.blocks, list(writer.failures.items())])})


class Reader:
    """Gives a cell's blocks back."""

    def __init__(self, values: Path, points: Path) -> None:
        self._file = pq.ParquetFile(values, buffer_size=HEADER_BYTES, pre_buffer=False)
        table = pq.ParquetFile(points).read(["weight", "plug_in"], use_threads=False)
        self._weights = as_array(table["weight"].combine_chunks(), np.int64)
        self._plug_in = as_array(table["plug_in"].combine_chunks(), np.float64)
        self._blocks, failures = json.loads(table.schema.metadata[b"index"])
        self.failures: dict[int, str] = dict(failures)

    def blocks(self, replicate: int) -> Iterator[Block]:
        end = 0
        for group, (owner, likelihood, points, has_plug_in, excess) in enumerate(self._blocks):
            first, end = end, end + points
            if owner != replicate:
                continue
            for values in self._pieces(group, points):
                rows = slice(first, first := first + len(values))
                plug_in = self._plug_in[rows] if has_plug_in else None
                yield Block(likelihood, values, self._weights[rows], plug_in, excess and np.array(excess))
                excess = None  # It is that of the whole row group.

    def _pieces(self, group: int, points: int) -> Iterator[Array]:
        """A row group's (points, draws), a few points at a time."""
        draws = self._file.metadata.row_group(group).num_rows // points
        for piece in self._file.iter_batches(max(1, PIECE_VALUES // draws) * draws, [group], use_threads=False):
            yield as_array(piece["value"], np.float32).reshape(-1, draws)
