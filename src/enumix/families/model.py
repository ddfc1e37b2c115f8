"""The one model: a membership model times a list of parts, bound to an analysis, data and a number of classes.

Parameters travel as `theta`, an array (..., classes, columns) in the model's own working units. Column 0 is the
class's share, and a parameter that classes share is repeated for each, so permuting the class axis relabels a draw
and a mean over draws is again a valid `theta`. `report` turns it into named parameters in the user's units.
"""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from enumix.data.sets import Data, Panel
from enumix.errors import FitError, InputError
from enumix.families.analysis import Analysis
from enumix.families.priors import Logits
from enumix.membership.base import Membership
from enumix.membership.logit import Logit
from enumix.membership.shares import Shares
from enumix.mixture.arrays import PartTable, in_lanes, new_allocation
from enumix.mixture.climbing import Climber, Coordinates, lane_climbs, may_be_rough
from enumix.mixture.likelihood import Pointwise
from enumix.mixture.part import Flag, Parameter, Part, Simulated
from enumix.mixture.points import collapse
from enumix.mixture.sweep import run_sweeps
from enumix.numerics import interrupts
from enumix.numerics.arrays import Array
from enumix.numerics.variates import new_stream
from enumix.posterior.blocks import Block

if TYPE_CHECKING:
    from enumix.mixture.graphs import MixtureGraph

CONFLICT = 4.5  # SDs between what the priors expect of the data and what the data show
FAILURES = (FitError, ArithmeticError, np.linalg.LinAlgError)  # how a model's methods may break down on one data set
UNBROKEN_WORK = 20_000_000  # points times parameters times sweeps, between two chances to notice Ctrl-C
CROWDED = 8  # persons per id, from which a simulation keeps to rows of counts


class State(NamedTuple):
    """Where a Gibbs chain stands."""

    theta: Array  # (classes, columns)
    latent: Any = None  # what else each part's sweep conditions on; None at a fresh start
    acceptance: dict[str, float] = {}  # of the Metropolis steps that led here


class Model:
    """A family supplies `build`, which makes its parts from the data once those have an id for each point.

    A point is a person, or all the persons whose data are identical. A family may also subclass this, to add what
    concerns the model as a whole: `prior_conflict`, `unidentified`, `downweighted` or more `flags`.
    """

    data: Data
    analysis: Analysis
    classes: int
    parts: tuple[Part, ...]  # the membership model comes first
    records: tuple[Parameter, ...]  # what each of `report`'s columns is
    parameters: tuple[str, ...]  # the names of `report`'s columns, `share` first
    shared: frozenset[str]  # the parameters that do not differ between classes
    priors: dict[str, Any]  # the resolved priors in plain numbers, valid as a `priors` block
    exchangeable: bool  # False when priors differ by class, which fixes the labels
    free_parameters: int
    point: Array  # (ids,) each id's point
    weights: Array  # (points,) the persons that each point stands for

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
        self._table = PartTable(classes, [part.columns for part in self.parts])
        self._reported = PartTable(classes, [len(part.parameters) for part in self.parts])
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
        self.parts = (self.membership_model, *parts)
        self._lane_weights = in_lanes(self.weights, self._places)

    def with_data(self, data: Data) -> Self:
        """The same priors and working units on other persons, so that the same `theta` applies."""
        other = copy.copy(self)
        collapsed = other._collapse(data)
        other._bind(self.membership_model, [part.with_data(collapsed) for part in self.parts[1:]])
        return other

    def own(self, theta: Array, part: Part) -> Array:
        """A view of one part's columns."""
        return theta[..., self._table.slices[self.parts.index(part)]]

    def own_values(self, values: Array, part: Part) -> Array:
        """The same of `report`'s columns."""
        return values[..., self._reported.slices[self.parts.index(part)]]

    def _split(self, theta: Array) -> Iterator[tuple[Part, Array]]:
        return zip(self.parts, (theta[..., own] for own in self._table.slices), strict=True)

    def report(self, theta: Array) -> Array:
        """(..., classes, parameters) in the user's units."""
        return np.concatenate([part.report(own) for part, own in self._split(theta)], axis=-1)

    def working(self, values: Array) -> Array:
        """The inverse of `report`."""
        pairs = zip(self.parts, self._reported.slices, strict=True)
        return np.concatenate([part.working(np.asarray(values, float)[..., own]) for part, own in pairs], axis=-1)

    def signature(self, theta: Array) -> Array:
        """(..., classes, features): what tells classes apart, whatever the user's units. The mean curve, say.

        It serves to relabel draws and to match classes, and its share-weighted sum ignores labels.
        """
        return np.concatenate([part.signature(own) for part, own in self._split(theta)], axis=-1)

    def start(self, rng: np.random.Generator) -> Array:
        """A dispersed starting `theta`."""
        return np.hstack([part.start(rng) for part in self.parts])

    def starts(self, rng: np.random.Generator, count: int) -> Array:
        """(count, classes, columns): so many of `start`."""
        return np.array([self.start(rng) for _ in range(count)])

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        """(draws, classes, columns) from the prior. Raises InputError if it is improper."""
        return np.concatenate([part.draw_prior(rng, draws) for part in self.parts], axis=-1)

    def with_values(self, theta: Array, stated: dict[str, float | list[float]]) -> Array:
        """One `theta` with some reported parameters set, to a number or one per class: a user's starting values."""
        values, mask = self.report(theta), np.isin(self.parameters, list(stated))
        for name, value in stated.items():
            values[:, self.parameters.index(name)] = value
        triples = zip(self._split(theta), self._reported.slices, strict=True)
        return np.hstack([part.with_values(own, values[:, at], mask[at]) for (part, own), at in triples])

    def with_new_class(self, others: Array, share: float | Array, rng: np.random.Generator) -> Array:
        """`theta` from the reported values (..., classes - 1, parameters) of all classes but one.

        The last has that `share` (...), and a dispersed start's own values.
        """
        shared, share = [record.shared for record in self.records], np.asarray(share)[..., None]
        fresh = self.report(self.starts(rng, share.size))[:, -1].reshape(*share.shape, -1)
        theta = self.working(np.concatenate([others, np.where(shared, others[..., :1, :], fresh)], axis=-2))
        shares = np.concatenate([(1 - share) * others[..., 0] / others[..., 0].sum(-1, keepdims=True), share], axis=-1)
        self.own(theta, self.membership_model)[:] = self.membership_model.with_shares(shares)
        return theta

    def completed(self, theta: Array) -> Array:
        """A mean of `theta`s, with any columns that are nonlinear functions of others computed afresh."""
        theta = theta.copy()
        for part, own in self._split(theta):
            part.complete(own)
        return theta

    def gibbs(self, rng: np.random.Generator, state: State, warmup: int, draws: int, thin: int) -> tuple[Array, State]:
        """Run one chain: `draws` kept `theta`, and the state from which it can go on."""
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
        """The marginal log-likelihood at relabelled draws (draws, classes, columns); with `rng`, the conditional too.

        Each likelihood's blocks come in the order of its points. The two may alternate.
        """
        return self.likelihood(theta).blocks(rng)

    def membership(self, theta: Array) -> Array:
        """(points, classes): class probabilities, averaged over the draws (draws, classes, columns)."""
        return self.likelihood(theta).membership()

    def climber(self, theta: Array, *, polish: bool = True) -> Climber:
        interrupts.check()
        return Climber(self.parts, self._table, self._coordinates, self._lane_weights, theta, polish=polish)

    def maximise(self, theta: Array, *, polish: bool) -> tuple[Array, float]:
        """Climb from `theta`, a short way or, with `polish`, to the top. Gives the point and its log-likelihood.

        A climb that degenerates gives minus infinity.
        """
        climber = self.climber(theta, polish=polish)
        log_likelihood = climber.climb()
        return climber.theta if np.isfinite(log_likelihood) else theta, log_likelihood

    @property
    def climbs_in_lanes(self) -> bool:
        """Whether `short_climbs` takes sixteen starts at a time, and so does best with many."""
        return all(part.climbs_in_lanes for part in self.parts) and may_be_rough(self.weights)

    def short_climbs(self, starts: Array) -> Iterator[tuple[Array, float]]:
        """Like `maximise` without `polish`, from each of `starts`. The points serve only to climb on from."""
        if self.climbs_in_lanes:
            ends, heights = lane_climbs(self.parts, self._table, self._lane_weights, starts)
            yield from zip(ends, heights.tolist(), strict=True)
            return
        climber = self.climber(starts[0], polish=False)
        for start in starts:
            climber.restart(start)
            log_likelihood = climber.climb()
            yield climber.theta if np.isfinite(log_likelihood) else start, log_likelihood

    def log_joint(self, theta: Array) -> Array:
        """(points, classes) at one `theta`, in full precision: the log of a class's probability times its density."""
        climber = self.climber(theta)
        climber.log_likelihood()
        return climber.allocation.density[:, self._places].T

    def log_likelihoods(self, theta: Array) -> Array:
        """(points,) at one `theta`, in full precision."""
        return np.logaddexp.reduce(self.log_joint(theta), axis=1)

    def simulate(self, theta: Array, rng: np.random.Generator) -> Simulated:
        """New observations from one `theta`, for these persons, with their own times and gaps."""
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

    def discrepancies(self, data: Data, theta: Array) -> Mapping[str, float | Array]:
        """Named statistics of `data` at one `theta`, for posterior predictive checks. Large means misfit."""
        found = [part.discrepancies(data, theta[:, 0], own) for part, own in self._split(theta)]
        return {name: value for each in found for name, value in each.items()}

    def impossible(self, theta: Array) -> str | None:
        """Why some of these draws (draws, classes, columns) are no parameters of the model, if they are not."""
        return next(filter(None, (part.impossible(own) for part, own in self._split(theta))), None)

    def flags(self, theta: Array) -> list[Flag]:
        """The model's own doubts about the draws (draws, classes, columns), such as a near-singular covariance."""
        return [flag for part, own in self._split(theta) for flag in part.flags(own)]

    def prior_conflict(self) -> str:
        """A caution if the priors all but rule out these data, as priors in other units would; otherwise empty."""
        return ""

    def unidentified(self) -> str | None:
        """Why data of this shape cannot identify this many classes, if they cannot."""
        return None

    def downweighted(self, theta: Array) -> dict[str, Array] | None:
        """Columns of a table of what a robust fit down-weights, `id` first; None for a fit that is not robust."""
        return None

    def graph(self) -> "MixtureGraph":
        """The model in PyMC. Raises InputError if that engine lacks one of its parts."""
        graphs = [part.graph() for part in reversed(self.parts)]  # a refusal comes before PyMC is imported
        from enumix.mixture.graphs import MixtureGraph

        return MixtureGraph(graphs[::-1], self._table.slices, self.weights)


def _membership(data: Data, analysis: Any, classes: int) -> Membership:
    priors = analysis.priors.for_classes(classes)
    if not analysis.predictors:
        return Shares(analysis.priors.share_counts(classes))
    if priors.shares:
        raise InputError("priors.shares does not apply where `predictors` set the classes' chances: use priors.logits")
    return Logit(data, analysis.predictors, classes, **dict(priors.logits or Logits()))
