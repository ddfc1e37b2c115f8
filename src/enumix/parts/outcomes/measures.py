"""How each kind of outcome follows from its linear predictor, in NumPy and in the user's units.

`spread` and `shape` are as in `records.py`, with a spread on its own scale. They broadcast against the predictor,
but for the last axis of `shape`.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import scipy  # which loads `special` only when it is first used
from numpy.polynomial.hermite_e import hermegauss

from enumix.data.sets import Panel
from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.parts.growth.spec import GrowthKeys
from enumix.parts.outcomes import records as r

MOST_CATEGORIES = 30
GREATEST_MEAN = 1e15  # of a simulated count: a draw from a wide prior may reach past any integer


class Coded(NamedTuple):
    """Observations as the kernels take them: see `records.py`."""

    low: Array
    high: Array
    exact: Array
    constant: Array
    open_below: Array
    open_above: Array


class Measure(ABC):
    """Settled on the data that a model is first fitted to."""

    kind: int
    edges = r.FIXED
    shapes = 0
    scale_name: str  # of the linear predictor, and so of the estimates
    unit: float | None = 1.0  # the predictor's working unit, or None where the scores' spread sets it
    knots = np.zeros(1)
    possible_values = np.inf  # how many

    @abstractmethod
    def check(self, data: Panel) -> None:
        """Refuse a value that this model cannot give."""

    @abstractmethod
    def rough(self, outcome: Array) -> Array:
        """The outcome on the predictor's scale, roughly."""

    def first_shape(self) -> Array:
        """The shape that goes with `rough`."""
        return np.empty(0)

    @abstractmethod
    def coded(self, outcome: Array) -> Coded: ...

    @abstractmethod
    def log_density(self, outcome: Array, predictor: Array, spread: Array, shape: Array) -> Array: ...

    @abstractmethod
    def draw(self, predictor: Array, spread: Array, shape: Array, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def expected(self, mean: Array, variance: Array, spread: Array, shape: Array) -> Array:
        """The outcome's mean, where the predictor is normal."""


def refuse(data: Panel, wrong: Array, what: str, remedy: str) -> None:
    if wrong.any():
        first, count = wrong.argmax(), int(wrong.sum())
        raise InputError(
            f"`{data.outcome_name}` has {count:,} {'value' if count == 1 else 'values'} {what}, such as "
            f"{data.outcome[first]:g} for {data.id_name} {data.ids[data.person[first]]}: {remedy}"
        )


def log_between(low: Array, high: Array, *, logistic: bool = False) -> Array:
    """The log probability of an interval, under the standard normal or logistic distribution."""
    log_below, reflected = scipy.special.log_expit if logistic else scipy.special.log_ndtr, low > -high
    upper, lower = log_below(np.where(reflected, -low, high)), log_below(np.where(reflected, -high, low))
    return upper + np.log(np.maximum(-np.expm1(lower - upper), 1e-300))


class Ordinal(Measure):
    """P(category k or lower) = F(threshold k - predictor), and the first threshold is 0."""

    edges = r.THRESHOLDS

    def __init__(self, data: Panel, keys: GrowthKeys) -> None:
        self.categories, counts = np.unique(data.outcome, return_counts=True)
        if len(counts) < 2:
            raise InputError(f"`{data.outcome_name}` is always {self.categories[0]:g}, so there is nothing to fit")
        if len(counts) > MOST_CATEGORIES:
            raise InputError(
                f"`{data.outcome_name}` has {len(counts):,} distinct values, and an ordinal outcome may have "
                f"{MOST_CATEGORIES}: use `transform`, with `whole_numbers` if they are whole"
            )
        if keys.random_effects and data.observations == data.persons:
            raise InputError("with one observation a person, an ordinal outcome cannot identify random effects")
        self.logistic, self.scale_name, self.shapes = keys.link == "logit", keys.link, len(counts) - 2
        self.possible_values = len(counts)
        self.kind, self.unit = (r.LOGISTIC, 1.7) if self.logistic else (r.NORMAL, 1.0)
        cuts = scipy.special.ndtri(counts.cumsum()[:-1] / counts.sum())
        heights = np.pad(np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi), 1)
        spread = self.unit * (1.5 if keys.random_effects else 1.2)
        self._scores = spread * (-np.diff(heights) * counts.sum() / counts - cuts[0])
        self._gaps = np.log(spread * np.diff(cuts))

    def check(self, data: Panel) -> None:
        unknown = ~np.isin(data.outcome, self.categories)
        refuse(data, unknown, "outside the categories that were fitted", "correct or recode them")

    def rough(self, outcome: Array) -> Array:
        return self._scores[np.searchsorted(self.categories, outcome)]

    def first_shape(self) -> Array:
        return self._gaps

    def coded(self, outcome: Array) -> Coded:
        category = np.searchsorted(self.categories, outcome)
        first, last = category == 0, category > self.shapes
        low, high = np.where(first, -np.inf, category - 1), np.where(last, np.inf, category)
        return Coded(low, high, category < 0, np.zeros(len(low)), first, last)

    def thresholds(self, shape: Array) -> Array:
        return np.concatenate([np.zeros((*shape.shape[:-1], 1)), np.exp(shape).cumsum(axis=-1)], axis=-1)

    def log_density(self, outcome: Array, predictor: Array, spread: Array, shape: Array) -> Array:
        cuts, category = np.r_[-np.inf, self.thresholds(shape), np.inf], np.searchsorted(self.categories, outcome)
        return log_between(cuts[category] - predictor, cuts[category + 1] - predictor, logistic=self.logistic)

    def observe(self, latent: Array, shape: Array) -> Array:
        return self.categories[np.searchsorted(self.thresholds(shape), latent)]

    def draw(self, predictor: Array, spread: Array, shape: Array, rng: np.random.Generator) -> Array:
        return self.observe((rng.logistic if self.logistic else rng.normal)(predictor), shape)

    def expected(self, mean: Array, variance: Array, spread: Array, shape: Array) -> Array:
        above, variance = mean[..., None] - self.thresholds(shape), variance[..., None]
        if self.logistic:
            nodes, weights = hermegauss(24)
            chances = sum(
                w * scipy.special.expit(above + x * np.sqrt(variance)) for x, w in zip(nodes, weights, strict=True)
            )
            chances /= weights.sum()
        else:
            chances = scipy.special.ndtr(above / np.sqrt(1 + variance))
        return self.categories[0] + chances @ np.diff(self.categories)


class Counts(Measure):
    """Poisson with mean m = exp(predictor); or with the variance m + dispersion m^2; or with excess zeros."""

    scale_name = "log"

    def __init__(self, data: Panel, keys: GrowthKeys) -> None:
        self.name = keys.outcome_type
        kinds = {"poisson": r.POISSON, "negative_binomial": r.NEGATIVE_BINOMIAL}
        self.kind = kinds.get(self.name, r.ZERO_INFLATED)
        self.check(data)
        if not data.outcome.any():
            raise InputError(f"`{data.outcome_name}` is always 0, so there is nothing to fit")
        self._added = min(0.5, data.outcome.mean())  # so that the rough logarithms of rare events lie near their rate's

    def check(self, data: Panel) -> None:
        remedy = f"`{self.name}` needs counts, so correct them or declare them missing"
        refuse(data, data.outcome < 0, "below 0", remedy)
        refuse(data, data.outcome % 1 != 0, "with a fraction", remedy)

    def rough(self, outcome: Array) -> Array:
        return np.log(outcome + self._added)

    def coded(self, outcome: Array) -> Coded:
        count = outcome.astype(np.float32).astype(float)
        base = np.maximum(count, 1)
        constant = (
            scipy.special.xlogy(count, base)
            - scipy.special.gammaln(count + 1)
            - base * (self.kind != r.NEGATIVE_BINOMIAL)
        )
        return Coded(count, np.log(base), count < 0, constant, count == 0, count < 0)

    def log_density(self, outcome: Array, predictor: Array, spread: Array, shape: Array) -> Array:
        common, mean = outcome * predictor - scipy.special.gammaln(outcome + 1), np.exp(predictor)
        if self.kind == r.POISSON:
            return common - mean
        if self.kind == r.ZERO_INFLATED:
            return np.logaddexp(np.log1p(-spread) + common - mean, np.where(outcome == 0, np.log(spread), -np.inf))
        size = 1 / spread
        rising = scipy.special.gammaln(outcome + size) - scipy.special.gammaln(size) - outcome * np.log(size)
        return common + rising - (outcome + size) * np.log1p(mean / size)

    def draw(self, predictor: Array, spread: Array, shape: Array, rng: np.random.Generator) -> Array:
        mean = np.exp(np.minimum(predictor, 100))
        if self.kind == r.NEGATIVE_BINOMIAL:
            mean *= rng.gamma(1 / spread, spread, mean.shape)
        elif self.kind == r.ZERO_INFLATED:
            mean *= rng.random(mean.shape) >= spread
        return rng.poisson(np.minimum(mean, GREATEST_MEAN)).astype(float)

    def expected(self, mean: Array, variance: Array, spread: Array, shape: Array) -> Array:
        return np.exp(np.minimum(mean + variance / 2, 100)) * (1 - spread if self.kind == r.ZERO_INFLATED else 1)
