"""The latent profile models that the validation suite tests. Between them they use every structure and option."""

from dataclasses import replace

import numpy as np

from enumix.data.design import Variable
from enumix.data.sets import Profiles
from enumix.families.case import Case
from enumix.families.lca.cases import responses


def profiles(persons: int, indicators: int, items: tuple[int, ...] = (), step: float = 0.0) -> Profiles:
    """Each score but the first is missing with chance 0.15. Rounding to a `step` puts a floor under the variances."""
    rng = np.random.default_rng(0)
    scores = rng.normal(1, 1.5, (persons, indicators))
    scores = np.round(scores / step) * step if step else scores
    scores[:, 1:][rng.random((persons, indicators - 1)) < 0.15] = np.nan
    answers = responses(persons, items or (2,))
    if not items:
        answers = replace(answers, answers=answers.answers[:, :0], items=(), categories=())
    return Profiles(**vars(answers), indicators=tuple(f"y{j + 1}" for j in range(indicators)), scores=scores)


DATA = profiles(30, 3)
WITH_AGE = replace(DATA, variables=(Variable("age"),), values=np.random.default_rng(1).normal(40, 10, (30, 1)))
MEANS = {"means": {"mean": [1, 0, 2], "variance": [1, 2, 1]}}
VARIANCES = {"shares": {"concentration": 2}, "variance": {"shape": 4, "scale": [4, 6, 3]}} | MEANS
WISHART = {"df": 9, "scale": [[8, 2, 0], [2, 10, -3], [0, -3, 7]]}
COVARIANCE = {"shares": {"concentration": 2}, "covariance": WISHART} | MEANS
OWN, BENDS = {"class_specific": ["covariance"]}, {"transform": {"variance": 0.15}}

CASES = (
    Case("shared", "Independent indicators with shared variances; missing values", DATA, {"priors": VARIANCES}),
    Case(
        "own_variances",
        "Each class's own variances, on their floors; priors that differ by class",
        profiles(30, 3, step=2.0),
        OWN | {"priors": VARIANCES | {"variance": {"shape": [4, 3], "scale": [[3, 2, 3], [2, 4, 1.5]]}}},
    ),
    Case("correlated", "One full covariance matrix; missing values", DATA, {"correlated": True, "priors": COVARIANCE}),
    Case(
        "own_covariances",
        "Each class's own full matrix, on its floors; priors that differ by class",
        profiles(30, 3, step=2.0),
        OWN | {"correlated": True, "priors": COVARIANCE | {"covariance": WISHART | {"df": [9, 12]}}},
    ),
    Case(
        "items",
        "Indicators beside categorical items",
        profiles(30, 3, (2, 3)),
        {"priors": VARIANCES | {"probabilities": {"concentration": 1.5}}},
    ),
    Case(
        "predictors",
        "A predictor of class",
        WITH_AGE,
        {"predictors": ["age"], "priors": MEANS | {"variance": VARIANCES["variance"]}},
    ),
    Case("transform", "Transformed indicators", DATA, OWN | {"transform": True, "priors": VARIANCES | BENDS}),
    Case(
        "transform_correlated",
        "Transformed, correlated indicators",
        DATA,
        {"transform": True, "correlated": True, "priors": COVARIANCE | BENDS},
    ),
)
