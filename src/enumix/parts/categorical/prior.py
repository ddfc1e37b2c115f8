"""The prior on items' probabilities and thresholds."""

from typing import Any, NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items, Link
from enumix.priors.tables import alike


class ItemPrior(NamedTuple):
    """Where `mean` has columns, the binary items have normal priors on their thresholds and ignore `concentration`."""

    concentration: Array  # (classes, cells) Dirichlet counts
    mean: Array  # (classes, binary items), or (classes, 0)
    variance: Array  # like `mean`
    link: Link
    combinations: Array | None = None  # (classes, combinations) Dirichlet counts of the dependent items, if stated

    @property
    def on_thresholds(self) -> bool:
        return self.mean.size > 0

    @property
    def exchangeable(self) -> bool:
        return alike(*(table for table in self if isinstance(table, np.ndarray)))

    def counts(self, items: Items) -> Array:
        """(classes, columns of `theta`): the joint items' Dirichlet counts.

        Unless a set's are stated, they are such that its members keep their own priors, if those weigh the same.
        """
        counts, weights = np.ones((len(self.mean), len(items.parameters))), items.totals(self.concentration)
        items.probabilities(counts)[...] = self.concentration
        for joint in items.sets:
            weight = weights[:, items.bounds[list(joint.members)]].mean(axis=1, keepdims=True)
            counts[:, joint.columns] = weight * items.independent(self.concentration / weights, joint)
        if self.combinations is not None:
            counts[:, list(items.combinations.values())] = self.combinations
        return counts

    def plain(self, items: Items) -> dict[str, Any]:
        """The same as keys of a `priors` block, written as briefly as they allow."""
        block: dict[str, Any] = {}
        if self.on_thresholds:
            names = [items.names[item] for item in items.binary]
            block["thresholds"] = {"link": self.link} | {
                key: number_or_named(table, names) for key, table in (("mean", self.mean), ("variance", self.variance))
            }
        counts = {
            item: number_or_named(table, list(categories))
            for item, categories, table in zip(
                items.names, items.categories, items.split(self.concentration), strict=True
            )
            if not (self.on_thresholds and len(categories) == 2)
        }
        if counts:
            first = next(iter(counts.values()))
            uniform = isinstance(first, float) and all(other == first for other in counts.values())
            block["probabilities"] = {"concentration": first if uniform else counts}
        if self.combinations is not None:
            block["combinations"] = {"concentration": number_or_named(self.combinations, list(items.combinations))}
        return block


def number_or_named(table: Array, names: list[str]) -> Any:
    """A table (classes, names) as one number or, by name, as a number or one per class."""
    if alike(table.ravel()):
        return float(table.flat[0])
    columns = zip(names, table.T, strict=True)
    return {name: float(column[0]) if alike(column) else column.tolist() for name, column in columns}
