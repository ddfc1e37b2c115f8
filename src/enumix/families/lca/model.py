"""Latent class analysis: categorical items that are independent within each class."""

import copy
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from enumix.data.sets import Data, Responses
from enumix.errors import FitError, InputError, listing
from enumix.families.lca import checks, conflict, em, likelihood
from enumix.families.lca.gibbs import run_chain
from enumix.families.lca.items import TINY, Items
from enumix.families.lca.patterns import collapse
from enumix.families.lca.priors import resolve
from enumix.families.lca.spec import LcaAnalysis
from enumix.families.model import Flag, Model, Simulated, State
from enumix.families.population import SHARE_ROUNDING
from enumix.numerics.arrays import Array
from enumix.posterior.blocks import Block, spans

RUNAWAY = 30.0  # no sample could tell a threshold beyond this from an infinite one
MODERATE_VARIANCE = 5.0
OFF_BOUNDARY = 1e-6  # added to a start's probabilities, since EM cannot move a 0


class LcaModel(Model):
    data: Responses
    analysis: LcaAnalysis
    shared = frozenset()
    has_maximum = True

    def __init__(self, data: Responses, analysis: LcaAnalysis, classes: int) -> None:
        self.analysis, self.classes = analysis, classes
        self.items = Items(data.items, data.categories)
        self.prior = resolve(analysis.priors, self.items, classes)
        self.priors = self.prior.plain(self.items)
        self.parameters = self.items.parameters
        if twice := [name for name, uses in Counter(self.parameters).items() if uses > 1]:
            raise InputError(
                f"two parameters would both be named `{twice[0]}`; rename the item that has `=` in its name"
            )
        self.exchangeable = self.prior.exchangeable
        self.free_parameters = checks.free_parameters(self.items, classes)
        self._bind(data)

    def _bind(self, data: Responses) -> None:
        if not len(data.answers):
            raise FitError("nobody answered any item")
        self.data, self.patterns = data, collapse(data, self.items)
        self.point, self.weights = self.patterns.point, self.patterns.weights

    def with_data(self, data: Data) -> Self:
        assert isinstance(data, Responses) and Items(data.items, data.categories) == self.items
        other = copy.copy(self)
        other._bind(data)
        return other

    def report(self, theta: Array) -> Array:
        return theta.copy()

    def working(self, values: Array) -> Array:
        return np.array(values, dtype=float)

    def with_values(self, theta: Array, stated: dict[str, float | list[float]]) -> Array:
        """An item's other categories share what the stated ones leave. A stated threshold sets both of its item's."""
        items, values = self.items, super().with_values(theta, stated)
        is_stated = np.isin(self.parameters, list(stated))
        fixed = items.probabilities(values) * items.probabilities(is_stated)
        free = (items.probabilities(values) + OFF_BOUNDARY) * ~items.probabilities(is_stated)
        if fixed.min() < 0 or items.totals(fixed).max() > 1 + SHARE_ROUNDING:
            raise InputError("sampler.start: an item's probabilities must be 0 or more, and sum to at most 1")
        cells = fixed + free * np.maximum(1 - items.totals(fixed), TINY) / np.maximum(items.totals(free), TINY)
        result = self._theta(values[:, 0], cells + TINY)
        thresholds = np.where(items.thresholds(is_stated), items.thresholds(values), items.thresholds(result))
        items.set_thresholds(result, thresholds, self.prior.link)
        return result

    def completed(self, theta: Array) -> Array:
        theta = theta.copy()
        self.items.derive_thresholds(theta, self.prior.link)
        return theta

    def profile(self, theta: Array) -> Array:
        """The probability of every category but each item's lowest."""
        return np.delete(self.items.probabilities(theta), self.items.bounds[:-1], axis=-1)

    def _theta(self, shares: Array, cells: Array) -> Array:
        """From shares and probabilities that need not yet sum to 1."""
        shares = shares / shares.sum(axis=-1, keepdims=True)
        return self.items.theta(shares, cells / self.items.totals(cells), self.prior.link)

    def start(self, rng: np.random.Generator) -> Array:
        """Random probabilities, each class's leaning towards one pattern that is unlike those of the classes before."""
        answers = self.patterns.answers
        cells = np.zeros((self.classes, len(self.parameters) + 1))
        distance = np.full(len(answers), float(answers.shape[1]))
        for row in cells:
            chance = np.cumsum(self.weights * (distance**2 + 1e-9))
            pattern = np.searchsorted(chance, rng.random() * chance[-1])
            row[self.patterns.columns[pattern]] = 2 * rng.exponential()
            distance = np.minimum(distance, (answers != answers[pattern]).sum(axis=1))
        leaning = self.items.probabilities(cells)
        return self._theta(rng.gamma(3, size=self.classes), leaning + rng.uniform(0.1, 1, leaning.shape))

    def gibbs(self, rng: np.random.Generator, state: State, warmup: int, draws: int, thin: int) -> tuple[Array, State]:
        """A very wide prior is narrowed early in the warm-up, or a threshold would run away before classes form."""
        start, layout, wide = state.theta, self.patterns.layout, self.prior.variance > RUNAWAY**2
        if wide.any() and (early := warmup // 4):
            narrowed = self.prior._replace(variance=np.where(wide, MODERATE_VARIANCE, self.prior.variance))
            start, warmup = run_chain(rng, start, layout, narrowed, early, 0, 1)[1], warmup - early
        kept, last = run_chain(rng, start, layout, self.prior, warmup, draws, thin)
        if not self.prior.on_thresholds:
            self.items.derive_thresholds(kept, self.prior.link)
            self.items.derive_thresholds(last, self.prior.link)
        return kept, State(last)

    def _arranged(self, theta: Array) -> likelihood.Draws:
        return likelihood.arrange(theta, 1 + self.items.cells, TINY)

    def pointwise(self, theta: Array, rng: np.random.Generator | None = None) -> Iterator[Block]:
        """Marginal points are patterns. Conditional points are persons: the rows, each repeated by its count."""
        draws, columns = self._arranged(theta), self.patterns.columns
        plug_in = em.pattern_log_likelihood(theta.mean(axis=0), self.patterns.layout)
        for span in spans(len(columns), len(theta)):
            yield Block("marginal", likelihood.marginal(draws, columns[span])[0], self.weights[span], plug_in[span])
        if rng is None:
            return
        pattern = np.repeat(self.point, self.data.counts)
        streams = np.empty(len(pattern), dtype=np.uint64)  # dealt out by pattern, so the rows' order changes no sum
        streams[np.argsort(pattern, kind="stable")] = rng.integers(2**64, size=len(pattern), dtype=np.uint64)
        for span in spans(len(pattern), len(theta)):
            values, at_mean = likelihood.conditional(draws, columns, pattern[span], streams[span])
            yield Block("conditional", values, np.ones(len(values), dtype=np.int64), at_mean)

    def membership(self, theta: Array) -> Array:
        draws, columns = self._arranged(theta), self.patterns.columns
        means = np.vstack([likelihood.marginal(draws, columns[span])[1] for span in spans(len(columns), len(theta))])
        return means / means.sum(axis=1, keepdims=True)

    def maximise(self, theta: Array, *, polish: bool) -> tuple[Array, float]:
        start = self._theta(theta[:, 0] + OFF_BOUNDARY, self.items.probabilities(theta) + OFF_BOUNDARY)
        top, log_likelihood = em.climb(start, self.patterns.layout, polish=polish)
        self.items.derive_thresholds(top, self.prior.link)
        return top, log_likelihood

    def simulate(self, theta: Array, rng: np.random.Generator) -> Simulated:
        """One row per person, even where the data came as patterns with counts."""
        rows = np.repeat(np.arange(len(self.data.counts)), self.data.counts)
        classes = np.searchsorted(np.cumsum(theta[:-1, 0]), rng.random(len(rows)), side="right")
        answers = self.items.draw_answers(self.items.probabilities(theta), classes, rng)
        answers[self.data.answers[rows] < 0] = -1
        data = replace(self.data, ids=self.data.ids[rows], answers=answers, counts=np.ones(len(rows), dtype=np.int64))
        return Simulated(data, classes)

    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        prior = self.prior
        cells = [
            np.hstack([rng.dirichlet(item, draws) for item in self.items.split(row)]) for row in prior.concentration
        ]
        theta = self._theta(rng.dirichlet(prior.shares, draws), np.stack(cells, axis=1))
        if prior.on_thresholds:
            thresholds = rng.normal(prior.mean, np.sqrt(prior.variance), (draws, *prior.mean.shape))
            self.items.set_thresholds(theta, thresholds, prior.link)
        return theta

    def discrepancies(self, data: Data, theta: Array) -> dict[str, float]:
        """Association between items that the classes leave unexplained: over all pairs, and in the worst."""
        assert isinstance(data, Responses)
        residuals = checks.pair_residuals(data, self.items, theta)
        return {"item_pairs": float(residuals.sum()), "worst_item_pair": float(residuals.max())}

    def flags(self, theta: Array) -> list[Flag]:
        flags = []
        if (
            rank := checks.identified_parameters(self.items, self.classes, self.patterns.answers)
        ) < self.free_parameters:
            which = "These items" if (self.patterns.answers >= 0).all() else "The items that persons answered together"
            chooser = "the priors" if self.analysis.sampler else "the starting values"
            message = (
                f"{which} determine only {rank} of the {self.free_parameters} parameters of {self.classes} "
                f"classes. Different solutions fit equally well, and only {chooser} choose among them."
            )
            flags.append(Flag("not_identified", message))
        far = (abs(self.items.thresholds(theta)) > RUNAWAY).mean(axis=0) > 0.025
        if self.prior.on_thresholds and far.any():
            places = (f"{self.items.names[self.items.binary[item]]} in class {g + 1}" for g, item in np.argwhere(far))
            message = (
                f"The thresholds of {listing(places)} run off to where only the prior stops them, so those "
                "probabilities stick at 0 or 1. "
                f"Give the thresholds a smaller prior variance, such as {MODERATE_VARIANCE:g}."
            )
            flags.append(Flag("runaway_threshold", message))
        return flags

    def prior_conflict(self) -> str:
        return conflict.prior_conflict(self)

    def unidentified(self) -> str | None:
        """Priors that tell the classes apart make up for too few patterns. Such a fit is only flagged."""
        patterns = checks.possible_patterns(self.items)
        if self.free_parameters < patterns or not self.exchangeable:
            return None
        return (
            f"{self.classes} classes have {self.free_parameters} free parameters, but the {patterns} possible "
            f"response patterns can determine at most {patterns - 1}"
        )


MODEL = LcaModel
