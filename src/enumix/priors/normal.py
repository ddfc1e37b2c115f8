"""The multivariate normal prior."""

from typing import Any, NamedTuple, Self

import numpy as np

from enumix.numerics.arrays import Array
from enumix.priors import blocks
from enumix.priors.tables import alike, definite_root, per_class, plain


class Normal(NamedTuple):
    """One for each class. A root of the covariance survives a change of units that the covariance itself would not."""

    mean: Array  # (classes, d)
    root: Array  # (classes, d, d)

    @classmethod
    def stated(cls, block: blocks.Normal, classes: int, size: int, key: str) -> Self:
        if block.covariance is None:
            root = np.sqrt(per_class(block.variance, classes, (size,), f"{key}.variance"))[:, :, None] * np.eye(size)
        else:
            name = f"{key}.covariance"
            root = definite_root(per_class(block.covariance, classes, (size, size), name), name)
        return cls(per_class(block.mean, classes, (size,), f"{key}.mean"), root)

    @classmethod
    def centred(cls, classes: int, size: int, sd: float) -> Self:
        return cls(np.zeros((classes, size)), np.tile(sd * np.eye(size), (classes, 1, 1)))

    @classmethod
    def matching(cls, draws: Array, widen: float) -> Self:
        """With the means of `draws` (draws, classes, d) and `widen` times their covariance."""
        centred = (draws - draws.mean(axis=0)).swapaxes(0, 1)
        return cls(draws.mean(axis=0), np.linalg.qr(centred, mode="r").mT * np.sqrt(widen / len(draws)))

    @property
    def covariance(self) -> Array:
        return self.root @ self.root.mT

    @property
    def precision(self) -> Array:
        inverse = np.linalg.inv(self.root)
        return inverse.mT @ inverse

    @property
    def exchangeable(self) -> bool:
        return alike(*self)

    def changed(self, matrix: Array, shift: Array | float = 0.0) -> Self:
        """The distribution of matrix @ x + shift."""
        return type(self)(self.mean @ matrix.T + shift, matrix @ self.root)

    def log_density(self, values: Array) -> Array:
        """Of (..., classes, d), up to a constant."""
        return -0.5 * (np.linalg.solve(self.root, (values - self.mean)[..., None]) ** 2).sum(axis=(-2, -1))

    def draw(self, rng: np.random.Generator, draws: int) -> Array:
        """(draws, classes, d)."""
        return self.mean + (self.root @ rng.standard_normal((draws, *self.mean.shape, 1)))[..., 0]

    def plain(self, digits: int = 15) -> dict[str, Any]:
        return plain(digits, mean=self.mean, covariance=self.covariance)
