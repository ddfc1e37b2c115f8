"""Where the means, variances and covariances stand in a class's row of `theta`, which has them in that order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from enumix.numerics.arrays import Array


@dataclass(frozen=True)
class Layout:
    size: int  # indicators
    correlated: bool

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """The two indicators of each variance and covariance."""
        each = np.arange(self.size)
        earlier, later = np.triu_indices(self.size if self.correlated else 0, 1)
        return np.append(each, earlier), np.append(each, later)

    @property
    def columns(self) -> int:
        return self.size + len(self.pairs[0])

    @cached_property
    def cells(self) -> Array:
        """(size, size) the column of each entry of a covariance matrix."""
        cells = np.zeros((self.size, self.size), dtype=np.int64)
        cells[self.pairs] = cells[self.pairs[::-1]] = np.arange(self.size, self.columns)
        return cells

    def means(self, theta: Array) -> Array:
        return theta[..., : self.size]

    def variances(self, theta: Array) -> Array:
        return theta[..., self.size : 2 * self.size]

    def covariances(self, theta: Array) -> Array:
        """(..., size, size)."""
        return np.where(self.cells > 0, theta[..., self.cells], 0.0)

    def rows(self, means: Array, covariances: Array) -> Array:
        """From means (..., size) and matrices that broadcast against them."""
        entries = covariances[..., *self.pairs]
        return np.concatenate([means, np.broadcast_to(entries, (*means.shape[:-1], entries.shape[-1]))], axis=-1)


def draw_normals(means: Array, covariances: Array, classes: Array, rng: np.random.Generator) -> Array:
    """(persons, indicators), each from their class's normal."""
    values = rng.standard_normal((len(classes), means.shape[1]))
    for g, root in enumerate(np.linalg.cholesky(covariances)):
        values[classes == g] = means[g] + values[classes == g] @ root.T
    return values
