"""Continuous indicators as a part of a mixture, in any of the four covariance structures."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.data.sets import Data, Profiles
from enumix.mixture.climbing import SHORT_EM
from enumix.mixture.part import Parameter, Part, Simulated
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros
from enumix.parts.gaussian import checks
from enumix.parts.gaussian.correlated import CorrelatedClimber, CorrelatedSampler, CorrelatedScorer
from enumix.parts.gaussian.draws import ROOM, Prior
from enumix.parts.gaussian.independent import IndependentClimber, IndependentSampler, IndependentScorer
from enumix.parts.gaussian.layout import Layout, draw_normals
from enumix.parts.gaussian.multivariate import Factors, Gaps, Moments
from enumix.parts.gaussian.priors import GaussianPrior
from enumix.parts.gaussian.scoring import Scores, Tallies
from enumix.parts.gaussian.spec import IndicatorPriors
from enumix.parts.gaussian.units import Units
from enumix.posterior.thinning import evenly
from enumix.priors.steps import normal_record

if TYPE_CHECKING:
    from enumix.mixture.graphs import Graph

NAME = "gaussian"
CANDIDATES = 60  # persons among whom a start chooses its classes' means
CHECKED_PERSONS = 10_000  # at most, evenly spaced
LEAST_VARIANCE, LEAST_RATIO = 1e-10, 1e-4  # at a maximum: in working units, and to the largest class's


class Gaussian(Part):
    """With `own`, each class has its own variances and, if `correlated`, covariances."""

    data: Profiles

    def __init__(self, data: Profiles, classes: int, priors: IndicatorPriors, *, correlated: bool, own: bool) -> None:
        self.classes, self.own, self.units = classes, own, Units.of(data.scores)
        # Where classes overlap, quasi-Newton steps are faster. But EM finds higher maxima of classes' own variances.
        self.em_cycles = SHORT_EM if own else 4
        self.layout = layout = Layout(len(data.indicators), correlated)
        self.prior = GaussianPrior.resolved(priors, layout, classes, self.units, own=own)
        self.exchangeable = self.prior.means.exchangeable and self.prior.covariance.exchangeable
        self.parameters = self._parameters(data.indicators)
        self.shared_coordinates = np.array([parameter.shared for parameter in self.parameters])
        self.columns = len(self.parameters)
        self.free_parameters = int(np.where(self.shared_coordinates, 1, classes).sum())
        self.priors = self.prior.in_users_units(self.units).plain(layout)
        # A reported value is `_shift + _stretch * theta`.
        self._shift, self._stretch, scale = np.zeros(self.columns), np.ones(self.columns), self.units.scale
        self._shift[: layout.size] = self.units.centre
        self._stretch[: layout.columns] = layout.rows(scale, np.outer(scale, scale))
        self._pooled = 1 if own else classes
        self.bind(data)

    def _parameters(self, names: tuple[str, ...]) -> tuple[Parameter, ...]:
        found = [Parameter(name, NAME, "mean", (j,)) for j, name in enumerate(names)]
        for i, j in np.transpose(self.layout.pairs).tolist():
            kind, index = ("variance", (i,)) if i == j else ("covariance", (i, j))
            found.append(Parameter("_".join([*(names[k] for k in index), kind]), NAME, kind, index, not self.own))
        return tuple(found)

    def bind(self, data: Data) -> None:
        assert isinstance(data, Profiles)
        self.data = data

    def standardised(self, scores: Array) -> Array:
        return (scores - self.units.centre) / self.units.scale

    def to_normal(self, values: Array, theta: Array) -> Array:
        """Standardised values (rows, indicators) on the scale on which they are normal, at one class's `theta`."""
        return values

    def from_normal(self, values: Array, theta: Array) -> Array:
        """The inverse. The leading axes of `theta` broadcast against those of the values."""
        return values

    @cached_property
    def scores(self) -> Scores:
        persons, size = self.data.scores.shape
        blocks, seen = -(-persons // WIDTH), ~np.isnan(self.data.scores)
        values, constants = lane_zeros(size, blocks).reshape(size, -1), lane_zeros(blocks).reshape(-1)
        values[:, :persons], values[:, persons:] = self.standardised(self.data.scores).T, np.nan
        constants[:persons] = -(seen @ np.log(np.sqrt(2 * np.pi) * self.units.scale))
        return Scores(values, constants, np.flatnonzero(~seen.all(axis=1)))

    def report(self, theta: Array) -> Array:
        return self._shift + self._stretch * theta

    def working(self, values: Array) -> Array:
        return (values - self._shift) / self._stretch

    def as_population(self, theta: Array) -> dict[str, Any]:
        """A population's keys at one `theta`."""
        values = self.report(theta)
        return {"means": self.layout.means(values).tolist(), "covariance": self.layout.covariances(values).tolist()}

    def with_values(self, theta: Array, values: Array, stated: Array) -> Array:
        """Covariances that are not stated are 0 once a variance is, so that the matrix stays a covariance."""
        result, layout = self.working(values), self.layout
        if layout.variances(stated).any():
            result[:, 2 * layout.size : layout.columns] *= stated[2 * layout.size : layout.columns]
        return result

    def signature(self, theta: Array) -> Array:
        layout = self.layout
        if not self.own:
            return layout.means(theta)
        spread, (earlier, later) = np.sqrt(layout.variances(theta)), layout.pairs
        correlations = theta[..., layout.size : layout.columns] / (spread[..., earlier] * spread[..., later])
        weighted = correlations[..., layout.size :] / np.sqrt(layout.size)
        return np.concatenate([layout.means(theta), 0.5 * np.log(spread), weighted], axis=-1)

    def start(self, rng: np.random.Generator) -> Array:
        return self._start(rng, np.zeros(self.columns))

    def _start(self, rng: np.random.Generator, row: Array) -> Array:
        """The means are persons, each unlike those before. What `row` holds past the covariances stays."""
        units, chosen = self.units, np.empty((self.classes, self.layout.size))
        drawn = self.scores.values[:, rng.integers(len(self.data.ids), size=CANDIDATES)].T
        persons, distance = self.to_normal(np.where(np.isnan(drawn), 0.0, drawn), row), np.full(CANDIDATES, np.inf)
        for mean in chosen:
            chances = np.cumsum(np.minimum(distance, 1e6) + 1e-12)
            mean[:] = persons[np.searchsorted(chances, rng.random() * chances[-1])]
            distance = np.minimum(distance, np.sqrt(((persons - mean) ** 2).sum(axis=1)))
        mix = min(max(rng.uniform(-0.5, 1.5), 0.0), 0.99)
        spread = np.sqrt(np.maximum(rng.uniform(0.3, 1.0) * units.typical, 2 * units.floor))
        covariance = (mix * units.correlation + (1 - mix) * np.eye(self.layout.size)) * np.outer(spread, spread)
        theta = np.tile(row, (self.classes, 1))
        theta[:, : self.layout.columns] = self.layout.rows(chosen, covariance)
        return theta

    def free(self, theta: Array) -> Array:
        free, layout = theta.copy(), self.layout
        if layout.correlated:
            whiteners = np.linalg.inv(np.linalg.cholesky(layout.covariances(theta))).mT
            free[:, : layout.columns] = layout.rows(layout.means(theta), whiteners)
        layout.variances(free)[:] = np.log(layout.variances(free)) * (1.0 if layout.correlated else 0.5)
        return free

    def _room(self, zeros: Any) -> tuple[Factors, Gaps]:
        """For correlated indicators, from a function that makes zeros of a shape, in scalars or lanes."""
        classes, size = self.classes, self.layout.size
        matrices = classes if self.own else 1, size, size
        factors = Factors(self.layout.cells, self._pooled, zeros(*matrices), zeros(*matrices), zeros(classes, size + 1))
        return factors, Gaps(np.zeros(size + 1, dtype=np.int64), zeros(size, size), zeros(5, size))

    def _moments(self) -> Moments:
        classes, size = self.classes, self.layout.size
        return Moments(_zeros(classes), _zeros(classes, size), _zeros(classes, size, size), lane_zeros(size + 1, size))

    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> Any:
        return self._sampler(self.scores, theta)

    def _sampler(self, scores: Scores, theta: Array) -> IndependentSampler | CorrelatedSampler:
        (means, covariance), layout, size = self.prior, self.layout, self.layout.size
        variances = layout.variances(theta)
        variances[:] = np.maximum(variances, (1 + 1e-9) * self.units.floor)  # a start may lie outside the prior
        df = covariance.df if layout.correlated else self.prior.each_df
        prior = Prior(normal_record(means), df, covariance.scale, self.units.floor)
        if layout.correlated:
            return CorrelatedSampler(
                scores, theta, *self._room(_zeros), self._moments(), prior, _zeros(ROOM, size, size)
            )
        moments, room = _zeros(self.classes, size, 3), (_zeros(2, size, size), _zeros(ROOM, 1, 1))
        return IndependentSampler(scores, theta, self._pooled, moments, prior, *room)

    def climber(self, climb: Climb, *, polish: bool) -> Any:
        return self._climber(self.scores, climb)

    def _climber(self, scores: Scores, climb: Climb) -> IndependentClimber | CorrelatedClimber:
        if self.layout.correlated:
            return CorrelatedClimber(scores, climb, *self._room(_zeros), self._moments())
        return IndependentClimber(scores, climb, self._pooled, _zeros(self.classes, self.layout.size, 3))

    def scorer(self, theta: Array, visits: Array, fineness: float) -> Any:
        size, tallied = self.layout.size, int((~self.shared_coordinates).sum())
        tallies = Tallies(lane_zeros(size + 1), lane_zeros(self.classes), lane_zeros(len(visits), tallied))
        if self.layout.correlated:
            return CorrelatedScorer(self.scores, theta, tallies, *self._room(lane_zeros))
        return IndependentScorer(self.scores, theta, tallies, lane_zeros(self.classes, size, 2))

    def plug_in(self, scorer: Any, visits: Array, theta: Array) -> Array:
        """At the posterior means of the mean and the covariance of each person's own class."""
        layout, common, tallied = self.layout, theta[:, 0].mean(axis=0), scorer.tallies.sums
        own = np.tile(common, (len(visits), 1))
        own[:, : tallied.shape[1]] = tallied.sum(axis=-1) / len(theta)
        values = self.to_normal(self.scores.values[:, visits].T, common)
        seen = ~np.isnan(values)
        residuals = np.where(seen, values - layout.means(own), 0.0)
        if layout.correlated:
            matrices = np.where(seen[:, :, None] & seen[:, None], layout.covariances(own), np.eye(layout.size))
            squares = (residuals * np.linalg.solve(matrices, residuals[..., None])[..., 0]).sum(axis=1)
            return self.scores.constants[visits] - 0.5 * (squares + np.linalg.slogdet(matrices)[1])
        variances = np.where(seen, layout.variances(own), 1.0)
        return self.scores.constants[visits] - 0.5 * (residuals**2 / variances + np.log(variances)).sum(axis=1)

    def simulate(self, theta: Array, persons: Simulated, rng: np.random.Generator) -> Simulated:
        data, layout = persons.data, self.layout
        assert isinstance(data, Profiles)
        values = draw_normals(layout.means(theta), layout.covariances(theta), persons.classes, rng)
        scores = self.units.centre + self.units.scale * self.from_normal(values, theta[0])
        return persons._replace(data=replace(data, scores=np.where(np.isnan(data.scores), np.nan, scores)))

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        return self.prior.draw(rng, draws, self.layout, self.units.floor, own=self.own)

    def graph(self) -> "Graph":
        from enumix.parts.gaussian.pymc import gaussian_graph

        return gaussian_graph(self)

    def unexplained(self, theta: Array) -> Array:
        """(..., indicators): each one's variance given the others."""
        if not self.layout.correlated:
            return self.layout.variances(theta)
        return 1 / np.linalg.diagonal(np.linalg.inv(self.layout.covariances(theta)))

    @cached_property
    def unexplained_floor(self) -> Array:
        """A class can also collapse on a line, as on the persons who give two indicators the same value."""
        if not self.layout.correlated:
            return self.units.floor
        return 0.25 * self.units.floor / np.diag(np.linalg.inv(self.units.correlation))

    def degenerate(self, theta: Array, sizes: Array) -> bool:
        """A variance under its floor, or a class with too few persons to have a covariance of its own."""
        layout = self.layout
        if self.own and self.classes > 1 and sizes.min() < (layout.size + 1 if layout.correlated else 2):
            return True
        try:
            unexplained = self.unexplained(theta)
        except np.linalg.LinAlgError:
            return True
        least = np.maximum(self.unexplained_floor * (self.classes > 1), LEAST_VARIANCE)
        small = sizes[:, None] < 10 * layout.size
        spurious = small & (unexplained < LEAST_RATIO * unexplained[sizes.argmax()])
        return not ((layout.variances(theta) >= self.units.floor) & (unexplained >= least) & ~spurious).all()

    def impossible(self, theta: Array) -> str | None:
        if not np.linalg.eigvalsh(self.layout.covariances(theta)).min() > 0:
            return "a variance is not above 0, or a covariance matrix is not positive definite"
        return None

    @cached_property
    def bins(self) -> Array:
        """(edges, indicators) for the check of their distributions, in working units."""
        return checks.bin_edges(self.standardised(self.data.scores))

    def misfits(self, data: Data, shares: Array, theta: Array) -> tuple[Array, Array]:
        """Of each indicator's distribution, and of each pair's correlation (indicators, indicators)."""
        assert isinstance(data, Profiles)
        layout, values = self.layout, self.standardised(evenly(data.scores, CHECKED_PERSONS))
        means, spreads = layout.means(theta), np.sqrt(layout.variances(theta))
        normal, edges = self.to_normal(values, theta[0]), self.to_normal(self.bins, theta[0])
        distributions = checks.distribution_misfits(normal, edges, shares, means, spreads)
        if layout.correlated:
            return distributions, checks.correlation_misfits(normal, shares, means, layout.covariances(theta))
        return distributions, checks.dependence_misfits(normal, shares, means, spreads)

    def discrepancies(self, data: Data, shares: Array, theta: Array) -> dict[str, float]:
        """The root of a sum of squares notices one large misfit as well as many small ones."""
        misfits = zip(
            ("distributions", "correlations")[: self.layout.size], self.misfits(data, shares, theta), strict=False
        )
        return {name: float(np.linalg.norm(values)) for name, values in misfits}


def _zeros(*shape: int) -> Array:
    return np.zeros(shape)
