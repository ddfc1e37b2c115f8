"""How often each method is right, and paired differences between methods: by condition, by level and overall.

Conditions count equally in an average. Those that share a population see the same data sets, so their errors are
summed data set by data set before they are squared.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from enumix.numerics.arrays import Array
from enumix.study.design import Condition, Study
from enumix.study.summary.errors import difference_interval, replicates_needed, wilson
from enumix.study.summary.selection import METHOD, method_order

SCOPE = ["scope", "factor", "name"]
OTHER = ["other_likelihood", "other_criterion"]
_COUNTS = ["conditions", "replicates", "dropped", "dropped_fits"]


class Scope(NamedTuple):
    """Conditions that are averaged."""

    scope: str  # `condition`, `level` or `study`
    factor: str
    name: str
    members: list[Condition]


class Outcomes(NamedTuple):
    """One condition. Each field but the first is (replicates, methods)."""

    source: str  # the same for conditions that see the same data sets
    excess: Array  # the chosen count less the true one; NaN unless scored
    dropped: Array
    dropped_fits: Array


class Average(NamedTuple):
    """Each field has one entry per method, or per pair of methods."""

    mean: Array
    mcse: Array
    conditions: Array
    replicates: Array
    trials: Array  # the independent replicates that would be as precise, if all scores had one variance


def correct_rates(study: Study, chosen: pd.DataFrame) -> pd.DataFrame:
    """The shares of replicates with too few classes, the right number and too many. Errors are of the second."""
    methods, outcomes = _outcomes(study, chosen)
    parts = []
    for scope, members in _scopes(study, outcomes):
        right = _average(members, _right)
        lower, upper = wilson(right.mean, right.trials)
        parts.append(
            _labels(scope, methods[METHOD])
            | {"too_few": _average(members, lambda excess: np.clip(-excess, 0, 1)).mean, "correct": right.mean}
            | {"too_many": _average(members, lambda excess: np.clip(excess, 0, 1)).mean}
            | {"mcse": right.mcse, "lower": lower, "upper": upper}
            | _counts(right, members, np.arange(len(methods)))
        )
    return _table(parts, [*SCOPE, *METHOD, "too_few", "correct", "too_many", "mcse", "lower", "upper", *_COUNTS])


def comparisons(study: Study, chosen: pd.DataFrame) -> pd.DataFrame:
    """Each method's rate of the right choice less each later method's, over the replicates that both scored."""
    methods, outcomes = _outcomes(study, chosen)
    first, second = np.triu_indices(len(methods), 1)
    pairs = pd.DataFrame(np.hstack([methods.to_numpy()[first], methods.to_numpy()[second]]), columns=[*METHOD, *OTHER])
    parts = []
    for scope, members in _scopes(study, outcomes):
        gap = _average(members, lambda excess: _right(excess)[:, first] - _right(excess)[:, second])
        with np.errstate(invalid="ignore"):
            each = gap.replicates / gap.conditions
            needed = replicates_needed(gap.mcse**2 * gap.trials, gap.trials, study.selection.mcse) * each / gap.trials
        parts.append(
            _labels(scope, pairs)
            | {"difference": gap.mean, "mcse": gap.mcse}
            | difference_interval(gap.mean, gap.mcse)
            | _counts(gap, members, first)
            | {"replicates_needed": np.ceil(needed.round(6))}
        )
    columns = [*SCOPE, *METHOD, *OTHER, "difference", "mcse", "lower", "upper", *_COUNTS, "replicates_needed"]
    table = _table(parts, columns)
    return table.astype({"replicates_needed": "Int64"})


def _right(excess: Array) -> Array:
    return 1 - np.minimum(np.abs(excess), 1)


def _outcomes(study: Study, chosen: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Outcomes]]:
    """The study's methods, and the outcomes of each condition whose true count is known."""
    methods = pd.DataFrame(method_order(study), columns=METHOD).merge(chosen[METHOD].drop_duplicates())
    column = pd.MultiIndex.from_frame(methods).get_indexer(pd.MultiIndex.from_frame(chosen[METHOD]))
    row = chosen["replicate"].to_numpy() - 1
    values = np.array([chosen["classes"].astype(float), chosen["status"] == "dropped", chosen["dropped_fits"]])
    places = chosen.groupby("condition").indices
    outcomes = {}
    for condition in study.conditions:
        if condition.true_classes is not None:
            own = places[condition.name]
            grid = np.zeros((len(values), condition.replicates, len(methods)))
            grid[0] = np.nan
            grid[:, row[own], column[own]] = values[:, own]
            outcomes[condition.name] = Outcomes(condition.source, grid[0] - condition.true_classes, grid[1], grid[2])
    return methods, outcomes


def _scopes(study: Study, outcomes: dict[str, Outcomes]) -> Iterator[tuple[Scope, list[Outcomes]]]:
    known = [condition for condition in study.conditions if condition.name in outcomes]
    scopes = [Scope("condition", "", condition.name, [condition]) for condition in known]
    choosing = [condition for condition in known if len(condition.classes) > 1]  # one count is no choice
    for factor, levels in study.factors.items():
        for level in levels:
            scopes.append(Scope("level", factor, level, [each for each in choosing if each.levels[factor] == level]))
    scopes.append(Scope("study", "", study.name, choosing))
    return ((scope, [outcomes[member.name] for member in scope.members]) for scope in scopes if scope.members)


def _average(members: list[Outcomes], score: Callable[[Array], Array]) -> Average:
    """The mean over conditions of each one's mean score. `score` turns `excess` into (replicates, columns)."""
    longest = max(len(member.excess) for member in members)
    width = score(members[0].excess[:0]).shape[1]
    total, conditions, replicates = np.zeros((3, width))
    by_source = defaultdict(list)
    for member in members:
        by_source[member.source].append(member)
    variance, unit_variance = np.zeros((2, width))
    for sharing in by_source.values():
        errors, weights = np.zeros((2, longest, width))
        for member in sharing:
            scores = score(member.excess)
            scored = ~np.isnan(scores)
            weight = scored / np.maximum(scored.sum(axis=0), 1)
            mean = np.nansum(scores, axis=0) / np.maximum(scored.sum(axis=0), 1)
            errors[: len(scores)] += np.nan_to_num(scores - mean) * weight
            weights[: len(scores)] += weight
            total += mean
            conditions += scored.any(axis=0)
            replicates += scored.sum(axis=0)
        variance += (errors**2).sum(axis=0)
        unit_variance += (weights**2).sum(axis=0)
    with np.errstate(invalid="ignore"):
        trials = conditions**2 / unit_variance
        return Average(total / conditions, np.sqrt(variance) / conditions, conditions, replicates, trials)


def _labels(scope: Scope, methods: pd.DataFrame) -> dict[str, Array]:
    own = {key: np.full(len(methods), getattr(scope, key), dtype=object) for key in SCOPE}
    return own | dict(zip(methods.columns, methods.to_numpy().T, strict=True))


def _counts(average: Average, members: list[Outcomes], methods: Array) -> dict[str, Array]:
    dropped = np.sum([member.dropped.sum(axis=0) for member in members], axis=0)[methods]
    dropped_fits = np.sum([member.dropped_fits.sum(axis=0) for member in members], axis=0)[methods]
    counts = (average.conditions, average.replicates, dropped, dropped_fits)
    return {key: values.astype(int) for key, values in zip(_COUNTS, counts, strict=True)}


def _table(parts: list[dict[str, Array]], columns: list[str]) -> pd.DataFrame:
    """Without the rows of methods that a scope never scored."""
    table = pd.DataFrame({key: np.concatenate([part[key] for part in parts] or [np.empty(0)]) for key in columns})
    return table[table["replicates"] > 0].reset_index(drop=True)
