"""How many classes? A pure function of each count's criteria and flags, so that a study can score it from tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import inf, isfinite, isnan, lgamma, nan, sqrt
from typing import Any, Literal, NamedTuple, Self

from enumix.posterior.criteria import total

LEVEL = 0.05
TESTS = ("bootstrap_lrt", "bootstrap_loo")

# A needless class gains in LOO by chance, and the spread of that gain grows as the root of the parameters it adds.
MARGIN_PER_ROOT = 1.75
USUAL_PARAMETERS_PER_CLASS = 3
BIC_THRESHOLDS = 2.0, 6.0, 10.0

# The kinds of flag that make the rule pass over a solution, and how the recommendation words each.
DOUBTS = {
    "not_identified": "it is not identified",
    "unconverged": "its chains did not converge",
    "unsettled_classes": "its classes do not settle, even in long chains",
    "empty_class": "a class is empty",
    "tiny_class": "a class is tiny",
    "vanishing_class": "a class vanishes in some draws",
    "twin_classes": "two classes are twins",
    "collapsed_class": "a class has collapsed on tied values",
    "runaway_loading": "a loading has no bound",
}
DOUBTFUL = frozenset(DOUBTS)
# Why a search may allow no more classes.
LIMITS = {
    "by_spread": "its further classes stand in for persons whose scores vary more than others' do",
    "by_piles": "its further classes stand in for scores that pile up at a floor or a ceiling",
    "by_skew": "its further classes stand in for differences between persons that are skewed or have heavy tails",
    "no_peak": "a further class has no peak of its own, so it may be just the tail of another",
}
MOST_UNASKED = 8  # classes, where the user named no range
STRONG_ERRORS = 2.5  # the least lead, in standard errors, for strong evidence

type Strength = Literal["strong", "moderate", "weak", "none"]
STRENGTHS: tuple[Strength, ...] = ("none", "weak", "moderate", "strong")


class Candidate(NamedTuple):
    """What the rule sees of one class count."""

    classes: int
    criteria: Mapping[str, float]  # marginal, by name; empty if the fit failed
    flags: frozenset[str] = frozenset()
    p_values: Mapping[str, float] = {}  # of this count against one more
    parameters: int = 0  # free parameters; 0 if the model could not be set up
    pointwise: Any = None  # (points,) each point's part of the deviance, where it is at hand
    weights: Any = None  # (points,) the persons at each

    @classmethod
    def of(cls, record: Mapping[str, Any], criteria: Mapping[str, float]) -> Self:
        """From a `Solution.record()` and the same cell's marginal criteria."""
        flags = frozenset(record["flags"].split(",")) - {""}
        p_values = {name: record[f"{name}_p"] for name in TESTS}
        classes, parameters = int(record["classes"]), int(record["parameters"])
        return cls(classes, criteria, flags, p_values, parameters)


class Caveat(NamedTuple):
    """A sentence for the recommendation, and the strongest evidence that can be claimed beside it."""

    sentence: str
    at_most: Strength = "strong"


class Rule(NamedTuple):
    """What a search adds to the plain rule."""

    surcharge: float = 0.0  # on the margin of LOO that a further class must gain. BIC charges about as much itself.
    most: int | None = None  # classes
    doubt: str = ""  # about larger counts, among LIMITS

    def allows(self, classes: int) -> bool:
        return self.most is None or classes <= self.most


PLAIN = Rule()


class Recommendation(NamedTuple):
    classes: int | None  # None if no count could be fitted
    criterion: str  # `loo`, or `bic` where there is no posterior
    strength: Strength
    close: tuple[int, ...]  # the counts that the data cannot tell from it
    passed_over: tuple[int, ...]  # doubtful counts that would otherwise have been chosen
    try_more: bool  # the largest count tried won
    sentences: tuple[str, ...]  # all of that in words, the answer first
    margin: float = 0.0  # the least that a further class had to gain
    rule: Rule = PLAIN

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


def first_kept(ordered: Sequence[Candidate], test: str) -> int | None:
    """Test upward, and stop at the first count that is not rejected."""
    for candidate, following in pairwise(ordered):
        p_value = candidate.p_values.get(test, nan)
        if isnan(p_value):
            return None
        if p_value > LEVEL:
            return candidate.classes
        if following.classes > candidate.classes + 1:  # the count that it was rejected for was not tried
            return None
    return ordered[-1].classes if len(ordered) > 1 else None


def _values(candidates: Iterable[Candidate], criterion: str) -> dict[int, float]:
    values = {candidate.classes: candidate.criteria.get(criterion, nan) for candidate in candidates}
    return {count: value for count, value in values.items() if isfinite(value)}


def _thresholds(ordered: Sequence[Candidate], criterion: str, surcharge: float) -> tuple[float, float, float]:
    """On the deviance scale: the margin that a further class must gain, and the leads that are moderate and strong."""
    if criterion == "bic":
        return BIC_THRESHOLDS
    known = [candidate for candidate in ordered if candidate.parameters]
    added: float = USUAL_PARAMETERS_PER_CLASS
    if len(known) > 1:
        added = (known[-1].parameters - known[0].parameters) / (known[-1].classes - known[0].classes)
    margin = MARGIN_PER_ROOT * sqrt(added) + surcharge
    return margin, 2 * margin, 3 * margin


def price(classes: int, margin: float) -> float:
    """What so many classes must gain in all. A class added to G could split any of them, so it needs 2 log G more."""
    return margin * (classes - 1) + 2 * lgamma(classes)


def recommend(
    candidates: Iterable[Candidate], rule: Rule = PLAIN, model: str = "", caveats: Iterable[Caveat] = ()
) -> Recommendation:
    """The best of the sound counts, when each further class must gain more than a near tie.

    A search passes on its `rule`, what the `model` has that the stated one lacks, in words, and its own `caveats`.
    """
    ordered = sorted(candidates, key=lambda candidate: candidate.classes)
    criterion = "loo" if _values(ordered, "loo") else "bic"
    values = _values(ordered, criterion)
    if not values:
        return Recommendation(None, criterion, "none", (), (), False, ("No number of classes could be fitted.",))
    margin, moderate, strong = _thresholds(ordered, criterion, rule.surcharge)
    doubts = {candidate.classes: candidate.flags & DOUBTFUL for candidate in ordered}
    doubts |= {count: kinds | {rule.doubt} for count, kinds in doubts.items() if not rule.allows(count)}
    sound = {count: value for count, value in values.items() if not doubts[count]}
    chosen = min(sound or values, key=lambda count: values[count] + price(count, margin))
    ahead = {count: value - values[chosen] for count, value in values.items() if count != chosen}
    needed = {count: abs(price(count, margin) - price(chosen, margin)) for count in ahead}

    passed_over = tuple(count for count in ahead if count not in sound and -ahead[count] > needed[count])
    # A class too many costs next to nothing, so a larger count is in contention only with half the gain that it needs.
    bars = {count: moderate if count < chosen else -needed[count] / 2 for count in ahead}
    close = tuple(count for count in ahead if count in sound and ahead[count] < bars[count])
    lead = min((ahead[count] for count in ahead if count < chosen), default=inf)
    try_more = chosen == ordered[-1].classes and bool(ahead)
    possible = {count for count in range(1, ordered[-1].classes + 1) if "not_identified" not in doubts.get(count, ())}
    unseen = sorted({chosen - 1, chosen + 1} & possible - values.keys()) if ahead else []

    notes = list(caveats)
    if close:
        others = " or ".join(str(count) for count in close)
        notes.append(Caveat(f"The data cannot clearly tell {in_words(chosen)} from {others}.", "weak"))
    if passed_over:
        count = min(passed_over, key=lambda count: values[count] + price(count, margin))
        better = f"The {count}-class solution scores better by {-ahead[count]:.1f}"
        notes.append(Caveat(f"{better} but is doubtful: {_reasons(doubts[count])}.", "weak"))
    if not sound:
        notes.append(Caveat(f"Every solution is doubtful, this one included: {_reasons(doubts[chosen])}.", "weak"))
    if unseen:
        others = " or ".join(in_words(count) for count in unseen)
        notes.append(Caveat(f"There is no fit with {others} to compare it with, and that might do better.", "weak"))
    notes += _short_of_strong({candidate.classes: candidate for candidate in ordered}, chosen, ahead, strong <= lead)
    if try_more:
        notes.append(Caveat("The largest number of classes tried won, so there may be more."))
    if try_more and chosen >= MOST_UNASKED:
        notes.append(Caveat("A number that keeps rising usually means differences of degree, not of kind.", "weak"))

    by_lead: Strength = "weak" if lead < moderate else "strong" if strong <= lead < inf else "moderate"
    strength = min([by_lead if ahead else "none", *(note.at_most for note in notes)], key=STRENGTHS.index)
    answer = f"{'at least ' * try_more}{in_words(chosen)}"
    headline = _headline(answer, model, strength, lead, criterion.upper(), larger=max(values) > chosen)
    sentences = (*headline, *(note.sentence for note in notes))
    return Recommendation(chosen, criterion, strength, close, passed_over, try_more, sentences, margin, rule)


def _short_of_strong(
    candidates: Mapping[int, Candidate], chosen: int, ahead: Mapping[int, float], is_far_ahead: bool
) -> Iterator[Caveat]:
    """Strong evidence also needs a solution that passes its checks, and a lead that is large beside its error."""
    own = candidates[chosen]
    if "misfit" in own.flags:
        risk = ", and classes can stand in for what a model lacks" if chosen > 1 else ""
        yield Caveat(f"This solution fails a predictive check{risk}.", "moderate")
    nearest = min((count for count in ahead if count < chosen), key=ahead.__getitem__, default=None)
    if is_far_ahead and nearest and own.pointwise is not None and candidates[nearest].pointwise is not None:
        error = total(candidates[nearest].pointwise - own.pointwise, own.weights)[1]
        if ahead[nearest] < STRONG_ERRORS * error:
            sentence = f"The lead over {in_words(nearest)} is only {ahead[nearest] / error:.1f} standard errors."
            yield Caveat(sentence, "moderate")


def _headline(answer: str, model: str, strength: Strength, lead: float, label: str, *, larger: bool) -> list[str]:
    having = f", with {model}" if model else ""
    if strength == "none":
        return [f"Only the solution with {answer}{having}{',' * bool(model)} has a value, so nothing was compared."]
    grounds = (
        [f"its marginal {label} is {lead:.1f} below that of any solution with fewer classes"] if 0 < lead < inf else []
    )
    if larger:
        grounds.append("no sound solution with more classes does clearly better")
    reasons = ", and ".join(grounds)
    if model:
        headline = f"The data favour {answer}{having}."
        return [headline, f"The evidence is {strength}{': ' * bool(reasons)}{reasons.replace('its ', 'the ', 1)}."]
    return [f"The data favour {answer}, on {strength} evidence{': ' * bool(reasons)}{reasons}."]


def _reasons(kinds: frozenset[str]) -> str:
    return " and ".join([words for kind, words in (DOUBTS | LIMITS).items() if kind in kinds][-2:])


def in_words(classes: int) -> str:
    return "one class" if classes == 1 else f"{classes} classes"
