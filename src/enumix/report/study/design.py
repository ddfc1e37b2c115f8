"""A study in words, under the ADEMP headings: aims, data, estimands, methods and performance measures."""

import json
import math
from collections.abc import Iterator
from typing import Any

from enumix.errors import listing
from enumix.report.study.results import Results
from enumix.report.table import Column, Table
from enumix.report.text import ABSENT, counted, number
from enumix.study.design import Condition, Study

POLICIES = {
    "keep": "Fits that did not converge are kept.",
    "drop_fit": "A fit that did not converge is dropped, and the choice is among the other class counts.",
    "drop_replicate": "A replicate is dropped if any of its fits did not converge.",
}
ENGINES = {"gibbs": "Gibbs sampling", "pymc": "the no-U-turn sampler on a PyMC model"}
RULES = {
    "recommended": "{} is the rule by which enumix fit chooses among one model's counts. It goes by marginal LOO or, "
    "without a posterior, by BIC. Each further class must lower that by a margin, and unconverged solutions and those "
    "with empty, tiny or twin classes are passed over.",
    "lmr": "{} tests each count against the next at the 5% level, from the smallest up, and stops at the first that it "
    "keeps. It refers the Lo-Mendell-Rubin adjusted likelihood ratio to a chi-square distribution on the added "
    "parameters, which is not the distribution that Mplus uses. It rejects a true count more often than 5% of the "
    "time.",
    "bootstrap_lrt": "{} tests upward at the 5% level, by a parametric bootstrap of the likelihood ratio.",
    "bootstrap_loo": "{} tests upward at the 5% level, by a parametric bootstrap of the gain in LOO.",
}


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
    by = f", by {listing(map(results.naming.factor, results.study.factors))}" if results.study.factors else ""
    return f"To learn {', and '.join(questions) or 'how the fits behave'}{by}."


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
    origins = {condition.origin.describe() for condition in study.conditions}
    yield f"The data{f' of the first condition, {first.name}' * (len(origins) > 1)}: {first.origin.describe()}"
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
        label = results.naming.criterion
        criteria = [(likelihood, name) for likelihood, name in results.methods if name not in RULES]
        for likelihood in dict.fromkeys(likelihood for likelihood, _ in criteria):
            names = listing((label(name) for own, name in criteria if own == likelihood), 20)
            yield f"The criteria on the {likelihood} likelihood are: {names}."
        if criteria:
            yield "Each chooses the count with its smallest value, and the smaller count in a tie."
        if own := [
            label(name) for name in dict.fromkeys(name for _, name in criteria) if name in results.study.own_criteria
        ]:
            files = listing(path.name for path in results.study.plugins)
            yield f"The study's own code, in {files}, defines {listing(own)}."
        yield from (RULES[name].format(label(name)) for _, name in results.methods if name in RULES)
    if any(each.analysis.search for each in conditions):
        yield (
            "Where the search is on, it chooses a model for each data set, starting from the one stated below. Every "
            "criterion then compares the counts of that model, and recovery is conditional on it."
        )
    elif results.choosing:
        yield "The search for a better model, which enumix fit runs by default, is off."
    if any(each.analysis.searches and not each.analysis.search for each in conditions):
        yield "With the robust fallback, the recommendation may turn to Student t residuals. The criteria do not."
    yield POLICIES[results.study.selection.unconverged]


def _estimation(condition: Condition) -> str:
    analysis, sampler = condition.analysis, condition.analysis.sampler
    maximum = [f"maximum likelihood from {counted(analysis.starts, 'start')}"] * bool(analysis.starts)
    if sampler is None:
        return maximum[0]
    chains = f"{counted(sampler.chains, 'chain')} of {sampler.warmup:,} warm-up sweeps and {sampler.draws:,} draws"
    sampling = f"{ENGINES[analysis.engine]}, with {chains} and up to {counted(sampler.restarts, 'restart')}"
    return ", and by ".join([sampling, *maximum])


def _estimator(condition: Condition) -> str:
    if condition.analysis.sampler is None:
        return "the maximum of the likelihood, with a Wald interval"
    return f"the posterior {condition.analysis.estimate}, with a central credible interval"


def _performance(results: Results) -> Iterator[str]:
    if results.on_one_file:
        yield "How far each estimate and the chosen number of classes move from those of the first condition."
    elif results.choosing:
        yield "The share of replicates that choose each count, among those in which every count gave a value."
    if results.judged:
        yield "The share that choose rightly, and its paired difference between criteria on the same data sets."
    if not results.recovery.empty:
        yield (
            "At the true count: mean, median and relative bias, empirical and model standard errors, root mean squared "
            "error, the coverage and width of 95% intervals, and the share of persons classified rightly. Each is "
            "given over all fits and over the proper solutions."
        )
        kinds = sorted({_estimator(each) for each in results.study.conditions})
        yield f"An estimate is {', or '.join(kinds)}."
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

    analysis = condition.analysis.plain() | ({} if condition.analysis.sampler else {"sampler": "none"})
    resolved = condition.resolved() | {"analysis": analysis}
    keys = ("population", "data", "analysis", "classes", "replicates")
    return dict(places("", {key: resolved[key] or {} for key in keys}))


def factor_table(results: Results) -> Table:
    """What each level sets: the values that change when its factor alone changes."""
    study, naming = results.study, results.naming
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
            rows.append(
                [naming.factor(factor) * (level == levels[0]), naming.given(factor, level) or level, words or ABSENT]
            )
    return Table("Factors", [Column(name, numeric=False) for name in ("Factor", "Level", "Settings")], rows)


def condition_table(results: Results) -> Table:
    conditions = results.study.conditions
    distances = results.table("conditions")
    columns = {
        Column("Condition", numeric=False): [each.name for each in conditions],
        Column("Replicates"): [f"{each.replicates:,}" for each in conditions],
        Column("True classes"): [str(each.true_classes or ABSENT) for each in conditions],
    }
    for key, heading in (("mahalanobis", "Latent"), ("outcome_distance", "Outcomes")):
        if distances[key].notna().any():  # An infinite distance says only that a term does not vary.
            finite = distances[key].where(distances[key] < math.inf)
            columns[Column(heading, group="Separation")] = [number(value, 1) for value in finite]
    columns[Column("Data", numeric=False)] = [each.origin.describe() for each in conditions]
    note = (
        "Separation is the Mahalanobis distance of the closest two classes. That on the outcomes counts the residuals "
        "too, and says how well persons can be sorted. There is none on growth terms that do not vary in a class."
    )
    return Table.of_columns("Conditions", columns, note * any(column.group for column in columns))
