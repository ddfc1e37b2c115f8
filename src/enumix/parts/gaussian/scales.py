"""An indicator's transformation, followed by the line that gives its scores back their mean and SD.

Without that line, a change in a bend would move the mean and the SD of all the transformed scores. The bends and the
normal's parameters would then hold each other in place, and both a chain and a climb would crawl. The mean and SD are
those of sixteen weighted quantiles, so that one pass of lanes gives them.
"""

from typing import NamedTuple, Self

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH
from enumix.parts.gaussian.checks import normal_cdf
from enumix.parts.transformation import Transformation

DEVIATES = np.linspace(-2.6, 2.6, WIDTH)  # a normal's values at the quantiles
WEIGHTS = np.exp(-(DEVIATES**2) / 2) / np.exp(-(DEVIATES**2) / 2).sum()


class Scale(NamedTuple):
    """In each method `bends` is (..., size), and its leading axes broadcast against the values."""

    transformation: Transformation
    quantiles: Array

    @classmethod
    def of(cls, values: Array) -> Self:
        quantiles = np.quantile(values, normal_cdf(DEVIATES))
        if quantiles[0] == quantiles[-1]:
            quantiles[[0, -1]] = values.min(), values.max()
        return cls(Transformation.of(values), quantiles)

    def line(self, bends: Array) -> tuple[Array, Array]:
        """Its intercept and slope."""
        (mean, sd), (own_mean, own_sd) = map(
            moments, (self.quantiles, self.transformation.apply(self.quantiles, bends[..., None, :]))
        )
        return mean - own_mean * sd / own_sd, sd / own_sd

    def apply(self, values: Array, bends: Array) -> Array:
        intercept, slope = self.line(bends)
        return intercept + slope * self.transformation.apply(values, bends)

    def invert(self, transformed: Array, bends: Array) -> Array:
        intercept, slope = self.line(bends)
        return self.transformation.invert((transformed - intercept) / slope, bends)


def moments(quantiles: Array) -> tuple[Array, Array]:
    """The mean and the SD."""
    mean = quantiles @ WEIGHTS
    return mean, np.sqrt((quantiles - mean[..., None]) ** 2 @ WEIGHTS)
