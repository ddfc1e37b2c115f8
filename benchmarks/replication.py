"""Compare a run of `paper` or `paper_shared` with the reference selection rates.

    python benchmarks/replication.py results/paper
    python benchmarks/replication.py results/paper_shared --likelihood conditional

Each difference is given in standard errors, by Fisher's exact test of two independent proportions. The exit status is
1 if any exceeds the limit. The reference was run without restarts.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

REFERENCE = Path(__file__).parents[1] / "tests" / "fixtures" / "selection_rates.csv"
LIMIT = 3.5


def compare(results: Path, likelihood: str) -> pd.DataFrame:
    """A row for each condition, criterion and count that both have."""
    study = json.loads((results / "provenance.json").read_text())["study"]
    variances = "class_specific" if study["conditions"][0]["analysis"]["class_specific"] else "shared"
    keys = ["condition", "likelihood", "criterion"]
    reference = pd.read_csv(REFERENCE).rename(columns={"one": 1, "two": 2, "three": 3})
    reference = reference[(reference["variances"] == variances) & (reference["likelihood"] == likelihood)]
    reference = reference.melt([*keys, "replicates"], [1, 2, 3], "classes", "rate").astype({"classes": int})
    ours = pd.read_csv(results / "selection_rates.csv")[[*keys, "classes", "rate", "replicates"]]
    table = ours.merge(reference, on=[*keys, "classes"], suffixes=("", "_reference"))
    return table.assign(errors=[deviate(row) for row in table.itertuples()])


def deviate(row) -> float:
    """The normal deviate with the p-value of Fisher's exact test, which also holds for rates near 0 and 1."""
    rates = (row.rate, row.replicates), (row.rate_reference, row.replicates_reference)
    counts = [[round(rate * trials), round((1 - rate) * trials)] for rate, trials in rates]
    return np.sign(row.rate - row.rate_reference) * stats.norm.isf(stats.fisher_exact(counts).pvalue / 2)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path, help="the study's results folder")
    parser.add_argument("--likelihood", choices=["marginal", "conditional"], default="marginal")
    options = parser.parse_args()
    table = compare(options.results, options.likelihood)
    distance = table["errors"].abs()
    print(table.loc[distance.nlargest(8).index].round(3).to_string(index=False))
    beyond = int((~(distance <= LIMIT)).sum())
    print(f"\n{len(table)} rates: the largest difference is {distance.max():.2f} errors, and {beyond} exceed {LIMIT}.")
    return int(beyond > 0 or table.empty)


if __name__ == "__main__":
    sys.exit(main())
