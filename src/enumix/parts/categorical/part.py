"""Each class has its own probabilities for the categories of each joint item."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from enumix.data.sets import Responses
from enumix.errors import InputError, listing
from enumix.mixture.part import Flag, Simulated
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import lane_zeros
from enumix.parts.categorical.base import OFF_BOUNDARY, ItemPart
from enumix.parts.categorical.climber import CategoricalClimber
from enumix.parts.categorical.items import TINY, Items
from enumix.parts.categorical.lane_climber import CategoricalLanes
from enumix.parts.categorical.patterns import Patterns, layout, numbered
from enumix.parts.categorical.prior import ItemPrior
from enumix.parts.categorical.rows import TOGETHER
from enumix.parts.categorical.sampler import CategoricalSampler, Normals
from enumix.parts.categorical.scorer import CategoricalScorer
from enumix.parts.categorical.simulation import divide_crowds, draw_answers, pooled
from enumix.parts.categorical.steps import Layout, Work, new_work

if TYPE_CHECKING:
    from enumix.mixture.graphs import Graph

MAX_COMBINATIONS = 256  # of the answers to a group of items: few enough for their table to stay in the fastest cache
RUNAWAY = 30.0  # no sample could tell a threshold beyond this from an infinite one
MODERATE_VARIANCE = 5.0


class Categorical(ItemPart):
    climbs_in_lanes = True

    def __init__(self, data: Responses, items: Items, prior: ItemPrior) -> None:
        self.items, self.prior, self.classes = items, prior, len(prior.concentration)
        self.parameters, self.columns = items.parameters, len(items.parameters)
        self.priors, self.exchangeable = prior.plain(items), prior.exchangeable
        self.free_parameters, self._counts = self.classes * items.free_parameters, prior.counts(items)
        self._free_columns = np.r_[tuple(joint.columns for joint in items.joint)]
        self.shared_coordinates = np.zeros(len(self._free_columns), dtype=bool)
        self.bind(data)

    @cached_property
    def patterns(self) -> Patterns:
        return numbered(self.data.answers, self.items)

    @cached_property
    def _layout(self) -> Layout:
        return layout(self.patterns, self.items, min(MAX_COMBINATIONS, len(self.data.ids) // 4))

    def _work(self) -> Work:
        return new_work(self._layout, self.patterns.missing + 1, self.classes)

    def starts(self, rng: np.random.Generator, count: int) -> Array:
        return self.items.theta(self._leaning(rng, count), self.prior.link)

    def free(self, theta: Array) -> Array:
        return np.log(np.maximum(theta[:, self._free_columns], TINY))

    def complete(self, theta: Array) -> None:
        self.items.complete(theta, self.prior.link)

    def finish_draws(self, theta: Array) -> None:
        if not self.prior.on_thresholds:
            self.complete(theta)

    def with_values(self, theta: Array, values: Array, stated: Array) -> Array:
        """A stated threshold sets both of its item's probabilities. A set takes its combinations, or else margins."""
        items, link = self.items, self.prior.link
        result = items.theta(self._stated_cells(values, stated), link)
        thresholds = np.where(items.thresholds(stated), items.thresholds(values), items.thresholds(result))
        items.set_thresholds(result, thresholds, link)
        combined = [stated[joint.columns].any() for joint in items.sets]
        if combined and not any(combined) and stated[-len(items.pairs) :].any():
            raise InputError("sampler.start: an association follows from the probabilities of combinations: give those")
        for joint, is_stated in zip(items.sets, combined, strict=True):
            table = np.maximum(values[:, joint.columns], OFF_BOUNDARY)
            table = table if is_stated else items.with_margins(table, joint, result + OFF_BOUNDARY)
            result[:, joint.columns] = table / table.sum(axis=1, keepdims=True)
        self.finish_draws(result)
        return result

    def for_early_warmup(self) -> Self | None:
        """A very wide prior is narrowed, or a threshold would run away before classes form."""
        if not (wide := self.prior.variance > RUNAWAY**2).any():
            return None
        milder = copy.copy(self)
        milder.prior = self.prior._replace(variance=np.where(wide, MODERATE_VARIANCE, self.prior.variance))
        return milder

    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> CategoricalSampler:
        items, prior = self.items, self.prior
        column, (mean, variance) = np.full(len(items.joint), -1), np.ones((2, self.classes, len(items.joint)))
        if prior.on_thresholds:
            column[items.binary] = items.thresholds(np.arange(self.columns))
            mean[:, items.binary], variance[:, items.binary] = prior.mean, prior.variance
        normals = Normals(column, mean, variance, prior.link == "probit")
        return CategoricalSampler(theta, self._layout, self._work(), self._counts, normals)

    def climber(self, climb: Climb, *, polish: bool) -> CategoricalClimber:
        return CategoricalClimber(*climb, self._layout, self._work())

    def lane_climber(self, theta: Array, safe: Array) -> CategoricalLanes:
        own, answers = self._layout, self.patterns.missing + 1
        chances, errors, counts = lane_zeros(3, self.classes, answers)
        chances[:, -1], by_answer = 1.0, lane_zeros(answers, dtype=np.float32)
        by_combination = lane_zeros(2, self.classes, own.combinations.shape[1], dtype=np.float32)
        return CategoricalLanes(theta, safe, own, chances, errors, counts, by_answer, *by_combination)

    def scorer(self, theta: Array, visits: Array, fineness: float) -> CategoricalScorer:
        answers, partial, missing = self.patterns
        fours = -(-self.classes // TOGETHER)
        chances, logs = lane_zeros(2, fours, missing + 1, TOGETHER, dtype=np.float32)
        chances[:, missing], tallies = 1.0, lane_zeros(len(visits), answers.shape[1], dtype=np.float32)
        return CategoricalScorer(theta, answers, partial, chances, logs, lane_zeros(fours * TOGETHER), tallies)

    def simulate(self, theta: Array, persons: Simulated, rng: np.random.Generator) -> Simulated:
        data = persons.data
        assert isinstance(data, Responses)
        if data.persons > len(data.ids):
            return Simulated(*divide_crowds(self.items, theta, *pooled(data, persons.classes), rng))
        answers = draw_answers(self.items, theta, persons.classes, rng)
        answers[data.answers < 0] = -1
        return persons._replace(data=replace(data, answers=answers))

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        theta, prior = np.empty((draws, self.classes, self.columns)), self.prior
        for g, counts in enumerate(self._counts):
            for joint in self.items.joint:
                theta[:, g, joint.columns] = rng.dirichlet(counts[joint.columns], draws)
        self.complete(theta)
        if prior.on_thresholds:
            thresholds = rng.normal(prior.mean, np.sqrt(prior.variance), (draws, *prior.mean.shape))
            self.items.set_thresholds(theta, thresholds, prior.link)
        return theta

    def two_way(self, shares: Array, theta: Array) -> Array:
        items, cells = self.items, self.items.probabilities(theta)
        both = cells.T * shares @ cells
        for (one, other), table in zip(items.pairs, items.pair_tables(theta), strict=True):
            both[items.own_cells(one), items.own_cells(other)] = np.tensordot(shares, table, 1)
        return both

    def flags(self, theta: Array) -> list[Flag]:
        far = (abs(self.items.thresholds(theta)) > RUNAWAY).mean(axis=0) > 0.025
        if not (self.prior.on_thresholds and far.any()):
            return []
        places = (f"{self.items.names[self.items.binary[item]]} in class {g + 1}" for g, item in np.argwhere(far))
        message = (
            f"The thresholds of {listing(places)} run off to where only the prior stops them, so those "
            "probabilities stick at 0 or 1. "
            f"Give the thresholds a smaller prior variance, such as {MODERATE_VARIANCE:g}."
        )
        return [Flag("runaway_threshold", message)]

    def graph(self) -> "Graph":
        from enumix.parts.categorical.pymc import graph

        return graph(self.items, self.prior, self.patterns)
