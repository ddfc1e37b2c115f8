"""The profile models that can pass for classes: correlated or skewed indicators, and spreads that differ."""

from collections.abc import Sequence

from enumix.data.sets import Profiles
from enumix.families.analysis import Analysis
from enumix.families.rivals import Feature, Top

KEPT = ()
CORRELATED = Feature(
    "correlated", {"correlated": True}, "indicators that correlate within a class", "their correlations", continuum=True
)
TRANSFORM = Feature(
    "transformed", {"transform": True}, "a transformation of each indicator", "their shapes", rescales=True
)
BY_CLASS = Feature(
    "variances by class", {"class_specific": ["covariance"]}, "each class's own variances", "that the variances differ"
)


def bases(data: Profiles, analysis: Analysis) -> list[tuple[Feature, ...]]:
    """Skew and correlation usually come together, and either alone may do no better than classes."""
    return [(), (TRANSFORM,)] + [(CORRELATED,), (CORRELATED, TRANSFORM)] * (len(data.indicators) > 1)


def additions(maxima: Sequence[Top]) -> list[Feature]:
    data = maxima[0].model.data
    assert isinstance(data, Profiles)
    return [CORRELATED] * (len(data.indicators) > 1) + [TRANSFORM, BY_CLASS]
