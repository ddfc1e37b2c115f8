"""Give new persons their class probabilities under a saved fit, without refitting.

The file is read like the fitted one. Give an option only for what differs.
"""

import argparse
from pathlib import Path

from enumix.cli.flags import add_source, source_values


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DIR FILE --out FILE.csv [options]"
    parser.add_argument("fit", type=Path, metavar="DIR", help="The folder that `enumix fit` wrote.")
    parser.add_argument("file", type=Path, metavar="FILE", help="The new persons' data.")
    parser.add_argument("--classes", type=int, help="Which solution to use. Default: the one written up.")
    parser.add_argument("--class-names", metavar="NAMES", help="A name for each class, joined by commas.")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv", help="A new file for the table.")
    add_source(parser)


def run(options: argparse.Namespace) -> None:
    from enumix.api.result import load
    from enumix.data.writing import check_new_csv, write_csv

    check_new_csv(options.out)
    result = load(options.fit).choose(options.classes, names=options.class_names)
    table = result.classify(options.file, **source_values(options))
    write_csv(options.out, table)
    unused = table["class"].isna().sum()
    print(f"Wrote {options.out}: {len(table) - unused:,} ids classified, {unused:,} without usable data.")
