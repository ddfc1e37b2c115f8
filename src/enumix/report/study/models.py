"""A study's populations, fitted models and priors in numbers, each from a condition's first data set."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from enumix.errors import InputError, listing
from enumix.families import offering
from enumix.families.display import display_of
from enumix.families.population import Population
from enumix.report.study.results import Results
from enumix.report.table import Column, Table
from enumix.report.text import ABSENT, MINUS
from enumix.settings import to_yaml
from enumix.study.cells import Series
from enumix.study.design import Condition

MOST_SHOWN = 24  # of populations, and of analyses


class Fitted(NamedTuple):
    """One analysis, in words."""

    where: str  # the conditions that use it; empty if all do
    model: str
    priors: Table | None
    settings: str  # YAML: its analysis block, and the numbers that its priors came to at each count


def _distinct(conditions: Iterable[Condition], key: Callable[[Condition], object]) -> list[list[Condition]]:
    groups = defaultdict(list)
    for each in conditions:
        groups[json.dumps(key(each), sort_keys=True)].append(each)
    return list(groups.values())


def _where(results: Results, group: list[Condition]) -> str:
    """Some conditions, by the levels that pick them out if there are such."""
    conditions, naming = results.study.conditions, results.naming
    if len(group) == len(conditions):
        return ""
    shared = {
        factor: level
        for factor, level in group[0].levels.items()
        if len(results.study.factors[factor]) > 1 and all(each.levels[factor] == level for each in group)
    }
    if sum(shared.items() <= each.levels.items() for each in conditions) == len(group):
        return ", ".join(naming.with_factor(factor, level) for factor, level in shared.items())
    return listing((each.name for each in group), 6)


def _series(results: Results, condition: Condition) -> Series:
    """At the true count if that is fitted, and else at the largest."""
    count = condition.true_classes if condition.true_classes in condition.classes else condition.classes[-1]
    return Series.of(condition, count or 1, results.study.seed)


def fitted_models(results: Results) -> tuple[list[Fitted], int]:
    """The first few distinct analyses, and how many more there are."""
    groups = _distinct(results.study.conditions, lambda each: [each.family.name, each.analysis.plain()])
    found = []
    for group in groups[:MOST_SHOWN]:
        with suppress(InputError):  # The first file cannot be read, which its failed fits say too.
            found.append(_fitted(results, group))
    return found, max(len(groups) - MOST_SHOWN, 0)


def _fitted(results: Results, group: list[Condition]) -> Fitted:
    first, where = group[0], _where(results, group)
    series, analysis = _series(results, first), first.analysis
    data = series.data_set(1).data
    model = series.model(data, first.true_classes if first.true_classes in first.classes else None)
    display = display_of(model)
    block = analysis.model_dump(mode="json", exclude_none=True) | analysis.plain()
    if analysis.sampler is None:
        block.pop("priors", None)
        return Fitted(where, display.model_in_words(), None, to_yaml({"analysis": block | {"sampler": "none"}}))
    origin = f"These are the numbers for the first data set of {first.name}. {display.priors_origin()}"
    priors = Table(
        f"Priors of the {model.classes}-class model{f' ({where})' * bool(where)}",
        [Column("Parameters", numeric=False), Column("Prior", numeric=False)],
        [[subject[:1].upper() + subject[1:], prior] for subject, prior in display.priors_in_words().items()],
        origin.strip(),
    )
    numbers = {count: series.model(data, count).priors for count in first.classes}
    return Fitted(where, display.model_in_words(), priors, to_yaml({"analysis": block, "priors_by_count": numbers}))


def population_tables(results: Results) -> Iterator[Table]:
    """One for each set of true values. Populations that differ only in their size, say, share theirs."""
    simulated = [each for each in results.study.conditions if each.population]
    groups = _distinct(simulated, lambda each: each.origin.canonical() | {"n": None})
    tables: dict[tuple[tuple[str, ...], ...], list[Condition]] = defaultdict(list)
    for group in groups[:MOST_SHOWN]:
        with suppress(InputError):
            values = _true_values(_series(results, group[0]))
            tables[tuple((name, *map(_exact, own)) for name, own in values.items() if not np.isnan(own).all())] += group
    for rows, group in tables.items():
        if rows:
            where = _where(results, group)
            columns = [Column("Parameter", numeric=False), *(Column(f"Class {k}") for k in range(1, len(rows[0])))]
            more = f"The study has {len(groups) - MOST_SHOWN:,} more populations." * (len(groups) > MOST_SHOWN)
            note = f"{_differences(group)} {more}".strip()
            yield Table(f"The population's true values{f' ({where})' * bool(where)}", columns, rows, note)


def _differences(group: list[Condition]) -> str:
    """What sets apart populations that have the same parameters, such as their outliers."""
    first, *others = (each.origin.canonical() | {"n": None} for each in group)
    keys = sorted({key for other in others for key in first | other if first.get(key) != other.get(key)})
    return f"These populations also differ in {listing(keys)}, as the table of factors shows." * bool(keys)


def _true_values(series: Series) -> dict[str, list[float]]:
    """In the parameters of the population's own model, which the study's analysis may lack."""
    (data, _, generated), family, population = series.data_set(1), series.family, series.origin
    if not isinstance(population, Population):
        return generated
    analysis = series.analysis
    if family in offering("planning"):
        analysis = family.analysis.parse(family.module("planning").right_analysis(population))
    model = family.model(data, analysis, population.classes)
    values = dict(zip(model.parameters, population.true_values(model).T.tolist(), strict=True))
    return {name: values[name] for name in display_of(model).labels if name in values}


def _exact(value: float) -> str:
    return ABSENT if np.isnan(value) else f"{value:z.4g}".replace("-", MINUS)
