"""Turn a finished fit into an analysis file whose priors are that fit's posterior, for use on new data.

enumix priors wave1 --widen 4 --out wave2.yaml
"""

import argparse
import math
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fit", type=Path, metavar="DIR", help="The folder that `enumix fit` wrote.")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="The analysis file to write.")
    parser.add_argument(
        "--widen", type=float, default=1.0, metavar="FACTOR", help="Multiplies every prior variance. Default: 1."
    )
    parser.add_argument("--force", action="store_true", help="Replace FILE if it exists.")


def run(options: argparse.Namespace) -> None:
    from enumix.api.result import load
    from enumix.data.writing import whole
    from enumix.enumeration.next_wave import next_analysis
    from enumix.errors import InputError, listing
    from enumix.settings import to_yaml

    if not 1 <= options.widen < math.inf:
        raise InputError(f"--widen must be 1 or more, not {options.widen:g}: less would claim more than the fit knows")
    if options.out.exists() and not options.force:
        raise InputError(f"{options.out} exists: name another file, or add --force to replace it")
    enumeration = load(options.fit).enumeration
    block = next_analysis(enumeration, options.widen)
    counts = list(block["priors"]["by_classes"])
    heading = f"# Priors from a fit to {enumeration.data.persons:,} persons, with variances times {options.widen:g}.\n"
    with whole(options.out) as partial:
        partial.write_text(heading + to_yaml(block), encoding="utf-8")
    print(f"Wrote {options.out}, with priors for {listing(counts, 20)} {'class' if counts == [1] else 'classes'}.")
    if left_out := [count for count in enumeration.solutions if count not in counts]:
        print(f"The default priors apply to {listing(left_out, 20)}, for which the fit has no converged draws.")
