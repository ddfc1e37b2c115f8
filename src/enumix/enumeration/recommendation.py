"""How many classes? A pure function of each count's criteria and flags, so that a study can score it from tables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from math import inf, isfinite, isnan, lgamma, nan, sqrt
from typing import Any, Literal, NamedTuple, Self

LEVEL = 0.05
TESTS = ("bootstrap_lrt", "bootstrap_loo")

# A needless class gains in LOO by chance, and the spread of that gain grows as the root of the parameters it adds.
MARGIN_PER_ROOT = 1.75
USUAL_PARAMETERS_PER_CLASS = 3
BIC_THRESHOLDS = 2.0, 6.0, 10.0

# The kinds of flag that make the rule pass over a solution.
DOUBTFUL = frozenset({"not_identified", "unconverged", "empty_class", "tiny_class", "twin_classes"})
RESIDUALS_REJECTED = "non_normal_residuals"

type Strength = Literal["strong", "moderate", "weak", "none"]


class Candidate(NamedTuple):
    """What the rule sees of one class count."""

    classes: int
    criteria: Mapping[str, float]  # marginal, by name; empty if the fit failed
    flags: frozenset[str] = frozenset()
    robust_loo: float = nan
    robust_flags: frozenset[str] = frozenset()
    p_values: Mapping[str, float] = {}  # of this count against one more
    parameters: int = 0  # free parameters; 0 if the model could not be set up

    @classmethod
    def of(cls, record: Mapping[str, Any], criteria: Mapping[str, float]) -> Self:
        """From a `Solution.record()` and the same cell's marginal criteria."""
        flags, robust = (frozenset(record[key].split(",")) - {""} for key in ("flags", "robust_flags"))
        p_values = {name: record[f"{name}_p"] for name in TESTS}
        classes, parameters = int(record["classes"]), int(record["parameters"])
        return cls(classes, criteria, flags, record["robust_loo"], robust, p_values, parameters)


class Recommendation(NamedTuple):
    classes: int | None  # None if no count could be fitted
    criterion: str  # `loo`, or `bic` where there is no posterior
    strength: Strength
    close: tuple[int, ...]  # the counts that the data cannot tell from it
    passed_over: tuple[int, ...]  # doubtful counts that would otherwise have been chosen
    try_more: bool  # the largest count tried won
    robust: bool  # it comes from the robust alternative
    sentences: tuple[str, ...]  # all of that in words, the answer first
    margin: float = 0.0  # the least that a further class had to gain

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


def recommend(candidates: Iterable[Candidate]) -> Recommendation:
    """The best of the sound counts, when each further class must gain more than a near tie."""
    ordered = sorted(candidates, key=lambda candidate: candidate.classes)
    asked = _apply_rule(ordered, robust=False)
    if not _doubts_residuals(ordered, asked):
        return asked
    alternatives = [each._replace(criteria={"loo": each.robust_loo}, flags=each.robust_flags) for each in ordered]
    alternative = _apply_rule(alternatives, robust=True)
    if alternative.classes is None:
        return asked
    gain = _values(ordered, "loo")[asked.classes or 0] - _values(alternatives, "loo")[alternative.classes]
    # A near tie goes to the simpler model: the one with fewer classes or, failing that, with normal residuals.
    margin = _thresholds(ordered, "loo")[0]
    if gain <= (-margin if alternative.classes < (asked.classes or 0) else margin):
        return _adding(asked, "A check rejects normal residuals, but the Student t model is not clearly better.")
    comparison = f"better, by {gain:.1f} in LOO" if gain > 0 else "about as well with fewer classes"
    return _adding(
        alternative,
        f"A check rejects normal residuals, so this comes from the Student t model, which predicts {comparison}. "
        f"Normal residuals would suggest {_count(asked.classes or 0)}.",
    )


def needs_robust(candidates: Iterable[Candidate]) -> bool:
    """Whether `recommend` would look at the robust alternative."""
    ordered = sorted(candidates, key=lambda candidate: candidate.classes)
    return _doubts_residuals(ordered, _apply_rule(ordered, robust=False))


def choices(candidates: Iterable[Candidate]) -> dict[str, int]:
    """The count chosen by `recommended` and by each calibrated test, leaving out those that have no answer."""
    ordered = sorted(candidates, key=lambda candidate: candidate.classes)
    chosen = {"recommended": recommend(ordered).classes} | {name: _first_kept(ordered, name) for name in TESTS}
    return {name: count for name, count in chosen.items() if count is not None}


def _first_kept(ordered: Sequence[Candidate], test: str) -> int | None:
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


def _doubts_residuals(ordered: Sequence[Candidate], asked: Recommendation) -> bool:
    """Smaller counts matter too: extra classes can absorb the very misfit that the check looks for."""
    return any(RESIDUALS_REJECTED in each.flags for each in ordered if each.classes <= (asked.classes or 0))


def _values(candidates: Iterable[Candidate], criterion: str) -> dict[int, float]:
    values = {candidate.classes: candidate.criteria.get(criterion, nan) for candidate in candidates}
    return {count: value for count, value in values.items() if isfinite(value)}


def _thresholds(ordered: Sequence[Candidate], criterion: str) -> tuple[float, float, float]:
    """On the deviance scale: the margin that a further class must gain, and the leads that are moderate and strong."""
    if criterion == "bic":
        return BIC_THRESHOLDS
    known = [candidate for candidate in ordered if candidate.parameters]
    added: float = USUAL_PARAMETERS_PER_CLASS
    if len(known) > 1:
        added = (known[-1].parameters - known[0].parameters) / (known[-1].classes - known[0].classes)
    margin = MARGIN_PER_ROOT * sqrt(added)
    return margin, 2 * margin, 3 * margin


def _price(classes: int, margin: float) -> float:
    """What so many classes must gain in all. A class added to G could split any of them, so it needs 2 log G more."""
    return margin * classes + 2 * lgamma(classes)


def _apply_rule(ordered: Sequence[Candidate], *, robust: bool) -> Recommendation:
    criterion = "loo" if _values(ordered, "loo") else "bic"
    values = _values(ordered, criterion)
    if not values:
        return Recommendation(None, criterion, "none", (), (), False, robust, ("No class count could be fitted.",))
    margin, moderate, strong = _thresholds(ordered, criterion)
    doubts = {candidate.classes: candidate.flags & DOUBTFUL for candidate in ordered}
    sound = {count: value for count, value in values.items() if not doubts[count]}
    chosen = min(sound or values, key=lambda count: values[count] + _price(count, margin))
    ahead = {count: value - values[chosen] for count, value in values.items() if count != chosen}
    needed = {count: abs(_price(count, margin) - _price(chosen, margin)) for count in ahead}

    passed_over = tuple(count for count in ahead if count not in sound and -ahead[count] > needed[count])
    # A class too many costs next to nothing, so a larger count is in contention only with half the gain that it needs.
    bars = {count: moderate if count < chosen else -needed[count] / 2 for count in ahead}
    close = tuple(count for count in ahead if count in sound and ahead[count] < bars[count])
    lead = min((ahead[count] for count in ahead if count < chosen), default=inf)
    try_more = chosen == ordered[-1].classes and bool(ahead)
    possible = {count for count in range(1, ordered[-1].classes + 1) if "not_identified" not in doubts.get(count, ())}
    unseen = sorted({chosen - 1, chosen + 1} & possible - values.keys()) if ahead else []
    strength: Strength
    if not ahead:
        strength = "none"
    elif close or unseen or passed_over or not sound or lead < moderate:
        strength = "weak"
    else:
        strength = "strong" if strong <= lead < inf else "moderate"

    sentences = [_headline(chosen, strength, lead, criterion.upper(), larger=max(values) > chosen)]
    if close:
        others = " or ".join(str(count) for count in close)
        sentences.append(f"The data cannot clearly tell {_count(chosen)} from {others}.")
    for count in passed_over:
        reasons = _reasons(doubts[count])
        sentences.append(f"The {count}-class solution scores better by {-ahead[count]:.1f} but is doubtful: {reasons}.")
    if not sound:
        sentences.append(f"Every solution is doubtful, this one included: {_reasons(doubts[chosen])}.")
    if unseen:
        others = " or ".join(_count(count) for count in unseen)
        sentences.append(f"There is no fit with {others} to compare it with, and that might do better.")
    if try_more:
        sentences.append("The largest count tried won, so try more classes.")
    return Recommendation(chosen, criterion, strength, close, passed_over, try_more, robust, tuple(sentences), margin)


def _headline(chosen: int, strength: Strength, lead: float, label: str, *, larger: bool) -> str:
    if strength == "none":
        return f"Only the {chosen}-class model has a value, so nothing was compared."
    grounds = [f"its marginal {label} is {lead:.1f} below that of any smaller count"] if 0 < lead < inf else []
    if larger:
        grounds.append("no sound solution with more classes does clearly better")
    because = f": {', and '.join(grounds)}" if grounds else ""
    return f"The data favour {_count(chosen)}, on {strength} evidence{because}."


def _adding(recommendation: Recommendation, sentence: str) -> Recommendation:
    return recommendation._replace(sentences=(*recommendation.sentences, sentence))


def _reasons(kinds: Iterable[str]) -> str:
    return ", ".join(kind.replace("_", " ") for kind in sorted(kinds))


def _count(classes: int) -> str:
    return "one class" if classes == 1 else f"{classes} classes"
