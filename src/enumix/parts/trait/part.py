"""Each class has its own thresholds, and all share the loadings. `steps.py` gives the model and `theta`'s columns."""

import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from enumix.data.sets import Responses
from enumix.errors import InputError, listing
from enumix.mixture.part import Flag, Parameter, Simulated
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros
from enumix.parts.categorical.base import OFF_BOUNDARY, ItemPart
from enumix.parts.categorical.items import PART, TINY, Items, distribution
from enumix.parts.categorical.patterns import Patterns, layout
from enumix.parts.categorical.simulation import divide_crowds, pooled
from enumix.parts.trait import graded
from enumix.parts.trait.climber import STEEPEST, TraitClimber
from enumix.parts.trait.item_draws import new_item_lanes
from enumix.parts.trait.prior import TraitPrior
from enumix.parts.trait.sampler import TraitSampler
from enumix.parts.trait.scorer import TOGETHER, TraitScorer
from enumix.parts.trait.steps import BELOW_TOLERANCE, MOST_NODES, NEGLIGIBLE, Layout, new_grid, new_integrals
from enumix.priors.tables import alike

if TYPE_CHECKING:
    from enumix.mixture.graphs import Graph

MAX_COMBINATIONS = 128  # of the answers to a group of items. Each takes a row of nodes in the cache
LOGISTIC_VARIANCE = 1.7**2  # that of the normal which is closest to the logistic


def trait_parameters(items: Items) -> tuple[Parameter, ...]:
    names, places = items.names, zip(graded.owners(items), items.category[graded.cells_below(items)], strict=True)
    return (
        *items.parameters[: items.cells],
        *(Parameter(f"{names[j]}${k + 1}", PART, "threshold", (int(j), int(k))) for j, k in places),
        *(Parameter(f"{name}_loading", PART, "loading", (j,), shared=True) for j, name in enumerate(names)),
    )


class Trait(ItemPart):
    sliced = 0.25  # of the sweeps. A slice always moves, even where the density is far from normal

    def __init__(self, data: Responses, items: Items, prior: TraitPrior) -> None:
        self.items, self.prior, self.classes = items, prior, len(prior.threshold_mean)
        self.parameters, self.columns = trait_parameters(items), 2 * items.cells
        self.priors, self.exchangeable = prior.plain(items), alike(*prior)
        self.free_parameters = self.classes * items.free_parameters + len(items.names)
        self.shared_coordinates = np.arange(items.cells + len(items.names)) >= items.cells
        self._owners = graded.owners(items)
        self.bind(data)
        self._rates, self._component = self.answer_counts() + 0.5, _first_component(data)
        # Loadings and their negatives fit alike. The sign that agrees with this direction is the one reported.
        leading = self._component / np.linalg.norm(self._component) + len(items.names) ** -0.5
        self._direction = prior.loading_mean[0] if prior.loading_mean.any() else leading

    def thresholds(self, theta: Array) -> Array:
        """(..., classes, thresholds), a view."""
        return theta[..., self.items.cells : -len(self.items.names)]

    def loadings(self, theta: Array) -> Array:
        """(..., classes, items), a view."""
        return theta[..., -len(self.items.names) :]

    def _columns(self, thresholds: Array, loadings: Array) -> Array:
        """Like `theta`, with 0 for the probabilities."""
        theta = np.zeros((*thresholds.shape[:-1], self.columns))
        self.thresholds(theta)[...], self.loadings(theta)[...] = thresholds, loadings
        return theta

    def oriented(self, loadings: Array) -> Array:
        """`loadings` (..., items) with the sign that is reported."""
        return np.where((loadings @ self._direction < 0)[..., None], -loadings, loadings)

    def complete(self, theta: Array) -> None:
        self.loadings(theta)[...] = self.oriented(self.loadings(theta))
        self._average(theta)

    def finish_draws(self, theta: Array) -> None:
        """A prior that is not centred on 0 settles the sign itself."""
        (self._average if self.prior.loading_mean.any() else self.complete)(theta)

    def _average(self, theta: Array) -> None:
        draws = theta.reshape(-1, self.classes, self.columns)
        cells = graded.averaged(self.items, self.thresholds(draws), self.loadings(draws)[:, :1])
        self.items.probabilities(theta)[...] = cells.reshape(*theta.shape[:-1], -1)

    def _thresholds_for(self, cells: Array, loadings: Array) -> Array:
        """Those under which the probabilities, over all values of the trait, are about `cells`."""
        return graded.thresholds_of(self.items, cells) * np.sqrt(1 + loadings**2 / LOGISTIC_VARIANCE)[..., self._owners]

    def starts(self, rng: np.random.Generator, count: int) -> Array:
        """The trait may be the items' first principal component or, if the classes are that, a general one."""
        cells, loadings, shape = np.tile(self._rates, (count, 1, 1)), 2.5 * self._component, (count, 1, 1)
        if self.classes > 1:
            cells = cells * self._leaning(rng, count)
            loadings = rng.uniform(0.3, 1.0, shape) * np.where(rng.random(shape) < 0.6, loadings, 1.5)
        loadings = loadings + rng.normal(0, 0.2, (count, 1, len(self.items.names)))
        theta = self._columns(self._thresholds_for(cells, loadings), loadings)
        self.items.probabilities(theta)[...] = cells / self.items.totals(cells)
        return theta

    def with_values(self, theta: Array, values: Array, stated: Array) -> Array:
        """Stated probabilities set an item's thresholds, unless its loading is stated along with those."""
        loadings, thresholds = self.loadings(values)[0], self.thresholds(values)
        by_cells = np.logical_or.reduceat(self.items.probabilities(stated), self.items.bounds[:-1])[self._owners]
        by_cells &= ~(self.thresholds(stated) & self.loadings(stated)[self._owners])
        implied = self._thresholds_for(self._stated_cells(values, stated) + OFF_BOUNDARY, loadings)
        thresholds = np.where(by_cells, implied, thresholds)
        if (np.diff(thresholds)[:, np.diff(self._owners) == 0] < 0).any():
            raise InputError("sampler.start: an item's thresholds must rise, so state all of them or none")
        if np.abs(loadings).max() > 2 * STEEPEST:
            raise InputError(f"sampler.start: a loading can be at most {2 * STEEPEST:g} in size")
        self._average(result := self._columns(thresholds.clip(-100, 100), loadings))
        return result

    def free(self, theta: Array) -> Array:
        lower, upper = np.full((2, self.classes, self.items.cells), [[[-np.inf]], [[np.inf]]])
        below = graded.cells_below(self.items)
        lower[:, below + 1] = upper[:, below] = self.thresholds(theta)
        cells = distribution(upper, "logit") * distribution(-lower, "logit") * -np.expm1(lower - upper)
        angles = STEEPEST * np.arcsin((self.loadings(theta) / STEEPEST).clip(-1, 1))
        return np.hstack([np.log(np.maximum(cells, TINY)), angles])

    @cached_property
    def _answers(self) -> Array:
        """(points, items) the number of each."""
        given = self.data.answers
        return np.where(given < 0, self.items.cells, given + self.items.bounds[:-1]).astype(np.uint32)

    @cached_property
    def _layout(self) -> Layout:
        """A combination must be worked out at every node, and the nodes grow in number with the root of the items."""
        points, items = self._answers.shape
        patterns = Patterns(self._answers, np.empty((0, 2), int), self.items.cells)
        grouped = layout(patterns, self.items, min(MAX_COMBINATIONS, int(points / (3 * items**0.5))))
        return Layout(self.items.bounds, grouped.codes.T.copy(), grouped.combinations.T.copy())

    def visiting_order(self, points: Array) -> Array:
        """By their likely traits, so that neighbours need the same nodes."""
        given = self.data.answers[points]
        return np.argsort(np.where(given < 0, 0.5, given / np.maximum(self.items.sizes - 1, 1)) @ self._component)

    def for_early_warmup(self) -> Self:
        """Far from the mode, only slices move."""
        early = copy.copy(self)
        early.sliced = 1.0
        return early

    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> TraitSampler:
        prior, integrals, given = self.prior, new_integrals(self._layout, self.classes, NEGLIGIBLE), self.data.answers
        mean = self._columns(prior.threshold_mean[:, self._owners], prior.loading_mean)
        precision = self._columns(1 / prior.threshold_variance[:, self._owners], 1 / prior.loading_variance)
        items = new_item_lanes(self._columns_by_item(), mean, precision, integrals.grid.nodes.reshape(-1))
        blocks, categories, _ = items.columns.shape
        entries = np.where(given < 0, categories, given) * np.int64(blocks * WIDTH) + np.arange(given.shape[1])
        reached = lane_zeros(MOST_NODES, dtype=np.float32).reshape(WIDTH, -1)
        room = np.empty(len(self._layout.codes) + 1, np.uint32), reached, np.zeros(MOST_NODES)
        return TraitSampler(theta, integrals, items, entries.astype(np.uint32), *room, mean, precision, self.sliced)

    def _columns_by_item(self) -> Array:
        """(items, categories): each one's loading and then its thresholds, filled up with -1."""
        columns, each = np.full((len(self.items.names), self.items.sizes.max()), -1), np.arange(self.columns)
        columns[:, 0] = self.loadings(each)
        columns[self._owners, self.items.category[graded.cells_below(self.items)] + 1] = self.thresholds(each)
        return columns

    def climber(self, climb: Climb, *, polish: bool) -> TraitClimber:
        integrals = new_integrals(self._layout, self.classes, BELOW_TOLERANCE if polish else NEGLIGIBLE)
        rows, _, combinations, _ = integrals.table.shape
        counts = lane_zeros(rows, combinations), lane_zeros(rows, self.items.cells + 1)
        return TraitClimber(climb.theta, climb.free, climb.score, integrals, *counts)

    def scorer(self, theta: Array, visits: Array, fineness: float) -> TraitScorer:
        bounds, classes, zeros = self.items.bounds, self.classes, partial(lane_zeros, dtype=np.float32)
        tables = *zeros(2, MOST_NODES // TOGETHER, classes, self.items.cells + 1, TOGETHER), zeros(MOST_NODES)
        room = *zeros(2, classes, MOST_NODES), zeros(classes), zeros(len(visits), len(self.items.names))
        grid, windows = new_grid(bounds, MOST_NODES), np.zeros((classes, 3), int)
        return TraitScorer(theta, bounds, self._answers, grid, windows, *tables, *room)

    def _by_node(self, theta: Array) -> tuple[Array, Array]:
        """At one `theta`, the probabilities (classes times nodes, cells) on a fine grid, and the nodes' weights."""
        loadings = self.loadings(theta)
        nodes, weights = graded.quadrature(1 / np.sqrt(2 + (loadings[0] ** 2).sum()))
        at_most = graded.at_nodes(self.items, self.thresholds(theta), loadings, nodes)
        return graded.cells_of(self.items, at_most).reshape(-1, self.items.cells), weights

    def simulate(self, theta: Array, persons: Simulated, rng: np.random.Generator) -> Simulated:
        """A crowd is divided among the nodes, each of which then acts as a class."""
        data = persons.data
        assert isinstance(data, Responses)
        if data.persons == len(data.ids):
            answers = graded.draw_graded(
                self.items, self.thresholds(theta), self.loadings(theta)[0], persons.classes, rng
            )
            answers[data.answers < 0] = -1
            return persons._replace(data=replace(data, answers=answers))
        (data, classes), (cells, weights) = pooled(data, persons.classes), self._by_node(theta)
        rows, node = np.nonzero(counts := rng.multinomial(data.counts, weights))
        data, places = replace(data.select(rows), counts=counts[rows, node]), classes[rows] * len(weights) + node
        data, places = divide_crowds(self.items, cells, data, places, rng)
        return Simulated(data, places // len(weights))

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        prior, owners = self.prior, self._owners
        mean, spread = prior.threshold_mean[:, owners], np.sqrt(prior.threshold_variance[:, owners])
        thresholds = rng.normal(mean, spread, (draws, *mean.shape))
        for own in np.split(thresholds, np.cumsum(self.items.sizes - 1), axis=-1):
            own.sort(axis=-1)
        loadings = rng.normal(prior.loading_mean, np.sqrt(prior.loading_variance), (draws, *prior.loading_mean.shape))
        self.finish_draws(theta := self._columns(thresholds, loadings))
        return theta

    def two_way(self, shares: Array, theta: Array) -> Array:
        cells, weights = self._by_node(theta)
        return cells.T * np.outer(shares, weights).ravel() @ cells

    def flags(self, theta: Array) -> list[Flag]:
        steep = np.abs(self.loadings(theta)[:, 0]).mean(axis=0) > 0.99 * STEEPEST
        if not steep.any():
            return []
        message = (
            f"The loadings of {listing(self.items.names[item] for item in np.flatnonzero(steep))} reach their limit "
            f"of {STEEPEST:g}, so the trait merely repeats those answers. If two items ask nearly the same thing, "
            "name them in `dependent` instead."
        )
        return [Flag("runaway_loading", message)]

    def graph(self) -> "Graph":
        from enumix.parts.trait.pymc import graph

        return graph(self.items, self.prior, self.data.answers, self._direction)


def _first_component(data: Responses) -> Array:
    """(items,) roughly, their correlations with their first principal component, of which most are positive."""
    answered, weights = data.answers >= 0, data.counts[:, None]
    means = (data.answers * answered * weights).sum(axis=0) / np.maximum((answered * weights).sum(axis=0), 1)
    centred = (data.answers - means) * answered * np.sqrt(weights)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    values, vectors = np.linalg.eigh(centred.T @ centred)
    component = vectors[:, -1] * np.sqrt(max(values[-1] - 0.7, 0.1))
    return component if component.sum() >= 0 else -component
