"""The prior on thresholds and loadings."""

from typing import Any, NamedTuple

from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items
from enumix.parts.categorical.prior import number_or_named


class TraitPrior(NamedTuple):
    """Normal priors. All of an item's thresholds have the same one, and are held in order."""

    threshold_mean: Array  # (classes, items)
    threshold_variance: Array
    loading_mean: Array  # (1, items)
    loading_variance: Array

    def plain(self, items: Items) -> dict[str, Any]:
        """The same as keys of a `priors` block."""
        brief = [number_or_named(table, list(items.names)) for table in self]
        return {
            "thresholds": {"link": "logit", "mean": brief[0], "variance": brief[1]},
            "loadings": {"mean": brief[2], "variance": brief[3]},
        }
