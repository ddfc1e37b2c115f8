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
    Classes with their own variances can pick up anything, so once two are apart, the further ones need peaks too.
    """
    front = min(rivals, key=lambda rival: rival.best(counts))
    textbook = min((rival.best(counts)[0] for rival in rivals if not _approximates(rival)), default=inf)
    surcharge = surcharge_for(persons) * (front.best(counts)[0] < textbook - ALIKE)
    limits = [(known.most, known.doubt)] if known.most else []
    if surcharge > known.surcharge:
        limits += [(most, "no_peak") for most in _with_peaks(rivals, counts, surcharge, persons)]
    elif front.spreads:
        limits += [
            (most, "by_spread") for most in _with_peaks([front], [each for each in counts if each > 1], 0, persons)
        ]
    most, doubt = min(limits, key=lambda limit: limit[0], default=(None, ""))
    return Rule(max(surcharge, known.surcharge), most and max(most, counts[0]), doubt)


def surcharge_for(persons: int) -> float:
    return SURCHARGE * sqrt(persons)


def _approximates(rival: Rival) -> bool:
    return family_of(rival.analysis).module("rivals").approximates(rival.analysis)


def _with_peaks(rivals: list[Rival], counts: list[int], surcharge: float, persons: int) -> Iterator[int]:
    """The most classes, if there is a limit. One without a peak of its own could be a tail, unless it gains much."""
    fits = [
        (rival.value(count, surcharge) + TAIL * persons * (count - rival.peaks[count]), count, rival)
        for rival in rivals
        for count in filter(rival.is_sound, counts)
    ]
    if fits:
        _, count, rival = min(fits, key=lambda fit: fit[:2])
        while rival.is_sound(count + 1) and rival.peaks[count + 1] == count + 1:
            count += 1
        if count + 1 in rival.maxima:
            yield count
