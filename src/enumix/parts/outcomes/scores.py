"""A score that is normal after a transformation, and is then rounded, or held at a floor or a ceiling."""

import numpy as np

from enumix.data.sets import Panel
from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.parts.growth.spec import GrowthKeys
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.measures import Coded, Measure, log_between, refuse
from enumix.parts.transformation import Transformation, normal_quantile

# So far from both ends of a sample that spans 20 times as much, a whole number's interval is too narrow for float32 to
# tell its ends apart well, and the density at its middle is the better measure of its probability.
NARROW_FROM = 50
GRID = normal_quantile(
    (np.arange(96) + 0.5) / 96
)  # equally likely normal values, for the mean of a function with kinks


class Scores(Measure):
    kind, unit = r.NORMAL, None

    def __init__(self, data: Panel, keys: GrowthKeys) -> None:
        floor, ceiling = keys.bounds
        self.floor, self.ceiling = -np.inf if floor is None else floor, np.inf if ceiling is None else ceiling
        self.half, self.scale_name = 0.5 * keys.whole_numbers, "transformed" if keys.transform else "latent"
        self.possible_values = self.ceiling - self.floor + 1 if keys.whole_numbers else np.inf
        self.check(data)
        outcome, name = data.outcome, data.outcome_name
        inside = outcome[(outcome > self.floor) & (outcome < self.ceiling)]
        if not len(inside):
            raise InputError(
                f"every value of `{name}` is at a bound, which identifies no variance: if it has two values, "
                "use `outcome_type: ordinal`"
            )
        wide = np.subtract(*np.quantile(inside, [0.95, 0.05])) > 20 * NARROW_FROM
        self._narrow = (outcome.min() + NARROW_FROM, outcome.max() - NARROW_FROM) if wide else (np.inf, -np.inf)
        self.transformation, self._bends = None, np.empty(0)
        if keys.transform:
            bounds = [self.floor + self.half] * (self.floor in outcome) + [self.ceiling - self.half] * (
                self.ceiling in outcome
            )
            ends = np.concatenate([inside - self.half, inside[: len(inside) * keys.whole_numbers] + self.half, bounds])
            if len(np.unique(ends)) < 3:
                raise InputError(f"`{name}` has too few distinct values for `transform`: use `outcome_type: ordinal`")
            self.transformation = Transformation.of(ends)
            self.edges, self.shapes, self.knots = r.BENDS, self.transformation.size, self.transformation.knots
            self._bends = self.transformation.guess(outcome)

    def check(self, data: Panel) -> None:
        remedy = "correct them, declare them missing, or state another"
        refuse(data, data.outcome < self.floor, f"below the floor of {self.floor:g}", f"{remedy} floor")
        refuse(data, data.outcome > self.ceiling, f"above the ceiling of {self.ceiling:g}", f"{remedy} ceiling")
        if self.half:
            refuse(data, data.outcome % 1 != 0, "with a fraction", "correct them, or leave out `whole_numbers`")

    def _latent(self, values: Array, shape: Array) -> Array:
        return self.transformation.apply(values, shape) if self.transformation else values

    def rough(self, outcome: Array) -> Array:
        """A score at a bound is put where a normal sample with as many beyond it would have their mean."""
        latent = self._latent(outcome, self._bends)
        spread = latent.std()
        for sign, bound in ((-1, self.floor), (1, self.ceiling)):
            if 0 < (share := np.mean(outcome == bound)) < 1:
                cut = -normal_quantile(share)
                beyond = np.exp(-(cut**2) / 2) / np.sqrt(2 * np.pi) / share - cut
                latent = latent + (outcome == bound) * sign * beyond * spread / np.sqrt(1 - share)
        return latent

    def first_shape(self) -> Array:
        return self._bends

    def coded(self, outcome: Array) -> Coded:
        below, above = outcome <= self.floor, outcome >= self.ceiling
        half = np.where((outcome > self._narrow[0]) & (outcome < self._narrow[1]), 0.0, self.half)
        exact = (half == 0) & ~below & ~above
        low, high = np.where(below, -np.inf, outcome - half), np.where(above, np.inf, outcome + half)
        return Coded(low, high, exact, exact * -0.5 * np.log(2 * np.pi), below, above)

    def log_density(self, outcome: Array, predictor: Array, spread: Array, shape: Array) -> Array:
        coded = self.coded(outcome)
        low, high = ((self._latent(end, shape) - predictor) / np.sqrt(spread) for end in (coded.low, coded.high))
        jacobian = self.transformation.log_slope(outcome, shape) if self.transformation else 0.0
        return np.where(coded.exact, coded.constant - (low**2 + np.log(spread)) / 2 + jacobian, log_between(low, high))

    def observe(self, latent: Array, shape: Array) -> Array:
        values = self.transformation.invert(latent, shape) if self.transformation else latent
        return np.clip(np.round(values) if self.half else values, self.floor, self.ceiling)

    def draw(self, predictor: Array, spread: Array, shape: Array, rng: np.random.Generator) -> Array:
        return self.observe(rng.normal(predictor, np.sqrt(spread)), shape)

    def expected(self, mean: Array, variance: Array, spread: Array, shape: Array) -> Array:
        latent = mean[..., None] + np.sqrt(variance + spread)[..., None] * GRID / GRID.std()
        return self.observe(latent, shape[..., None, :]).mean(axis=-1)
