"""Cross a study's factors into named, patched copies of its settings."""

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import combinations, product
from math import prod
from operator import getitem
from typing import Any, NamedTuple

from enumix.errors import InputError
from enumix.settings import merged
from enumix.study.file import Level, StudyFile, Sweep, spelled

MAX_CROSSING = 20_000

# Columns that a factor may not be named for. None may be added, since a study may already use that name: a factor that
# meets any other column is renamed in that table, by `with_factors`.
OUTPUT_COLUMNS = (
    *("condition", "replicate", "replicates", "classes", "true_classes", "class", "parameter", "seed", "mahalanobis"),
    *("likelihood", "criterion", "value", "rate", "mcse", "failed", "unconverged", "dropped", "converged", "restarts"),
    *("correct", "truth", "mean", "sd", "lower", "upper", "mean_estimate", "dropped_fits", "replicates_needed"),
    *(
        measure + error
        for measure in ("bias", "relative_bias", "empirical_se", "model_se", "rmse", "coverage", "width", "accuracy")
        for error in ("", "_mcse")
    ),
)

type Patch = dict[str, Any]
type Factors = dict[str, dict[str, Patch]]


class Crossed(NamedTuple):
    """One level of each factor, and the settings that they give."""

    name: str
    levels: dict[str, str]
    values: Patch


def read_factors(study: StudyFile) -> Factors:
    """Every level's patch, with the shorthand written out."""
    factors = {}
    for factor, levels in study.factors.items():
        place = f"factors.{factor}"
        if factor in OUTPUT_COLUMNS:
            raise InputError(f"{place}: the result tables have a column of that name: rename the factor")
        if any(isinstance(levels.get(key), str | list) for key in Sweep.model_fields):
            levels = Sweep.parse(levels, place).levels()
        if not levels:
            raise InputError(f"{place}: has no levels")
        factors[factor] = {
            level: Level.parse({} if patch is None else patch, f"{place}.{level}").model_dump(exclude_unset=True)
            for level, patch in levels.items()
        }
    return factors


def cross(study: StudyFile, factors: Factors) -> list[Crossed]:
    """The combinations of levels that are not excluded, the last factor changing fastest."""
    if (size := prod(map(len, factors.values()))) > MAX_CROSSING:
        raise InputError(f"factors: they cross into {size:,} conditions, and the limit is {MAX_CROSSING:,}")
    excluded = picker(study.exclude, factors, "exclude")
    base = study.model_dump(include=set(Level.model_fields), exclude_none=True)
    crossed: dict[str, Crossed] = {}
    for names in product(*factors.values()):
        levels = dict(zip(factors, names, strict=True))
        if excluded(levels):
            continue
        patches = {f"{factor}.{level}": factors[factor][level] for factor, level in levels.items()}
        _refuse_overlap(patches)
        name = "_".join(names) or "base"
        if name in crossed:
            first = " + ".join(crossed[name].levels.values())
            raise InputError(f"factors: {first} and {' + '.join(names)} both give the name {name}: rename a level")
        values = base
        for patch in patches.values():
            values = patched(values, patch)
        crossed[name] = Crossed(name, levels, values)
    if not crossed:
        raise InputError("exclude: leaves no condition")
    return list(crossed.values())


def patched(values: Any, patch: Any) -> Any:
    """Mappings merge, `None` removes a key, and anything else replaces."""
    return merged(values, patch, lambda _, new: [key for key, value in new.items() if value is None])


def picker(entries: list[dict[str, Any]], factors: Factors, place: str) -> Callable[[dict[str, str]], bool]:
    """Tells whether a condition's levels include all those of some entry, such as one of `exclude`."""
    named = [_named_levels(entry, factors, place) for entry in entries]
    return lambda levels: any(all(levels[factor] in among for factor, among in entry.items()) for entry in named)


def _named_levels(entry: dict[str, Any], factors: Factors, place: str) -> dict[str, list[str]]:
    if not entry:
        raise InputError(f"{place}: an entry is empty: write {{factor: level, ...}}")
    named = {}
    for factor, levels in entry.items():
        if factor not in factors:
            raise InputError(f"{place}: there is no factor {factor}; the factors are {', '.join(factors) or 'none'}")
        named[factor] = [spelled(level) for level in (levels if isinstance(levels, list) else [levels])]
        for level in named[factor]:
            if level not in factors[factor]:
                raise InputError(f"{place}: {factor} has no level {level}; it has {', '.join(factors[factor])}")
    return named


def numeric_levels(factors: Factors) -> dict[str, dict[str, float]]:
    """The factors whose levels each set the same one key to a different number, with those numbers."""
    found = {}
    for factor, levels in factors.items():
        places = {tuple(_places(patch)) for patch in levels.values()}
        if len(places) == 1 and len(own := places.pop()) == 1:
            values: dict[str, Any] = {level: reduce(getitem, own[0], patch) for level, patch in levels.items()}
            if all(type(value) in (int, float) for value in values.values()) and len({*values.values()}) == len(values):
                found[factor] = values
    return found


def _places(patch: Patch) -> Iterator[tuple[Any, ...]]:
    """The keys that lead to each value that a patch sets."""
    for key, value in patch.items():
        if isinstance(value, dict):
            yield from ((key, *rest) for rest in _places(value))
        else:
            yield (key,)


def _refuse_overlap(patches: dict[str, Patch]) -> None:
    """Two factors that set one value would make the result depend on their order."""
    for first, second in combinations(patches, 2):
        for one, other in product(_places(patches[first]), _places(patches[second])):
            if one[: len(other)] == other[: len(one)]:
                place = ".".join(map(str, one[: len(other)]))
                raise InputError(f"factors: {first} and {second} both set {place}: let one factor set it")
