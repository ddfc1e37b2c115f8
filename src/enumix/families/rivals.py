"""What a family's `rivals` module offers the search: the features of a model that can pass for classes.

`bases(data, analysis)` gives the ways of scoring such data, as tuples of features, all on one measure.
`additions(maxima)` gives the features to try on top of a fitted model, from its maxima up to its best count.
`KEPT` names the keys that still apply to a base which the stated model's other keys rule out.
`approximates(analysis)` says whether a model gives its classes a shape other than the textbook's.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from enumix.families.model import Model
from enumix.numerics.arrays import Array

MARGIN = 4.5  # in deviance: what a feature must gain beyond 2 for each of its parameters
LEAST_PILED = 5  # scores at a bound


class Feature(NamedTuple):
    label: str  # for tables: `floor at 0`
    changes: Mapping[str, Any]  # of the analysis block
    phrase: str  # to follow "with": `a floor at 0, where 43% of the scores lie`
    ignored: str  # to follow "ignoring": `the floor`; empty if leaving it out is no matter to remark on
    margin: float = MARGIN
    rescales: bool = False  # whether the means and variances are then on another scale
    continuum: bool = False  # whether it explains by degrees what classes explain by kinds
    spreads: bool = False  # whether it lets the classes differ in spread


BY_CLASS = Feature(
    "variances by class",
    {"class_specific": ["covariance"]},
    "each class's own variances",
    "that the variances differ",
    margin=2.0,
    spreads=True,
)


def piled_ends(scores: Array, least_share: float) -> dict[int, tuple[float, float]]:
    """The value and the share of the scores at a floor (-1) or a ceiling (1), where a tail would have thinned out."""
    values, counts = np.unique(scores, return_counts=True)
    return {
        sign: (float(values[end]), counts[end] / len(scores))
        for sign, end, beside in ((-1, 0, counts[1:4]), (1, -1, counts[-4:-1]))
        if counts[end] >= max(least_share * len(scores), LEAST_PILED, beside.max(initial=0) / 2)
    }


class Top(NamedTuple):
    """A model at its maximum."""

    model: Model
    theta: Array
    log_likelihood: float
