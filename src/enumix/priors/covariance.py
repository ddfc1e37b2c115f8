"""Priors of a covariance matrix: the inverse Wishart, and half-t priors on its standard deviations."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.priors import blocks
from enumix.priors.limits import GREATEST_VARIANCE
from enumix.priors.tables import alike, definite_root, per_class, plain, relative_variance

DEFAULT_DF = {"half_t": 3.0, "half_normal": math.inf, "half_cauchy": 1.0, "huang_wand": 2.0}


class InverseWishart(NamedTuple):
    df: Array  # (classes,)
    root: Array  # (classes, d, d) of the scale

    @classmethod
    def stated(cls, block: blocks.InverseWishart | str, classes: int, size: int, key: str) -> Self:
        named = {"flat": (-size - 1, 0.0), "zero": (0, 0.0), "identity": (size + 1, 1.0)}
        df, scale = named[block] if isinstance(block, str) else (block.df, block.scale)
        name = f"{key}.scale"
        root = per_class(scale * np.eye(size) if isinstance(scale, float) else scale, classes, (size, size), name)
        if root.any() or (df, 0.0) not in named.values():
            root = definite_root(root, name)
        return cls(per_class(df, classes, (), f"{key}.df"), root)

    @classmethod
    def matching(cls, draws: Array, widen: float) -> Self:
        """To `draws` (draws, classes, d, d). Its diagonal has the relative variance 2 / (df - d - 3)."""
        size = draws.shape[-1]
        df = size + 3 + 2 / relative_variance(np.diagonal(draws, axis1=-2, axis2=-1), widen).mean(axis=-1)
        return cls(df, np.linalg.cholesky((df - size - 1)[:, None, None] * draws.mean(axis=0)))

    @property
    def scale(self) -> Array:
        return self.root @ self.root.mT

    @property
    def proper(self) -> bool:
        return bool((self.df > self.root.shape[-1] - 1).all() and self.root.any(axis=(1, 2)).all())

    @property
    def exchangeable(self) -> bool:
        return alike(*self)

    def changed(self, matrix: Array) -> Self:
        """The distribution of matrix @ X @ matrix'."""
        return self._replace(root=matrix @ self.root)

    def log_density(self, values: Array) -> Array:
        """Of (..., classes, d, d), up to a constant."""
        power, trace = self.df + values.shape[-1] + 1, np.linalg.trace(np.linalg.solve(values, self.scale))
        return -0.5 * (power * np.linalg.slogdet(values)[1] + trace)

    def draw(self, rng: np.random.Generator, draws: int) -> Array:
        """(draws, classes, d, d)."""
        if self.root.size and not self.proper:
            raise InputError("an improper prior cannot be drawn from")
        root = self.root @ np.linalg.inv(_bartlett(rng, np.tile(self.df, (draws, 1)), self.root.shape[-1])).mT
        return root @ root.mT

    def plain(self, digits: int = 15) -> dict[str, Any]:
        return plain(digits, df=self.df, scale=self.scale)


class HalfT(NamedTuple):
    """The covariance is root X root', where each standard deviation in X has a half-t distribution with scale 1.

    X's correlations follow Lewandowski, Kurowicka and Joe (2009) or, without `lkj`, Huang and Wand (2013): there X is
    inverse Wishart(df + d - 1, 2 df diag(w)), and each w is Gamma(1/2, 1).
    """

    df: float  # infinite for the half-normal
    root: Array  # (classes, d, d)
    lkj: float | None = None

    @classmethod
    def stated(cls, block: blocks.HalfT, classes: int, size: int, key: str) -> Self:
        root = per_class(block.scale, classes, (size,), f"{key}.scale")[:, :, None] * np.eye(size)
        lkj = None if block.distribution == "huang_wand" else block.lkj or 1.0
        return cls(block.df or DEFAULT_DF[block.distribution], root, lkj)

    @classmethod
    def matching(cls, draws: Array, widen: float) -> Self:
        """Half-normal, with `widen` times the mean variances of `draws` (draws, classes, d, d)."""
        return cls(math.inf, np.sqrt(widen * draws.mean(axis=0) * np.eye(draws.shape[-1])), 1.0)

    @property
    def proper(self) -> bool:
        return True

    @property
    def exchangeable(self) -> bool:
        return alike(self.root)

    def changed(self, matrix: Array) -> Self:
        """The distribution of matrix @ X @ matrix'."""
        return self._replace(root=matrix @ self.root)

    def log_density(self, values: Array) -> Array:
        """Of (..., classes, d, d), up to a constant."""
        inverse, size, df = np.linalg.inv(self.root), values.shape[-1], self.df
        standard = inverse @ values @ inverse.mT
        log_determinant = np.linalg.slogdet(standard)[1]
        if self.lkj is None:
            tails = np.log1p(df * np.linalg.diagonal(np.linalg.inv(standard))).sum(axis=-1)
            return -0.5 * ((df + 2 * size) * log_determinant + (df + size) * tails)
        squares = np.linalg.diagonal(standard)
        tails = squares if df == math.inf else (df + 1) * np.log1p(squares / df)
        return (self.lkj - 1) * log_determinant - ((self.lkj - 1 + size / 2) * np.log(squares) + tails / 2).sum(axis=-1)

    def draw(self, rng: np.random.Generator, draws: int) -> Array:
        """(draws, classes, d, d). LKJ's correlations are those of a Wishart with d - 1 + 2 lkj degrees of freedom."""
        shape, size = (draws, *self.root.shape[:2], 1), self.root.shape[-1]
        if self.lkj is None:
            spread = np.sqrt(2 * self.df * rng.gamma(0.5, size=shape))
            factor = np.linalg.inv(_bartlett(rng, np.full(shape[:2], self.df + size - 1), size)).mT
        else:
            spread = np.abs(rng.standard_normal(shape) if self.df == math.inf else rng.standard_t(self.df, shape))
            factor = _bartlett(rng, np.full(shape[:2], size - 1 + 2 * self.lkj), size)
            factor /= np.linalg.norm(factor, axis=-1, keepdims=True)
        root = self.root @ (spread * factor)
        return root @ root.mT

    def plain(self, digits: int = 15) -> dict[str, Any]:
        """In the units in which `root` is diagonal."""
        scale = plain(digits, scale=np.linalg.diagonal(self.root))
        if self.lkj is None:
            return {"distribution": "huang_wand", "df": self.df} | scale
        named = {1.0: {"distribution": "half_cauchy"}, math.inf: {"distribution": "half_normal"}}
        return named.get(self.df, {"distribution": "half_t", "df": self.df}) | scale | {"lkj": self.lkj}


type CovariancePrior = InverseWishart | HalfT


def stated_covariance(block: blocks.Covariance, classes: int, size: int, key: str) -> CovariancePrior:
    if isinstance(block, blocks.HalfT):
        return HalfT.stated(block, classes, size, key)
    return InverseWishart.stated(block, classes, size, key)


def _bartlett(rng: np.random.Generator, df: Array, size: int) -> Array:
    """(..., size, size) Cholesky factors of Wishart(df, I) draws."""
    squares = rng.chisquare(df[..., None] - np.arange(size)).clip(1 / GREATEST_VARIANCE)
    return np.tril(rng.standard_normal((*squares.shape, size)), -1) + np.sqrt(squares)[..., None] * np.eye(size)
