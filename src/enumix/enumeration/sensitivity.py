"""How far the estimates and the number of classes move under other priors, and in a run of twice the length."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from enumix.enumeration.results import Enumeration, Solution
from enumix.enumeration.run import fitting
from enumix.errors import InputError
from enumix.families import family_of
from enumix.families.analysis import Analysis
from enumix.families.display import display_of
from enumix.families.model import Model
from enumix.families.prior_variants import Variant, asked_priors
from enumix.posterior.relabelling import match
from enumix.posterior.summaries import INTERVAL

BASELINE = Variant("as analysed", "setting", "The priors of the main analysis.", {})
DOUBLED = Variant("doubled run", "length", "The same priors, twice the iterations and another seed.", {})
UNSTATABLE = "Not run: these priors cannot be stated precisely in the data's units. Try --time-origin."
NOTABLE_SHIFT = 0.5  # posterior SDs


class Sensitivity(NamedTuple):
    """In both tables the baseline comes first."""

    choices: pd.DataFrame  # per `prior` and `classes`: kind, description, loo, converged, flags, and `recommended`
    shifts: pd.DataFrame  # per `prior`, `classes`, `class` and `parameter`: see `shifts`

    def files(self) -> dict[str, pd.DataFrame]:
        return {"sensitivity.csv": self.shifts, "sensitivity_classes.csv": self.choices}


def sensitivity_analysis(
    enumeration: Enumeration, cores: int = 1, progress: Callable[[int, int, str], None] | None = None
) -> Sensitivity:
    """Repeat the enumeration behind the recommendation under the family's standard set of priors."""
    chosen = enumeration.recommended
    assert chosen is not None and chosen.fit is not None
    solutions = enumeration.solutions
    models = {count: each.model for count, each in solutions.items() if each.model and each.fit}
    runs = [*_other_priors(models), (DOUBLED, _doubled(_plain(models[chosen.classes].analysis), chosen))]
    parts = [_tables(BASELINE, solutions, chosen.classes)]
    for done, (variant, analysis) in enumerate(runs):
        if progress:
            progress(done, len(runs), variant.name)
        if analysis is None:
            parts.append(_tables(variant, {count: Solution(count, 0, failure=UNSTATABLE) for count in models}, None))
            continue
        with fitting(
            enumeration.data, analysis, list(models), enumeration.seed + (variant is DOUBLED), cores, None
        ) as fitter:
            again = fitter.enumerated(analysis, models, variant.name, enumeration.recommendation.rule)
        parts.append(_tables(variant, again.solutions, again.recommendation.classes))
    if progress:
        progress(len(runs), len(runs), "done")
    choices, estimates = zip(*parts, strict=True)
    return Sensitivity(pd.concat(choices, ignore_index=True), shifts(pd.concat(chain(*estimates))))


def shifts(estimates: pd.DataFrame) -> pd.DataFrame:
    """Set each `prior`'s estimates against those of the first, count by count, once their classes are matched.

    This adds `baseline` (the first prior's estimate), `shift` (the change, in the first prior's posterior SDs) and
    `relative_change`. `class` becomes the number of the baseline's class that is most alike.
    """
    first, parts = estimates["prior"].iloc[0], []
    baselines = dict(list(estimates[estimates["prior"] == first].groupby("classes")))
    for (_, count), rows in estimates.groupby(["prior", "classes"], sort=False):
        if count not in baselines:
            continue
        baseline = baselines[count]
        reference = baseline[["class", "parameter"]].assign(baseline=baseline["estimate"], unit=baseline["sd"])
        parts.append(reference.merge(rows.assign(**{"class": _matched(rows, baseline)}), on=["class", "parameter"]))
    table = pd.concat(parts, ignore_index=True)
    change = table["estimate"] - table["baseline"]
    table["shift"] = change / table["unit"].where(table["unit"] > 0)
    table["relative_change"] = change / table["baseline"].abs().where(table["baseline"] != 0)
    return table[[*estimates.columns, "baseline", "shift", "relative_change"]]


def largest_shifts(table: pd.DataFrame, classes: int) -> pd.DataFrame:
    """By `prior`, the row of a table of `shifts` that moves most in the solution with that many classes."""
    rows = table[(table["classes"] == classes) & table["shift"].notna()]
    ordered = rows.sort_values("shift", key=abs, ascending=False, kind="stable")
    return ordered.drop_duplicates("prior").set_index("prior")


def estimate_rows(prior: str, estimates: pd.DataFrame, model: Model) -> pd.DataFrame:
    """One fit's rows for `shifts`, with the central 95% of each parameter's prior, or NaN where that is improper."""
    values = display_of(model).prior_values(np.random.default_rng(0))
    lower = upper = np.full(len(estimates), nan)
    if values is not None:
        ends = np.quantile(values, INTERVAL, axis=0, method="nearest")
        lower, upper = ends[:, estimates["class"] - 1, pd.Index(model.parameters).get_indexer(estimates["parameter"])]
    kept = {name: estimates[name] for name in ("class", "parameter", "estimate", "sd", "lower", "upper")}
    return pd.DataFrame({"prior": prior, "classes": model.classes, **kept, "prior_lower": lower, "prior_upper": upper})


def _matched(rows: pd.DataFrame, baseline: pd.DataFrame) -> pd.Series:
    """Each row's class under the baseline's numbering. Each parameter counts by how precisely it is known."""
    own, target = (
        each.pivot(index="class", columns="parameter", values=["estimate", "sd"]) for each in (rows, baseline)
    )
    own, target = own.align(target, join="inner", axis="columns")
    scale = np.sqrt(pd.concat([own["sd"], target["sd"]]).pow(2).median())
    points = [np.nan_to_num((each["estimate"] / scale).to_numpy(), posinf=0, neginf=0) for each in (own, target)]
    return rows["class"].map(dict(zip(own.index[match(*points)], target.index, strict=True)))


def _plain(analysis: Analysis, **changes: Any) -> Analysis:
    """Sampling alone, from dispersed starts: how the maximum or a test depends on the priors is of no interest."""
    assert analysis.sampler is not None
    off = {"maximum_likelihood": False, "bootstrap": 0, "search": False}
    return analysis.model_copy(update=off | {"sampler": analysis.sampler.model_copy(update={"start": {}})} | changes)


def _other_priors(models: Mapping[int, Model]) -> Iterator[tuple[Variant, Analysis | None]]:
    """The variants that differ from the priors used, each with its priors for every class count.

    One has no analysis if its numbers cannot be written in the user's units, as with a cubic in calendar years.
    """
    last: Any = models[max(models)]
    family, kind = family_of(last.analysis), type(last.analysis.priors)
    default = _plain(last.analysis.with_default_priors())
    by_name: dict[str, dict[int, Variant]] = {}
    for count, model in models.items():
        for variant in family.module("prior_variants").variants(model, family.model(last.data, default, count).priors):
            by_name.setdefault(variant.name, {})[count] = variant
    asked = {count: asked_priors(model) for count, model in models.items()}
    for variants in by_name.values():
        variant, blocks = next(iter(variants.values())), {count: each.priors for count, each in variants.items()}
        try:
            analysis = _plain(last.analysis, priors=kind.parse({"by_classes": asked | blocks}))
            for count in models:
                analysis.check(count)
            if any(family.model(last.data, analysis, count).priors != models[count].priors for count in blocks):
                yield variant, analysis
        except InputError:
            yield variant._replace(kind="not run", description=UNSTATABLE), None


def _doubled(analysis: Analysis, solution: Solution) -> Analysis:
    """Twice the sweeps that the solution took, for the same number of kept draws."""
    fit, sampler = solution.fit, analysis.sampler
    assert fit and sampler
    longer = {"warmup": 2 * fit.warmup, "thin": 2 * fit.thin, "draws": fit.theta.shape[1], "until": None}
    return analysis.model_copy(update={"sampler": sampler.model_copy(update=longer)})


def _tables(
    variant: Variant, solutions: Mapping[int, Solution], recommended: int | None
) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    about = {"prior": variant.name, "kind": variant.kind, "description": variant.description}
    choices = [
        about
        | {"classes": count, "loo": each.marginal.get("loo", nan), "converged": each.converged}
        | {"flags": each.record()["flags"], "recommended": count == recommended}
        for count, each in solutions.items()
    ]
    fitted = [(each.model, each.estimate_columns()) for each in solutions.values() if each.model and each.estimates]
    return pd.DataFrame(choices), [estimate_rows(variant.name, pd.DataFrame(rows), model) for model, rows in fitted]
