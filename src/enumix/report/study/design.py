"""A study in words, under the ADEMP headings: aims, data, estimands, methods and performance measures."""

import json
import math
from collections.abc import Iterator
from typing import Any

from enumix.errors import listing
from enumix.report.study.results import POLICIES, Results, label
from enumix.report.table import Column, Table
from enumix.report.text import ABSENT, counted, number
from enumix.settings import to_yaml
from enumix.study.design import Condition, Study


def in_words(results: Results) -> dict[str, list[str]]:
    """Sentences under each heading."""
    return {
        "Aims": [results.study.aims or _aims(results)],
        "Data": list(_data(results.study)),
        "Estimands": list(_estimands(results)),
        "Methods": list(_methods(results)),
        "Performance measures": list(_performance(results)),
    }


def _aims(results: Results) -> str:
    if results.on_one_file:
        questions = ["how far the estimates and the choice of a number of classes depend on the analysis"]
    else:
        questions = ["how often each criterion finds the true number of classes"] * bool(results.judged)
        questions += ["which number of classes each criterion chooses"] * bool(results.choosing and not results.judged)
        questions += ["how well the classes and their parameters are recovered"] * (not results.recovery.empty)
    by = f", by {listing(results.study.factors)}" if results.study.factors else ""
    return f"To learn {', and '.join(questions) or 'how the fits behave'}{by}."


def _origin(condition: Condition) -> str:
    source = condition.population or condition.data
    return source.describe() if source else ""


def _range(values: list[int], noun: str) -> str:
    low, high = min(values), max(values)
    return counted(high, noun) if low == high else f"{low:,} to {counted(high, noun)}"


def _data(study: Study) -> Iterator[str]:
    first = study.conditions[0]
    crossing = ", ".join(f"{factor} ({counted(len(levels), 'level')})" for factor, levels in study.factors.items())
    crossing += " with some left out" * (len(study.conditions) < math.prod(map(len, study.factors.values())))
    yield (
        counted(len(study.conditions), "condition")
        + (f" from crossing {crossing}, each" if crossing else "")
        + f" with {_range([each.replicates for each in study.conditions], 'replicate')}. The seed is {study.seed}."
    )
    origins = {_origin(condition) for condition in study.conditions}
    yield _origin(first) if len(origins) == 1 else f"The first condition is {first.name}: {_origin(first)}"
    if len(origins) < len(study.conditions):
        yield "Conditions that differ only in their analysis see the same data sets."


def _estimands(results: Results) -> Iterator[str]:
    if results.judged:
        counts = sorted({condition.true_classes or 0 for condition in results.judged})
        yield f"The true number of classes: {' or '.join(map(str, counts))}."
    if not results.recovery.empty:
        yield f"Each person's class, and in each class: {listing(results.recovery['parameter'].unique())}."
    if not results.judged and results.recovery.empty:
        yield "The number of classes and their parameters. Their true values are not known."


def _methods(results: Results) -> Iterator[str]:
    conditions = results.study.conditions
    counts = sorted({count for condition in conditions for count in condition.classes})
    ways = sorted({_estimation(condition) for condition in conditions})
    fitted_by = "; or by ".join(ways[:3]) + "; and so on" * (len(ways) > 3)
    yield f"Models with {listing(counts, 20)} {'class' if counts == [1] else 'classes'} are fitted by {fitted_by}."
    if results.choosing:
        for likelihood in dict.fromkeys(likelihood for likelihood, _ in results.methods):
            names = listing((label(name) for own, name in results.methods if own == likelihood), 20)
            yield f"On the {likelihood} likelihood, a number of classes is chosen by: {names}."
        yield "A criterion chooses the count with its smallest value, and the smaller count in a tie."
    yield POLICIES[results.study.selection.unconverged]


def _estimation(condition: Condition) -> str:
    analysis, sampler = condition.analysis, condition.analysis.sampler
    maximum = [f"maximum likelihood from {counted(analysis.starts, 'start')}"] * bool(analysis.starts)
    if sampler is None:
        return maximum[0]
    chains = f"{counted(sampler.chains, 'chain')} of {sampler.warmup:,} warm-up sweeps and {sampler.draws:,} draws"
    sampling = f"the {analysis.engine} engine, with {chains} and up to {counted(sampler.restarts, 'restart')}"
    return ", and by ".join([sampling, *maximum])


def _performance(results: Results) -> Iterator[str]:
    if results.on_one_file:
        yield "How far each estimate and the chosen number of classes move from those of the first condition."
    elif results.choosing:
        yield "The share of replicates that choose each count, among those in which every count gave a value."
    if results.judged:
        yield "The share that choose rightly, and its paired difference between criteria on the same data sets."
    if not results.recovery.empty:
        yield (
            "At the true count: bias, relative bias, empirical and model standard errors, root mean squared error, "
            "the coverage and width of 95% intervals, and the share of persons classified rightly."
        )
    if not results.on_one_file and results.choosing and (needed := results.rates["replicates_needed"].max()) > 0:
        yield (
            f"The largest Monte Carlo error of a rate is {results.rates['mcse'].max():.3f}. Bringing them all down to "
            f"{results.study.selection.mcse:g} would take {needed:,.0f} replicates a condition."
        )


def _settings(condition: Condition) -> dict[str, str]:
    """What was set, by its place in the study file."""

    def places(place: str, value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from places(f"{place}.{key}" if place else key, inner)
        else:
            yield place, value if isinstance(value, str) else json.dumps(value)

    resolved = condition.resolved() | {"analysis": condition.analysis.plain()}
    keys = ("population", "data", "analysis", "classes", "replicates")
    return dict(places("", {key: resolved[key] or {} for key in keys}))


def factor_table(study: Study) -> Table:
    """What each level sets: the values that change when its factor alone changes."""
    settings = [(condition.levels, _settings(condition)) for condition in study.conditions]
    rows = []
    for factor, levels in study.factors.items():
        first: dict[tuple[str, ...], dict[str, str]] = {}
        changing = set()
        for named, values in settings:
            other = first.setdefault(tuple(level for key, level in named.items() if key != factor), values)
            changing |= {place for place, _ in values.items() ^ other.items()}
        for level in levels:
            own = next(values for named, values in settings if named[factor] == level)
            words = "; ".join(f"{place}: {value}" for place, value in own.items() if place in changing)
            rows.append([factor if level == levels[0] else "", level, words or ABSENT])
    return Table("Factors", [Column(name, numeric=False) for name in ("Factor", "Level", "Settings")], rows)


def condition_table(results: Results) -> Table:
    conditions = results.study.conditions
    distances = results.conditions["mahalanobis"]
    columns = {
        Column("Condition", numeric=False): [each.name for each in conditions],
        Column("Replicates"): [f"{each.replicates:,}" for each in conditions],
        Column("True classes"): [str(each.true_classes or ABSENT) for each in conditions],
        Column("Separation"): [number(distances[each.name], 1) for each in conditions],
        Column("Data", numeric=False): [_origin(each) for each in conditions],
    }
    return Table.of_columns("Conditions", columns, "Separation is the closest two classes' Mahalanobis distance.")


def first_analysis(study: Study) -> str:
    """The first condition's analysis block, defaults included."""
    analysis = study.conditions[0].analysis
    return to_yaml({"analysis": analysis.model_dump(mode="json", exclude_none=True) | analysis.plain()})
