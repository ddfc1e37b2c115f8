"""The profile models that can pass for classes: correlated or skewed indicators, and spreads that differ."""

from collections.abc import Sequence

from enumix.data.sets import Profiles
from enumix.families.analysis import Analysis
from enumix.families.profiles.spec import ProfileAnalysis
from enumix.families.rivals import BY_CLASS, Feature, Top

KEPT = ()
CORRELATED = Feature(
    "correlated", {"correlated": True}, "indicators that correlate within a class", "their correlations", continuum=True
)
TRANSFORM = Feature(
    "transformed", {"transform": True}, "a transformation of each indicator", "their shapes", rescales=True
)


def bases(data: Profiles, analysis: Analysis) -> list[tuple[Feature, ...]]:
    """Skew and correlation usually come together, and either alone may do no better than classes."""
    return [(), (TRANSFORM,)] + [(CORRELATED,), (CORRELATED, TRANSFORM)] * (len(data.indicators) > 1)


def additions(maxima: Sequence[Top]) -> list[Feature]:
    data = maxima[0].model.data
    assert isinstance(data, Profiles)
    return [CORRELATED] * (len(data.indicators) > 1) + [TRANSFORM, BY_CLASS]


def approximates(analysis: ProfileAnalysis) -> bool:
    return bool(analysis.transform)
