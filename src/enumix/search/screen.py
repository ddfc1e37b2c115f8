"""A quick comparison of models by maximum likelihood, at every class count. It drops models, and never a count."""

from collections.abc import Iterator
from math import inf, sqrt
from zlib import crc32

import numpy as np

from enumix.enumeration.recommendation import MOST_UNASKED, Rule
from enumix.enumeration.run import Fitter
from enumix.errors import InputError
from enumix.families import family_of
from enumix.families.analysis import Analysis
from enumix.families.model import FAILURES, Model
from enumix.families.rivals import Feature, Top
from enumix.numerics.arrays import Array
from enumix.sampling.seeds import Purpose, generator
from enumix.search.rival import Rival, rank, rival_with
from enumix.search.spread import SPREADS

STARTS = 3  # of each of two kinds
ROUNDS = 5  # of adding one feature, at most
ALIKE = 6.0  # in priced deviance: models this near the best fit about as well
FAR = 20.0  # in priced deviance: a model this far ahead fits far better
SURCHARGE = 0.5  # in deviance, for each class of an approximate shape, times the root of the number of persons
OF_A_CLASS = SPREADS | {"share", "mean", "probability"}


class Screen:
    """Fits the bases, and then adds features to the best model for as long as one pays."""

    def __init__(self, fitter: Fitter, stated: Analysis, counts: list[int], *, extend: bool) -> None:
        self._fitter, self._analysis, self._extend, self.counts = fitter, stated, extend, list(counts)
        self._family = family_of(stated).module("rivals")
        feature_sets = self._family.bases(fitter.data, stated) if stated.search else []
        self.stated = Rival((), stated.with_default_priors())
        self.rivals = [self.stated]
        bases = self._added(feature_sets, None)
        self.measure = bases[0].analysis.measure if bases else stated.measure
        if not any(self._may_win(rival) for rival in self.rivals):
            self.measure = stated.measure
        self._race()
        useless = set[str]()
        for turn in range(ROUNDS):
            leader = self.leader
            count = self.best(leader)[1]
            if turn and count == 1:
                break
            maxima = [top for classes, top in leader.maxima.items() if classes <= count]
            features = [each for each in self._family.additions(maxima) if each.label not in useless] if maxima else []
            tried = self._added([(*self._without(leader, each), each) for each in features], leader)
            self._race()
            useless |= {rival.features[-1].label for rival in tried if not _helps(rival, leader)}
            if self.leader is leader:
                break

    @staticmethod
    def _without(rival: Rival, feature: Feature) -> Iterator[Feature]:
        """The rival's features, less those that this one takes the place of."""
        return (own for own in rival.features if not own.changes.keys() <= feature.changes.keys())

    def _added(self, feature_sets: list[tuple[Feature, ...]], parent: Rival | None) -> list[Rival]:
        """The models among these that exist, each once."""
        found = []
        for features in feature_sets:
            rival = rival_with(features, self._analysis, self._fitter.data, self.counts, is_base=parent is None)
            labels = rival and {feature.label for feature in rival.features}
            if rival and all(labels != {feature.label for feature in known.features} for known in self.rivals):
                rival.parent = parent
                self.rivals.append(rival)
                found.append(rival)
        return found

    def _may_win(self, rival: Rival) -> bool:
        return not rival.obstacle and rival.analysis.measure == self.measure

    def _front(self, counts: list[int], surcharge: float) -> Rival:
        return min(filter(self._may_win, self.rivals), key=lambda rival: rival.best(counts, surcharge)[0])

    def _judge(self) -> None:
        """Set the rule and the leader from the maxima so far.

        A shape that was picked for its fit is only near the truth. A class can pick up what is left, and gains more
        by that the more persons there are, so it is charged more. And where the best fit of all is by classes that
        differ in spread, no model may claim more classes than are apart in that fit.
        """
        front = self._front(self.counts, 0.0)
        is_near = self._family.approximates(front.analysis)
        surcharge = SURCHARGE * sqrt(self._fitter.data.persons) * is_near
        by_spread = [
            (rival.value(count) + FAR * (rival is not front), max(groups, self.counts[0]))
            for rival in filter(self._may_win, self.rivals)
            for count, groups in rival.groups.items()
            if groups < count
        ]
        value, most = min(by_spread, default=(inf, None))
        self.rule = Rule(surcharge, most if value < front.best(self.counts)[0] else None)
        self.leader = self._front(self._allowed, surcharge)

    @property
    def _allowed(self) -> list[int]:
        return [count for count in self.counts if self.rule.allows(count)]

    def value(self, rival: Rival, count: int) -> float:
        return rival.value(count, self.rule.surcharge)

    def best(self, rival: Rival) -> tuple[float, int]:
        """Its lowest value among the counts that may be chosen, and that count."""
        return rival.best(self._allowed, self.rule.surcharge)

    def follow(self, rival: Rival, count: int) -> None:
        """Make sure that this model has been tried up to that count."""
        while rival.reached < count and 1 in rival.maxima:
            self._advance(rival)

    def _race(self) -> None:
        """Take the models up the counts together, each until it cannot hope to come near the leader."""
        while True:
            self._judge()
            if self._extend and self.best(self.leader)[1] == self.counts[-1] < MOST_UNASKED:
                self.counts.append(self.counts[-1] + 1)
            running = [rival for rival in self.rivals if self._goes_on(rival)]
            if not running:
                return
            self._fitter.steps.expect(len(running), "Comparing models")
            self._fitter.workers.map(self._step, running)

    def _step(self, rival: Rival) -> None:
        self._advance(rival)
        self._fitter.steps.passed(rival)

    def _goes_on(self, rival: Rival) -> bool:
        """A further class seldom gains more than the last did, so a model's hope is to gain that much with each."""
        count = rival.reached
        if count >= self.counts[-1] or (count and 1 not in rival.maxima):
            return False
        if count < max(2, self.counts[0]) or rival is self.leader or rival is self.stated:
            return True
        gain = rival.value(count - 1) - rival.value(count)
        peers = [other for other in self.rivals if other.analysis.measure == rival.analysis.measure]
        best = min(other.best(self.counts)[0] for other in list(filter(self._may_win, peers)) or peers)
        return gain > 0 and rival.value(count) - (self.counts[-1] - count) * gain < best + ALIKE

    def _advance(self, rival: Rival) -> None:
        """Find its maximum with one more class. If that pays, the last one may have been a local maximum."""
        rival.reached = count = rival.reached + 1
        rng = generator(self._fitter.seed, Purpose.SCREEN, crc32(rival.name.encode()), count)
        try:
            model = family_of(rival.analysis).model(self._fitter.data, rival.analysis, count)
            if model.unidentified():
                return
            _climb(rival, model, _starts(model, rival, rng))
            if count > 2 and rival.value(count) < rival.value(count - 1) < inf:
                fewer = rival.maxima[count - 1].model
                _climb(rival, fewer, _less_one_class(fewer, rival.maxima[count]))
        except (InputError, *FAILURES):
            return


def _climb(rival: Rival, model: Model, starts: Iterator[Array]) -> None:
    climbs = [Top(model, *model.maximise(start, polish=False)) for start in starts]
    for climb in sorted(climbs, key=rank)[:2]:
        rival.keep(Top(model, *model.maximise(climb.theta, polish=True)))
        if model.classes in rival.groups:
            return


def _less_one_class(model: Model, top: Top) -> Iterator[Array]:
    for dropped in range(top.model.classes):
        values = np.delete(top.model.report(top.theta), dropped, axis=0)
        values[:, 0] /= values[:, 0].sum()
        yield model.working(values)


def _helps(rival: Rival, parent: Rival) -> bool:
    return any(rival.value(count) < parent.value(count) < inf for count in rival.maxima)


def _starts(model: Model, rival: Rival, rng: np.random.Generator) -> Iterator[Array]:
    """The parent's maximum; dispersed classes under the shape found with one fewer; and those classes with one more."""
    if rival.parent and model.classes in rival.parent.maxima:
        yield _borrowing(model, rival.parent.maxima[model.classes], rng, shape_only=False)
    fewer = rival.maxima.get(model.classes - 1)
    for _ in range(STARTS if model.classes > 1 else 1):
        yield _borrowing(model, fewer, rng, shape_only=True) if fewer else model.start(rng)
        if fewer:
            yield model.with_new_class(fewer.model.report(fewer.theta), rng.uniform(0.05, 0.3), rng)


def _borrowing(model: Model, top: Top, rng: np.random.Generator, *, shape_only: bool) -> Array:
    """A dispersed start with the values of `top` for the parameters that both have, or only for those of shape."""
    values, records = top.model.report(top.theta), top.model.records
    stated = {
        record.name: column[0] if record.shared else column.tolist()
        for record, column in zip(records, values.T, strict=True)
        if record.name in model.parameters and (not shape_only or (record.shared and record.kind not in OF_A_CLASS))
    }
    return model.with_values(model.start(rng), stated) if stated else model.start(rng)
