"""A study on one real file, as a sensitivity analysis: each condition against the first."""

from typing import TYPE_CHECKING

import pandas as pd

from enumix.enumeration.recommendation import Candidate, recommend
from enumix.study.design import Study
from enumix.study.results import Cells

if TYPE_CHECKING:
    from enumix.enumeration.sensitivity import Sensitivity


def sensitivity(study: Study, cells: Cells) -> "Sensitivity | None":
    """From each condition's first replicate. None if there is nothing to compare."""
    conditions = study.compared
    if not conditions or not conditions[0].data:
        return None
    from enumix.enumeration.sensitivity import Sensitivity, estimate_rows, shifts

    data, choices, estimates = conditions[0].data.data_set(1), [], []
    for condition in conditions:
        fits, criteria, own = (each[(each["condition"] == condition.name) & (each["replicate"] == 1)] for each in cells)
        choices.append(_choices(condition.name, fits, criteria[criteria["likelihood"] == "marginal"]))
        for count, rows in own.groupby("classes"):
            estimates.append(
                estimate_rows(condition.name, rows, condition.family.model(data, condition.analysis, count))
            )
    if not choices[0]["recommended"].any():
        return None
    return Sensitivity(pd.concat(choices, ignore_index=True), shifts(pd.concat(estimates)))


def _choices(name: str, fits: pd.DataFrame, criteria: pd.DataFrame) -> pd.DataFrame:
    values = {
        count: dict(zip(rows["criterion"], rows["value"], strict=True)) for count, rows in criteria.groupby("classes")
    }
    candidates = [Candidate.of(record, values.get(record["classes"], {})) for record in fits.to_dict("records")]
    return pd.DataFrame({"prior": name, "kind": "setting", "description": "", "classes": fits["classes"]}).assign(
        loo=[each.criteria.get("loo", float("nan")) for each in candidates],
        converged=fits["converged"],
        flags=fits["flags"],
        recommended=fits["classes"] == recommend(candidates).classes,
    )
