"""A study's rows made up from random numbers, so that its tables and figures are tested without fitting anything."""

import json

import numpy as np
import pandas as pd

from enumix.data.writing import write_csv
from enumix.enumeration.results import Solution
from enumix.study.design import parse_study
from enumix.study.results import Cells
from enumix.study.summary import summarise

POPULATION = {
    "family": "growth",
    "n": 300,
    "shares": [0.25, 0.75],
    "times": [0, 1, 2, 3],
    "means": [[1.5, 0.5], [1, 0]],
    "covariance": [[0.25, 0], [0, 0.04]],
    "residual_variance": 0.2,
}
POSTERIOR = [
    (side, name) for side in ("conditional", "marginal") for name in ("dic", "dic_var", "waic", "loo_is", "loo")
]
MAXIMUM = [("marginal", name) for name in ("aic", "bic", "sabic", "min_deviance")]


def study_of(**changes):
    values = {"replicates": 20, "classes": [1, 2, 3], "population": POPULATION} | changes
    return parse_study({key: value for key, value in values.items() if value is not None}, "invented")


def sweep(place, values):
    return {"vary": place, "values": list(values)}


def invent(study, seed=0):
    rng = np.random.default_rng(seed)
    fits, criteria, estimates = [], [], []
    for condition in study.conditions:
        analysis, population = condition.analysis, condition.population
        methods = POSTERIOR if analysis.sampler else MAXIMUM
        for replicate in range(1, condition.replicates + 1):
            for classes in condition.classes:
                cell = {"condition": condition.name, "replicate": replicate, "classes": classes}
                fits.append(cell | Solution(classes, 1).record() | {"accuracy": rng.uniform(0.8, 0.9), "persons": 300})
                values = 8.0 * abs(classes - 2) + rng.normal(0, np.linspace(15, 3, len(methods)))
                criteria += [(*cell.values(), *method, value) for method, value in zip(methods, values, strict=True)]
                if population and classes == population.classes:
                    terms = zip(
                        ("intercept", "slope", "quadratic", "cubic"), np.transpose(population.means), strict=False
                    )
                    variances = {
                        f"variance_{k}": [0.1 * k] * classes for k in range(1, 4 * len(population.means[0]) - 3)
                    }
                    for name, truths in ({"share": population.shares} | dict(terms) | variances).items():
                        for label, truth in enumerate(truths, 1):
                            value, sd = rng.normal(truth + 0.01, 0.05), rng.uniform(0.03, 0.06)
                            estimates.append(
                                (*cell.values(), label, name, truth, value, sd, value - 2 * sd, value + 2 * sd)
                            )
    keys = ["condition", "replicate", "classes"]
    numbers = ["truth", "estimate", "sd", "lower", "upper"]
    types = {"condition": str, "replicate": int, "classes": int, "class": int, "parameter": str}
    return Cells(
        fits=pd.DataFrame(fits),
        criteria=pd.DataFrame(criteria, columns=[*keys, "likelihood", "criterion", "value"]),
        estimates=pd.DataFrame(estimates, columns=[*types, *numbers]).astype(types | dict.fromkeys(numbers, float)),
    )


def fail(cells, which):
    """The cells with the fits that the mask picks turned into failures."""
    fits = cells.fits.copy()
    fits.loc[which, ["failure", "converged"]] = ["no luck <b>", False]
    kept = fits.loc[~which, ["condition", "replicate", "classes"]]
    return Cells(fits=fits, criteria=cells.criteria.merge(kept), estimates=cells.estimates.merge(kept))


def write_results(study, cells, folder):
    for name, table in summarise(study, cells).items():
        if name.endswith(".csv"):
            write_csv(folder / name, table)
        else:
            table.to_parquet(folder / name)
    provenance = {"versions": {"numpy": "2"}, "cells_computed_with": {"numpy": ["1", "2"]}}
    (folder / "provenance.json").write_text(json.dumps(provenance))
