"""What a class must show beyond a better fit, given the models that have been fitted."""

from collections.abc import Iterator
from math import inf, sqrt

from enumix.enumeration.recommendation import Rule
from enumix.families import family_of
from enumix.search.rival import Rival

ALIKE = 6.0  # in priced deviance: models this near the best fit about as well
FAR = 20.0  # in priced deviance: a model this far ahead fits far better
SURCHARGE = 0.5  # in deviance, times the root of the number of persons: for each class of a fitted shape
TAIL = 0.15  # in deviance, times the number of persons: for each class of a fitted shape that has no peak of its own


def judge(rivals: list[Rival], counts: list[int], persons: int, known: Rule) -> Rule:
    """The rule for choosing among these models. It is at least as strict as the `known` rule.

    A shape that was picked for its fit is only near the truth. A class can pick up what is left, and gains more by
    that the more persons there are. So where the data are plainly not of the textbook's shape, a class costs more.
    """
    front = min(rivals, key=lambda rival: rival.best(counts))
    textbook = min((rival.best(counts)[0] for rival in rivals if not _approximates(rival)), default=inf)
    surcharge = surcharge_for(persons) * (front.best(counts)[0] < textbook - ALIKE)
    limits = list(_by_spread(rivals, front, counts))
    limits += _by_peaks(rivals, counts, surcharge, persons) if surcharge > known.surcharge else []
    limits += [(known.most, known.doubt)] if known.most else []
    most, doubt = min(limits, key=lambda limit: limit[0], default=(None, ""))
    return Rule(max(surcharge, known.surcharge), most and max(most, counts[0]), doubt)


def surcharge_for(persons: int) -> float:
    return SURCHARGE * sqrt(persons)


def _approximates(rival: Rival) -> bool:
    return family_of(rival.analysis).module("rivals").approximates(rival.analysis)


def _by_spread(rivals: list[Rival], front: Rival, counts: list[int]) -> Iterator[tuple[int, str]]:
    """Where the best fit of all is by classes that differ in spread, no model may claim more than are apart in it.

    A wide class of outliers overlaps every other, and can join them all into one. That sets no limit for other models.
    """
    fits = [
        (rival.value(count) + FAR * (rival is not front), groups, rival is front)
        for rival in rivals
        for count, groups in rival.groups.items()
        if groups < count
    ]
    value, groups, is_own = min(fits, default=(inf, 1, False))
    if value < front.best(counts)[0] and (is_own or groups > 1):
        yield groups, "by_spread"


def _by_peaks(rivals: list[Rival], counts: list[int], surcharge: float, persons: int) -> Iterator[tuple[int, str]]:
    """A class without a peak of its own could be a tail that the fitted shape lacks, unless it gains a great deal."""
    fits = [
        (rival.value(count, surcharge) + TAIL * persons * (count - rival.peaks[count]), count, rival)
        for rival in rivals
        for count in filter(rival.is_sound, counts)
    ]
    if fits:
        _, count, rival = min(fits, key=lambda fit: fit[:2])
        while rival.peaks.get(count + 1) == count + 1:
            count += 1
        if count + 1 in rival.maxima:
            yield count, "no_peak"
