"""A quick comparison of models by maximum likelihood, at every class count. It drops models, and never a count."""

from collections.abc import Iterable, Iterator
from math import inf, isfinite
from zlib import crc32

import numpy as np

from enumix.data.sets import Data, Panel, Profiles
from enumix.enumeration.recommendation import MOST_UNASKED, PLAIN, Rule
from enumix.enumeration.results import Solution
from enumix.enumeration.run import Fitter
from enumix.errors import InputError
from enumix.families import family_of
from enumix.families.analysis import Analysis
from enumix.families.model import FAILURES, Model
from enumix.families.rivals import Feature, Top
from enumix.numerics.arrays import Array
from enumix.sampling.seeds import Purpose, generator
from enumix.search.distances import SPREADS
from enumix.search.judging import ALIKE, FAR, judge, surcharge_for
from enumix.search.piles import without_piles
from enumix.search.rival import Rival, rank, rival_with
from enumix.search.skew import NORMAL_RESIDUALS, classes_with_skewed_factor, with_normal_residuals

STARTS = 3  # of each of two kinds
ROUNDS = 5  # of adding one feature, at most
RESCALING = 0.15  # of the gain on the outcome's own scale: what another scale must gain beyond that
OF_A_CLASS = SPREADS | {"share", "mean", "probability"}


class Screen:
    """Fits the bases, and then adds features to the best model for as long as one pays."""

    def __init__(
        self, fitter: Fitter, stated: Analysis, counts: list[int], *, extend: bool, known: Rule | None = None
    ) -> None:
        self._fitter, self._analysis, self._extend, self.counts = fitter, stated, extend, list(counts)
        self._family = family_of(stated).module("rivals")
        self._known = known or self._limit_from_piles()
        feature_sets = self._family.bases(fitter.data, stated) if stated.search else []
        self.stated = Rival((), stated.with_default_priors())
        self.rivals = [self.stated]
        bases = self._added(feature_sets, None)
        self.measure = bases[0].analysis.measure if bases else stated.measure
        if not any(self._may_win(rival) for rival in self.rivals):
            self.measure = stated.measure
        self._race()
        self._add_features()
        if stated.search and not known and (limit := self._limit_from_skew()):
            self._known = limit
            self._race()

    def _add_features(self) -> None:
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
            _favour_own_scale(tried, leader)
            self._race()
            useless |= {rival.features[-1].label for rival in tried if not _helps(rival, leader)}
            if self.leader is leader:
                break

    def _limit_from_piles(self) -> Rule:
        fitter = self._fitter
        untied = self._analysis.search and without_piles(fitter.data, generator(fitter.seed, Purpose.SCREEN))
        if not untied:
            return PLAIN
        screen = self._of_copy(untied, self._analysis, Rule(surcharge_for(untied.persons)))
        return Rule(most=screen.best(screen.leader)[1], doubt="by_piles")

    def _limit_from_skew(self) -> Rule | None:
        """Fewer classes than the leader has, if a skew that it lacks explains the data better. See `skew.py`."""
        best, count = self.best(self.leader)
        if count == 1 or self.rule.surcharge or not isfinite(best):
            return None
        rng, data, most = generator(self._fitter.seed, Purpose.SCREEN), self._fitter.data, count
        if isinstance(data, Profiles):
            most = min(classes_with_skewed_factor(filter(self._may_win, self.rivals), best, count, rng), default=count)
        elif isinstance(data, Panel) and (copy := with_normal_residuals(self.leader.maxima[count], rng)):
            screen = self._of_copy(copy, self._analysis.model_copy(update=NORMAL_RESIDUALS), PLAIN)
            if self._family.approximates(screen.leader.analysis):
                most = screen.best(screen.leader)[1]
        return Rule(most=most, doubt="by_skew") if most < count else None

    def _of_copy(self, data: Data, analysis: Analysis, known: Rule) -> "Screen":
        fitter = Fitter(data, self._fitter.seed, self._fitter.workers, self._fitter.steps)
        return Screen(fitter, analysis, self.counts, extend=self._extend, known=known)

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
                if (self._known.most or 1) > 1 and any(feature.rescales for feature in rival.features):
                    continue  # It would open a gap beside each pile, and the classes would part there.
                self.rivals.append(rival)
                found.append(rival)
        return found

    def _may_win(self, rival: Rival) -> bool:
        return not rival.obstacle and rival.analysis.measure == self.measure

    def judge(self) -> None:
        """Set the rule and the leader from the maxima so far."""
        rivals = list(filter(self._may_win, self.rivals))
        self.rule = judge(rivals, self.counts, self._fitter.data.persons, self._known)
        self.leader = min(rivals, key=lambda rival: self.best(rival)[0])

    @property
    def _allowed(self) -> list[int]:
        return [count for count in self.counts if self.rule.allows(count)]

    def value(self, rival: Rival, count: int) -> float:
        return rival.value(count, self.rule.surcharge)

    def best(self, rival: Rival) -> tuple[float, int]:
        """Its lowest value among the counts that may be chosen, and that count."""
        return rival.best(self._allowed, self.rule.surcharge)

    def restarts(self, rival: Rival) -> dict[int, int]:
        """How often its other counts are worth sampling again. A needless class mixes slowly in any run."""
        value, best = self.best(rival)
        others = (count for count in self.counts if count != best)
        return {count: int(count == best - 1 or self.value(rival, count) < value + FAR) for count in others}

    def learn(self, rival: Rival, solutions: Iterable[Solution]) -> None:
        """A full fit may have found higher maxima."""
        for solution in solutions:
            if solution.model and solution.maximum and solution.classes in rival.maxima:
                rival.keep(Top(solution.model, solution.maximum.theta, solution.maximum.log_likelihood))
        self.judge()

    def follow(self, rival: Rival, count: int) -> None:
        """Make sure that this model has been tried up to that count."""
        while rival.reached < count and 1 in rival.maxima:
            self._advance(rival)

    def _race(self) -> None:
        """Take the models up the counts together, each until it cannot hope to come near the leader."""
        while True:
            self.judge()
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


def _favour_own_scale(rivals: list[Rival], parent: Rival) -> None:
    """A transformation can fold outliers away, where t residuals would name them. So it must do clearly better."""
    own_scale = [rival for rival in rivals if not rival.features[-1].rescales and not rival.obstacle]
    gain = max((parent.value(1) - rival.value(1) for rival in own_scale), default=0.0)
    for rival in rivals:
        *others, added = rival.features
        if added.rescales and 0 < gain < inf:
            rival.features = (*others, added._replace(margin=added.margin + RESCALING * gain))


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
