"""The first stage of a batch: its data sets, simulated or read. It needs no compiled code."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from enumix.data.columns import to_columns
from enumix.data.sets import Data
from enumix.data.store import from_arrays, to_arrays
from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.plugins import PluginError
from enumix.study.cells import Series
from enumix.study.records import Record, read_records, write_records


def simulate(series: Series, replicates: range, data: Path, kept: Path | None = None) -> None:
    """Write the data sets for the next stages and, to `kept`, as a table for users."""
    write_records(data, (_data_record(series, replicate) for replicate in replicates))
    if kept:
        from enumix.study.parquet import write_columns

        write_columns(kept, _tables(data))


def data_columns(data: Data, true_classes: Array | None, *, wide: bool = False) -> dict[str, Array]:
    """A data set as a table, with `true_class`, from 1, where it is known."""
    columns = to_columns(data, wide=wide)
    if true_classes is None:
        return columns
    by_id = dict(zip(data.ids.tolist(), true_classes.tolist(), strict=True))
    return columns | {"true_class": np.array([by_id[name] + 1 for name in columns[data.id_name].tolist()])}


def _data_record(series: Series, replicate: int) -> Record:
    try:
        data, true_classes, truth = series.data_set(replicate)
    except PluginError:
        raise
    except InputError as error:  # One bad file among many fails its own cells only.
        return Record({"replicate": replicate, "failure": str(error)}, {})
    arrays = to_arrays(data) | ({} if true_classes is None else {"true": true_classes})
    return Record({"replicate": replicate, "truth": truth}, arrays)


def _tables(data: Path) -> Iterator[dict[str, Array]]:
    for notes, arrays in read_records(data):
        if arrays:
            columns = data_columns(from_arrays(arrays), arrays.get("true"))
            yield {"replicate": np.full(len(next(iter(columns.values()))), notes["replicate"])} | columns
