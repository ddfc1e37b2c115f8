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


class Cells(NamedTuple):
    """Each table begins with `KEYS`, and is sorted by them. A failed cell has a row in `fits` only."""

    fits: pd.DataFrame
    criteria: pd.DataFrame
    estimates: pd.DataFrame


def collect(study: Study, batches: Mapping[str, Sequence[Path]]) -> tuple[Cells, dict[str, list[str]]]:
    """The cells in each condition's batch files, and the versions of the libraries that computed them."""
    fits: list[dict[str, Any]] = []
    criteria: list[tuple[Any, ...]] = []
    estimates: list[tuple[Any, ...]] = []
    versions: dict[str, set[str]] = {}
    for condition in study.conditions:
        cells = []
        for path in batches[condition.name]:
            batch, used = read_batch(path)
            cells += [cell for cell in batch if cell["replicate"] <= condition.replicates]
            for library, version in used.items():
                versions.setdefault(library, set()).add(version)
        for cell in sorted(cells, key=lambda cell: (cell["replicate"], cell["fit"]["classes"])):
            keys = (condition.name, cell["replicate"], cell["fit"]["classes"])
            fits.append(dict(zip(KEYS, keys, strict=True)) | cell["fit"])
            criteria += [(*keys, *row) for row in cell["criteria"]]
            unknown = [np.nan] * len(cell["estimates"].get("class", ()))
            columns = (cell["estimates"].get(name, unknown) for name in ESTIMATES)
            estimates += [(*keys, *row) for row in zip(*columns, strict=True)]
    tables = Cells(pd.DataFrame(fits), _table(criteria, Row._fields), _table(estimates, ESTIMATES))
    return tables, {library: sorted(found) for library, found in sorted(versions.items())}


def _table(rows: list[tuple[Any, ...]], names: Sequence[str]) -> pd.DataFrame:
    """The columns keep their types even if every fit has failed."""
    types = dict.fromkeys(("condition", "likelihood", "criterion", "parameter"), "str")
    types |= dict.fromkeys(("replicate", "classes", "class"), "int64")
    table = pd.DataFrame(rows, columns=[*KEYS, *names])
    return table.astype({name: types.get(name, "float64") for name in table.columns})
