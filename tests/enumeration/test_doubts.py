"""Each reason to doubt a solution is given where it holds, and not elsewhere."""

from dataclasses import replace

import numpy as np
import pytest
from simulated import SHORT, analysis_of, model_of, panel, responses

from enumix.enumeration import doubts, stages
from enumix.enumeration.estimates import classify
from enumix.enumeration.maximum import find_maximum
from enumix.families.growth.model import GrowthModel
from enumix.sampling.fit import Rival


def fitted(data, classes, **keys):
    return stages.fit_count(data, analysis_of(data, **keys), classes, seed=1)


def kinds(flags):
    return [flag.kind for flag in flags]


@pytest.fixture(scope="module")
def sound():
    return fitted(panel(), 2, sampler=SHORT | {"thin": 3}, maximum_likelihood={"starts": 20})


def test_a_sound_solution_has_no_flag(sound):
    assert stages.with_checks(stages.with_criteria(sound)).flags == ()


@pytest.mark.parametrize(
    ("changes", "expected", "words"),
    [
        ({"converged": False, "rhat": 1.4}, ["unconverged"], "R-hat of the overall fit is 1.40 at attempt 1"),
        ({"converged": False, "psr": 1.2}, ["unconverged"], "PSR is still 1.200"),
        ({"converged": False, "rivals": (Rival(9, (0.6, 0.4), 1),)}, ["unconverged", "rival_modes"], "different modes"),
        ({"rivals": (Rival(9, (0.6, 0.4), 1),)}, ["rival_modes"], "0.60, 0.40 with a mean deviance 9.0 higher"),
        ({"divergences": 3}, ["divergences"], "3 draws"),
    ],
)
def test_trouble_with_the_chains_is_explained(sound, changes, expected, words):
    flags = list(doubts.sampling_flags(sound.model, replace(sound.fit, **changes), sound.estimates))
    assert kinds(flags) == expected and words in flags[0].message


@pytest.mark.parametrize(
    ("diagnostic", "value", "kind"), [("rhat", 1.2, "unstable_classes"), ("ess", 50, "few_effective_draws")]
)
def test_the_parameter_that_mixes_worst_is_named(sound, diagnostic, value, kind):
    values = getattr(sound.estimates, diagnostic).copy()
    values[1, sound.model.parameters.index("slope")] = value
    (flag,) = doubts.sampling_flags(sound.model, sound.fit, sound.estimates._replace(**{diagnostic: values}))
    assert flag.kind == kind and "slope in class 2" in flag.message


@pytest.mark.parametrize(
    ("members", "persons", "expected"),
    [(9, 400, ["tiny_class"]), (11, 400, ["small_class"]), (21, 400, []), (3, 40, ["tiny_class"]), (5, 40, [])],
)
def test_a_class_is_judged_by_its_size_and_its_share(members, persons, expected):
    data = panel([(0, 0), (9, 0)], (1 - members / persons, members / persons), persons, class_sizes="fixed")
    solution = fitted(data, 2, sampler="none")
    assert kinds(doubts.class_flags(solution.model, solution.classification)) == expected


@pytest.mark.parametrize(("share", "expected"), [(0.5, ["twin_classes"]), (0.01, ["empty_class"])])
def test_a_copy_of_a_class_is_its_twin_or_is_empty(share, expected):
    model = model_of(panel([(0, 0)], [1]), 2)
    theta = np.tile(find_maximum(model_of(model.data, 1), 1, 2).theta, (2, 1))
    theta[:, 0] = 1 - share, share
    theta[1, 1] += 0.01  # so that equal shares do not tie
    assert kinds(doubts.class_flags(model, classify(model, model.membership(theta[None])))) == expected


def test_a_maximum_that_one_start_reached_is_not_trusted():
    solution = fitted(panel(), 2, sampler="none", maximum_likelihood={"starts": 1})
    assert "maximum_not_replicated" in kinds(solution.flags) and solution.verdict == "maximum found only once"


def test_climbs_that_all_collapse_cost_the_maximum_and_not_the_posterior(monkeypatch):
    monkeypatch.setattr(GrowthModel, "maximise", lambda _, theta, polish: (theta, -np.inf))
    solution = stages.with_criteria(fitted(panel(), 2, maximum_likelihood=True))
    assert "no_maximum" in kinds(solution.flags)
    assert "loo" in solution.marginal and "bic" not in solution.marginal
    assert "without variance" in fitted(panel(), 2, sampler="none").failure


def test_a_count_whose_successor_is_not_identified_is_not_tested():
    solution = stages.with_tests(fitted(responses(([0.15] * 3, [0.85] * 3)), 2, sampler="none", bootstrap=19))
    assert solution.tests == () and "not_tested" in kinds(solution.flags)


@pytest.mark.parametrize(
    ("data", "kind", "words"),
    [
        (panel([(0, 0, 0.5)], [1]), "misfit", "mean curve"),
        (panel([(0, 0)], [1], residual_variance={"by_time": [3, 0.2, 0.2, 0.2]}), "misfit", "spread over time"),
        (panel([(0, 0)], [1], residuals="lognormal"), "misfit", "residual kurtosis"),
        (responses(), "misfit", "item pairs"),
    ],
    ids=["bent_curve", "unequal_variances", "skewed_residuals", "class_too_few"],
)
def test_a_predictive_check_names_what_the_model_misses(data, kind, words):
    flags = stages.with_checks(fitted(data, 1)).flags
    assert words in {flag.kind: flag.message for flag in flags}[kind]


def test_a_maximum_below_the_posterior_is_not_reported():
    data = panel()
    floored = replace(data, outcome=np.where(data.person % 3, data.outcome + 3, 0))
    solution = fitted(floored, 2, class_specific=["covariance", "residual_variance"], maximum_likelihood=True)
    assert "no_maximum" in kinds(solution.flags) and "bic" not in solution.marginal
