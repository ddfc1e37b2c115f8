"""The one model: a membership model times a list of parts, bound to an analysis, data and a number of classes."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from enumix.data.sets import Data, Panel
from enumix.errors import InputError
from enumix.families.analysis import Analysis
from enumix.families.model import Model, State
from enumix.families.priors import Logits
from enumix.membership.base import Membership
from enumix.membership.logit import Logit
from enumix.membership.shares import Shares
from enumix.mixture.arrays import Table, in_lanes, new_allocation
from enumix.mixture.climbing import Climber, Coordinates
from enumix.mixture.likelihood import Pointwise
from enumix.mixture.part import Flag, Part, Simulated
from enumix.mixture.points import collapse
from enumix.mixture.sweep import run_sweeps
from enumix.numerics import interrupts
from enumix.numerics.arrays import Array
from enumix.numerics.variates import new_stream
from enumix.posterior.blocks import Block

if TYPE_CHECKING:
    from enumix.mixture.graphs import MixtureGraph

UNBROKEN_WORK = 20_000_000  # points times parameters times sweeps, between two chances to notice Ctrl-C
CROWDED = 8  # persons per id, from which a simulation keeps to rows of counts


class Mixture(Model):
    """`parts` is the membership model, then what `build` makes of the data once they have an id for each point."""

    has_maximum = True

    def __init__(self, data: Data, analysis: Analysis, classes: int, build: Callable[[Data], Sequence[Part]]) -> None:
        self.analysis, self.classes = analysis, classes
        collapsed = self._collapse(data)
        self._bind(_membership(collapsed, analysis, classes), build(collapsed))
        self.records = tuple(parameter for part in self.parts for parameter in part.parameters)
        self.parameters = tuple(parameter.name for parameter in self.records)
        if twice := [name for name, uses in Counter(self.parameters).items() if uses > 1]:
            raise InputError(f"two parameters would both be named `{twice[0]}`: rename the column that it comes from")
        self.shared = frozenset(parameter.name for parameter in self.records if parameter.shared)
        self.priors = {key: prior for part in self.parts for key, prior in part.priors.items()}
        self.exchangeable = all(part.exchangeable for part in self.parts)
        self.free_parameters = sum(part.free_parameters for part in self.parts)
        self._table = Table(classes, [part.columns for part in self.parts])
        self._reported = Table(classes, [len(part.parameters) for part in self.parts])
        self._coordinates = Coordinates(self.parts)

    def _collapse(self, data: Data) -> Data:
        self.data = data
        collapsed, self._points = collapse(data, self.analysis.predictors)
        self.point, self.weights = self._points.of_id, self._points.weights
        return collapsed

    def _bind(self, membership: Membership, parts: Sequence[Part]) -> None:
        self.membership_model = copy.copy(membership)
        self.membership_model.placed = self._places = parts[0].places
        self.membership_model.bind(parts[0].data)
        self.parts: tuple[Part, ...] = (self.membership_model, *parts)
        self._lane_weights = in_lanes(self.weights, self._places)

    def with_data(self, data: Data) -> Self:
        other = copy.copy(self)
        collapsed = other._collapse(data)
        other._bind(self.membership_model, [part.with_data(collapsed) for part in self.parts[1:]])
        return other

    def own(self, theta: Array, part: Part) -> Array:
        """A view of one part's columns."""
        return theta[..., self._table.slices[self.parts.index(part)]]

    def _split(self, theta: Array) -> Iterator[tuple[Part, Array]]:
        return zip(self.parts, (theta[..., own] for own in self._table.slices), strict=True)

    def report(self, theta: Array) -> Array:
        return np.concatenate([part.report(own) for part, own in self._split(theta)], axis=-1)

    def working(self, values: Array) -> Array:
        pairs = zip(self.parts, self._reported.slices, strict=True)
        return np.concatenate([part.working(np.asarray(values, float)[..., own]) for part, own in pairs], axis=-1)

    def profile(self, theta: Array) -> Array:
        return np.concatenate([part.signature(own) for part, own in self._split(theta)], axis=-1)

    def start(self, rng: np.random.Generator) -> Array:
        return np.hstack([part.start(rng) for part in self.parts])

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        return np.concatenate([part.draw_prior(rng, draws) for part in self.parts], axis=-1)

    def with_values(self, theta: Array, stated: dict[str, float | list[float]]) -> Array:
        values, mask = self.report(theta), np.isin(self.parameters, list(stated))
        for name, value in stated.items():
            values[:, self.parameters.index(name)] = value
        triples = zip(self._split(theta), self._reported.slices, strict=True)
        return np.hstack([part.with_values(own, values[:, at], mask[at]) for (part, own), at in triples])

    def with_new_class(self, others: Array, share: float, rng: np.random.Generator) -> Array:
        """A `theta` from the reported values of all classes but one. The last has a dispersed start's own values."""
        shared = [record.shared for record in self.records]
        theta = self.working(np.vstack([others, np.where(shared, others[0], self.report(self.start(rng))[-1])]))
        shares = np.append((1 - share) * others[:, 0] / others[:, 0].sum(), share)
        own = self.own(theta, self.membership_model)
        own[:] = self.membership_model.with_shares(own, shares)
        return theta

    def completed(self, theta: Array) -> Array:
        theta = theta.copy()
        for part, own in self._split(theta):
            part.complete(own)
        return theta

    def gibbs(self, rng: np.random.Generator, state: State, warmup: int, draws: int, thin: int) -> tuple[Array, State]:
        milder = [part.for_early_warmup() or part for part in self.parts]
        if milder != list(self.parts) and (early := warmup // 4):
            state, warmup = self._chain(milder, rng, state, early, 0, 1)[1], warmup - early
        return self._chain(self.parts, rng, state, warmup, draws, thin)

    def _chain(
        self, parts: Sequence[Part], rng: np.random.Generator, state: State, warmup: int, draws: int, thin: int
    ) -> tuple[Array, State]:
        table, store, latents = self._table, self._table.stored(state.theta), state.latent or [None] * len(parts)
        samplers = tuple(
            part.sampler(own, latent, rng) for part, own, latent in zip(parts, table.views(store), latents, strict=True)
        )
        crowded = None if isinstance(self.data, Panel) else (self._lane_weights > 1).any(axis=1)
        room = new_allocation(self._lane_weights, self.classes), crowded, store, table.index, not self.exchangeable
        kept, stream = np.empty((draws + 1, *table.index.shape)), new_stream(rng)
        unbroken = max(1, UNBROKEN_WORK // (len(self.weights) * table.size))
        for first in range(-warmup, draws * thin, unbroken):
            interrupts.check()
            run_sweeps(samplers, *room, rng, stream, first, min(first + unbroken, draws * thin), thin, kept)
        kept[-1] = store[table.index]
        for part, own in self._split(kept):
            part.finish_draws(own)
        pairs = list(zip(parts, samplers, strict=True))
        acceptance = {name: rate for part, sampler in pairs for name, rate in part.acceptance(sampler).items()}
        return kept[:-1], State(kept[-1].copy(), tuple(part.latent(sampler) for part, sampler in pairs), acceptance)

    def likelihood(self, theta: Array) -> Pointwise:
        return Pointwise(self.parts, self._table, self._points, theta)

    def pointwise(self, theta: Array, rng: np.random.Generator | None = None) -> Iterator[Block]:
        return self.likelihood(theta).blocks(rng)

    def membership(self, theta: Array) -> Array:
        return self.likelihood(theta).membership()

    def climber(self, theta: Array, *, polish: bool = True) -> Climber:
        interrupts.check()
        return Climber(self.parts, self._table, self._coordinates, self._lane_weights, theta, polish=polish)

    def maximise(self, theta: Array, *, polish: bool) -> tuple[Array, float]:
        climber = self.climber(theta, polish=polish)
        log_likelihood = climber.climb()
        return climber.theta if np.isfinite(log_likelihood) else theta, log_likelihood

    def log_joint(self, theta: Array) -> Array:
        """(points, classes) at one `theta`, in full precision: the log of a class's probability times its density."""
        climber = self.climber(theta)
        climber.log_likelihood()
        return climber.allocation.density[:, self._places].T

    def log_likelihoods(self, theta: Array) -> Array:
        """(points,) at one `theta`, in full precision."""
        return np.logaddexp.reduce(self.log_joint(theta), axis=1)

    def simulate(self, theta: Array, rng: np.random.Generator) -> Simulated:
        persons, latents = self._with_classes(self.own(theta, self.membership_model), rng), [None]
        for part, own in list(self._split(theta))[1:]:
            persons = part.simulate(own, persons._replace(latent=None), rng)
            latents.append(persons.latent)
        return persons._replace(latent=tuple(latents))

    def _with_classes(self, own: Array, rng: np.random.Generator) -> Simulated:
        """A row for each person or, from a table of large counts, for each of its rows and each class."""
        data, ids, membership = self.data, np.arange(len(self.data.ids)), self.membership_model
        if not isinstance(data, Panel) and data.persons > len(ids):
            if data.persons > CROWDED * len(ids) and all(part.simulates_crowds for part in self.parts[1:]):
                counts = rng.multinomial(data.counts, membership.chances(own, Simulated(data, ids)))
                rows, classes = np.nonzero(counts)
                return Simulated(replace(data.select(rows), counts=counts[rows, classes]), classes)
            data = replace(data.select(np.repeat(ids, data.counts)), counts=np.ones(data.persons, dtype=np.int64))
        return membership.simulate(own, Simulated(data, ids), rng)

    def discrepancies(self, data: Data, theta: Array) -> dict[str, float]:
        found = [part.discrepancies(data, theta[:, 0], own) for part, own in self._split(theta)]
        return {name: value for each in found for name, value in each.items()}

    def impossible(self, theta: Array) -> str | None:
        return next(filter(None, (part.impossible(own) for part, own in self._split(theta))), None)

    def flags(self, theta: Array) -> list[Flag]:
        return [flag for part, own in self._split(theta) for flag in part.flags(own)]

    def graph(self) -> "MixtureGraph":
        graphs: list[Any] = [part.graph() for part in reversed(self.parts)]  # a refusal comes before PyMC is imported
        from enumix.mixture.graphs import MixtureGraph

        return MixtureGraph(graphs[::-1], self._table.slices, self.weights)


def _membership(data: Data, analysis: Any, classes: int) -> Membership:
    priors = analysis.priors.for_classes(classes)
    if not analysis.predictors:
        return Shares(analysis.priors.share_counts(classes))
    if priors.shares:
        raise InputError("priors.shares does not apply where `predictors` set the classes' chances: use priors.logits")
    return Logit(data, analysis.predictors, classes, **dict(priors.logits or Logits()))
