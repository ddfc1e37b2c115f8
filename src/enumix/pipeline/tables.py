"""The aggregate job: result tables and provenance, from the finished batches."""

import json
import shutil
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from enumix.data.writing import whole, write_csv
from enumix.pipeline.stamps import stamping
from enumix.study.design import Study
from enumix.study.parquet import FORMAT_TAG, RESULTS_FORMAT
from enumix.study.results import collect
from enumix.study.summary import summarise


def aggregate(settings: dict[str, Any], folder: Path, stamp: Path) -> None:
    study = Study.from_resolved(settings["study"])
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
        "study": settings["study"],
    }
    with stamping(stamp):
        _clear(folder)
        with whole(folder / "provenance.json") as partial:
            partial.write_text(json.dumps(provenance, indent=1) + "\n")
        (folder / ".stamps" / "tables.json").write_text(json.dumps(sorted(tables)))
        for name, table in tables.items():
            _write(folder / name, table, provenance)


def _clear(folder: Path) -> None:
    """Remove what came from earlier tables, so that the folder never mixes two studies, even if this run is killed."""
    shutil.rmtree(folder / "figures", ignore_errors=True)
    try:
        earlier = json.loads((folder / ".stamps" / "tables.json").read_text())
    except (OSError, ValueError):
        earlier = []
    for name in ("report.html", "headline.txt", *earlier):
        (folder / name).unlink(missing_ok=True)


def _write(path: Path, table: pd.DataFrame, provenance: dict[str, Any]) -> None:
    if path.suffix == ".csv":
        write_csv(path, table)
        return
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    metadata = {**arrow.schema.metadata, **FORMAT_TAG, "enumix_provenance": json.dumps(provenance)}
    labels = table.select_dtypes(exclude="float").columns.tolist()  # A dictionary of floats would only cost time.
    with whole(path) as partial:
        pq.write_table(arrow.replace_schema_metadata(metadata), partial, use_dictionary=labels)
