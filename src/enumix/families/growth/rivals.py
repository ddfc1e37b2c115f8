"""The growth models that can pass for classes, and the kind of outcome that the data are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from enumix.data.sets import Panel
from enumix.families.growth.spec import GrowthAnalysis
from enumix.families.rivals import BY_CLASS, Feature, Top, piled_ends

KEPT = ("degree", "knots", "random_effects", "covariates", "slope_covariates")
MOST_RATINGS = 12  # distinct values of an outcome that may be ordinal
COARSE = 0.1  # whole numbers of which one holds this share of the scores cannot be taken for a continuum
LEAST_PILE = 0.015  # the share of the scores at a bound
BOUNDS = {-1: "floor", 1: "ceiling"}

WHOLE = Feature("whole numbers", {"whole_numbers": True}, "scores that are rounded to whole numbers", "", 0)
TRANSFORM = Feature(
    "transformed", {"transform": True}, "a transformation of the outcome", "the outcome's shape", rescales=True
)
SKEWED = Feature(
    "skewed effects",
    {"effects": "skewed"},
    "random effects that are skewed or have heavy tails",
    "their shape",
    continuum=True,
)
STUDENT_T = Feature("t residuals", {"residuals": "student_t"}, "heavy-tailed (Student t) residuals", "the heavy tails")
BY_OCCASION = Feature(
    "variances by occasion",
    {"time_specific": ["residual_variance"]},
    "a residual variance for each occasion",
    "the changing variance",
)
LOGIT = Feature("logit", {"link": "logit"}, "the logit link", "", 2.0, rescales=True)
RANDOM_EFFECTS = Feature(
    "random effects",
    {"random_effects": ["intercept", "slope"]},
    "random intercepts and slopes",
    "the differences within a class",
    continuum=True,
)
# The classes share these scores. A higher degree would give each class a bend of its own, and invent classes by that.
TIME_SCORES = Feature(
    "free time scores", {"loadings": "free"}, "estimated time scores", "the bend", 20.0, rescales=True
)
COUNTS = [
    Feature(label, {"outcome_type": kind}, f"{label} counts", "that these are counts", margin, rescales=True)
    for label, kind, margin in (
        ("Poisson", "poisson", 0.0),
        ("negative binomial", "negative_binomial", 2.0),
        ("zero-inflated Poisson", "zero_inflated_poisson", 3.0),
    )
]


def bases(data: Panel, analysis: GrowthAnalysis) -> list[tuple[Feature, ...]]:
    values, counts = np.unique(data.outcome, return_counts=True)
    bounds = tuple(_bound(BOUNDS[sign], *pile) for sign, pile in piled_ends(data.outcome, LEAST_PILE).items())
    is_whole = bool((values == values.round()).all())
    found: list[tuple[Feature, ...]] = []
    if len(values) <= MOST_RATINGS and len(values) < data.observations / 5:
        found.append((_ordinal(len(values), analysis),))
    if len(values) > 2 and is_whole and (found or bounds or counts.max() > COARSE * data.observations):
        found += [(*bounds, WHOLE)] + [(*bounds, WHOLE, TRANSFORM)] * (len(values) > 5)
        found += [(count,) for count in COUNTS if values[0] >= 0 and (values[0] == 0 or len(values) > MOST_RATINGS)]
    return found or [bounds]


def _ordinal(categories: int, analysis: GrowthAnalysis) -> Feature:
    link = analysis.link if {"link", "outcome_type"} & analysis.model_fields_set else "probit"
    kind = "binary" if categories == 2 else "ordinal"
    phrase = "a binary outcome" if categories == 2 else f"an ordinal outcome of {categories} categories"
    return Feature(kind, {"outcome_type": "ordinal", "link": link}, phrase, f"that it is {kind}", 2.0, rescales=True)


def _bound(key: str, value: float, share: float) -> Feature:
    phrase = f"a {key} at {value:g}, where {share:.0%} of the scores lie"
    return Feature(f"{key} at {value:g}", {key: value}, phrase, f"the {key}", 1.0)


def additions(maxima: Sequence[Top]) -> list[Feature]:
    analysis: Any = maxima[0].model.analysis
    found = [RANDOM_EFFECTS] * (len(analysis.random_terms) < min(2, len(analysis.terms)))
    if analysis.random_terms:
        found.append(BY_CLASS._replace(label="covariance by class", changes=_by_class(analysis, "covariance")))
    if analysis.outcome_type == "continuous":
        changes = _by_class(analysis, *["covariance"] * bool(analysis.random_terms), "residual_variance")
        found += [TRANSFORM, SKEWED, BY_OCCASION] + [BY_CLASS._replace(changes=changes)] * (not analysis.time_specific)
        found += [TIME_SCORES] * (not {"degree", "knots", "loadings"} & analysis.model_fields_set)
        found += [STUDENT_T] * (analysis.robust_fallback is not False)
    elif analysis.outcome_type == "ordinal":
        found.append(LOGIT)
    return [STUDENT_T] if analysis.search is None else found


def _by_class(analysis: GrowthAnalysis, *parts: str) -> dict[str, list[str]]:
    return {"class_specific": list(dict.fromkeys([*analysis.class_specific, *parts]))}


def approximates(analysis: GrowthAnalysis) -> bool:
    """Free time scores count, as no shape can be tried beside them. Heavy tails leave the random effects alone."""
    is_shaped = analysis.transform or analysis.effects != "normal" or analysis.loadings == "free"
    return is_shaped or analysis.measure != "density"
