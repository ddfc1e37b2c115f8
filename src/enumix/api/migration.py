"""Format 1 as format 2. Format 1 left some things to the code of its day, so that code's rules are repeated here."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np

from enumix.api.layout import posterior_name
from enumix.api.records import Arrays, Record, encode
from enumix.enumeration.recommendation import Candidate, recommend
from enumix.errors import InputError
from enumix.numerics.arrays import Array

RENAMED_FLAGS = {"non_normal_residuals": "misfit"}


def from_format_1(old: Record, arrays: Arrays, folder: Path) -> Record:
    """Where the Student t model was recommended, it moves to the top. Where it was tried in vain, it is left out."""
    data = json.loads(str(arrays["data.labels"]))
    data |= {
        name.removeprefix("data."): values
        for name, values in arrays.items()
        if name.startswith("data.") and name != "data.labels"
    }

    def model(analysis: Record, solutions: list[Record], recommendation: Record, prefix: str) -> Record:
        migrated = [_solution(solution, data, analysis, folder, prefix) for solution in solutions]
        return {"analysis": analysis, "given": [], "solutions": migrated, "recommendation": recommendation}

    top, stated = model(old["analysis"], old["solutions"], old["recommendation"], ""), None
    if old["recommendation"]["robust"]:
        stated = top | {"recommendation": encode(recommend(map(_candidate, top["solutions"])))}
        robust = [solution["robust"] or solution for solution in old["solutions"]]
        top = model(old["analysis"] | {"residuals": "student_t"}, robust, old["recommendation"], "robust/")
    return {
        "family": "growth" if data["kind"] == "panel" else "lca",
        "data": data,
        "accounting": old["accounting"],
        "seed": old["seed"],
        "command": old["command"],
        "model": top,
        "stated": stated,
        "sensitivity": old["sensitivity"] and {name: table["$frame"] for name, table in old["sensitivity"].items()},
        "choice": None,
    }


def _solution(old: Record, data: Record, analysis: Record, folder: Path, prefix: str) -> Record:
    if old["failure"] is not None:
        return old
    point, fit, maximum = _points(data), old["fit"], old["maximum"]
    file = prefix + posterior_name(old["classes"])
    return old | {
        "flags": [flag | {"kind": RENAMED_FLAGS.get(flag["kind"], flag["kind"])} for flag in old["flags"]],
        "parameters": _growth_parameters(data, analysis) if data["kind"] == "panel" else _item_parameters(data),
        "priors": fit and _priors(folder / file),
        "sampling": fit and fit | {"draws": {"file": file, "sha256": None}},
        "maximum": maximum and maximum | {"values": maximum["theta"]},
        "classification": old["classification"] | {"membership": old["classification"]["membership"][point]},
        **{key: None if old[key] is None else old[key][point] for key in ("pointwise_loo", "pareto_k")},
    }


def _points(data: Record) -> Array:
    """Each id's row in the arrays. Response patterns were sorted by their answers, and then commonest first."""
    if data["kind"] == "panel":
        return np.arange(len(data["ids"]))
    pattern = np.unique(data["answers"], axis=0, return_inverse=True)[1]
    return np.argsort(np.argsort(-np.bincount(pattern, data["counts"]), kind="stable"))[pattern]


def _growth_parameters(data: Record, analysis: Record) -> list[str]:
    terms = ["intercept", "slope", "quadratic", "cubic"][: analysis["degree"] + 1]
    if analysis["knots"] or analysis["loadings"]:
        count = len(analysis["loadings"][0]) if analysis["loadings"] else len(analysis["knots"]) + 2
        terms = ["intercept", "slope", *(f"slope{number}" for number in range(2, count))][:count]
    random = terms[: len(analysis["random_effects"])]
    occasions = [f"_{occasion + 1}" for occasion in np.unique(data["occasion"])] if analysis["time_specific"] else [""]
    return [
        "share",
        *terms,
        *(f"{term}_variance" for term in random),
        *(f"{first}_{second}_covariance" for first, second in combinations(random, 2)),
        *(f"residual_variance{occasion}" for occasion in occasions),
        *["df"] * (analysis["residuals"] == "student_t"),
    ]


def _item_parameters(data: Record) -> list[str]:
    items = dict(zip(data["items"], data["categories"], strict=True))
    return [
        "share",
        *(f"{item}={category}" for item, categories in items.items() for category in categories),
        *(f"{item}$1" for item, categories in items.items() if len(categories) == 2),
    ]


def _priors(path: Path) -> Record:
    """Only the posterior's own file had the numbers that the default priors came to."""
    from enumix.enumeration.tree import reading

    with reading(path) as file:
        if "priors" not in file.attrs:
            raise InputError(f"{path} is not a posterior that enumix saved; restore it, or fit again")
        return json.loads(file.attrs["priors"])


def _candidate(solution: Record) -> Candidate:
    """Format 1 kept no recommendation for the stated model alone, so one is made from its criteria."""
    criteria = {row["criterion"]: row["value"] for row in solution["criteria"] if row["likelihood"] == "marginal"}
    return Candidate(solution["classes"], criteria, frozenset(flag["kind"] for flag in solution["flags"]))
