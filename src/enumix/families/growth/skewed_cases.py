"""The validation suite's growth models with skewed random effects."""

from enumix.families.growth.case_data import BOTH, PER_OCCASION, case, panel, with_variables

FEW = with_variables(panel(30, irregular=8))
EFFECTS = {"covariates": {"mean": 0.1, "variance": 0.1}}

SKEWED_CASES = (
    case("skewed", "Skewed random effects", FEW, effects="skewed"),
    case(
        "skewed_class_specific",
        "Skewed effects; all else is class-specific, priors too; a variance per occasion",
        FEW,
        effects="skewed",
        covariates=["stress"],
        class_specific=[*BOTH, "covariates"],
        time_specific=PER_OCCASION,
        priors=EFFECTS
        | {
            "means": {"mean": [[0, 0], [1, 0.5]], "variance": 0.3},
            "covariance": {"df": [6, 9], "scale": [[[1.5, 0.3], [0.3, 0.6]], [[2, 0], [0, 1]]]},
        },
    ),
    case(
        "skewed_intercept",
        "A skewed random intercept, with covariates and a predictor of class",
        FEW,
        effects="skewed",
        random_effects=["intercept"],
        covariates=["stress"],
        slope_covariates=["age"],
        predictors=["age"],
        priors=EFFECTS | {"shares": None, "covariance": {"distribution": "half_normal", "scale": 1}},
    ),
    case(
        "skewed_three",
        "Three skewed random effects in one class",
        panel(30, 5, irregular=8),
        1,
        effects="skewed",
        knots=[2.5],
        random_effects=["intercept", "slope", "slope2"],
        priors={"covariance": {"df": 7, "scale": 1}},
    ),
)
