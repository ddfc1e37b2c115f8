"""Summaries of the data beside the same summaries of data simulated from several models, on common axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from enumix.data.sets import Panel, Profiles, Responses
from enumix.families.display import Curves, band
from enumix.numerics.arrays import Array

BINS = 24
MOST_VALUES, MOST_MEANS = 40, 16  # that have a bin each
TAIL = 0.002  # so much at either end is counted in the last bin
PAIRS = 6


def summaries(data: Panel | Responses, replicates: Sequence[Sequence[Any]]) -> list[Curves]:
    """Each summary's `centre` is the data's. Its band has a line for each model, whose data sets are `replicates`."""
    if isinstance(data, Panel):
        outcomes = [[each.outcome for each in own] for own in replicates]
        means = [[_own_means(each) for each in own] for own in replicates]
        return [
            _histogram(data.outcome, outcomes, data.outcome_name, "Observations"),
            _histogram(_own_means(data), means, f"A person's mean {data.outcome_name}", "Persons", most=MOST_MEANS),
        ]
    return [_distribution(data, replicates), *_correlations(data, replicates)]


def _own_means(data: Panel) -> Array:
    return np.bincount(data.person, data.outcome) / np.bincount(data.person)


def _distribution(data: Responses, replicates: Sequence[Sequence[Responses]]) -> Curves:
    """Of the items' sum or, with indicators, of the one on which the models differ most."""
    if not isinstance(data, Profiles):
        totals = [[each.answers.clip(0).sum(axis=1) for each in own] for own in replicates]
        weights = data.counts, [[each.counts for each in own] for own in replicates]
        return _histogram(data.answers.clip(0).sum(axis=1), totals, "Sum of the answers", "Persons", weights)
    histograms = [
        _histogram(data.scores[:, j], [[_values(each)[:, j] for each in own] for own in replicates], name, "Persons")
        for j, name in enumerate(data.indicators)
    ]
    return max(histograms, key=lambda each: np.ptp(each.lower + each.upper, axis=0).sum())


def _histogram(
    observed: Array,
    simulated: Sequence[Sequence[Array]],
    name: str,
    unit: str,
    weights: tuple[Array, Sequence[Sequence[Array]]] | None = None,
    most: int = MOST_VALUES,
) -> Curves:
    centres = _centres(observed[~np.isnan(observed)], [own[0] for own in simulated], most)
    cuts = (centres[1:] + centres[:-1]) / 2

    def counted(values: Array, counts: Array | None) -> Array:
        seen = ~np.isnan(values)
        return np.bincount(np.searchsorted(cuts, values[seen]), None if counts is None else counts[seen], len(centres))

    table = [
        [counted(values, weights[1][model][k] if weights else None) for k, values in enumerate(own)]
        for model, own in enumerate(simulated)
    ]
    centre = counted(observed, weights[0] if weights else None)[None]
    return Curves(centres, centre, *band(np.swapaxes(table, 0, 1))[1:], name, unit)


def _centres(observed: Array, simulated: Sequence[Array], most: int) -> Array:
    """The bins' centres, which go on past the data. A pile at a bound has one, as has each value if they are few."""
    low, high = np.quantile(observed, [TAIL, 1 - TAIL], method="nearest")
    inner = np.unique(observed.clip(low, high))
    if len(inner) > most and (inner == inner.round()).all():
        width = np.ceil((high - low + 1) / most)
        inner = np.arange(low, high + width, width)
    elif len(inner) > most:
        inner = np.linspace(low, high, min(BINS, most) + 1)
    step = (high - low) / (len(inner) - 1) if len(inner) > 1 else 1.0
    reach = np.array([np.nanquantile(values, [TAIL, 1 - TAIL], method="nearest") for values in simulated])
    below, above = np.clip([low - reach.min(), reach.max() - high], 0, (high - low) / 3) / step
    return np.r_[low - step * np.arange(round(below), 0, -1), inner, inner[-1] + step * np.arange(1, round(above) + 1)]


def _values(data: Responses) -> Array:
    """(rows, indicators and items), with NaN where one is missing."""
    answers = np.where(data.answers < 0, np.nan, data.answers)
    return np.hstack([data.scores, answers]) if isinstance(data, Profiles) else answers


def _correlations(data: Responses, replicates: Sequence[Sequence[Responses]]) -> list[Curves]:
    """Those of the pairs that some model reproduces worst."""
    names = (*(data.indicators if isinstance(data, Profiles) else ()), *data.items)
    pairs = np.triu_indices(len(names), 1)

    def correlations(each: Responses) -> Array:
        values, weights = _values(each), each.counts[:, None]
        seen = ~np.isnan(values) * weights
        centred = np.nan_to_num(values - np.nansum(values * seen, axis=0) / np.maximum(seen.sum(axis=0), 1))
        products, squares = (centred * weights).T @ centred, (centred**2).T @ seen
        return (products / np.sqrt(np.maximum(squares * squares.T, 1e-300)))[pairs]

    if len(names) < 2:
        return []
    observed = correlations(data)
    mean, lower, upper = band(np.swapaxes([[correlations(each) for each in own] for own in replicates], 0, 1))
    shown = np.argsort(-np.abs(mean - observed).max(axis=0), kind="stable")[:PAIRS]
    ticks = tuple(f"{names[pairs[0][k]]}, {names[pairs[1][k]]}" for k in shown)
    lines = observed[None, shown], lower[:, shown], upper[:, shown]
    return [Curves(np.arange(len(shown)), *lines, "Correlation", "", ticks)]
