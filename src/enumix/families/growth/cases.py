"""The growth models that the validation suite tests. Between them they use every option."""

from typing import Any

from enumix.families.growth.case_data import BOTH, PER_OCCASION, case, panel, with_variables
from enumix.families.growth.outcome_cases import OUTCOME_CASES
from enumix.families.growth.skewed_cases import SKEWED_CASES

SHARED_TIMES = panel(48)
OWN_TIMES = panel(24, irregular=24)
MIXED_TIMES = panel(56, irregular=8)
FEW = panel(20, irregular=8)

LOGITS = {"shares": None, "logits": {"intercept_sd": 1, "sd": 1}}
EFFECTS = {"covariates": {"mean": 0.2, "variance": 0.2}}
CORRELATION = {"residual_correlation": {"a": 3, "b": 3}}


def half(distribution: str, **keys: Any) -> dict[str, Any]:
    return {"covariance": {"distribution": distribution, "scale": [0.6, 0.3]} | keys}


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
    case(
        "half_t", "Huang and Wand's half-t, the default's kind", MIXED_TIMES, priors=half("huang_wand", df=5, origin=1)
    ),
    case(
        "lkj",
        "Half-normal and LKJ priors that differ by class",
        MIXED_TIMES,
        class_specific=["covariance"],
        priors=half("half_normal", scale=[[0.6, 0.3], [1, 0.2]], lkj=2),
    ),
    case("predictors", "Predictors of class", with_variables(MIXED_TIMES), predictors="group,age", priors=LOGITS),
    case(
        "covariates",
        "Shared effects of fixed and changing covariates, and a predictor of class",
        with_variables(FEW),
        covariates="group,stress",
        slope_covariates="group",
        predictors="age",
        class_specific=BOTH,
        priors=EFFECTS | LOGITS,
    ),
    case(
        "class_covariates",
        "Class-specific effects of covariates; Laplace residuals; a variance per occasion",
        with_variables(FEW),
        covariates="stress",
        slope_covariates="age",
        residuals="laplace",
        class_specific=["covariates"],
        time_specific=PER_OCCASION,
        priors=EFFECTS,
    ),
    case("ar1", "Correlated residuals", FEW, residual_correlation="ar1", class_specific=BOTH, priors=CORRELATION),
    case(
        "ar1_student_t",
        "Correlated Student t residuals; a random intercept and a covariate",
        with_variables(FEW),
        residual_correlation="ar1",
        residuals="student_t",
        df=5,
        random_effects=["intercept"],
        covariates="stress",
        priors=CORRELATION | EFFECTS | half("half_t", scale=0.6, df=6),
    ),
    case(
        "free_loadings",
        "Estimated time scores, with a covariate of the slope",
        with_variables(FEW),
        loadings="free",
        slope_covariates="group",
        priors=EFFECTS | {"loadings": {"mean": [0.4, 0.7], "variance": 0.1}},
    ),
    *OUTCOME_CASES,
    *SKEWED_CASES,
)
