"""The part for these outcomes: the model, and the records through which the mixture's kernels work on it."""

import copy
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from enumix.data.sets import Panel
from enumix.mixture.arrays import in_lanes
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH, lane_zeros
from enumix.parts.growth.spec import GrowthKeys, PriorKeys
from enumix.parts.outcomes import hamiltonian as h
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.arrangement import ByPerson
from enumix.parts.outcomes.chain import Chain
from enumix.parts.outcomes.climber import OutcomeClimber
from enumix.parts.outcomes.model import Effects, OutcomeModel
from enumix.parts.outcomes.priors import in_coordinates
from enumix.parts.outcomes.records import Blocks, Form, new_work
from enumix.parts.outcomes.rules import FINENESS, ROUGH, boosts, rules, tiers_of
from enumix.parts.outcomes.sampler import OutcomeSampler, standardise_effects
from enumix.parts.outcomes.scorer import OutcomeScorer

NEAR, ROUGHLY_NEAR = 0.14, 0.7  # see `Form.near`. A sampler is exact about any centre, and needs no close one
LEAST_STEP = 0.15  # of a coefficient, or a climb's bounded moves could not reach a distant top
EARLY_INCOME = 3.0  # each sweep of the warm-up's first quarter pays for two more, so adaptation ends within the warm-up


class Resumed(NamedTuple):
    """What a chain needs to go on."""

    standard: Array
    scores: Array
    numbers: Array


def _single(*shape: int) -> Array:
    return lane_zeros(*shape, dtype=np.float32)


class OutcomePart(OutcomeModel):
    """The kernels see a score less `_middle`, in working units, and any other outcome's predictor in its own."""

    tolerances = (0.01, 1e-4)  # float32 resolves the log-likelihood little better
    total_error = 0.04  # errors differ so much by tier that a sample can understate their sum by half
    _income = 0.0

    def __init__(self, data: Panel, keys: GrowthKeys, asked: PriorKeys, classes: int) -> None:
        super().__init__(data, keys, asked, classes)
        layout, measure, scale = self.layout, self.measure, self.units.scale
        self._middle, self._unit = (float(np.median(data.outcome)), scale) if layout.variances else (0.0, 1.0)
        size, spreads = layout.p + layout.k, self.spreads.stop - self.spreads.start
        first = size + layout.q * (layout.q + 1) // 2
        sizes = size, layout.q, spreads, measure.shapes, first, first + spreads
        self.form = Form(measure.kind, measure.edges, *sizes, (measure.knots - self._middle) / self._unit, NEAR)
        # A few persons' zeros may as well be excess ones as not, and a check on a sample would miss their two modes.
        self.fineness = FINENESS[int(measure.kind == r.ZERO_INFLATED) :] if layout.q else FINENESS[:1]
        self._steps = self._typical_steps()

    def _typical_steps(self) -> Array:
        """(coordinates,) about one over the root of a person's information."""
        form, layout, occasions = self.form, self.layout, self.data.observations / self.data.persons
        steps, theta = np.ones(form.first_shape + form.shapes), self.starts.draw(1, np.random.default_rng(0))
        noise = theta[0, layout.variance].mean() if layout.variances else 1.0
        if form.kind >= r.POISSON:
            noise = 1 / self.data.outcome.mean() + 0.3 * (form.kind == r.NEGATIVE_BINOMIAL)
        between = np.zeros(form.coefficients)
        between[: layout.q] = layout.covariances(theta)[0].diagonal()
        between[layout.effects] = between[0] / 2
        steps[: form.coefficients] = np.sqrt(between + noise / occasions).clip(LEAST_STEP)
        steps[form.coefficients : form.first_spread] = steps[np.tril_indices(layout.q)[0]]
        steps[form.first_spread : form.first_shape] = np.sqrt(3 * form.spreads / occasions) if layout.variances else 2.5
        steps[form.first_shape :] = 1.5 if form.edges == r.BENDS else np.sqrt((form.shapes + 2) / occasions)
        return steps

    @cached_property
    def _order(self) -> Array:
        """Of the observations in `_persons`."""
        coded = self.measure.coded(self.data.outcome)
        return np.lexsort((coded.open_below | coded.open_above, coded.exact, self.data.person))

    @cached_property
    def _persons(self) -> ByPerson:
        order, first, person = self._order, self.observations.first, self.data.person
        design, slot = self.observations.design[order], self.observations.slot[order]
        coded, values = self.measure.coded(self.data.outcome[order]), np.ones((len(slot), r.DATA_FIELDS))
        for field, end in ((r.LOW, coded.low), (r.HIGH, coded.high)):
            values[:, field] = np.where(np.isinf(end), np.sign(end) * r.OPEN, (end - self._middle) / self._unit)
        values[:, r.OFFSET] = (self.units.user_outcome(np.zeros(len(slot)), design) - self._middle) / self._unit
        values[:, r.EXACT], values[:, r.SLOT] = coded.exact, slot
        constant = np.bincount(person, coded.constant - coded.exact * np.log(self._unit))
        tier = tiers_of(person, coded.exact, coded.open_below, coded.open_above)
        closed = ~(coded.exact | coded.open_below | coded.open_above)
        costs = np.array([np.bincount(person, ~coded.exact), np.bincount(person, closed)])
        return ByPerson(first, values, design * (self.units.scale / self._unit), constant, tier, costs)

    @cached_property
    def places(self) -> Array:  # type: ignore[override]
        return np.argsort(self._persons.in_order(np.arange(self.data.persons)))

    @cached_property
    def _everyone(self) -> tuple[Blocks, Array, Array]:
        return self._persons.blocks(np.argsort(self.places)), *self._persons.absorbed(self.layout.q, self.places)

    @cached_property
    def _distinct(self) -> tuple[Blocks, Array]:
        who, twin = self._persons.distinct()
        return self._persons.blocks(who), twin

    @cached_property
    def _boosts(self) -> tuple[float, ...]:
        return boosts(self._persons.tier, self._distinct[1])

    def visiting_order(self, points: Array) -> Array:
        return np.argsort(self._distinct[1][points], kind="stable")

    def _roots(self, theta: Array) -> Array:
        covariance = self.layout.covariances(theta)
        return np.linalg.cholesky(covariance + (1e-10 + 1e-12 * covariance.max(initial=0)) * np.eye(self.layout.q))

    def free(self, theta: Array) -> Array:
        rows, columns = np.tril_indices(self.layout.q)
        spreads = theta[:, self.spreads]
        spreads = np.log(spreads / (1 - spreads) if self.form.kind == r.ZERO_INFLATED else spreads)
        root = self._roots(theta)[:, rows, columns]
        return np.hstack([theta[:, self.layout.coefficients], root, spreads, theta[:, self.shape]]) / self._steps

    def _fineness_at(self, theta: Array) -> float:
        """The wider the random effects are beside the noise, the more sharply an open score cuts them off."""
        layout = self.layout
        noise = theta[:, layout.variance].min(axis=1) if layout.variances else 1.0
        sharpness = np.sqrt(np.max(np.linalg.trace(layout.covariances(theta)) / noise))
        needed = 3 + sharpness if layout.q == 1 else 0.7 * sharpness
        return next((level for level in self.fineness[1:] if level >= needed), self.fineness[-1])

    def climber(self, climb: Climb, *, polish: bool) -> OutcomeClimber:
        (blocks, twin), q, size = self._distinct, self.layout.q, len(self._steps)
        fineness = self._fineness_at(climb.theta) if polish else ROUGH * (2 if q == 1 else 1)
        rule = rules(q, fineness, self._boosts)
        placed = np.zeros(-(-len(twin) // WIDTH) * WIDTH, np.int64)
        placed[self.places], shape = twin, (self.classes, len(blocks.tier))
        room = self.free(climb.theta) * self._steps, lane_zeros(*shape).reshape(self.classes, -1), _single(*shape, size)
        work = new_work(self.form, blocks)
        return OutcomeClimber(
            self.form, blocks, rule, work, placed, self._steps, *room, climb.theta, climb.free, climb.score
        )

    def scorer(self, theta: Array, visits: Array, fineness: float) -> OutcomeScorer:
        (blocks, twin), form, classes, most = self._distinct, self.form, self.classes, int(self.sizes.max())
        return OutcomeScorer(
            *(form, blocks, rules(form.effects, fineness, self._boosts), new_work(form, blocks)),
            *(twin, self.sizes, self._persons.tier, theta, _single(classes, len(self._steps)), np.zeros(1, np.int64)),
            *(_single(most, r.DATA_FIELDS), _single(most, form.coefficients), lane_zeros(classes + 1)),
            *(_single(classes, r.APPROXIMATION), _single(r.MOST_EFFECTS)),
            *(np.zeros((len(visits), most)), np.zeros((len(visits), form.spreads))),
        )

    def plug_in(self, scorer: OutcomeScorer, visits: Array, theta: Array) -> Array:
        """At each person's posterior mean predictors and spread, and the posterior mean shape."""
        visit, rank = np.nonzero(np.arange(scorer.predictors.shape[1]) < self.sizes[visits, None])
        rows = self._order[self.observations.first[visits[visit]] + rank]
        predictor = scorer.predictors[visit, rank] / len(theta) * self._unit + self._middle
        spread = self.user_spreads(scorer.spreads / len(theta))[visit, self.observations.slot[rows]]
        shape = theta[:, 0, self.shape].mean(axis=0)
        return np.bincount(visit, self.measure.log_density(self.data.outcome[rows], predictor, spread, shape))

    def for_early_warmup(self) -> Self:
        """A copy whose sampler adapts."""
        early = copy.copy(self)
        early._income = EARLY_INCOME
        return early

    def _new_chain(self, theta: Array, blocks: int) -> Chain:
        shared, classes, size = self.shared_coordinates, self.classes, len(self.shared_coordinates)
        first = np.arange(size) + np.outer(np.arange(classes), ~shared) * size
        source = np.unique(first, return_inverse=True)[1].reshape(first.shape)
        effects, sums = _single(classes, blocks, r.MOST_EFFECTS), lane_zeros(classes, size + 1, size + 1)
        room = np.zeros((source.max() + 1,) * 2), np.zeros((3, source.max() + 1)), np.zeros((4, 3, 3))
        return Chain(self.free(theta) * self._steps, shared, source, effects, sums, *room)

    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> OutcomeSampler:
        (blocks, absorbed, movable), form = self._everyone, self.form._replace(near=ROUGHLY_NEAR)
        count, work = len(blocks.tier), new_work(form, blocks)
        chain, standard = self._new_chain(theta, count), _single(count, r.MOST_EFFECTS)
        numbers, scores = np.zeros(5), _single(count, len(self._steps))
        numbers[[h.STEP, h.UNSCORED]] = h.FIRST_STEP, 1.0
        if isinstance(latent, Resumed):
            standard[:], scores[:], numbers[: h.TRIED] = latent.standard, latent.scores, latent.numbers[: h.TRIED]
        elif isinstance(latent, Effects):
            members = np.zeros((self.classes, count * WIDTH))
            members[latent.classes, self.places] = 1.0
            z = np.linalg.solve(self._roots(theta)[latent.classes], latent.deviations[..., None])[..., 0]
            chain.effects[0, :, : form.effects] = in_lanes(z, self.places)
            standardise_effects(form, blocks, work, chain, standard, members)
        else:
            standard[:, : form.effects] = rng.standard_normal((count, form.effects, WIDTH))
        return OutcomeSampler(
            *(form, blocks, work, in_coordinates(self.prior, self.own_prior, self.layout, form), chain),
            h.Tuning(numbers, self._income, scores, self._steps**-2, np.zeros_like(chain.at)),
            *(theta, lane_zeros(self.columns), standard, np.zeros(1, bool), absorbed, movable),
        )

    def latent(self, sampler: OutcomeSampler) -> Resumed:
        return Resumed(sampler.standard, sampler.tuning.scores, sampler.tuning.numbers)

    def acceptance(self, sampler: OutcomeSampler) -> dict[str, float]:
        tried, taken = sampler.tuning.numbers[[h.TRIED, h.TAKEN]]
        return {"hamiltonian": float(taken / tried)} if tried else {}
