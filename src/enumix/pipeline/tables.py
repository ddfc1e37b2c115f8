"""The aggregate job: result tables and provenance, from the finished batches."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from enumix.data.writing import whole, write_csv
from enumix.pipeline.folder import PROVENANCE, folder_of, make_room
from enumix.study.design import Study
from enumix.study.parquet import FORMAT_TAG, RESULTS_FORMAT
from enumix.study.results import collect
from enumix.study.summary import summarise


def aggregate(settings: dict[str, Any], stamp: Path) -> None:
    folder, study, files = folder_of(stamp), Study.from_resolved(settings["study"]), settings["study_files"]
    index = pd.DataFrame(settings["batches"])
    batches = {name: [folder / file for file in rows["result"]] for name, rows in index.groupby("condition")}
    cells, computed_with = collect(study, batches)
    tables = summarise(study, cells) | {"batches.csv": index}
    provenance = {
        "format": RESULTS_FORMAT,
        "versions": settings["versions"],
        "cells_computed_with": computed_with,
        "code": settings["code"],
        "tables": sorted(tables),
        "study_files": sorted(files["written"]),
        "study": settings["study"],
    }
    make_room(stamp, [PROVENANCE, *tables, *files["written"]], files["spared"])
    for name, text in ({PROVENANCE: json.dumps(provenance, indent=1) + "\n"} | files["written"]).items():
        with whole(folder / name) as partial:
            partial.write_text(text, encoding="utf-8")
    for name, table in tables.items():
        _write(folder / name, table, provenance)
    stamp.touch()


def _write(path: Path, table: pd.DataFrame, provenance: dict[str, Any]) -> None:
    if path.suffix == ".csv":
        write_csv(path, table)
        return
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    metadata = {**arrow.schema.metadata, **FORMAT_TAG, "enumix_provenance": json.dumps(provenance)}
    labels = table.select_dtypes(exclude="float").columns.tolist()  # A dictionary of floats would only cost time.
    with whole(path) as partial:
        pq.write_table(arrow.replace_schema_metadata(metadata), partial, use_dictionary=labels)
