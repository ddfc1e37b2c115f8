"""The estimates equal slow, obvious ones, and their standard errors equal those from refitting everything."""

import json
import os
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax

import enumix
from enumix.families.growth.population import POPULATION
from enumix.relations.analysis import Roles, relate
from enumix.relations.bch import BCH
from enumix.relations.cautions import cautions
from enumix.relations.classes import Classes
from enumix.relations.effects import Effect
from enumix.relations.recovery import estimate_rows
from enumix.relations.two_step import TwoStep

QUICK = {"sampler": "none", "starts": 10, "search": False, "progress": False, "cores": 1}


@pytest.fixture(scope="module")
def persons():
    """Three overlapping classes, two predictors and an outcome, with gaps and counts."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(400, 2)) * [1, 20] + [0, 50]
    true = (x @ [[0, 1, -1], [0, 0, 0.02]] + rng.gumbel(size=(400, 3))).argmax(axis=1)
    density = -(((2 * true + rng.normal(size=400))[:, None] - [0, 2, 4]) ** 2) / 2
    z = true + x[:, 0] + rng.normal(size=400)
    x[:9, 0], z[5:30] = np.nan, np.nan
    classes = Classes(density, softmax(density + np.log(np.bincount(true)), axis=1))
    return x, z, classes, rng.integers(1, 4, 400)


def test_two_step_maximises_the_likelihood_with_the_densities_held(persons):
    x, _, classes, counts = persons
    design = np.column_stack([np.ones(391), x[9:]])

    def deviance(flat):
        logits = np.column_stack([np.zeros(391), design @ flat.reshape(3, 2)])
        return -counts[9:] @ logsumexp(log_softmax(logits, axis=1) + classes.log_density[9:], axis=1)

    found = TwoStep(x, classes, counts)
    assert not found.separated
    assert found.estimate[:, 1:].ravel() == pytest.approx(minimize(deviance, np.zeros(6)).x, abs=1e-3)


def test_bch_is_a_weighted_regression_on_a_row_for_each_person_and_class(persons):
    x, z, classes, counts = persons
    modal, p = classes.membership.argmax(axis=1), classes.membership * counts[:, None]
    matrix = np.array([[p[modal == s, g].sum() / p[:, g].sum() for s in range(3)] for g in range(3)])
    centre = np.average(x[30:], axis=0, weights=counts[30:])
    rows = list(product(range(30, 400), range(3)))
    design = np.array([[*np.eye(3)[g], *(x[i] - centre)] for i, g in rows])
    weights = np.array([counts[i] * np.linalg.inv(matrix)[modal[i], g] for i, g in rows])
    solved = np.linalg.solve(design.T * weights @ design, design.T * weights @ z[[i for i, _ in rows]])
    assert BCH(z[:, None], x, classes, counts).estimate[0] == pytest.approx(solved[:3])


def test_a_separating_predictor_stays_finite(persons):
    certain = persons[2].as_certain()
    found = TwoStep(certain.membership[:, 2:], certain, persons[3])
    assert found.separated
    assert 4 < found.estimate[1, 2] < 15


@pytest.mark.filterwarnings("ignore:Within a class")  # as each change is, among so many
def test_standard_errors_are_those_of_refitting_with_one_more_of_each_person():
    """A table of exact expected counts, so large that a small change in one is a derivative."""
    cells = np.array(list(product((0, 1), repeat=6)))
    chances = np.array([[0.8, 0.7, 0.85, 0.75, 0.6, 0.2], [0.2, 0.3, 0.25, 0.1, 0.3, 0.55]])
    expected = np.array([0.6, 0.4]) @ np.where(cells == 1, chances[:, None], 1 - chances[:, None]).prod(axis=2)
    table = pd.DataFrame(cells, columns=[*"abcd", "x", "z"]).assign(n=np.round(4e6 * expected))

    def related(frame):
        result = enumix.fit(frame, items="a-d", count="n", classes=2, **QUICK)
        rows = result.relate(frame, predictors="x", distal="z", adjust="x")
        return rows[["estimate", "allowing_dependence"]].to_numpy(), rows[["se", "allowing_dependence_se"]].to_numpy()

    estimates, errors = related(table)
    assert estimates[:, 0] == pytest.approx([np.log(0.3 / 0.7 / 1.5), 0.2, 0.55], abs=1e-3)
    assert estimates[1:, 1] == pytest.approx([0.2, 0.55], abs=1e-3)
    extra = 4000
    moved = np.array([related(table.assign(n=table["n"] + extra * row))[0] - estimates for row in np.eye(len(table))])
    assert errors == pytest.approx(np.sqrt(np.tensordot(table["n"], (moved / extra) ** 2, 1)), rel=0.03, nan_ok=True)


@pytest.fixture(scope="module")
def growth():
    population = POPULATION.parse(
        {
            "family": "growth",
            "n": 4000,
            "shares": [0.6, 0.4],
            "times": [0, 1, 2, 3],
            "means": [[0, 0], [1.2, 0.5]],
            "covariance": [[0.25, 0], [0, 0.04]],
            "residual_variance": 0.3,
            "predictors": {"age": {"logits": [0, 1]}},
            "distal": {"pay": {"means": [0, 3]}, "tied": {"means": [0, 1], "correlation": 0.5}},
        }
    )
    data = population.data_set(1, 1).data
    frame = pd.DataFrame({"id": data.ids[data.person], "time": data.time, "y": data.outcome})
    frame[["age", "pay", "tied"]] = data.values
    return population, enumix.fit(frame, outcome="y", variables="age,pay,tied", classes=2, **QUICK).solution(2)


def test_corrected_estimates_find_the_truth_and_naive_ones_do_not(growth):
    population, solution = growth
    rows = pd.DataFrame(estimate_rows(solution, np.arange(2), population))
    errors = ((rows["estimate"] - rows["truth"]) / rows["sd"]).abs().groupby(rows["parameter"]).max()
    right = ["logit~age (two-step)", "pay (BCH)", "pay (allowing for dependence)", "tied (allowing for dependence)"]
    assert (errors[right] < 3).all()
    assert (errors[["logit~age (naive)", "pay (naive)", "tied (BCH)"]] > 3).all()


def test_only_the_outcome_that_breaks_the_assumption_is_flagged(growth):
    data = growth[1].model.data
    values = data.person_design(["age", "pay", "tied"]).matrix
    values[(growth[0].data_set(1, 1).classes == 1) & (np.arange(4000) % 3 > 0), 1] = np.nan  # one class drops out
    found = relate(growth[1], data.variables, values, Roles(distal=["pay", "tied"]))
    (caution,) = cautions(found, ["A", "B"])
    assert "`tied` is related" in caution
    assert "overstates" in caution
    assert found.relations[1].check.correlation == pytest.approx(0.5, abs=0.06)


def test_the_overall_and_pairwise_tests():
    effect = Effect("z", "mean", ("z",), np.array([[0.0, 1, 3]]), np.eye(3) / 2, np.full(3, 50))
    assert effect.test() == pytest.approx((28 / 3, 2, np.exp(-14 / 3)))
    pairs = effect.differences()
    assert [(pair.later, pair.earlier, pair.estimate, pair.se) for pair in pairs] == [
        (1, 0, 1, 1),
        (2, 0, 3, 1),
        (2, 1, 2, 1),
    ]
    assert [pair.p_holm for pair in pairs] == pytest.approx([0.3173, 3 * 0.0027, 2 * 0.0455], abs=1e-4)
    nobody = Effect("z", "proportion", ("z",), np.array([[0.0, -0.01]]), np.zeros((2, 2)), np.full(2, 100))
    assert np.ravel(nobody.interval) == pytest.approx([0, 0, 0.037, 0.037], abs=1e-3)


@pytest.mark.skipif("ENUMIX_REAL_DATA" not in os.environ, reason="ENUMIX_REAL_DATA is not set")
@pytest.mark.filterwarnings("ignore:Within a class")
@pytest.mark.parametrize("name", ["cheating_distal", "penguins_distal"])
def test_bch_agrees_with_stepmix(name):
    folder = Path(os.environ["ENUMIX_REAL_DATA"])
    case = json.loads((folder / "peer_fits.json").read_text())["cases"][name]
    file, stated, (fit,) = folder / case["file"], case["model"], case["fits"]
    ((distal, peer),) = fit["distal"].items()
    if stated["categories"]:
        result = enumix.fit(file, items=list(stated["categories"]), classes=2, search=False, progress=False)
    else:  # StepMix stops at a lower maximum, with other classes. Climb to that one.
        result = enumix.fit(file, indicators=stated["continuous"], class_specific=["covariance"], classes=3, **QUICK)
        solution, given = result.solution(), fit["estimates"]
        start = given["means"] | {f"{key}_variance": values for key, values in given["variances"].items()}
        start = solution.model.with_values(solution.maximum.theta, start | {"share": fit["class_shares"]})
        theta, log_likelihood = solution.model.maximise(start, polish=True)
        assert solution.maximum.log_likelihood > log_likelihood == pytest.approx(fit["loglik"], abs=0.01)
        result.solutions[3] = replace(solution, maximum=solution.maximum._replace(theta=theta))
    errors = (result.relate(file, distal=distal)["estimate"] - peer["BCH"]["means"]) / peer["BCH"]["se_means"]
    assert abs(errors).max() < 0.05
