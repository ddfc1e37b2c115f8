"""The Lo-Mendell-Rubin test of G classes against G + 1, from the two maxima alone.

The likelihood ratio takes the adjustment of Lo, Mendell and Rubin (2001) and is referred to a chi-square distribution
on the added parameters. That is not the weighted sum of chi-squares behind Mplus's TECH11, so the p-values differ.
docs/criteria.md gives the level that was measured.
"""

from collections.abc import Mapping
from math import log, nan

from enumix.posterior.chi_square import chi_square_tail
from enumix.posterior.criteria import Peak


def lmr_p_values(peaks: Mapping[int, Peak]) -> dict[int, float]:
    """By class count: the p-value against one more class. A count whose successor has no maximum is left out."""
    return {count: _p_value(peak, peaks[count + 1]) for count, peak in peaks.items() if count + 1 in peaks}


def _p_value(smaller: Peak, larger: Peak) -> float:
    added = larger.parameters - smaller.parameters
    if added < 1:
        return nan
    ratio = max(smaller.min_deviance - larger.min_deviance, 0.0)  # the larger model contains the smaller
    return chi_square_tail(added, ratio / (1 + 1 / (added * log(larger.persons))))
