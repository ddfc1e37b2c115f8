"""Priors and populations as users write them."""

import numpy as np
import pytest
from scipy import special

from enumix.errors import InputError
from enumix.families.lca.population import LcaPopulation
from enumix.families.lca.spec import LcaAnalysis

MIXED, BINARY = [2, 3, 2], [2, 2, 2]
FLAT = {"probabilities": {"concentration": 1}}


@pytest.mark.parametrize(
    ("sizes", "priors", "exchangeable"),
    [
        (MIXED, {}, True),
        (MIXED, {"preset": "diffuse"}, True),
        (MIXED, {"probabilities": {"concentration": {"u1": [1, 2], "u2": 3, "u3": {1: 4, 0: 5, 7: 1}}}}, True),
        (
            MIXED,
            {"probabilities": {"concentration": [[[1, 2], [3, 4, 5], [6, 7]], [[1, 2], [3, 4, 5], [7, 6]]]}},
            False,
        ),
        (MIXED, {"thresholds": {"mean": {"u3": [1, 2], "u1": 0}, "variance": [1, 2]}} | FLAT, False),
        (BINARY, {"shares": {"concentration": [3, 3]}, "thresholds": {"link": "probit", "variance": 5}}, True),
        (BINARY, {"by_classes": {2: {"shares": {"concentration": [75, 25]}}}}, False),
    ],
)
def test_resolved_priors_resolve_to_themselves(model_of, sizes, priors, exchangeable):
    model = model_of([[0, 0, 0]], sizes, 2, priors)
    assert model.exchangeable == exchangeable
    np.testing.assert_equal(tuple(model_of([[0, 0, 0]], sizes, 2, model.priors).part.prior), tuple(model.part.prior))


def test_names_place_priors_whatever_their_order(model_of):
    priors = {
        "thresholds": {"mean": {"u3": [1, 2], "u1": 3}, "variance": 1},
        "probabilities": {"concentration": {"u2": {2: [7, 8], 0: 5, 1: 6}}},
    }
    prior = model_of([[0, 0, 0]], MIXED, 2, priors).part.prior
    assert prior.mean.tolist() == [[3, 1], [3, 2]]
    assert prior.concentration[:, 2:5].tolist() == [[5, 6, 7], [5, 6, 8]]


def test_the_diffuse_preset(model_of):
    assert model_of([[0, 0, 0]], BINARY, 2, {"preset": "diffuse"}).priors == {
        "shares": {"concentration": 10},
        "thresholds": {"link": "logit", "mean": 0, "variance": 1e10},
    }


def test_an_override_merges_with_its_own_kind_and_displaces_the_other(model_of):
    by_classes = {2: {"thresholds": {"mean": 1}}, 3: {"probabilities": {"concentration": 2}}}
    priors = {"thresholds": {"link": "probit", "variance": 5}, "by_classes": by_classes}
    assert model_of([[0, 0, 0]], BINARY, 2, priors).priors["thresholds"] == {
        "link": "probit",
        "mean": 1,
        "variance": 5,
    }
    assert not model_of([[0, 0, 0]], BINARY, 3, priors).part.prior.on_thresholds


@pytest.mark.parametrize(
    ("sizes", "priors", "message"),
    [
        (BINARY, {"shares": {"concentration": [1, 2, 3]}}, "written for 3 classes, not 2.*by_classes"),
        (BINARY, {"thresholds": {"mean": [[0, 0, 0]], "variance": 1}}, "written for 1 class, not 2"),
        (BINARY, {"thresholds": {"mean": [[0, 0, 0], [0, 0]], "variance": 1}}, "row of 2, but there are 3 binary"),
        (BINARY, {"thresholds": {"mean": {"u1": 0, "u2": 0, "U3": 0}, "variance": 1}}, "did you mean `u3`"),
        (BINARY, {"thresholds": {"mean": {"u1": 0}, "variance": 1}}, "but not u2 and u3"),
        (BINARY, {"thresholds": {"variance": 0}}, "variance: must be at least"),
        (BINARY, {"thresholds": {"variance": 1}} | FLAT, "not both"),
        (MIXED, {"thresholds": {"variance": 1}}, "leaves out u2"),
        ([3, 3, 3], {"thresholds": {"variance": 1}}, "none is binary"),
        (MIXED, {"probabilities": {"concentration": [1, 2]}}, "of u2 has a row of 2, but there are 3 categories"),
        (BINARY, {"probabilities": {"concentration": 0}}, "must be above 0"),
        (BINARY, {"by_classes": {5: {"share": 1}}}, "by_classes.5: share: unknown key"),
        (BINARY, {"from_truth": "weak"}, "needs a known truth"),
    ],
)
def test_priors_that_do_not_fit_are_refused(model_of, sizes, priors, message):
    with pytest.raises(InputError, match=message):
        model_of([[0, 0, 0]], sizes, 2, priors)


def test_a_wrong_class_count_is_refused_before_there_are_data():
    analysis = LcaAnalysis.parse({"priors": {"thresholds": {"mean": {"a": [0, 1]}, "variance": 1}}})
    analysis.check(2)
    with pytest.raises(InputError, match="written for 2 classes, not 3"):
        analysis.check(3)


def population(**values):
    return LcaPopulation.parse({"n": 60_000, "shares": [0.25, 0.75]} | values)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"probabilities": [[0.9, [0.2, 0.3, 0.5]], [0, [0.6, 0.4, 0]]]}, [[0.1, 0.2, 0.5], [1, 0.6, 1]]),
        ({"thresholds": {"values": [[1, [-1, 0.5]], [-2, [0, 2]]]}}, special.expit([[1, -1, 0.5], [-2, 0, 2]])),
        (
            {"thresholds": {"link": "probit", "values": [[1, [-1, 0.5]], [-2, [0, 2]]]}},
            special.ndtr([[1, -1, 0.5], [-2, 0, 2]]),
        ),
    ],
)
def test_answers_have_the_stated_distribution(values, expected):
    data, classes, _ = population(**values, class_sizes="fixed").data_set(1, 1)
    assert np.bincount(classes).tolist() == [15_000, 45_000]
    at_most = [(data.answers[classes == g][:, [0, 1, 1]] <= [0, 0, 1]).mean(axis=0) for g in range(2)]
    np.testing.assert_allclose(at_most, expected, atol=0.015)


def test_answers_go_missing_at_the_stated_rates():
    table = [[0.8] * 3, [0.3] * 3]
    data, classes, _ = population(probabilities=table, missing=[0, 0.1, 0.5]).data_set(1, 1)
    np.testing.assert_allclose((data.answers < 0).mean(axis=0), [0, 0.1, 0.5], atol=0.01)
    data, classes, _ = population(probabilities=table, missing={"rate": 0.2, "first_answer": 1}).data_set(1, 1)
    for first, rate in enumerate([0.2, special.expit(special.logit(0.2) + 1)]):
        gaps = data.answers[data.answers[:, 0] == first] < 0
        np.testing.assert_allclose(gaps.mean(axis=0), [0, rate, rate], atol=0.012)
    data, classes, _ = population(probabilities=table, missing=0.5).data_set(1, 1)
    assert len(classes) == data.persons == pytest.approx(60_000 * 7 / 8, abs=400)


def test_spellings_of_one_population_give_the_same_data():
    plain = population(probabilities=[[0.8, 0.5], [0.3, 0.5]])
    other = population(probabilities=[[[0.2, 0.8], 0.5], [0.3, 0.5]], missing=[0, 0], class_sizes="random")
    np.testing.assert_array_equal(plain.data_set(1, 1).data.answers, other.data_set(1, 1).data.answers)
    assert LcaPopulation.parse(other.canonical()) == plain


def test_the_truth_is_on_the_link_of_the_model(model_of):
    model = model_of([[0, 0]], [2, 2], 2, {"thresholds": {"link": "probit", "variance": 1}})
    truth = population(probabilities=[[0.8, 0.0], [0.3, 1.0]]).truth(model)
    np.testing.assert_allclose(truth[0], [0.25, 0.2, 0.8, 1, 0, special.ndtri(0.2), np.nan])
    assert np.isnan(truth[1, -1])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "either `probabilities` or `thresholds`"),
        ({"probabilities": [[0.5]]}, "one row per class"),
        ({"probabilities": [[0.5], [0.5, 0.5]]}, "same number of items"),
        ({"probabilities": [[0.5], [1.5]]}, "at most 1"),
        ({"probabilities": [[[0.5, 0.4]], [0.5]]}, "sums to 1, not 0.9"),
        ({"probabilities": [[[0.5, 0.4, 0.1]], [0.5]]}, "same number of categories"),
        ({"thresholds": {"values": [[[1, 0]], [[0, 1]]]}}, "rising list"),
        ({"probabilities": [[0.5], [0.5]], "missing": [0.1, 0.1]}, "one per item"),
    ],
)
def test_a_malformed_population_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        population(**values)
