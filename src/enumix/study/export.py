"""A condition's data sets as files for other programs."""

import textwrap
from pathlib import Path
from typing import Literal

import numpy as np

from enumix.data.writing import whole, write_csv
from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.study.design import Condition
from enumix.study.simulation import data_columns

MPLUS_MISSING = "-999"
MPLUS_LIST = "list.dat"


def export(condition: Condition, seed: int, folder: Path, form: Literal["csv", "wide", "mplus"]) -> list[Path]:
    """Write rep1, rep2 and so on. For Mplus, also the list of them and the input commands that read it."""
    if condition.population is None:
        raise InputError(f"{condition.name} reads its data from files, so there is nothing to export")
    suffix = "dat" if form == "mplus" else "csv"
    if earlier := next(folder.glob(f"rep[0-9]*.{suffix}"), None):
        raise InputError(f"{earlier} exists already: export to another folder, so that two conditions do not mix")
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"rep{replicate}.{suffix}" for replicate in range(1, condition.replicates + 1)]
    names: list[str] = []
    for replicate, path in enumerate(files, start=1):
        data, true_classes, _ = condition.population.data_set(seed, replicate)
        columns = data_columns(data, true_classes, wide=form != "csv")
        if form == "mplus":
            if list(columns) != (names := names or list(columns)):
                raise InputError(f"replicate {replicate} has other waves than the first, which Mplus cannot read")
            rows = zip(*map(_mplus_numbers, columns.values()), strict=True)
            _write_lines(path, [" ".join(row) for row in rows])
        else:
            write_csv(path, columns)
    if form == "mplus":
        _write_lines(folder / MPLUS_LIST, [path.name for path in files])
        _write_lines(folder / "read.inp", _mplus_commands(names))
    return files


def _mplus_numbers(column: Array) -> list[str]:
    texts = np.asarray(column).astype(str)
    return np.where(np.isin(texts, ("", "nan")), MPLUS_MISSING, texts).tolist()


def _mplus_commands(names: list[str]) -> list[str]:
    """Mplus reads 90 characters of a line, and shows 8 of a name."""
    short = " ".join("class" if name == "true_class" else name for name in names)
    return [
        "DATA:",
        f"  FILE = {MPLUS_LIST};",
        "  TYPE = MONTECARLO;",
        "VARIABLE:",
        *textwrap.wrap(f"NAMES = {short};", 80, initial_indent="  ", subsequent_indent="    "),
        f"  MISSING = ALL ({MPLUS_MISSING});",
        "! `class` is the true class. Add USEVARIABLES, CLASSES, ANALYSIS and MODEL.",
    ]


def _write_lines(path: Path, lines: list[str]) -> None:
    with whole(path) as partial:
        partial.write_text("\n".join(lines) + "\n", encoding="utf-8")
