"""Compute the criteria from another sampler's pointwise log-likelihood.

enumix criteria one.nc two.nc three.nc
enumix criteria stan_output.csv --variable log_lik --out criteria.csv

Each file holds one model: a row per draw and a column per person, or an ArviZ `log_likelihood` group. To choose a
number of classes, it must be the marginal log-likelihood, with classes and random effects integrated out.
"""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=".nc, .parquet, .npy or .csv")
    parser.add_argument("--variable", metavar="NAME", help="The log-likelihood's name, in a file that holds more.")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="A new file for the table.")


def run(options: argparse.Namespace) -> None:
    import pandas as pd

    from enumix.data.writing import check_new_csv, write_csv
    from enumix.enumeration.outside import criteria
    from enumix.errors import InputError
    from enumix.posterior.criteria import pareto_threshold

    if options.out:
        check_new_csv(options.out)
    tables = {}
    for file in options.files:
        try:
            tables[str(file)] = criteria(file, options.variable)
        except InputError as error:
            raise InputError(f"{file}: {str(error).removeprefix(f'{file}: ')}") from None
    if len({table.attrs["persons"] for table in tables.values()}) > 1:
        sizes = ", ".join(f"{table.attrs['persons']:,} in {name}" for name, table in tables.items())
        raise InputError(f"criteria compare models of the same persons, but there are {sizes}")
    if options.out:
        write_csv(options.out, pd.concat(tables, names=["file"]).reset_index())
    for name, table in tables.items():
        variable, draws, persons = table.attrs.values()
        print(f"{name}: {draws:,} draws by {persons:,} persons" + (f", from `{variable}`" if variable else ""))
        shown = table.drop(columns="high_pareto_k").rename_axis(None)
        print(shown.to_string(float_format="{:.2f}".format, na_rep=""))
        if high := int(table["high_pareto_k"].max()):
            print(
                f"Pareto k is above {pareto_threshold(draws):.2f} for {high:,} of the persons, so LOO is not reliable."
            )
        print()
