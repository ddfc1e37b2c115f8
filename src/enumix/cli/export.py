"""Write a condition's simulated data sets, with each person's true class, for other programs to fit.

enumix export paper n300_low_unequal --format mplus --out sim
"""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", help="a study file, or the name of one that ships with enumix")
    parser.add_argument("condition", nargs="?", default="base", help="default: base, for a study without factors")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a folder without earlier data sets")
    parser.add_argument("--format", choices=("csv", "wide", "mplus"), default="csv", help="default: csv, which is long")
    parser.add_argument("--replicates", type=int, metavar="N", help="in place of the study's own number")


def run(options: argparse.Namespace) -> None:
    from enumix.errors import InputError
    from enumix.pipeline.launch import find_study
    from enumix.study.design import load_study
    from enumix.study.export import export

    if options.replicates is not None and options.replicates < 1:
        raise InputError("--replicates must be at least 1")
    study = load_study(find_study(options.study), options.replicates)
    files = export(study.condition(options.condition), study.seed, options.out, options.format)
    print(f"Wrote {files[0]}" + (f" to {files[-1].name}" if len(files) > 1 else ""))
