"""The models of bounded, rounded, transformed, ordinal and counted outcomes that the validation suite tests."""

from dataclasses import replace
from typing import Any

import numpy as np

from enumix.data.design import Variable
from enumix.data.sets import Panel
from enumix.families.case import Case
from enumix.numerics.arrays import Array


def _panel(persons: int = 32, waves: int = 4) -> Panel:
    """A quarter of the persons have their own times and miss waves. `group` is constant, and `stress` changes."""
    rng = np.random.default_rng(0)
    own = np.arange(persons)[:, None] < persons // 4
    seen = ~own | (np.arange(waves) <= np.arange(persons)[:, None] % waves)
    time = (np.arange(waves) + own * rng.uniform(-0.4, 0.4, (persons, waves)))[seen]
    person, occasion = np.nonzero(seen)
    values = np.column_stack([rng.normal(size=persons)[person], rng.normal(size=len(person))])
    ids, outcome = np.arange(1, persons + 1).astype(str), rng.normal(1, 1.5, len(person))
    return Panel(ids, person, occasion, time, outcome, variables=(Variable("group"), Variable("stress")), values=values)


PANEL = _panel()
SCORES = PANEL.outcome
WHOLE = np.round(SCORES).clip(0, 4)


def _case(name: str, description: str, outcome: Array, classes: int = 2, **options: Any) -> Case:
    """The outcomes serve only to set the working units, the categories and the knots."""
    effects = len(options.get("random_effects", "ab"))
    priors = {
        "means": {"mean": 0.2, "variance": [0.3, 0.05, 0.005][: options.get("degree", 1) + 1]},
        "covariates": {"variance": 0.1},
        "covariance": {"df": 7, "scale": np.diag([2.0, 0.2, 0.02][:effects]).tolist()} if effects else None,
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
        priors={"covariance": {"distribution": "half_normal", "scale": [0.8, 0.3]}},
    ),
    _case("ordinal", "Ordinal, with a predictor of class", WHOLE, outcome_type="ordinal", predictors=["group"]),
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
        covariates=["group"],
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
