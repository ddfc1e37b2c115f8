"""Pairs of items that are associated within a class: those that the user states, and those that a fit suggests."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from enumix.errors import InputError, listing, suggestion
from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items
from enumix.posterior.chi_square import chi_square_tail

if TYPE_CHECKING:
    from enumix.families.model import Model

MAX_COMBINATIONS = 1024


def dependent_items(
    names: tuple[str, ...], categories: tuple[tuple[str, ...], ...], pairs: Iterable[Sequence[str]]
) -> Items:
    """Pairs that share an item are merged into one set."""
    sets: list[set[int]] = []
    for pair in pairs:
        if unknown := [name for name in pair if name not in names]:
            raise InputError(f"dependent: `{unknown[0]}` is none of the items; {suggestion(unknown[0], names)}")
        members = set(map(names.index, pair))
        sets = [each for each in sets if not each & members] + [members.union(*filter(members.intersection, sets))]
    items = Items(names, categories, tuple(sorted(tuple(sorted(each)) for each in sets)))
    for joint in items.sets:
        if (size := math.prod(joint.shape)) > MAX_COMBINATIONS:
            raise InputError(
                f"dependent: {listing(names[item] for item in joint.members)} are linked, and their {size:,} "
                f"combinations of answers are above the limit of {MAX_COMBINATIONS:,}: try `trait: true` instead"
            )
    return items


class UnexplainedPair(NamedTuple):
    """Pearson's test of two items' table against the fit's. It is conservative, as the fit has seen the table."""

    items: tuple[str, str]
    chi_square: float
    degrees: int  # of freedom: also the parameters that making the pair dependent adds to each class
    p_value: float  # for this pair alone, not for the worst of many


def unexplained_pairs(model: "Model", theta: Array) -> list[UnexplainedPair]:
    """At one `theta`, the pairs that are not yet dependent, the most significant first."""
    from enumix.parts.categorical.base import ItemPart

    (part,) = (part for part in model.parts if isinstance(part, ItemPart))
    items, residuals = part.items, part.pair_residuals(part.data, theta[:, 0], model.own(theta, part))
    degrees = np.triu(np.outer(items.sizes - 1, items.sizes - 1), 1)
    found = [
        UnexplainedPair((items.names[j], items.names[k]), value, degree, chi_square_tail(degree, value))
        for j, k in np.argwhere(degrees).tolist()
        if (j, k) not in items.pairs
        for value, degree in [(float(residuals[j, k]), int(degrees[j, k]))]
    ]
    return sorted(found, key=lambda pair: (pair.p_value, -pair.chi_square / pair.degrees))
