"""The inverse gamma prior of a variance."""

from typing import Any, NamedTuple, Self

import numpy as np

from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.priors import blocks
from enumix.priors.limits import GREATEST_VARIANCE
from enumix.priors.tables import alike, per_class, plain, relative_variance


class InverseGamma(NamedTuple):
    shape: Array  # (classes,)
    scale: Array

    @classmethod
    def stated(cls, block: blocks.InverseGamma, classes: int, key: str) -> Self:
        return cls(*(per_class(value, classes, (), f"{key}.{name}") for name, value in block))

    @classmethod
    def matching(cls, draws: Array, widen: float) -> Self:
        """With the means of `draws` (draws, classes) and `widen` times their variances."""
        shape = 2 + 1 / relative_variance(draws, widen)
        return cls(shape, (shape - 1) * draws.mean(axis=0))

    @property
    def proper(self) -> bool:
        return bool((self.shape > 0).all() and self.scale.all())

    @property
    def exchangeable(self) -> bool:
        return alike(*self)

    def changed(self, factor: float) -> Self:
        """The distribution of factor * x."""
        return self._replace(scale=self.scale * factor)

    def log_density(self, values: Array) -> Array:
        """Of (..., classes), up to a constant."""
        return -(self.shape + 1) * np.log(values) - self.scale / values

    def draw(self, rng: np.random.Generator, draws: int) -> Array:
        """(draws, classes)."""
        if not self.proper:
            raise InputError("an improper prior cannot be drawn from")
        return 1 / rng.gamma(self.shape, 1 / self.scale, (draws, *self.shape.shape)).clip(1 / GREATEST_VARIANCE)

    def plain(self, digits: int = 15) -> dict[str, Any]:
        return plain(digits, shape=self.shape, scale=self.scale)
