"""Gather finished batches into tables with a row per cell, criterion or estimate."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from enumix.enumeration.results import Estimates
from enumix.posterior.criteria import Row
from enumix.study.design import Study
from enumix.study.records import read_batch

KEYS = ("condition", "replicate", "classes")
ESTIMATES = ("class", "parameter", "truth", *Estimates._fields)

type Columns = dict[str, list[Any]]


class Cells(NamedTuple):
    """Each table begins with `KEYS`, and is sorted by them. A failed cell has a row in `fits` only."""

    fits: pd.DataFrame
    criteria: pd.DataFrame
    estimates: pd.DataFrame


def collect(study: Study, batches: Mapping[str, Sequence[Path]]) -> tuple[Cells, dict[str, list[str]]]:
    """The cells in each condition's batch files, and the versions of the libraries that computed them."""
    fits: list[dict[str, Any]] = []
    criteria: Columns = {name: [] for name in (*KEYS, *Row._fields)}
    estimates: Columns = {name: [] for name in (*KEYS, *ESTIMATES)}
    versions: dict[str, set[str]] = {}
    for condition in study.conditions:
        cells = []
        for path in batches[condition.name]:
            batch, used = read_batch(path)
            cells += [cell for cell in batch if cell["replicate"] <= condition.replicates]
            for library, version in used.items():
                versions.setdefault(library, set()).add(version)
        for cell in sorted(cells, key=lambda cell: (cell["replicate"], cell["fit"]["classes"])):
            keys = dict(zip(KEYS, (condition.name, cell["replicate"], cell["fit"]["classes"]), strict=True))
            fits.append(keys | cell["fit"])
            _extend(criteria, keys, dict(zip(Row._fields, zip(*cell["criteria"], strict=True), strict=False)))
            _extend(estimates, keys, cell["estimates"])
    tables = Cells(pd.DataFrame(fits), _table(criteria), _table(estimates))
    return tables, {library: sorted(found) for library, found in sorted(versions.items())}


def _extend(table: Columns, keys: dict[str, Any], cell: Mapping[str, Sequence[Any]]) -> None:
    """Add a cell's rows. A column that it lacks, such as `truth` at a wrong count, is NaN."""
    rows = len(next(iter(cell.values()), ()))
    for name, column in table.items():
        column += cell[name] if name in cell else [keys.get(name, np.nan)] * rows


def _table(columns: Columns) -> pd.DataFrame:
    """The columns keep their types even if every fit has failed."""
    types = dict.fromkeys(("condition", "likelihood", "criterion", "parameter"), "str")
    types |= dict.fromkeys(("replicate", "classes", "class"), "int64")
    return pd.DataFrame({name: pd.array(column, types.get(name, "float64")) for name, column in columns.items()})
