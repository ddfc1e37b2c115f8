"""Several fits of the same data, side by side."""

from collections.abc import Mapping
from math import nan
from typing import Any, NamedTuple

import numpy as np

from enumix.data.sets import Data, Panel, Profiles
from enumix.enumeration.results import Enumeration, Solution
from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.posterior.criteria import total

# The keys of an analysis that say how a model is estimated, and not which model it is.
ESTIMATION = ("engine", "sampler", "estimate", "maximum_likelihood", "bootstrap", "robust_fallback", "search")


class Compared(NamedTuple):
    """One class count of one fit."""

    fit: str
    model: str  # the settings in which it differs from the other fits
    classes: int
    parameters: int
    log_likelihood: float
    bic: float
    loo: float
    loo_difference: float  # from the lowest in the table
    loo_difference_se: float
    entropy: float
    recommended: bool  # within its own fit


def compare(fits: Mapping[str, Enumeration]) -> tuple[Compared, ...]:
    """A row for each count that was fitted. Raises InputError unless one criterion ranks them all."""
    _check(fits)
    models = _differences(fits)
    fitted = [(name, each) for name, fit in fits.items() for each in fit.solutions.values() if not each.failure]
    scored = [solution for _, solution in fitted if solution.pointwise_loo is not None]
    best, rows = min(scored, key=lambda solution: solution.marginal["loo"], default=None), []
    for name, solution in fitted:
        criteria, record, data, difference = solution.marginal, solution.record(), fits[name].data, (nan, nan)
        if best and solution.pointwise_loo is not None:
            difference = total(_loo_by_id(solution) - _loo_by_id(best), data.counts[np.argsort(data.ids)])
        values = -criteria.get("min_deviance", nan) / 2, criteria.get("bic", nan), criteria.get("loo", nan)
        chosen = solution is fits[name].recommended
        size = solution.classes, record["parameters"]
        rows.append(Compared(name, models[name], *size, *values, *difference, record["entropy"], chosen))
    return tuple(rows)


def _loo_by_id(solution: Solution) -> Array:
    assert solution.model is not None and solution.pointwise_loo is not None
    return solution.pointwise_loo[solution.model.point][np.argsort(solution.model.data.ids)]


def _check(fits: Mapping[str, Enumeration]) -> None:
    if len(fits) < 2:
        raise InputError("a comparison needs at least two different fits")
    for name, fit in fits.items():
        if fit.recommended is None:
            raise InputError(f"{name} has no solution, as no number of classes could be fitted")
    (first, one), *others = fits.items()
    for name, other in others:
        if cause := _unlike(one.data, other.data) or _other_measure(one, other):
            raise InputError(f"{first} and {name} cannot be compared: {cause}")
    criteria = [set(fit.recommended.marginal) for fit in fits.values() if fit.recommended]
    if not set.intersection(*criteria) & {"loo", "bic"}:
        raise InputError("these fits share no criterion, as one has only LOO and another only BIC; sample them all")


def _unlike(one: Data, other: Data) -> str:
    """How two data sets differ in what the likelihood scores. The times, predictors and rows' order play no part."""
    if type(one) is not type(other):
        return "they are fits of different kinds of data"
    if one.persons != other.persons:
        return f"they have {one.persons:,} and {other.persons:,} persons, and criteria compare fits of the same persons"
    if not np.array_equal(np.sort(one.ids), np.sort(other.ids)):
        return "their persons have different ids"
    if one.observations != other.observations:
        return f"they have {one.observations:,} and {other.observations:,} observations"
    scored, rival = _scored(one), _scored(other)
    if scored.keys() != rival.keys() or not all(
        np.allclose(scored[key], rival[key], rtol=1e-6, atol=0, equal_nan=True) for key in scored
    ):
        return "they describe different values, as after rescaling, recoding or choosing other columns"
    return ""


def _scored(data: Data) -> dict[str, Array]:
    """The observed values, in an order that does not depend on the file's."""
    order = np.argsort(data.ids)
    if isinstance(data, Panel):
        person = np.argsort(order)[data.person]
        return {"outcome": data.outcome[np.lexsort((data.outcome, person))], "person": np.sort(person)}
    found = {"": data.counts[order]}
    for item, answers in zip(data.items, data.answers[order].T, strict=True):
        _, firsts, which = np.unique(answers, return_index=True, return_inverse=True)
        found[item] = np.where(answers < 0, -1, firsts[which])  # alike however the categories are named or ordered
    if isinstance(data, Profiles):
        found |= dict(zip(data.indicators, data.scores[order].T, strict=True))
    return found


def _other_measure(one: Enumeration, other: Enumeration) -> str:
    """A probability and a density are in different units, so neither is larger than the other."""
    if _measure(one) == _measure(other):
        return ""
    return "one gives some outcomes a probability where the other gives them a density, so their criteria are unlike"


def _measure(fit: Enumeration) -> tuple[str, int]:
    """The kind of likelihood and, under censoring, how many values have a probability in place of a density."""
    if not isinstance(fit.data, Panel) or fit.analysis.measure != "censored":
        return fit.analysis.measure, 0
    floor, ceiling = (nan if bound is None else bound for bound in fit.analysis.bounds)  # type: ignore[attr-defined]
    censored = int(((fit.data.outcome <= floor) | (fit.data.outcome >= ceiling)).sum())
    return "censored" if censored else "density", censored


def _differences(fits: Mapping[str, Enumeration]) -> dict[str, str]:
    blocks = {name: fit.analysis.model_dump(mode="json", by_alias=True) for name, fit in fits.items()}
    first = next(iter(blocks.values()))
    keys = [key for key in first if key not in ESTIMATION and any(own[key] != first[key] for own in blocks.values())]
    stated = {name: fit.analysis.plain() for name, fit in fits.items()}
    return {
        name: "; ".join(f"{key} {_shown(own[key])}".removesuffix(" true") for key in keys if key in own)
        for name, own in stated.items()
    }


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return value["preset"] if set(value) == {"preset"} else "as stated"
    if isinstance(value, list):
        return (
            ",".join(":".join(map(str, part)) if isinstance(part, list) else _shown(part) for part in value) or "none"
        )
    return f"{value:g}" if isinstance(value, float) else str(value).lower() if isinstance(value, bool) else str(value)
