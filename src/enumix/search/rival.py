"""A model in the search: the stated analysis with some features, and its maxima so far."""

from dataclasses import dataclass, field
from math import inf, isfinite, sqrt
from typing import Any

from enumix.data.sets import Data
from enumix.enumeration.doubts import is_tiny
from enumix.enumeration.recommendation import MARGIN_PER_ROOT, price
from enumix.errors import InputError, listing
from enumix.families import family_of
from enumix.families.analysis import Analysis
from enumix.families.model import FAILURES
from enumix.families.rivals import Feature, Top
from enumix.search.distances import SPREADS, groups_apart, peaks, squared_distances

STATED = "as stated"
OVERFIT = 1.0  # what a needless class gains at the maximum, beyond what it gains in LOO
PEAKLESS = 6.0  # for each class that has no peak of its own, as when one class is split in two; but see DISCOUNT
# Two classes with one peak and one spread are a skewed shape themselves. The more skew there is, the more two such
# shapes differ in fit by chance, so in their case this share of what the classes gain beyond SURE_GAIN does not count.
DISCOUNT, SURE_GAIN = 0.25, 25.0
PERSONS_PER_SPREAD = 3
UNSCALED_PRIORS = {"shares", "logits", "df"}


@dataclass
class Rival:
    features: tuple[Feature, ...]  # beyond what was stated
    analysis: Analysis
    obstacle: str = ""  # why it may not be chosen
    parent: "Rival | None" = None  # the model with one feature fewer, where that was fitted
    maxima: dict[int, Top] = field(default_factory=dict)
    groups: dict[int, int] = field(default_factory=dict)  # of each maximum's classes, those that are apart
    peaks: dict[int, int] = field(default_factory=dict)  # and those that have a peak of their own
    reached: int = 0  # the largest count tried

    @property
    def name(self) -> str:
        return ", ".join(feature.label for feature in self.features) or STATED

    @property
    def phrase(self) -> str:
        """What it has that the stated model lacks."""
        phrases = [each.phrase for each in [each for each in self.features if each.ignored] or self.features]
        return ", and ".join(phrases) if any("," in phrase for phrase in phrases) else listing(phrases)

    @property
    def spreads(self) -> bool:
        """Whether the search has let its classes differ in spread."""
        return any(feature.spreads for feature in self.features)

    def value(self, count: int, surcharge: float = 0.0) -> float:
        """The priced deviance: AIC, plus a margin for each class and each feature, so that ties go to the plainer."""
        if count not in self.maxima:
            return inf
        model, _, log_likelihood = self.maxima[count]
        per_class = (model.free_parameters - self.maxima[1].model.free_parameters) / max(count - 1, 1)
        margins = price(count, MARGIN_PER_ROOT * sqrt(per_class) + OVERFIT + surcharge)
        margins += PEAKLESS * (count - max(self.peaks.get(count, count), 1 if self.spreads else min(count, 2)))
        if count == 2 and self.peaks.get(count) == 1 and not self.spreads:
            margins += DISCOUNT * max(2 * (log_likelihood - self.maxima[1].log_likelihood) - SURE_GAIN, 0)
        return -2 * log_likelihood + 2 * model.free_parameters + margins + sum(each.margin for each in self.features)

    def keep(self, top: Top) -> None:
        """As its maximum at that count, unless a better one is known."""
        count = top.model.classes
        if isfinite(top.log_likelihood) and (count not in self.maxima or rank(top) < rank(self.maxima[count])):
            self.maxima[count] = top
            self.groups.pop(count, None)
            self.peaks.pop(count, None)
            if not has_tiny_class(top):
                apart = squared_distances(top), top.theta[:, 0]
                self.groups[count] = groups_apart(*apart) if self.spreads else count
                self.peaks[count] = peaks(*apart)

    def is_sound(self, count: int) -> bool:
        return self.groups.get(count) == count

    def best(self, counts: list[int], surcharge: float = 0.0) -> tuple[float, int]:
        """The lowest value among these counts' sound maxima, and its count."""
        sound = filter(self.is_sound, counts)
        return min(((self.value(count, surcharge), count) for count in sound), default=(inf, counts[0]))


def rank(top: Top) -> tuple[bool, float]:
    """The highest maximum without a tiny class comes first."""
    return not isfinite(top.log_likelihood) or has_tiny_class(top), -top.log_likelihood


def has_tiny_class(top: Top) -> bool:
    """A class with its own variances can close in on a few persons who lie near a plane, and so it needs more."""
    model = top.model
    own = sum(record.kind in SPREADS and not record.shared for record in model.records)
    size = top.theta[:, 0].min() * model.data.persons - PERSONS_PER_SPREAD * own
    return model.classes > 1 and is_tiny(size, model.data.persons)


def rival_with(
    features: tuple[Feature, ...], stated: Analysis, data: Data, counts: list[int], *, is_base: bool = False
) -> Rival | None:
    """None if there is no such model. A base is built even where the stated model's other keys rule it out."""
    given = {key: getattr(stated, key) for key in stated.model_fields_set}
    features = tuple(feature for feature in features if not _has(stated, feature))
    changes = {key: value for feature in features for key, value in feature.changes.items()}
    held = [key for key, value in changes.items() if key in given and not _same(given[key], value)]
    analysis = _parsed(stated, given | changes, data)
    if analysis is None and is_base:
        kept = {*family_of(stated).module("rivals").KEPT, *Analysis.model_fields}
        every = {key: value for feature in features for key, value in feature.changes.items()}
        analysis = _parsed(stated, {key: value for key, value in given.items() if key in kept} | every, data)
        held += [key for key in given.keys() - kept if key not in (*held, "priors") and key in stated.plain()]
    if analysis is None:
        return None
    if held:
        return Rival(features, analysis, f"you stated {listing(f'`{key}`' for key in sorted(held))}")
    return Rival(features, analysis, _obstacle(features, with_priors(analysis, stated), data, counts))


def with_priors(analysis: Analysis, stated: Analysis) -> Analysis:
    """The screen ignores the priors, and the fit has the stated ones."""
    return analysis.model_copy(update={"priors": getattr(stated, "priors")})  # noqa: B009  each family adds the key


def _has(analysis: Analysis, feature: Feature) -> bool:
    return all(_same(getattr(analysis, key), value) for key, value in feature.changes.items())


def _same(one: Any, other: Any) -> bool:
    """A bound of False is no bound at 0."""
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def _parsed(stated: Analysis, values: dict[str, Any], data: Data) -> Analysis | None:
    try:
        analysis = type(stated).parse({key: value for key, value in values.items() if key != "priors"})
        model = family_of(analysis).model(data, analysis, 1)
    except (InputError, *FAILURES):
        return None
    return None if model.unidentified() else analysis


def _obstacle(features: tuple[Feature, ...], analysis: Any, data: Data, counts: list[int]) -> str:
    if not features:
        return ""
    if any(feature.rescales for feature in features) and analysis.priors.plain().keys() - UNSCALED_PRIORS:
        return "your priors are on the outcome's own scale"
    try:
        for count in counts:
            analysis.check(count)
        model = family_of(analysis).model(data, analysis, counts[0])
    except InputError:
        return "your priors do not suit it"
    try:
        if analysis.engine == "pymc":
            model.graph()
    except InputError:
        return "the PyMC engine does not have it"
    return ""
