"""The joint choice of a model and a number of classes, among the conditions that fit other models to the same data."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from enumix.families import offering
from enumix.families.analysis import Analysis
from enumix.families.population import Population
from enumix.study.design import Condition, Study
from enumix.study.summary.conditions import CELL
from enumix.study.summary.errors import rate_error
from enumix.study.summary.selection import choosing_criteria

# The keys that say how a model is fitted. All others say which model it is.
ESTIMATION = ("engine", "sampler", "estimate", "maximum_likelihood", "bootstrap", "search", "robust_fallback", "priors")
CONTEST = ["contest", "criterion"]


def contests(study: Study, fits: pd.DataFrame) -> dict[str, list[Condition]]:
    """The sets of rival conditions, by name. Their data and their levels of all factors but the model's are the same.

    A density and a probability cannot be ranked, so models that are scored on different measures are no rivals.
    """
    stated = [each for each in study.conditions if not each.analysis.search]
    data = {each.name: json.dumps(each.origin.canonical(), sort_keys=True) for each in stated}
    models = {each.name: _model(each.analysis) for each in stated}
    sound = fits[~fits["failed"]]
    measures = sound.groupby("condition")["measure"].agg(frozenset).to_dict()

    def rivals(varying: list[str]) -> list[list[Condition]]:
        groups = defaultdict(list)
        for each in stated:
            levels = tuple(level for factor, level in each.levels.items() if factor not in varying)
            groups[data[each.name], levels, measures.get(each.name)].append(each)
        return [group for group in groups.values() if len({models[each.name] for each in group}) > 1]

    return {_name(group): group for group in rivals([factor for factor in study.factors if rivals([factor])])}


def _name(group: list[Condition]) -> str:
    """The levels that the rivals share, then those in which they differ."""
    levels = [dict.fromkeys(each.levels[factor] for each in group) for factor in group[0].levels]
    return "_".join("/".join(own) for own in sorted(levels, key=lambda own: len(own) > 1))


def _model(analysis: Analysis) -> str:
    def unordered(value: Any) -> Any:
        names = isinstance(value, list) and all(isinstance(each, str) for each in value)
        return sorted(value) if names else value

    keys = analysis.model_dump(mode="json", exclude=set(ESTIMATION))
    return json.dumps({key: unordered(value) for key, value in keys.items()})


def is_true_model(condition: Condition) -> bool:
    """As the study file says or else whether it is the model that `enumix plan` would fit to the population."""
    family, population = condition.family, condition.population
    if condition.true_model is not None or not isinstance(population, Population) or family not in offering("planning"):
        return bool(condition.true_model)
    return _model(condition.analysis) == _model(
        family.analysis.parse(family.module("planning").right_analysis(population))
    )


def joint_choices(study: Study, fits: pd.DataFrame, criteria: pd.DataFrame) -> pd.DataFrame:
    """How often each marginal criterion is smallest at each model and count of a contest.

    A criterion competes where all the rivals have it. A replicate is scored if it gives every candidate a value.
    """
    candidates = pd.DataFrame(
        [
            (name, each.name, count, is_true, None if each.true_classes is None else count == each.true_classes)
            for name, group in contests(study, fits).items()
            for truths in [list(map(is_true_model, group))]
            for each, is_true in zip(group, truths if any(truths) else [None] * len(group), strict=True)
            for count in each.classes
        ],
        columns=["contest", "condition", "classes", "true_model", "true_count"],
    ).astype({"contest": "str", "condition": "str", "classes": int, "true_model": "boolean", "true_count": "boolean"})
    marginal = criteria[(criteria["likelihood"] == "marginal") & criteria["criterion"].isin(choosing_criteria(study))]
    values = candidates.merge(marginal[[*CELL, "criterion", "value"]]).merge(fits[[*CELL, "dropped"]])
    values = values[np.isfinite(values["value"].astype(float))]
    trial = [*CONTEST, "replicate"]
    whole = values.groupby(trial)["value"].transform("size") == values["contest"].map(
        candidates.value_counts("contest")
    )
    best = values[whole & ~values["dropped"]].sort_values(["value", "classes"], kind="stable").drop_duplicates(trial)
    table = best.groupby(CONTEST).size().rename("replicates").reset_index()
    order = pd.DataFrame({"criterion": choosing_criteria(study)})
    table = candidates[["contest"]].drop_duplicates().merge(order.merge(table)).merge(candidates)
    times = table.merge(best.value_counts([*CONTEST, "condition", "classes"]).reset_index(), how="left")["count"]
    rate = times.fillna(0) / table["replicates"]
    table = table.assign(rate=rate, mcse=rate_error(rate, table["replicates"]))
    return table[[*CONTEST, "condition", "classes", "true_model", "true_count", "rate", "mcse", "replicates"]]


def joint_rates(choices: pd.DataFrame) -> pd.DataFrame:
    """How often each criterion picks the true model, the true count, and both. Empty where that truth is not known."""
    right = {"right_model": choices["true_model"], "right_count": choices["true_count"]}
    right["both_right"] = (choices["true_model"] & choices["true_count"]).mask(pd.DataFrame(right).isna().any(axis=1))
    shares = choices[CONTEST].assign(**{name: own.astype(float) * choices["rate"] for name, own in right.items()})
    table = shares.groupby(CONTEST, sort=False).sum(min_count=1).clip(upper=1)
    replicates = choices.groupby(CONTEST, sort=False)["replicates"].first()
    for name in right:
        table[f"{name}_mcse"] = rate_error(table[name], replicates)
    return table.assign(replicates=replicates).reset_index()
