from math import nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enumix.enumeration.recommendation import Candidate, Caveat, Rule, first_kept, recommend


def counts(*loo, **flags):
    return [
        Candidate(count, {"loo": value}, frozenset(flags.get(f"at_{count}", ())))
        for count, value in enumerate(loo, start=1)
    ]


@pytest.mark.parametrize(
    ("loo", "classes", "strength", "close", "try_more"),
    [
        ((100, 101, 102), 1, "moderate", (), False),
        ((100, 98, 99.5), 1, "weak", (2,), False),
        ((100, 99, 95), 1, "weak", (3,), False),
        ((100, 60, 56), 2, "weak", (3,), False),
        ((100, 60, 55), 3, "weak", (2,), True),
        ((100, 60, 59), 2, "strong", (), False),
        ((100, 95, 96), 2, "weak", (1,), False),
        ((100, 92, 93), 2, "moderate", (), False),
        ((100, 60, 61), 2, "strong", (), False),
        ((100, 60, 30), 3, "strong", (), True),
        ((nan, 60, 61), 2, "weak", (), False),
        ((100,), 1, "none", (), False),
        ((nan, nan), None, "none", (), False),
    ],
)
def test_the_rule(loo, classes, strength, close, try_more):
    found = recommend(counts(*loo))
    assert (found.classes, found.strength, found.close, found.try_more) == (classes, strength, close, try_more)
    assert ("at least" in found.text) == try_more


@pytest.mark.parametrize(
    ("loo", "classes", "unseen"),
    [({3: 60, 4: 61}, 3, "2 classes"), ({1: 60, 3: 61}, 1, "2 classes"), ({2: 60, 4: 61}, 2, "one class or 3 classes")],
)
def test_a_neighbouring_count_that_was_not_tried_weakens_the_answer(loo, classes, unseen):
    found = recommend(Candidate(count, {"loo": value}) for count, value in loo.items())
    assert (found.classes, found.strength) == (classes, "weak")
    assert f"no fit with {unseen} to compare" in found.text


def test_a_count_that_the_data_cannot_identify_is_not_missed():
    assert recommend(counts(100, 60, nan, at_3={"not_identified"})).strength == "strong"
    assert recommend(counts(100, 60, nan)).strength == "weak"


def test_a_calibrated_test_does_not_choose_across_a_gap():
    assert first_kept([Candidate(1, {}, p_values={"bootstrap_lrt": 0.01}), Candidate(3, {})], "bootstrap_lrt") is None


def test_a_doubtful_solution_is_passed_over_and_named():
    found = recommend(counts(100, 60, 30, at_3={"tiny_class"}, at_2={"small_class", "high_pareto_k"}))
    assert (found.classes, found.passed_over, found.try_more) == (2, (3,), False)
    assert "3-class solution scores better by 30.0 but is doubtful: a class is tiny" in found.text
    assert "Every solution is doubtful" in recommend(counts(100, 60, at_1={"unconverged"}, at_2={"unconverged"})).text


def test_without_a_posterior_bic_decides():
    found = recommend(Candidate(count, {"bic": value, "aic": -count}) for count, value in {1: 90, 2: 70, 3: 75}.items())
    assert (found.classes, found.criterion) == (2, "bic")


def test_a_solution_that_fails_a_check_is_never_strong():
    assert recommend(counts(100, 60, 61, at_1={"misfit"})).strength == "strong"
    found = recommend(counts(100, 60, 61, at_2={"misfit"}))
    assert (found.classes, found.strength) == (2, "moderate") and "fails a predictive check" in found.text


@pytest.mark.parametrize(("gains", "strength"), [([0.4] * 100, "strong"), ([40] + [0] * 99, "moderate")])
def test_a_lead_that_rests_on_one_person_is_not_strong(gains, strength):
    pointwise = {1: np.array(gains), 2: np.zeros(100), 3: np.zeros(100)}
    candidates = [
        each._replace(pointwise=pointwise[each.classes], weights=np.ones(100)) for each in counts(100, 60, 61)
    ]
    assert recommend(candidates).strength == strength


def test_a_search_adds_its_model_and_its_caveats():
    found = recommend(counts(100, 60, 61), Rule(), "a floor at 0", [Caveat("Another model disagrees.", "weak")])
    assert found.text.startswith("The data favour 2 classes, with a floor at 0. The evidence is weak: the marginal")
    assert found.sentences[-1] == "Another model disagrees."


def test_a_search_may_charge_more_for_a_class_or_allow_fewer():
    assert [recommend(counts(100, 90), Rule(surcharge)).classes for surcharge in (0, 11)] == [2, 1]
    found = recommend(counts(100, 60, 20), Rule(most=2, doubt="no_peak"))
    assert (found.classes, found.passed_over, found.strength) == (2, (3,), "weak")


@pytest.mark.parametrize(
    ("p_values", "expected"), [((0.4, 0.01), 1), ((0.05, 0.3), 2), ((0.01, 0.01), 3), ((0.01, nan), None)]
)
def test_calibrated_tests_stop_at_the_first_count_kept(p_values, expected):
    candidates = [Candidate(count, {}, p_values={"bootstrap_lrt": p}) for count, p in enumerate((*p_values, nan), 1)]
    assert first_kept(candidates, "bootstrap_lrt") == expected


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.integers(0, 30), min_size=1, max_size=6), st.integers(-1000, 1000))
def test_the_choice_ignores_order_and_level_and_never_exceeds_the_best_count(loo, shift):
    found = recommend(counts(*loo))
    assert recommend(counts(*(value + shift for value in loo))[::-1]) == found
    assert found.classes <= loo.index(min(loo)) + 1


@pytest.mark.parametrize(("added", "classes"), [(3, 2), (8, 2), (9, 1), (41, 1)])
def test_a_class_with_more_parameters_must_gain_more(added, classes):
    candidates = [Candidate(count, {"loo": loo}, parameters=count * added) for count, loo in {1: 100, 2: 95}.items()]
    assert recommend(candidates).classes == classes
