"""The models of bounded, rounded, transformed, ordinal and counted outcomes that the validation suite tests."""

from dataclasses import replace
from typing import Any

import numpy as np

from enumix.families.case import Case
from enumix.families.growth.case_data import panel, with_variables
from enumix.numerics.arrays import Array

PANEL = with_variables(panel(32, irregular=8))
SCORES = 0.75 * PANEL.outcome - 1.25
WHOLE = np.round(SCORES).clip(0, 4)


def _case(name: str, description: str, outcome: Array, classes: int = 2, **options: Any) -> Case:
    """The outcomes serve only to set the working units, the categories and the knots."""
    effects = len(options.get("random_effects", "ab"))
    priors = {
        "means": {"mean": 0.1, "variance": [0.3, 0.04, 0.002][: options.get("degree", 1) + 1]},
        "covariates": {"variance": 0.1},
        "covariance": {"df": 7, "scale": np.diag([2.0, 0.15, 0.01][:effects]).tolist()} if effects else None,
        "residual_variance": {"shape": 4, "scale": 2},
        "thresholds": {"mean": -0.2, "variance": 0.2},
        "transform": {"variance": 0.15},
        "dispersion": {"shape": 3, "rate": 6},
        "zero_probability": {"a": 2, "b": 6},
    } | options.pop("priors", {})
    return Case(name, description, replace(PANEL, outcome=outcome), options | {"priors": priors}, classes)


OUTCOME_CASES = (
    _case("floor", "A floor; one class", SCORES.clip(0), 1, floor=0),
    _case(
        "bounds",
        "A floor and a ceiling; variances by class and occasion",
        SCORES.clip(-0.5, 2),
        floor=-0.5,
        ceiling=2,
        class_specific=["covariance", "residual_variance"],
        time_specific=["residual_variance"],
    ),
    _case(
        "transform",
        "A transformation, with covariates",
        SCORES,
        transform=True,
        covariates=["group", "stress"],
        slope_covariates=["group"],
    ),
    _case(
        "whole_numbers",
        "Transformed whole numbers with a floor; a half-normal prior on the effects",
        WHOLE,
        whole_numbers=True,
        transform=True,
        floor=0,
        priors={"covariance": {"distribution": "half_normal", "scale": [0.8, 0.2]}},
    ),
    _case("ordinal", "Ordinal, with a predictor of class", WHOLE, outcome_type="ordinal", predictors=["age"]),
    _case(
        "probit",
        "Ordinal probit, with three random effects",
        WHOLE,
        outcome_type="ordinal",
        link="probit",
        degree=2,
        random_effects=["intercept", "slope", "quadratic"],
    ),
    _case(
        "binary",
        "Binary, without random effects; priors differ by class",
        WHOLE.clip(0, 1),
        outcome_type="ordinal",
        random_effects=[],
        priors={"means": {"mean": [[-0.5, 0], [0.5, 0.2]], "variance": [0.5, 0.1]}},
    ),
    _case(
        "poisson",
        "Poisson, with each class's own effect of a covariate",
        WHOLE,
        outcome_type="poisson",
        covariates=["age"],
        class_specific=["covariates"],
    ),
    _case(
        "negative_binomial",
        "Negative binomial, with a random intercept and each class's own dispersion",
        WHOLE,
        outcome_type="negative_binomial",
        random_effects=["intercept"],
        class_specific=["residual_variance"],
    ),
    _case("zero_inflated", "Zero-inflated Poisson", WHOLE, outcome_type="zero_inflated_poisson"),
)
