"""The item models that can pass for classes: a continuous trait, and items that ask nearly the same."""

from collections.abc import Sequence
from math import comb, log
from typing import Any

from enumix.data.sets import Responses
from enumix.errors import listing
from enumix.families.analysis import Analysis
from enumix.families.lca.pairs import unexplained_pairs
from enumix.families.lca.spec import LcaAnalysis
from enumix.families.rivals import MARGIN, Feature, Top

KEPT = ()
LEVEL = 0.05  # of the test that puts a pair forward, over all pairs
# A trait mimics ordered classes with far fewer parameters, so under the usual margin it would nearly always win.
TRAIT = Feature("trait", {"trait": True}, "a continuous trait", "the trait", 11.0, continuum=True)


def bases(data: Responses, analysis: Analysis) -> list[tuple[Feature, ...]]:
    return [()]


def additions(maxima: Sequence[Top]) -> list[Feature]:
    """A spare class hides the pair that it stands in for, so each count up to the best puts forward its own."""
    analysis: Any = maxima[0].model.analysis
    data = maxima[0].model.data
    assert isinstance(data, Responses)
    choices, found = comb(len(data.items), 2), {}
    for top in maxima:
        for pair in unexplained_pairs(top.model, top.theta)[:1]:
            if pair.p_value < LEVEL / choices:
                found[pair.items] = _dependent(sorted([*analysis.dependent, pair.items]), choices)
    return [TRAIT, *found.values()] if analysis.search else []


def approximates(analysis: LcaAnalysis) -> bool:
    return analysis.trait


def _dependent(pairs: list[tuple[str, ...]], choices: int) -> Feature:
    """Each pair was picked from many, and its margin allows for that."""
    label = f"dependent {' and '.join(':'.join(pair) for pair in pairs)}"
    phrase = f"an association {listing(f'between {listing(pair)}' for pair in pairs)} within a class"
    ignored = "that association" if len(pairs) == 1 else "those associations"
    return Feature(label, {"dependent": pairs}, phrase, ignored, len(pairs) * (MARGIN + 2 * log(choices)))
