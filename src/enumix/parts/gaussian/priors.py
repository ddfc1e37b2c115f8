"""The priors of the means and the covariance: the default, those that a user states, and draws from them."""

from typing import Any, NamedTuple, Self

import numpy as np

from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.parts.gaussian.layout import Layout
from enumix.parts.gaussian.spec import IndicatorPriors
from enumix.parts.gaussian.units import Units
from enumix.priors.covariance import InverseWishart
from enumix.priors.normal import Normal
from enumix.priors.tables import per_class, plain

# The default, in working units. Each variance is inverse gamma with shape 1, which is worth two persons.
MEAN_SD = 3.0
VARIANCE_SCALE, FLOOR_SCALE = 0.1, 2.0  # times the typical variance or the floor, whichever gives more
REDRAWS = 1000


class GaussianPrior(NamedTuple):
    """Where the indicators are independent, each variance has the prior that `covariance` gives its diagonal."""

    means: Normal
    covariance: InverseWishart

    @classmethod
    def resolved(cls, asked: IndicatorPriors, layout: Layout, classes: int, units: Units, *, own: bool) -> Self:
        """In working units. With `own`, each class has its own covariance."""
        size, to_working = layout.size, np.diag(1 / units.scale)
        scale = np.maximum(VARIANCE_SCALE * units.typical, FLOOR_SCALE * units.floor)
        means, covariance = Normal.centred(classes, size, MEAN_SD), from_variances(1.0, np.tile(scale, (classes, 1)))
        if asked.means:
            means = Normal.stated(asked.means, classes, size, "means").changed(to_working, -units.centre / units.scale)
        if stated := _stated_covariance(asked, layout, classes):
            _check(stated, "variance" if asked.variance else "covariance", own=own)
            covariance = stated.changed(to_working)
        return cls(means, covariance)

    def in_users_units(self, units: Units) -> Self:
        to_user = np.diag(units.scale)
        return type(self)(self.means.changed(to_user, units.centre), self.covariance.changed(to_user))

    @property
    def each_df(self) -> Array:
        """(classes,) the degrees of freedom of one variance alone: twice its inverse gamma's shape."""
        return self.covariance.df - (self.means.mean.shape[1] - 1)

    def plain(self, layout: Layout, digits: int = 15) -> dict[str, Any]:
        """As keys of a `priors` block."""
        spread = self.means.covariance
        variance, scale = np.linalg.diagonal(spread), np.linalg.diagonal(self.covariance.scale)
        diagonal = np.count_nonzero(spread) == variance.size
        means = plain(digits, mean=self.means.mean, variance=variance) if diagonal else self.means.plain(digits)
        if layout.correlated and scale.any():
            return {"means": means, "covariance": self.covariance.plain(digits)}
        return {"means": means, "variance": plain(digits, shape=self.each_df / 2, scale=scale / 2)}

    def draw(self, rng: np.random.Generator, draws: int, layout: Layout, floor: Array, *, own: bool) -> Array:
        """(draws, classes, layout.columns)."""
        df, root = (values[: None if own else 1] for values in self.covariance)
        if layout.correlated:
            covariances = _above(InverseWishart(df, root), floor, rng, draws)
        else:
            spreads = np.linalg.norm(root, axis=-1).T[..., None, None]
            each = [InverseWishart(self.each_df[: len(df)], spread) for spread in spreads]
            variances = [_above(prior, least, rng, draws)[..., 0] for prior, least in zip(each, floor, strict=True)]
            covariances = np.concatenate(variances, axis=-1)[..., None] * np.eye(layout.size)
        return layout.rows(self.means.draw(rng, draws), covariances)


def from_variances(shape: Array | float, scale: Array) -> InverseWishart:
    """The prior whose variances are inverse gamma with these shapes (classes,) and scales (classes, indicators)."""
    classes, size = scale.shape
    return InverseWishart(np.full(classes, 2 * shape + size - 1), np.sqrt(2 * scale)[..., None] * np.eye(size))


def _stated_covariance(asked: IndicatorPriors, layout: Layout, classes: int) -> InverseWishart | None:
    if asked.variance:
        shape = per_class(asked.variance.shape, classes, (), "variance.shape")
        return from_variances(shape, per_class(asked.variance.scale, classes, (layout.size,), "variance.scale"))
    if isinstance(asked.covariance, str) and not layout.correlated:
        alone = InverseWishart.stated(asked.covariance, classes, 1, "covariance")
        return from_variances(alone.df / 2, np.tile(alone.scale[:, 0] / 2, layout.size))
    return InverseWishart.stated(asked.covariance, classes, layout.size, "covariance") if asked.covariance else None


def _check(prior: InverseWishart, key: str, *, own: bool) -> None:
    scales = np.linalg.diagonal(prior.scale)
    if scales.any() and not scales.all():
        raise InputError(f"priors.{key}: the scales must all be above 0, or all be 0")
    if own and len(prior.df) > 1 and not prior.proper:
        raise InputError(
            f"priors.{key}: an improper prior on a class-specific parameter gives an improper posterior, because a "
            "class can be empty; give a proper prior, or take covariance out of `class_specific`"
        )
    if not own and not prior.exchangeable:
        raise InputError(
            f"priors.{key}: it differs by class, but the classes share it; add covariance to `class_specific`"
        )


def _above(prior: InverseWishart, floor: Array, rng: np.random.Generator, draws: int) -> Array:
    """Draws of the prior that is cut off at the floors, by rejection."""
    matrices = prior.draw(rng, draws)
    for _ in range(REDRAWS):
        low = (np.linalg.diagonal(matrices) < floor).any(axis=-1)
        if not low.any():
            return matrices
        waiting = low.any(axis=1)
        matrices[low] = prior.draw(rng, int(waiting.sum()))[low[waiting]]
    raise InputError("the prior on the variances lies almost wholly under what the indicators' tied values allow")
