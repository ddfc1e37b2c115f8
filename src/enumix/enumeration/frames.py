"""Solutions as data frames. Each function takes them by count, as `Enumeration.solutions` holds them."""

from collections.abc import Mapping
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from enumix.enumeration.recommendation import DOUBTFUL
from enumix.enumeration.results import Enumeration, Estimates, Solution, Tried
from enumix.families.analysis import Analysis
from enumix.families.growth.wording import scale_of
from enumix.families.model import Model
from enumix.parts.growth.spec import GrowthKeys
from enumix.posterior.criteria import Peak, Row, labels, total
from enumix.posterior.lmr import lmr_p_values

type Solutions = Mapping[int, Solution]

WHY_NOT_CONDITIONAL = (
    "Do not choose the number of classes by the conditional criteria. They score each person given that person's own "
    "class and random effects, which were fitted to the same outcomes, so they do not measure how well new persons are "
    "predicted. In simulations they pick the wrong count far more often than the marginal criteria do."
)
ON_THE_SCALE = ("mean", "effect", "variance", "covariance", "residual_variance")  # kinds of parameter


def scale_name(analysis: Analysis) -> str:
    """The scale of the means and variances: `original`, `uncensored`, `transformed`, `log`, `logit` or `probit`."""
    if isinstance(analysis, GrowthKeys):
        return scale_of(analysis) or "original"
    return "transformed" if getattr(analysis, "transform", False) else "original"


def enumeration_table(solutions: Solutions) -> pd.DataFrame:
    """A row per count: the marginal criteria, `loo` against the best count's, the classes' sharpness, the verdict."""
    scored = [solution for solution in solutions.values() if solution.pointwise_loo is not None]
    best = min(scored, key=lambda solution: solution.marginal["loo"], default=None)
    found = dict.fromkeys(name for solution in solutions.values() for name in solution.marginal)
    present = list(dict.fromkeys([*(name for name in labels() if name in found), *found]))
    table = pd.DataFrame([_table_row(solution, best, present) for solution in solutions.values()])
    peaks = {
        count: Peak(-2 * each.maximum.log_likelihood, each.model.free_parameters, each.model.data.persons)
        for count, each in solutions.items()
        if each.maximum and each.model
    }
    if p_values := lmr_p_values(peaks):
        table.insert(table.columns.get_loc("convergence"), "lmr_p", table["classes"].map(p_values))
    return table


def _table_row(solution: Solution, best: Solution | None, criteria: list[str]) -> dict[str, Any]:
    record, marginal = solution.record(), solution.marginal
    difference = se = nan
    if best and best.model and best.pointwise_loo is not None and solution.pointwise_loo is not None:
        difference, se = total(solution.pointwise_loo - best.pointwise_loo, best.model.weights)
    return {
        "classes": solution.classes,
        "parameters": solution.model.free_parameters if solution.model else None,
        **{name: marginal.get(name, nan) for name in criteria},
        "loo_difference": difference,
        "loo_difference_se": se,
        "entropy": record["entropy"],
        "smallest_share": record["smallest_share"],
        "smallest_size": solution.classification.sizes.min() if solution.classification else nan,
        **{f"{test.name}_p": test.p_value for test in solution.tests},
        "convergence": solution.verdict,
        "flags": record["flags"],
    }


def conditional_table(solutions: Solutions) -> pd.DataFrame:
    """A row per count that has conditional criteria. Show WHY_NOT_CONDITIONAL with it."""
    rows = [
        {"classes": count} | {row.criterion: row.value for row in solution.criteria if row.likelihood == "conditional"}
        for count, solution in solutions.items()
    ]
    return pd.DataFrame([row for row in rows if len(row) > 1])


def criteria_table(solutions: Solutions) -> pd.DataFrame:
    """A row per count, likelihood and criterion."""
    rows = [(count, *row) for count, solution in solutions.items() for row in solution.criteria]
    return pd.DataFrame(rows, columns=["classes", *Row._fields])


def estimates_table(solutions: Solutions) -> pd.DataFrame:
    """A row per count, class and parameter."""
    parts = [
        pd.DataFrame({"classes": count} | solution.estimate_columns() | {"scale": _scales(solution.model) * count})
        for count, solution in solutions.items()
        if solution.model is not None and solution.estimates is not None
    ]
    return _stacked(parts, ["classes", "class", "parameter", *Estimates._fields, "scale"])


def _scales(model: Model) -> list[str | None]:
    scales = dict.fromkeys(ON_THE_SCALE, scale_name(model.analysis))
    scales |= {"share": "probability", "probability": "probability", "logit": "logit"}
    return [scales.get(record.kind) for record in model.records]


def models_table(enumeration: Enumeration) -> pd.DataFrame:
    """A row per model and count that the search tried or, without a search, per count of the stated model."""
    if enumeration.search:
        return pd.DataFrame(enumeration.search.rows, columns=Tried._fields)
    advice = enumeration.recommendation
    rows = [
        Tried(
            model="as stated",
            classes=count,
            measure=enumeration.analysis.measure,
            criterion=advice.criterion,
            value=solution.marginal.get(advice.criterion, nan),
            chosen=count == advice.classes,
            log_likelihood=solution.maximum.log_likelihood if solution.maximum else nan,
            parameters=solution.model.free_parameters,
            bic=solution.marginal.get("bic", nan),
            eligible=not solution.candidate().flags & DOUBTFUL,
        )
        for count, solution in enumeration.solutions.items()
        if solution.model and solution.failure is None
    ]
    return pd.DataFrame(rows, columns=Tried._fields)


def membership_table(solutions: Solutions) -> pd.DataFrame:
    """A row per count and id: `probability_1` and so on, and the most likely `class`."""
    parts, id_column = [], "id"
    columns = [f"probability_{number}" for number in range(1, max(solutions, default=0) + 1)]
    for count, solution in solutions.items():
        if solution.model is None or solution.classification is None:
            continue
        data, probabilities = solution.model.data, solution.classification.membership[solution.model.point]
        id_column = f"{data.id_name}_id" if data.id_name in {"classes", "class", *columns} else data.id_name
        values = dict(zip(columns, probabilities.T, strict=False)) | {"class": np.argmax(probabilities, axis=1) + 1}
        parts.append(pd.DataFrame({"classes": count, id_column: data.ids} | values))
    return _stacked(parts, ["classes", id_column, *columns, "class"])


def flags_table(solutions: Solutions) -> pd.DataFrame:
    """A row per count and flag."""
    rows = [(count, *flag) for count, solution in solutions.items() for flag in solution.flags]
    return pd.DataFrame(rows, columns=["classes", "kind", "message", "ids"])


def tests_table(solutions: Solutions) -> pd.DataFrame:
    """A row per calibrated test."""
    rows = [
        (test.classes, test.classes + 1, test.name, test.gain, len(test.simulated), test.p_value, test.rejected)
        for solution in solutions.values()
        for test in solution.tests
    ]
    return pd.DataFrame(rows, columns=["classes", "against", "test", "gain", "data_sets", "p_value", "rejected"])


def _stacked(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    return (pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()).reindex(columns=columns)
