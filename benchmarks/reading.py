"""CPU seconds to read and check a long file, beside the library call that only parses it."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
import pyreadstat

from benchmarks.measure import data_file, growth, seconds
from enumix.data.reading import read
from enumix.data.source import Source

FORMATS = {
    "csv": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "sav": (pyreadstat.write_sav, pyreadstat.read_sav),
    "dta": (pyreadstat.write_dta, pyreadstat.read_dta),
    "xlsx": (partial(pd.DataFrame.to_excel, index=False), partial(pd.read_excel, engine="calamine")),
}


def main(folder: Path) -> None:
    for persons in (200, 20_000):
        options = data_file(growth(persons, 10), folder / "simulated.csv")
        frame = pd.read_csv(folder / "simulated.csv")
        for suffix, (write, parse) in FORMATS.items():
            file = folder / f"data.{suffix}"
            write(frame, file)
            ours = seconds(partial(read, Source.parse(options | {"file": file})), 2)
            bare = seconds(partial(parse, file), 2)
            print(f"{len(frame):>8,} rows, {suffix:<8}{ours:>7.3f} s; parsing alone {bare:.3f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
