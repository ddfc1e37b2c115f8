"""Paired differences between analyses of the same data sets, in the choice of a count and in recovery."""

from collections import defaultdict
from itertools import combinations

import pandas as pd

from enumix.study.design import Study
from enumix.study.summary.errors import difference_interval
from enumix.study.summary.selection import METHOD

MOST_ANALYSES = 8  # up to so many, every pair is compared; beyond, each with the first
PAIR = ["condition", "other_condition"]


def analysis_pairs(study: Study) -> pd.DataFrame:
    """Each condition with each earlier one that sees the same data sets."""
    sharing = defaultdict(list)
    for condition in study.conditions:
        sharing[condition.source].append(condition.name)
    pairs = [
        (later, earlier)
        for names in sharing.values()
        for earlier, later in (
            combinations(names, 2) if len(names) <= MOST_ANALYSES else ((names[0], name) for name in names[1:])
        )
    ]
    return pd.DataFrame(pairs, columns=PAIR, dtype="str")


def choice_differences(study: Study, chosen: pd.DataFrame) -> pd.DataFrame:
    """For each method: the rate of the right choice in `condition`, less that in `other_condition`."""
    choosing = [each.name for each in study.conditions if len(each.classes) > 1]
    rows = chosen[chosen["condition"].isin(choosing) & chosen["correct"].notna()]
    table = _differences(study, rows.assign(difference=rows["correct"]), METHOD, ["difference"])
    table = table.rename(columns={"difference_mcse": "mcse"})
    return table.assign(**difference_interval(table["difference"], table["mcse"]))


def recovery_differences(study: Study, scores: pd.DataFrame) -> pd.DataFrame:
    """For each class and parameter: how bias, mean squared error and coverage differ from `other_condition`'s."""
    names = {"error": "bias_difference", "squared_error": "mse_difference", "covered": "coverage_difference"}
    return _differences(study, scores.rename(columns=names), ["class", "parameter"], list(names.values()))


def _differences(study: Study, rows: pd.DataFrame, keys: list[str], measures: list[str]) -> pd.DataFrame:
    """The mean difference over the replicates that both conditions scored, and its Monte Carlo error."""
    rows = rows[["condition", "replicate", *keys, *measures]].astype(dict.fromkeys(measures, float))
    other = rows.rename(columns={name: f"other_{name}" for name in ("condition", *measures)})
    both = analysis_pairs(study).merge(rows).merge(other)
    both[measures] -= both[[f"other_{name}" for name in measures]].to_numpy()
    grouped = both.groupby([*PAIR, *keys], sort=False)
    table = pd.DataFrame({"replicates": grouped.size()})
    for name in measures:
        table[name], table[f"{name}_mcse"] = grouped[name].mean(), grouped[name].sem(ddof=0)
    return table.reset_index()
