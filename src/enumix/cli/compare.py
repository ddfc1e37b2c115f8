"""Set several saved fits of the same data in one table.

enumix compare linear_fit curved_fit --out comparison.csv

Fits are refused if their persons or values differ, or if one scores by a density what another scores by a probability.
`enumix report --beside` puts the same table into a report and its Word file.
"""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fits", nargs="+", type=Path, metavar="DIR", help="The folders that `enumix fit` wrote.")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="A new file for the table.")


def run(options: argparse.Namespace) -> None:
    import pandas as pd

    from enumix.api.comparing import opened
    from enumix.data.writing import check_new_csv, write_csv
    from enumix.enumeration.comparison import compare
    from enumix.report.comparison import comparison_in_words, comparison_table
    from enumix.report.terminal import aligned, paragraph

    if options.out:
        check_new_csv(options.out)
    rows = compare(opened(options.fits))
    if options.out:
        write_csv(options.out, pd.DataFrame(rows))
    print(aligned(comparison_table(rows)), paragraph(comparison_in_words(rows)), sep="\n\n")
