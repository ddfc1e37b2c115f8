"""Write a simulated data file.

`reading` (growth), `symptoms` (items) and `wellbeing` (profiles) have three classes. `distress` (growth) has one class,
whose scores pile up at 0.
"""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", default="reading", help="reading (the default), distress, symptoms or wellbeing."
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="Default: NAME.csv.")


def run(options: argparse.Namespace) -> None:
    from enumix.api.examples import example
    from enumix.data.writing import check_new_csv, write_csv

    frame, path = example(options.name), options.out or Path(f"{options.name}.csv")
    if not (path.is_file() and path.read_bytes() == frame.to_csv(index=False, lineterminator="\n").encode()):
        check_new_csv(path)
    write_csv(path, frame)
    print(f"Wrote {path}: {len(frame):,} rows of {', '.join(frame.columns)}.")
