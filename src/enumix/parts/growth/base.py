"""What every kind of growth outcome shares: curves, covariates, random effects and any residual variances."""

from functools import cached_property

import numpy as np

from enumix.data.sets import Data, Panel
from enumix.errors import InputError
from enumix.mixture.part import Flag, Parameter, Part
from enumix.numerics.arrays import Array
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.observations import Moments, Observations, moments
from enumix.parts.growth.priors import resolve
from enumix.parts.growth.spec import GrowthKeys, PriorKeys
from enumix.parts.growth.starts import Starts
from enumix.parts.growth.units import Units
from enumix.posterior.thinning import evenly
from enumix.priors.covariance import InverseWishart

PART = "growth"
SINGULAR = 0.01  # the least variance of the random effects in any direction, over the greatest
COLLAPSED = 1e-6  # a class's residual variance below this share of the largest: the likelihood has no upper bound there


class GrowthPart(Part):
    """`theta` begins as `layout` says, and a subclass appends its own columns with `add_columns`.

    `report`, `working` and `free` pass those through as they are, and `start` and `draw_prior` leave them at 0.
    The free coordinates are the means and effects, the rows of the covariance's upper-triangular root, and the
    logarithms of the residual variances.
    """

    data: Panel
    has_residual_variance = True
    possible_values = np.inf  # how many the outcome has

    def __init__(self, data: Panel, keys: GrowthKeys, asked: PriorKeys, classes: int) -> None:
        self.keys, self.classes, own = keys, classes, keys.class_specific
        self.occasions = _occasions_with_parameters(data, keys)
        self.units = units = self.new_units(data)
        self.layout = layout = Layout(
            p=len(keys.terms),
            k=len(units.effect_names),
            q=len(keys.random_terms),
            variances=self.has_residual_variance * (len(self.occasions) if keys.time_specific else 1),
            own_effects="covariates" in own and bool(units.effect_names),
            own_covariance="covariance" in own,
            own_variance="residual_variance" in own,
        )
        self.bind(data)
        noise = (lambda: self.starts.noise) if layout.variances else None
        self.prior, self.priors = resolve(asked, classes, units, float(data.time.min()), noise)
        self.exchangeable = all(prior.exchangeable for prior in self.prior)
        covariance = self.prior.covariance
        if layout.q and isinstance(covariance, InverseWishart) and covariance.df[0] + data.persons <= layout.q:
            raise InputError(f"{data.persons} persons are too few for an improper prior on the covariance")

        pairs = [(i, i) for i in range(layout.q)] + [(i, j) for i in range(layout.q) for j in range(i + 1, layout.q)]
        self._rows, self._columns = np.array(pairs, dtype=int).reshape(-1, 2).T
        self.parameters, self.shared_coordinates, self.free_parameters = (), np.empty(0, dtype=bool), 0
        self.columns = layout.q**2 - len(pairs)  # `theta` holds each covariance twice
        self.add_columns(*self._parameters(pairs))
        self._reported = len(self.parameters)

    def _parameters(self, pairs: list[tuple[int, int]]) -> list[Parameter]:
        layout, terms, units = self.layout, self.keys.terms, self.units
        found = [Parameter(term, PART, "mean", (i,)) for i, term in enumerate(terms)]
        for j, (name, term) in enumerate(zip(units.effect_names, units.effect_terms.tolist(), strict=True)):
            place = j - units.effect_terms.tolist().index(term)
            found.append(Parameter(name, PART, "effect", (term, place), not layout.own_effects))
        shared = not layout.own_covariance
        for i, j in pairs:
            if i == j:
                found.append(Parameter(f"{terms[i]}_variance", PART, "variance", (i,), shared))
            else:
                found.append(Parameter(f"{terms[i]}_{terms[j]}_covariance", PART, "covariance", (i, j), shared))
        shared = not layout.own_variance
        for k in self.occasions[: layout.variances].tolist():
            end, index = (f"_{k + 1}", (k,)) if self.keys.time_specific else ("", ())
            found.append(Parameter(f"residual_variance{end}", PART, "residual_variance", index, shared))
        return found

    def add_columns(self, *parameters: Parameter, fixed: bool = False) -> None:
        """A column of `theta` for each and, unless they are `fixed`, a free coordinate."""
        self.parameters += parameters
        self.columns += len(parameters)
        shared = [parameter.shared for parameter in parameters if not fixed]
        self.shared_coordinates = np.append(self.shared_coordinates, shared).astype(bool)
        self.free_parameters += sum(1 if each else self.classes for each in shared)

    def rough_outcome(self, data: Panel) -> Array:
        """The outcome on the scale of the linear predictor, roughly if need be. Units and starts come from it."""
        return data.outcome

    def new_units(self, data: Panel) -> Units:
        return Units.of(data, self.keys, self.rough_outcome(data))

    def bind(self, data: Data) -> None:
        assert isinstance(data, Panel)
        slot = np.zeros(data.observations, np.int64)
        if self.keys.time_specific or self.keys.loadings == "free":
            if len(unknown := data.time[~np.isin(data.occasion, self.occasions)]):
                what = "residual variance" if self.keys.time_specific else "time score"
                raise InputError(f"this fit has no {what} for the occasion at {data.time_name} {unknown[0]:g}")
            slot = np.searchsorted(self.occasions, data.occasion)
        self.data, design = data, self.units.design(data)
        first = np.append(0, np.cumsum(np.bincount(data.person)))
        self.observations = Observations(
            first, design, self.units.working_outcome(self.rough_outcome(data), design), slot
        )

    @cached_property
    def moments(self) -> Moments:
        return moments(self.observations, self.layout.p, self.layout.q)

    @cached_property
    def starts(self) -> Starts:
        return Starts(self.observations, self.moments, self.layout)

    @property
    def sizes(self) -> Array:
        return np.diff(self.observations.first)

    def report(self, theta: Array) -> Array:
        layout, units, flat = self.layout, self.units, theta.reshape(-1, theta.shape[-1])
        parts = (
            units.user_coefficients(flat[:, layout.coefficients]),
            units.user_covariance(layout.covariances(flat))[:, self._rows, self._columns],
            flat[:, layout.variance] * units.scale**2,
            flat[:, layout.variance.stop :],
        )
        return np.concatenate(parts, axis=1).reshape(*theta.shape[:-1], -1)

    def working(self, values: Array) -> Array:
        layout, units = self.layout, self.units
        ends = [layout.effects.stop, self._reported - layout.variances, self._reported]
        coefficients, entries, variance, rest = np.split(values, ends, axis=-1)
        matrix = np.zeros((*values.shape[:-1], layout.q, layout.q))
        matrix[..., self._rows, self._columns] = matrix[..., self._columns, self._rows] = entries
        covariance = units.working_covariance(matrix).reshape(*values.shape[:-1], layout.q**2)
        parts = units.working_coefficients(coefficients), covariance, variance / units.scale**2, rest
        return np.concatenate(parts, axis=-1)

    def with_values(self, theta: Array, values: Array, stated: Array) -> Array:
        return self.working(self.keeping_correlations(theta, values, stated))

    def keeping_correlations(self, theta: Array, values: Array, stated: Array) -> Array:
        """`values`, in which each covariance that is not stated follows the variances, so that they form a matrix."""
        values, own = values.copy(), slice(self.layout.effects.stop, self._reported - self.layout.variances)
        if stated[own].any() and not stated[own].all():
            old, q = self.report(theta)[:, own], self.layout.q
            stretch = np.sqrt(np.abs(values[:, own][:, :q] / old[:, :q]))
            values[:, own] = np.where(
                stated[own], values[:, own], old * stretch[:, self._rows] * stretch[:, self._columns]
            )
        return values

    def mean_curves(self, theta: Array, time: Array, occasion: Array) -> Array:
        """(..., classes, points) on the outcome's own scale, at average covariates. Here, the linear predictor."""
        return (
            (theta[..., self.layout.means] + self.units.centre) @ self.units.terms(time, occasion).T * self.units.scale
        )

    def signature(self, theta: Array) -> Array:
        """The mean curve in orthonormal terms and, where classes may differ in them, effects and log spreads."""
        layout = self.layout
        parts = [theta[..., layout.coefficients if layout.own_effects else layout.means]]
        if layout.own_covariance:
            # A spread that is slight beside the outcome's tells no classes apart, however its logarithm varies.
            parts.append(0.5 * np.log(theta[..., layout.covariance][..., :: layout.q + 1] + 0.01))
        if layout.own_variance and layout.variances:
            parts.append(0.5 * np.log(theta[..., layout.variance].mean(axis=-1, keepdims=True)))
        return np.concatenate(parts, axis=-1)

    def start(self, rng: np.random.Generator) -> Array:
        theta = np.zeros((self.classes, self.columns))
        theta[:, : self.layout.variance.stop] = self.starts.draw(self.classes, rng)
        return theta

    def free(self, theta: Array) -> Array:
        layout = self.layout
        covariance, variance = layout.covariances(theta), theta[:, layout.variance]
        floor = 1e-6 * variance.min(initial=1) + 1e-12 * covariance.max(initial=0)
        root = np.linalg.cholesky(covariance[:, ::-1, ::-1] + floor * np.eye(layout.q))[:, ::-1, ::-1]
        entries = root[:, ~np.tri(layout.q, k=-1, dtype=bool)]
        return np.hstack([theta[:, layout.coefficients], entries, np.log(variance), theta[:, layout.variance.stop :]])

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        layout, prior = self.layout, self.prior
        theta = np.zeros((draws, self.classes, self.columns))
        theta[..., layout.means] = prior.means.draw(rng, draws)
        theta[..., layout.effects] = prior.effects.draw(rng, draws)[:, : None if layout.own_effects else 1]
        covariance = prior.covariance.draw(rng, draws).reshape(draws, self.classes, layout.q**2)
        theta[..., layout.covariance] = covariance[:, : None if layout.own_covariance else 1]
        for column in range(layout.variance.start, layout.variance.stop):
            theta[..., column] = prior.variance.draw(rng, draws)[:, : None if layout.own_variance else 1]
        return theta

    def draw_random_effects(self, theta: Array, classes: Array, rng: np.random.Generator) -> Array:
        """(persons, q) for persons in these classes, about their means."""
        values, vectors = np.linalg.eigh(self.layout.covariances(theta))
        roots = vectors * np.sqrt(values.clip(0))[:, None, :]
        return np.einsum("nij,nj->ni", roots[classes], rng.standard_normal((len(classes), self.layout.q)))

    def draw_curves(self, theta: Array, classes: Array, rng: np.random.Generator) -> Array:
        """(persons, p + k) each person's coefficients, for `observations.curves`."""
        coefficients = theta[classes, self.layout.coefficients]
        coefficients[:, : self.layout.q] += self.draw_random_effects(theta, classes, rng)
        return coefficients

    def residual_variances(self, theta: Array, classes: Array) -> Array:
        """(observations,) for persons in these classes."""
        slot = self.observations.slot if self.layout.variances > 1 else 0
        return theta[:, self.layout.variance].take(classes.take(self.data.person) * self.layout.variances + slot)

    def degenerate(self, theta: Array, sizes: Array) -> bool:
        """A few occasions' residual variances may well reach 0, as long as random effects keep those outcomes apart."""
        layout, (_, design, _, slot) = self.layout, self.observations
        variances = theta[:, layout.variance]
        least = COLLAPSED * variances.max(initial=0)
        if (variances > least).all():
            return False
        for collapsed, covariance in zip(~(variances > least), layout.covariances(theta), strict=True):
            if collapsed.all() or collapsed.sum() > layout.q:
                return True
            terms = np.array([design[slot == k, : layout.q].mean(axis=0) for k in np.flatnonzero(collapsed)])
            if collapsed.any() and np.linalg.eigvalsh(terms @ covariance @ terms.T)[0] <= least:
                return True
        return False

    def impossible(self, theta: Array) -> str | None:
        if not (theta[..., self.layout.variance] > 0).all():
            return "a residual variance is not positive"
        if (np.linalg.eigvalsh(self.layout.covariances(theta)) < -1e-4).any():  # less may be rounding
            return "the random effects' variances and covariances form no covariance matrix"
        return None

    def flags(self, theta: Array) -> list[Flag]:
        """Working terms are orthonormal, so their covariance's eigenvalues do not depend on the user's units."""
        layout, prior, flags = self.layout, self.prior.covariance, []
        if layout.q and isinstance(prior, InverseWishart) and not prior.root.any() and prior.df[0] == 0:
            message = "Under the prior IW(0, 0) the posterior is improper: the draws estimate nothing."
            flags.append(Flag("improper_posterior", message))
        if layout.q > 1:
            values = np.linalg.eigvalsh(np.median(layout.covariances(evenly(theta, 256)), axis=0))
            if len(singular := np.flatnonzero(values[:, 0] < SINGULAR * values[:, -1]) + 1):
                where = f" in class {', '.join(map(str, singular))}" * (layout.own_covariance and len(values) > 1)
                message = f"The covariance of the random effects is nearly singular{where}: one fewer may be enough."
                flags.append(Flag("singular_covariance", message))
        return flags


def _occasions_with_parameters(data: Panel, keys: GrowthKeys) -> Array:
    """The occasion of each slot."""
    if not keys.time_specific and keys.loadings != "free":
        return np.zeros(1, np.int64)
    occasions = np.unique(data.occasion)
    if data.observations < 5 * len(occasions):
        raise InputError(
            f"{'time_specific' if keys.time_specific else '`loadings: free`'} needs occasions that persons share, but "
            f"{data.observations} observations fall on {len(occasions)} occasions: name the column that holds the "
            "wave, with --wave"
        )
    return occasions
