"""The growth models that the validation suite tests. Between them they use every option."""

from typing import Any

import numpy as np

from enumix.data.sets import Panel
from enumix.families.case import Case

BOTH = ["covariance", "residual_variance"]
PER_OCCASION = ["residual_variance"]


def panel(persons: int, waves: int = 4, irregular: int = 0) -> Panel:
    """Everyone shares the times 1, 2, ..., but for the first `irregular` persons, who have their own and miss waves.

    The outcomes serve only to set working units that differ from the user's.
    """
    rng = np.random.default_rng(0)
    own = np.arange(persons)[:, None] < irregular
    seen = ~own | (np.arange(waves) <= np.arange(persons)[:, None] % waves)
    times = np.arange(1, waves + 1) + own * rng.uniform(-0.4, 0.4, (persons, waves))
    person, occasion = np.nonzero(seen)
    return Panel(np.arange(1, persons + 1).astype(str), person, occasion, times[seen], rng.normal(3, 2, len(person)))


def case(name: str, description: str, data: Panel, classes: int = 2, **options: Any) -> Case:
    """`options` are the analysis, and its `priors` go on top of moderate ones for a straight line."""
    priors = {
        "shares": {"concentration": 2},
        "means": {"mean": 0.5, "variance": 0.3},
        "covariance": {"df": 6, "scale": [[1.5, 0.3], [0.3, 0.6]]},
        "residual_variance": {"shape": 4, "scale": 1.5},
    } | options.pop("priors", {})
    if options.get("random_effects") == []:
        del priors["covariance"]
    return Case(name, description, data, options | {"priors": priors}, classes)


SHARED_TIMES = panel(48)
OWN_TIMES = panel(24, irregular=24)
MIXED_TIMES = panel(56, irregular=8)
FEW = panel(20, irregular=8)

CASES = (
    case("one_class", "One class; shared times", SHARED_TIMES, 1),
    case("shared", "Shared variances; shared times", SHARED_TIMES),
    case("class_specific", "Class-specific variances; shared and own times", MIXED_TIMES, class_specific=BOTH),
    case("unbalanced", "Everyone has their own times, 1 to 4 of them", OWN_TIMES, class_specific=BOTH),
    case(
        "empty_classes",
        "Four classes, often tiny or empty",
        SHARED_TIMES,
        4,
        class_specific=BOTH,
        priors={"shares": {"concentration": 0.4}},
    ),
    case(
        "no_random_effects",
        "Latent class growth analysis",
        MIXED_TIMES,
        random_effects=[],
        class_specific=["residual_variance"],
    ),
    case(
        "quadratic",
        "Quadratic curves with a random intercept",
        MIXED_TIMES,
        degree=2,
        random_effects=["intercept"],
        class_specific=["covariance"],
        priors={"means": {"mean": 0.1, "variance": [0.5, 0.1, 0.01]}, "covariance": {"df": 6, "scale": 2}},
    ),
    case(
        "knots",
        "Piecewise growth with three random effects",
        panel(56, 5, irregular=8),
        knots=[2.5],
        random_effects=["intercept", "slope", "slope2"],
        priors={"covariance": {"df": 7, "scale": 1}},
    ),
    case("loadings", "Fixed loadings", MIXED_TIMES, loadings=[[1, 0], [1, 0.5], [1, 0.8], [1, 1]]),
    case(
        "class_priors",
        "Every prior differs by class",
        MIXED_TIMES,
        class_specific=BOTH,
        priors={
            "shares": {"concentration": [4, 2]},
            "means": {"mean": [[0, 0], [1, 0.5]], "covariance": [[[0.5, 0.1], [0.1, 0.2]], [[0.3, 0], [0, 0.1]]]},
            "covariance": {"df": [6, 9], "scale": [[[1.5, 0.3], [0.3, 0.6]], [[2, 0], [0, 1]]]},
            "residual_variance": {"shape": [4, 6], "scale": [1.5, 3]},
        },
    ),
    case("time_specific", "A variance per occasion and class", FEW, time_specific=PER_OCCASION, class_specific=BOTH),
    case(
        "student_t",
        "Student t, degrees of freedom estimated",
        FEW,
        residuals="student_t",
        class_specific=BOTH,
        priors={"df": {"shape": 3, "rate": 0.75}},
    ),
    case(
        "student_t_fixed",
        "Student t on 4 degrees of freedom; a variance per occasion",
        FEW,
        residuals="student_t",
        df=4,
        time_specific=PER_OCCASION,
    ),
    case("laplace", "Laplace residuals", FEW, residuals="laplace", class_specific=BOTH),
    case(
        "laplace_no_random_effects",
        "Laplace residuals; no random effects; a variance per occasion",
        FEW,
        residuals="laplace",
        random_effects=[],
        time_specific=PER_OCCASION,
    ),
)
