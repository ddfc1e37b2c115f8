"""The latent class models that the validation suite tests. Between them they use every kind of prior."""

import numpy as np

from enumix.data.design import Variable
from enumix.data.sets import Responses
from enumix.families.case import Case


def responses(persons: int, sizes: tuple[int, ...], missing: float = 0.1, predictors: bool = False) -> Responses:
    """Items with `sizes` categories. Each answer but the first is missing with chance `missing`."""
    rng = np.random.default_rng(0)
    answers = rng.integers(sizes, size=(persons, len(sizes))).astype(np.int16)
    answers[:, 1:][rng.random((persons, len(sizes) - 1)) < missing] = -1
    return Responses(
        ids=np.arange(1, persons + 1).astype(str),
        answers=answers,
        counts=np.ones(persons, dtype=np.int64),
        items=tuple(f"u{item + 1}" for item in range(len(sizes))),
        categories=tuple(tuple(map(str, range(size))) for size in sizes),
        variables=(Variable("age"), Variable("sex", ("f", "m"))) if predictors else (),
        values=np.column_stack([rng.normal(40, 10, persons), rng.integers(2, size=persons)])[:, : 2 * predictors],
    )


SHARES = {"shares": {"concentration": 2}}
BINARY = responses(40, (2, 2, 2, 2))

CASES = (
    Case(
        "dirichlet",
        "Dirichlet priors; 2 to 4 categories; missing answers",
        responses(40, (3, 2, 4, 2)),
        {"priors": SHARES | {"probabilities": {"concentration": 1.5}}},
    ),
    Case(
        "empty_classes",
        "Four classes, often tiny or empty; many persons per pattern",
        responses(100, (2, 2, 2), missing=0),
        {"priors": {"shares": {"concentration": 0.4}, "probabilities": {"concentration": [1, 2]}}},
        classes=4,
    ),
    Case(
        "logit",
        "Normal priors on logit thresholds, differing by class",
        BINARY,
        {
            "priors": {
                "shares": {"concentration": [4, 2]},
                "thresholds": {"link": "logit", "mean": [[1, 1, 0.5, 0], [-0.5, 0, -1, 0.5]], "variance": 1.5},
            }
        },
    ),
    Case(
        "probit",
        "Normal priors on probit thresholds, beside a three-category item",
        responses(40, (2, 3, 2, 2)),
        {
            "priors": SHARES
            | {"thresholds": {"link": "probit", "mean": 0.3, "variance": 0.7}, "probabilities": {"concentration": 1.5}}
        },
    ),
    Case(
        "predictors",
        "A number and a category predict the class",
        responses(40, (2, 3, 2, 2), predictors=True),
        {"predictors": ["age", "sex"], "priors": {"logits": {"intercept_sd": 1, "sd": 0.7}}},
    ),
    Case(
        "dependent",
        "A dependent pair, and two pairs that share an item, with answers missing from each",
        responses(40, (2, 3, 2, 2, 2, 2), missing=0.2),
        {
            "dependent": [["u2", "u5"], ["u3", "u4"], ["u4", "u6"]],
            "priors": SHARES | {"probabilities": {"concentration": 4}},
        },
    ),
    Case(
        "trait",
        "A trait through items of 2 to 4 categories; missing answers",
        responses(40, (3, 2, 4, 2)),
        {"trait": True, "priors": SHARES | {"thresholds": {"variance": 2}, "loadings": {"variance": 1.5}}},
    ),
    Case(
        "trait_crowds",
        "A trait with many persons per pattern; priors that differ by class and settle the loadings' sign",
        responses(300, (2, 2, 2), missing=0),
        {
            "trait": True,
            "priors": {
                "shares": {"concentration": [4, 2]},
                "thresholds": {"mean": [[1, 1, 0], [-1, 0, -1]], "variance": 0.5},
                "loadings": {"mean": [1, 0.5, -0.5], "variance": 0.3},
            },
        },
    ),
    Case(
        "trait_predictors",
        "A trait, and predictors of class",
        responses(40, (2, 2, 3, 2), predictors=True),
        {
            "trait": True,
            "predictors": ["age", "sex"],
            "priors": {"logits": {"intercept_sd": 1, "sd": 0.7}, "thresholds": {"variance": 2}},
        },
    ),
)
