"""The priors on categorical items, resolved against the items into plain arrays."""

from typing import Any

import numpy as np

from enumix.errors import InputError, listing, suggestion
from enumix.families.lca.spec import ItemPriors, LcaPriors, Thresholds, check_priors
from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items
from enumix.parts.categorical.prior import ItemPrior
from enumix.priors.blocks import DIFFUSE_VARIANCE


def resolve(priors: ItemPriors, items: Items, classes: int) -> ItemPrior:
    """The priors for these items and this many classes. Raises InputError where they do not fit."""
    priors = priors.for_classes(classes)
    check_priors(priors, classes)
    thresholds = priors.thresholds
    if thresholds:
        _check_thresholds_apply(priors, items)
    elif priors.preset == "diffuse" and not priors.probabilities and not items.dependent:
        thresholds = Thresholds(variance=DIFFUSE_VARIANCE)
    counted = [item for item, size in enumerate(items.sizes) if not (thresholds and size == 2)]
    given = priors.probabilities.concentration if priors.probabilities else 1.0
    concentration = _concentration(given, items, counted, classes)
    if thresholds is None:
        none = np.empty((classes, 0))
        return ItemPrior(concentration, none, none, "logit", _combinations(priors, items, classes))
    names = [items.names[item] for item in items.binary]
    mean = class_table("thresholds.mean", thresholds.mean, names, classes, "binary items")
    variance = class_table("thresholds.variance", thresholds.variance, names, classes, "binary items")
    return ItemPrior(concentration, mean, variance, thresholds.link)


def _combinations(priors: ItemPriors, items: Items, classes: int) -> Array | None:
    if not (isinstance(priors, LcaPriors) and priors.combinations):
        return None
    given = priors.combinations.concentration
    return class_table("combinations.concentration", given, list(items.combinations), classes, "combinations")


def _check_thresholds_apply(priors: ItemPriors, items: Items) -> None:
    others = [name for name, size in zip(items.names, items.sizes, strict=True) if size != 2]
    if not len(items.binary):
        raise InputError("priors.thresholds is for binary items, and none is binary: give priors.probabilities instead")
    if others and not priors.probabilities:
        raise InputError(
            f"priors.thresholds is for binary items, so it leaves out {listing(others)}: "
            "add `probabilities: {concentration: 1}` beside it for the rest"
        )
    if priors.probabilities and not others:
        raise InputError("priors: every item is binary, so give `probabilities` or `thresholds`, not both")


def _concentration(given: Any, items: Items, counted: list[int], classes: int) -> Array:
    """(classes, cells): the Dirichlet counts of the items `counted`, and 1 elsewhere."""
    key, names = "probabilities.concentration", [items.names[item] for item in counted]
    if isinstance(given, dict):
        _check_names(key, given, names, "items")
        each = [given[name] for name in names]
    elif isinstance(given, list) and given and isinstance(given[0], list):
        _check_widths(key, given, names, "items")
        each = [list(rows) for rows in zip(*given, strict=True)]
    else:
        each = [given] * len(names)
    concentration = np.ones((classes, items.cells))
    tables = items.split(concentration)
    for item, name, counts in zip(counted, names, each, strict=True):
        categories = list(items.categories[item])
        if isinstance(counts, dict) and counts.keys() >= set(categories):  # nobody here chose the others
            counts = {category: counts[category] for category in categories}
        tables[item][:] = class_table(f"{key} of {name}", counts, categories, classes, "categories")
    return concentration


def class_table(key: str, given: Any, names: list[str], classes: int, kind: str) -> Array:
    """(classes, names) from a number, a row, a table, or a mapping from names to a number or one per class."""
    if isinstance(given, dict):
        _check_names(key, given, names, kind)
        return np.column_stack([np.full(classes, given[name], dtype=float) for name in names])
    if isinstance(given, list):
        _check_widths(key, given if given and isinstance(given[0], list) else [given], names, kind)
    return np.full((classes, len(names)), given, dtype=float)


def _check_names(key: str, given: dict[str, Any], names: list[str], kind: str) -> None:
    for name in given:
        if name not in names:
            raise InputError(f"priors.{key}: `{name}` is none of the {kind} that it covers; {suggestion(name, names)}")
    if absent := [name for name in names if name not in given]:
        raise InputError(f"priors.{key} names some {kind} but not {listing(absent)}: name them all")


def _check_widths(key: str, rows: list[list[Any]], names: list[str], kind: str) -> None:
    for row in rows:
        if len(row) != len(names):
            raise InputError(
                f"priors.{key} has a row of {len(row)}, but there are {len(names)} {kind}: {listing(names)}"
            )
