"""The rules that choose a count from all of a replicate's fits: the recommendation and the sequential tests."""

from collections import defaultdict
from itertools import groupby
from math import nan
from operator import itemgetter
from typing import Any

import pandas as pd

from enumix.enumeration.recommendation import TESTS, Candidate, first_kept, recommend
from enumix.plugins import RULES
from enumix.posterior.criteria import Peak
from enumix.posterior.lmr import lmr_p_values
from enumix.search.rival import STATED
from enumix.study.design import Study
from enumix.study.summary.conditions import CELL, REPLICATE, true_counts
from enumix.study.summary.errors import rate_error

DECISION = ["lmr_p", "chosen_model", "evidence", *(f"{rule}_classes" for rule in RULES)]


def with_rules(fits: pd.DataFrame, criteria: pd.DataFrame) -> pd.DataFrame:
    """The fits with the columns of DECISION. Each rule's count is the same in a replicate's rows, and NaN if none."""
    marginal: dict[tuple, dict[str, float]] = defaultdict(dict)
    columns = criteria.loc[criteria["likelihood"] == "marginal", [*CELL, "criterion", "value"]]
    for *cell, name, value in zip(*(columns[key].tolist() for key in columns), strict=True):
        marginal[tuple(cell)][name] = value
    rows = []
    for replicate, group in groupby(fits.to_dict("records"), itemgetter(*REPLICATE)):
        records = list(group)
        rows += _decide(records, [marginal[*replicate, record["classes"]] for record in records])
    return fits.assign(**pd.DataFrame(rows, columns=DECISION))


def _decide(records: list[dict[str, Any]], criteria: list[dict[str, float]]) -> list[tuple]:
    """One replicate's rows. A search has made its own recommendation."""
    peaks = {
        record["classes"]: Peak(values["min_deviance"], record["parameters"], record["persons"])
        for record, values in zip(records, criteria, strict=True)
        if "min_deviance" in values
    }
    lmr = lmr_p_values(peaks)
    candidates = [
        each._replace(p_values={**each.p_values, "lmr": lmr.get(each.classes, nan)})
        for each in map(Candidate.of, records, criteria)
    ]
    chosen = {test: first_kept(candidates, test) for test in ("lmr", *TESTS)}
    if isinstance(model := records[0].get("chosen_model"), str):
        chosen["recommended"], evidence = records[0]["chosen_classes"], records[0]["evidence"]
    else:
        advice = recommend(candidates)
        model, chosen["recommended"], evidence = STATED, advice.classes, advice.strength
    return [(each.p_values["lmr"], model, evidence, *(chosen[rule] or nan for rule in RULES)) for each in candidates]


def rule_values(fits: pd.DataFrame) -> pd.DataFrame:
    """The rules' choices as values to minimise, so that they are scored as criteria are.

    The chosen count comes first. Should its fit be dropped, the next smaller count follows, and larger ones last.
    """
    parts = []
    for rule in RULES:
        chosen, count = fits[f"{rule}_classes"], fits["classes"]
        rank = (chosen - count).where(count <= chosen, count).mask(fits["failed"] | chosen.isna())
        parts.append(fits[CELL].assign(likelihood="marginal", criterion=rule, value=rank.astype(float)))
    return pd.concat(parts)


def recommendations(study: Study, fits: pd.DataFrame) -> pd.DataFrame:
    """How often the recommendation was each model and count, on each strength of evidence."""
    keys = ["condition", "chosen_model", "classes", "evidence"]
    made = fits.drop_duplicates(REPLICATE).dropna(subset="recommended_classes")
    made = made.assign(classes=made["recommended_classes"].astype(int), place=pd.factorize(made["condition"])[0])
    table = made.groupby(["place", *keys]).size().rename("times").reset_index().drop(columns="place")
    replicates = table.groupby("condition")["times"].transform("sum")
    rate = table.pop("times") / replicates
    return table.assign(
        correct=table["classes"].astype("Int64") == true_counts(study, table).astype("Int64"),
        rate=rate,
        mcse=rate_error(rate, replicates),
        replicates=replicates,
    )


def search_rates(study: Study, made: pd.DataFrame) -> pd.DataFrame:
    """From `recommendations`, for each condition that searches and has a true count: how often it erred, and how."""
    truths = true_counts(study, made)
    searching = made["condition"].isin([each.name for each in study.conditions if each.analysis.searches])
    errs = made["classes"] != truths
    kinds = {"too_few": made["classes"] < truths, "correct": ~errs, "too_many": made["classes"] > truths}
    kinds["wrong_strong"] = errs & (made["evidence"] == "strong")
    shares = made[["condition", "replicates"]].assign(**{name: made["rate"] * own for name, own in kinds.items()})
    table = shares[searching & truths.notna()].groupby(["condition", "replicates"], sort=False).sum().clip(upper=1)
    table = table.reset_index()
    for name in ("correct", "wrong_strong"):
        table[f"{name}_mcse"] = rate_error(table[name], table["replicates"])
    return table
