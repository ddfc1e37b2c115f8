"""Small fits with awkward names, each made once, for the tests of reports and of sensitivity."""

from dataclasses import replace
from functools import cache

import numpy as np

from enumix.enumeration.sensitivity import sensitivity_analysis
from enumix.families import FAMILIES
from enumix.search.run import search

SAMPLER = {"chains": 2, "warmup": 200, "draws": 400}
OUTCOME, TIME = "<b>y</b> & $z_1$", "_t=<i>"
ITEMS = ("<script>alert(1)</script>", "a&amp;b", "_under", r"$\nonsense{$", "=1+1")
OUTLIER = "=<img src=x>&_$"


def panel(n=150):
    values = {"n": n, "times": [0, 1, 2, 3], "shares": [0.65, 0.35], "means": [[5, 1], [1, 0]]}
    values |= {"family": "growth", "covariance": [[0.25, 0], [0, 0.04]], "residual_variance": 0.2}
    data = FAMILIES["growth"].population.parse(values).data_set(1, 1).data
    return replace(data, outcome_name=OUTCOME, time_name=TIME)


def responses(probabilities):
    values = {"family": "lca", "n": 400, "shares": [0.6, 0.4], "probabilities": probabilities}
    return replace(FAMILIES["lca"].population.parse(values).data_set(1, 1).data, items=ITEMS)


def fit(family, data, classes, **analysis):
    analysis = {"sampler": SAMPLER, "maximum_likelihood": {"starts": 5}} | analysis
    return search(data, FAMILIES[family].analysis.parse(analysis), classes, seed=1)


@cache
def growth():
    return fit("growth", panel(), [1, 2, 3])


@cache
def with_outliers():
    data = panel()
    outcome, ids = data.outcome.copy(), data.ids.astype(object)
    outcome[[1, 42, 81, 122, 161, 202]] += [12, 6, -6, 5, -5, 5]
    ids[0] = OUTLIER
    return fit("growth", replace(data, outcome=outcome, ids=np.array(ids, dtype=str)), [1, 2, 3], robust_fallback=True)


@cache
def binary():
    """Five items cannot identify seven classes."""
    return fit("lca", responses([[0.9] * 5, [0.15] * 5]), [1, 2, 7])


@cache
def polytomous():
    data = responses([[[0.7, 0.2, 0.1]] * 4 + [0.8], [[0.1, 0.2, 0.7]] * 4 + [0.2]])
    return fit("lca", replace(data, categories=(*[("<no>", "$so$", "_yes")] * 4, ("a", "b"))), [1, 2], sampler="none")


@cache
def sensitivity(fitted):
    return sensitivity_analysis(fitted())
