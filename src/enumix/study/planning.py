"""A check of a design before data are collected: an ordinary study over sample sizes, and what it says about them.

A family's `planning` module supplies `fitted_population`, `fitted_analysis`, `right_analysis`, `can_fit` and
`design_factors`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from enumix.enumeration.recommendation import TESTS
from enumix.enumeration.results import Enumeration
from enumix.errors import InputError, listing, suggestion
from enumix.families import family_of
from enumix.families.population import MAX_PERSONS, Population
from enumix.posterior.criteria import MAXIMUM, POSTERIOR
from enumix.settings import read_yaml
from enumix.study.cells import Series
from enumix.study.design import Study, family_named, parse_study
from enumix.study.factors import patched
from enumix.study.summary.selection import method_order

BOOTSTRAP = 100


class Basis(NamedTuple):
    """The blocks that a plan starts from, as a study file has them."""

    population: dict[str, Any]
    analysis: dict[str, Any]


@dataclass(frozen=True)
class Question:
    sizes: Sequence[int]
    waves: Sequence[int] = ()
    dropout: Sequence[float] = ()
    classes: Sequence[int] = ()  # by default, from one class to one more than the truth, if that can be fitted
    criterion: str = "recommended"
    replicates: int = 100
    seed: int = 1


def from_fit(enumeration: Enumeration, classes: int | None = None) -> Basis:
    """The recommended solution, or that with so many classes, taken as the truth and analysed with its own model.

    After a search that is the chosen model. Predictors of class are left out, as they were when the count was chosen.
    """
    solution = enumeration.recommended if classes is None else enumeration.solutions.get(classes)
    if solution is None or solution.model is None or solution.estimates is None:
        fitted = listing(count for count, each in enumeration.solutions.items() if each.estimates) or "none"
        raise InputError(f"the fit has no such solution to plan from; its class counts are: {fitted}")
    model, values = solution.model, solution.estimates.mean
    family = family_of(model.analysis)
    population = {"family": family.name, "shares": values[:, 0].tolist()}
    population |= family.module("planning").fitted_population(model, values, solution.theta)
    analysis = family.module("planning").fitted_analysis(model)
    spared: dict[str, Any] = dict.fromkeys(("bootstrap", "search", "robust_fallback", "predictors"))
    spared |= {"sampler": "none", "priors": {"logits": None}}
    if model.analysis.sampler is not None:
        spared |= {"maximum_likelihood": None, "sampler": {"start": None, "effective_draws": None}}
    return Basis(population, {key: value for key, value in patched(analysis, spared).items() if value != {}})


def from_file(path: Path) -> Basis:
    """A population's keys, alone or under `population` beside an `analysis`. The model defaults to the right one."""
    values = read_yaml(path)
    blocks = values if "population" in values else {"population": values}
    if other := set(blocks) - {"population", "analysis"}:
        raise InputError(
            f"{path}: a plan reads only `population` and `analysis`: remove {listing(sorted(map(str, other)))}, "
            "or run the file with `enumix study`"
        )
    for key, block in blocks.items():
        if not isinstance(block, dict):
            raise InputError(f"{path}: {key}: must hold `key: value` pairs")
    try:
        family = family_named(blocks["population"].get("family"))
        population = family.population.parse(blocks["population"] | {"n": 10_000}, "population")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Basis(blocks["population"], blocks.get("analysis") or family.module("planning").right_analysis(population))


def study_values(basis: Basis, question: Question) -> dict[str, Any]:
    """What the plan's study file holds."""
    sizes = sorted(set(question.sizes))
    if not 2 <= sizes[0] <= sizes[-1] <= MAX_PERSONS:
        raise InputError(f"--sizes: each sample size must be from 2 to {MAX_PERSONS:,}")
    family = family_named(basis.population["family"])
    population = family.population.parse(basis.population | {"n": sizes[0]}, "population")
    can_fit = family.module("planning").can_fit
    if unfit := [count for count in question.classes if count > population.classes and not can_fit(population, count)]:
        raise InputError(f"--classes: this design cannot identify {listing(unfit)} classes, so every fit would fail")
    most = population.classes + can_fit(population, population.classes + 1)
    classes = sorted(set(question.classes or range(1, most + 1)))
    if population.classes not in classes or len(classes) < 2:
        raise InputError(f"--classes must hold the true number, {population.classes}, and at least one other")
    designs = (sorted(set(values)) for values in (question.waves, question.dropout))
    return {
        "title": "A plan for the sample size",
        "seed": question.seed,
        "replicates": question.replicates,
        "classes": classes,
        "population": {"family": family.name} | patched(population.canonical(), {"n": None}),
        "analysis": _offering(basis.analysis, question.criterion),
        "factors": family.module("planning").design_factors(population, *designs)
        | {"size": {"vary": "population.n", "values": sizes}},
    }


def _offering(analysis: dict[str, Any], criterion: str) -> dict[str, Any]:
    """The analysis, with whatever the criterion needs switched on."""
    known = [name for likelihood, name in method_order() if likelihood == "marginal"]
    if criterion not in known:
        raise InputError(f"--criterion: there is no `{criterion}`; {suggestion(criterion, known)}")
    if analysis.get("sampler") == "none" and criterion in (*POSTERIOR, "bootstrap_loo"):
        raise InputError(f"--criterion {criterion} needs a posterior, but the analysis has `sampler: none`")
    needs: dict[str, Any] = {"maximum_likelihood": True} if criterion in (*MAXIMUM, "lmr", "bootstrap_lrt") else {}
    needs |= {"bootstrap": BOOTSTRAP} if criterion in TESTS else {}
    return analysis | {key: analysis.get(key) or value for key, value in needs.items()}


def checked_study(values: dict[str, Any], name: str) -> Study:
    """The study, once its analysis is known to suit its simulated data."""
    study = parse_study(values, name)
    for condition in study.conditions:
        if condition.levels["size"] == study.factors["size"][0]:
            try:
                for classes in condition.classes:
                    Series.of(condition, classes, study.seed).check()
            except InputError as error:
                raise InputError(f"the analysis does not suit {condition.name}: {error}") from None
    return study


def plan_table(study: Study, correct: pd.DataFrame, recovery: pd.DataFrame, criterion: str) -> pd.DataFrame:
    """A row per design and sample size: how often `criterion` is right, and how well the true model does."""
    rows = [
        {"condition": each.name, "design": "_".join(list(each.levels.values())[:-1]), "n": each.population.n}
        for each in study.conditions
        if isinstance(each.population, Population)
    ]
    rates = correct.query("scope == 'condition' and likelihood == 'marginal'")
    rates = rates[rates["criterion"] == criterion].set_index("name")
    rates = rates[["too_few", "correct", "too_many", "mcse", "lower", "upper", "replicates"]]
    shares = recovery[recovery["parameter"] == "share"].groupby("condition")
    classes = shares.agg(
        accuracy=("accuracy", "first"), accuracy_mcse=("accuracy_mcse", "first"), share_rmse=("rmse", "max")
    )
    classes["coverage"] = recovery[recovery["parameter"] != "share"].groupby("condition")["coverage"].mean()
    return pd.DataFrame(rows).join(rates, on="condition").join(classes, on="condition").fillna({"replicates": 0})


class Needed(NamedTuple):
    """The sample size that reaches a rate in one design. Each is None if no size tried gives it."""

    smallest: int | None  # of the sizes tried
    between: int | None  # where the rate is crossed, linearly in log n, between that size and the one below it
    assured: int | None  # the smallest size whose whole 95% Monte Carlo interval reaches the rate
    falls_back: bool  # a larger size falls short again


def needed(rows: pd.DataFrame, rate: float) -> Needed:
    """From one design's rows of `plan_table`."""
    sizes, correct, lower = (rows[key].to_numpy(float) for key in ("n", "correct", "lower"))
    reaches, assured = correct >= rate - 1e-9, lower >= rate
    if not reaches.any():
        return Needed(None, None, None, False)
    first = int(reaches.argmax())
    between = None
    if first and not np.isnan(correct[first - 1]):
        pair = slice(first - 1, first + 1)
        between = round(np.exp(np.interp(rate, correct[pair], np.log(sizes[pair]))))
    safe = int(sizes[assured.argmax()]) if assured.any() else None
    return Needed(int(sizes[first]), between, safe, not reaches[first:].all())
