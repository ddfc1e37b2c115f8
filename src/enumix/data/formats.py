"""Opening a file of any supported format, or a data frame, as a table."""

from pathlib import Path

import pandas as pd

from enumix.data.delimited import read_delimited
from enumix.data.limits import within
from enumix.data.names import renamed
from enumix.data.raw import RawTable, damaged, plain, text_of
from enumix.data.source import Source
from enumix.errors import InputError

UNREAD = {
    (".rds", ".rdata", ".rda"): "write it from R with write.csv()",
    (".zip", ".gz", ".bz2", ".xz", ".7z"): "unpack it first",
    (".json", ".jsonl", ".numbers", ".pdf", ".docx", ".pkl", ".feather", ".mat"): "save the table as CSV",
}
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
STATISTICAL = {
    **dict.fromkeys((".sav", ".zsav"), ("sav", "SPSS")),
    ".por": ("por", "SPSS"),
    ".dta": ("dta", "Stata"),
    ".sas7bdat": ("sas7bdat", "SAS"),
    **dict.fromkeys((".xpt", ".xpt5", ".xpt8", ".xport"), ("xport", "SAS")),
}


def open_table(path: Path, source: Source) -> RawTable:
    if not path.exists():
        raise InputError("there is no such file")
    if path.is_dir():
        raise InputError("this is a folder; name the data file")
    within("bytes", path.stat().st_size)
    suffix = path.suffix.lower()
    for suffixes, remedy in UNREAD.items():
        if suffix in suffixes:
            raise InputError(f"{suffix} files are not read; {remedy}")
    if suffix in WORKBOOKS:
        from enumix.data.workbooks import read_workbook

        return read_workbook(path, source)
    if suffix in STATISTICAL:
        from enumix.data.statistical import read_statistical

        return read_statistical(path, source, *STATISTICAL[suffix])
    return (read_parquet if suffix in (".parquet", ".pq") else read_delimited)(path, source)


def from_frame(frame: pd.DataFrame, source: Source) -> RawTable:
    """A named index counts as columns. Rows are numbered from 1."""
    within("rows", len(frame))
    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame.columns])
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    header = renamed([text_of(name).strip() for name in frame.columns], source)
    orders = {
        name: list(map(text_of, dtype.categories))
        for name, dtype in zip(header, frame.dtypes, strict=True)
        if isinstance(dtype, pd.CategoricalDtype)
    }
    return RawTable(header, lambda positions: [plain(frame.iloc[:, k]) for k in positions], orders=orders)


def read_parquet(path: Path, source: Source) -> RawTable:
    """Only the columns that are asked for are read."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path)
        schema, rows = file.schema_arrow, file.metadata.num_rows
        # As dictionaries, texts take no more room than in the file until they have been measured.
        file = pq.ParquetFile(path, metadata=file.metadata, read_dictionary=range(file.metadata.num_columns))
    except pa.ArrowException as error:
        raise damaged(error, "Parquet") from None
    within("rows", rows)
    indices = (schema.pandas_metadata or {}).get("index_columns", [])  # pandas stores a running index as a range
    ranges = [index for index in indices if isinstance(index, dict) and index["name"] not in (None, *schema.names)]
    header = renamed([text_of(name).strip() for name in (*schema.names, *(index["name"] for index in ranges))], source)

    def column(k: int) -> pd.Series:
        if k >= len(schema):
            return pd.Series(range(*(ranges[k - len(schema)][key] for key in ("start", "stop", "step"))))
        values = file.read([schema.names[k]]).column(0)
        if pa.types.is_dictionary(values.type) and not pa.types.is_primitive(values.type.value_type):
            lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in values.chunks)
            within("characters of text", sum(pc.sum(length).as_py() or 0 for length in lengths))
        series = values.to_pandas(integer_object_nulls=True)
        if pa.types.is_dictionary(schema.types[k]):
            table.orders[header[k]] = list(map(text_of, series.cat.categories))
        return series

    def fetch(positions: list[int]) -> list[pd.Series]:
        within("cells to fit", rows * (len(positions) - 1))
        try:
            return [plain(column(k).set_axis(pd.RangeIndex(1, rows + 1))) for k in positions]
        except pa.ArrowException as error:
            raise damaged(error, "Parquet") from None

    table = RawTable(header, fetch)
    return table
