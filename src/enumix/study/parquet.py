"""Between NumPy and Parquet through raw buffers. PyArrow's own conversions import pandas, which a cell's job lacks."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from enumix.data.writing import whole
from enumix.numerics.arrays import Array

RESULTS_FORMAT = 1
FORMAT_TAG = {"enumix_format": str(RESULTS_FORMAT)}


def as_column(values: Array) -> pa.Array:
    """Numbers, which are not copied, or text."""
    if values.dtype.kind in "iuf":
        buffer = pa.py_buffer(np.ascontiguousarray(values))
        return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])
    texts = [text.encode() for text in values.tolist()]
    offsets = np.fromiter([0, *map(len, texts)], np.int32).cumsum(dtype=np.int32)
    return pa.Array.from_buffers(pa.string(), len(texts), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(texts))])


def as_array(column: pa.Array, dtype: type) -> Array:
    """A column of numbers without nulls, not copied."""
    if not len(column):
        return np.empty(0, dtype)
    return np.frombuffer(column.buffers()[1], dtype, column.offset + len(column))[column.offset :]


def write_columns(path: Path, parts: Iterable[Mapping[str, Array]], metadata: Mapping[str, str] = {}) -> None:
    """Write parts that have the same columns, one after another."""
    with whole(path) as partial, ExitStack() as stack:
        file = None
        for part in parts:
            columns = [as_column(values) for values in part.values()]
            table = pa.Table.from_arrays(columns, names=list(part), metadata={**FORMAT_TAG, **metadata})
            file = file or stack.enter_context(pq.ParquetWriter(partial, table.schema))
            file.write_table(table)
        if file is None:
            pq.write_table(pa.Table.from_arrays([], names=[]), partial)
