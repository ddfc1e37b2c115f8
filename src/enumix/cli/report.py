"""Write up any solution of a saved fit, with its classes named and reordered. Nothing is refitted.

enumix report FIT_DIR --classes 3 --order 2,1,3 --class-names "Stable,Rising,Falling" --out DIR

The new folder is a whole saved fit. `classify` and `relate` use its solution and its names.
"""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("fit", type=Path, metavar="FIT_DIR", help="The folder that `enumix fit` wrote.")
    add("--classes", type=int, help="The number of classes to write up. Default: the recommended one.")
    add("--order", help="The classes' present numbers in the order wanted: 3,1,2 puts class 3 first.")
    add("--class-names", metavar="NAMES", help="A name for each class, in the new order, joined by commas.")
    add("--beside", nargs="+", type=Path, metavar="DIR", help="Fits of other models that you tried, to report too.")
    add("--out", type=Path, metavar="DIR", help="The output folder. Default: FIT_DIR + _report.")


def run(options: argparse.Namespace) -> None:
    from enumix.api import printing
    from enumix.api.result import load

    source = options.fit.expanduser().resolve()
    result = load(options.fit).choose(
        options.classes, names=options.class_names, order=options.order, beside=options.beside
    )
    folder = result.save(options.out or source.with_name(f"{source.name}_report"))
    print(printing.findings(result, as_flags=True), printing.whereabouts(folder), sep="\n\n")
