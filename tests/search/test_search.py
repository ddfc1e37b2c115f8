"""The default answer on data as they really are."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats
from simulated import SHORT, analysis_of, model_of, panel, responses

import enumix
from enumix.enumeration import frames
from enumix.enumeration.maximum import find_maximum
from enumix.enumeration.run import enumerate_classes
from enumix.families.growth import rivals
from enumix.families.rivals import Top
from enumix.search import distances, skew
from enumix.search.run import search

FAULTS = Path(__file__).parents[1] / "fixtures" / "faults"
QUICK = {"maximum_likelihood": {"starts": 10}, "search": True}


def searched(data, classes=(1, 2, 3), cores=1, **keys):
    return search(data, analysis_of(data, **QUICK | keys), classes, 1, cores)


def one_class(change=lambda outcome: outcome, n=400):
    data = panel([(0, 0.2)], [1], n=n)
    return replace(data, outcome=change(data.outcome))


def fit(name, **keys):
    return enumix.fit(FAULTS / name, classes="1-3", sampler=SHORT, starts=10, cores=1, progress=False, **keys)


def test_a_floor_is_no_class():
    result = fit("floor_one_class.csv", outcome="y1-y4", times=[0, 1, 2, 3])
    assert (result.recommended, result.analysis.floor, result.stated.recommended) == (1, 0, 3)
    assert "with a floor at 0, where" in result.recommendation
    assert "Ignoring the floor would suggest 3 or more." in result.recommendation
    rows = pd.DataFrame(result.enumeration.search.rows)
    assert rows.query("chosen")[["model", "classes"]].to_numpy().tolist() == [["floor at 0, whole numbers", 1]]
    assert set(rows.query("measure == 'density'").model) == {"as stated"}


def test_twin_items_are_no_class():
    result = fit("twin_items.csv", items="u1-u6")
    ((first, second),) = result.analysis.dependent
    assert result.recommended == 1 and f"{first} and {second}" in result.recommendation


@pytest.mark.parametrize("data", [panel(n=400), responses()], ids=["growth", "lca"])
def test_textbook_classes_keep_the_stated_model_and_its_numbers(data):
    found = searched(data)
    assert (found.recommendation.classes, found.search.model, found.stated) == (2, "as stated", None)
    alone = enumerate_classes(data, analysis_of(data, **QUICK), (1, 2, 3), 1)
    assert frames.criteria_table(found.solutions).equals(frames.criteria_table(alone.solutions))


def test_a_log_scale_is_no_class_on_any_number_of_cores():
    found, again = (searched(one_class(np.exp), cores=cores, sampler="none") for cores in (1, 2))
    assert (found.recommendation.classes, found.analysis.transform) == (1, True)
    assert found.stated.solutions[2].marginal["bic"] < found.stated.solutions[1].marginal["bic"]
    assert found.search == again.search


@pytest.mark.parametrize("means", [[(0, 0.2)], [(0, 0.2), (3, 0.2)]])
def test_persons_who_vary_more_than_others_are_no_class(means):
    exact = panel(means, [1 / len(means)] * len(means), n=600, residual_variance=1e-6)
    rng = np.random.default_rng(1)
    noise = 0.45 * np.exp(rng.normal(0, 0.4, exact.persons))[exact.person] * rng.standard_normal(exact.observations)
    found = searched(replace(exact, outcome=exact.outcome + noise), [1, 2, 3, 4], sampler="none", robust_fallback=False)
    assert found.recommendation.classes == len(means)
    best = min(found.search.rows, key=lambda row: row.value)
    assert "variances by class" in best.model and best.classes > len(means) and not best.eligible


def test_a_bend_in_the_mean_is_no_class():
    data = panel([(0, 1), (3, 1.5)], n=400)
    found = searched(replace(data, outcome=data.outcome + 2 * np.sqrt(data.time)), [1, 2, 3, 4], sampler="none")
    assert (found.recommendation.classes, found.analysis.loadings) == (2, "free")


def test_a_tail_that_the_fitted_shape_lacks_is_no_class():
    exact = panel([(0, 0.2)], [1], n=600, residual_variance=1e-6, covariance=[[1, 0], [0, 0.09]])
    noise = 0.7 * np.exp(0.25 * exact.outcome) * np.random.default_rng(1).standard_normal(exact.observations)
    found = searched(replace(exact, outcome=exact.outcome + noise), sampler="none")
    assert (found.recommendation.classes, found.recommendation.rule.most, found.analysis.transform) == (1, 1, True)


@pytest.mark.parametrize("classes", [1, 2])
def test_piles_in_profiles_are_no_classes(classes):
    rng = np.random.default_rng(classes)
    second = (rng.random(500) < 0.35) * (classes == 2)
    scores = 0.7 * (rng.standard_normal((500, 1)) + rng.standard_normal((500, 4))) + np.outer(second, [1.5, -1.5] * 2)
    frame = pd.DataFrame(scores.clip(-0.7), columns=list("abcd")).mask(rng.random((500, 4)) < 0.03)
    result = enumix.fit(frame, indicators="a-d", classes="1-4", sampler="none", starts=10, cores=1, progress=False)
    assert (result.recommended, result.enumeration.recommendation.rule.doubt) == (classes, "by_piles")


@pytest.mark.parametrize("classes", [1, 2])
@pytest.mark.parametrize("stated", [{}, {"residuals": "laplace"}], ids=["t", "laplace"])
def test_skewed_effects_beside_heavy_tailed_residuals_are_no_class(classes, stated):
    exact = panel([(0, 0.2), (0, 1.7)][:classes], [1 / classes] * classes, n=800, residual_variance=1e-6)
    rng = np.random.default_rng(classes)
    noise = rng.laplace(0, 0.3, exact.observations) if stated else 0.3 * rng.standard_t(4, exact.observations)
    outcome = exact.outcome + rng.exponential(size=exact.persons)[exact.person] + noise
    found = searched(replace(exact, outcome=outcome), [1, 2, 3, 4], sampler="none", **stated)
    assert (found.recommendation.classes, found.recommendation.rule.doubt) == (classes, "by_skew")


@pytest.mark.parametrize("residuals", ["student_t", "laplace"])
def test_the_copy_with_normal_residuals_follows_the_normal_model(residuals):
    model = model_of(panel([(0, 0.2)], [1], n=6000), 1, residuals=residuals)
    rng, stated = np.random.default_rng(0), {"intercept_variance": 1, "slope_variance": 0.1, "residual_variance": 0.5}
    theta = model.with_values(model.start(rng), stated | {"df": 4} if residuals == "student_t" else stated)
    top = Top(model.with_data(model.simulate(theta, rng).data), theta, 0.0)
    copy = skew.with_normal_residuals(top, rng).outcome.reshape(-1, 4)
    bends = np.diff(copy[:, :3], 2).ravel() / 6**0.5  # which no straight line touches
    assert stats.kstest(bends, stats.norm(0, 0.5 if residuals == "student_t" else 0.5**0.5).cdf).pvalue > 0.001
    assert np.var(copy[:, 0]) - np.var(bends) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("skewed", "classes"), [(True, 1), (True, 2), (False, 2)])
def test_a_skewed_factor_behind_profiles_is_no_class(skewed, classes):
    rng = np.random.default_rng(classes)
    second = (rng.random(600) < 0.35) * (classes == 2)
    factor = (rng.gamma(2, size=(600, 1)) - 2) / 2**0.5 if skewed else rng.standard_normal((600, 1))
    scores = 0.7 * (factor + rng.standard_normal((600, 5))) + np.outer(second, [1.2, -1.2] * 2 + [1] if skewed else 2.5)
    frame = pd.DataFrame(scores, columns=list("abcde")).mask(rng.random((600, 5)) < 0.03)
    result = enumix.fit(frame, indicators="a-e", classes="1-4", sampler="none", starts=10, cores=1, progress=False)
    assert (result.recommended, result.enumeration.recommendation.rule.doubt) == (classes, "by_skew" * skewed)


def test_one_wild_value_is_named_and_not_transformed_away():
    data = panel(n=200)
    found = searched(replace(data, outcome=np.r_[5000, data.outcome[1:]]), [1, 2], sampler="none")
    assert (found.analysis.residuals, found.analysis.transform) == ("student_t", False)


@settings(derandomize=True, max_examples=60)
@given(st.floats(0.5, 6), st.floats(0.02, 0.98))
def test_peaks_are_those_of_the_mixture_density(distance, share):
    grid = np.linspace(-3, 9, 20_000)
    rising = np.diff(share * np.exp(-(grid**2) / 2) + (1 - share) * np.exp(-((grid - distance) ** 2) / 2)) > 0
    assume(abs(distance - 2) > 0.01)
    squared = distance**2 * (1 - np.eye(2))
    assert distances.peaks(squared, np.array([share, 1 - share])) == (rising[:-1] & ~rising[1:]).sum()


def test_the_distance_between_classes_is_that_of_mahalanobis():
    data = panel([(0, 0), (1, 0.3)], n=4000)
    model = model_of(data, 2)
    top = Top(model, *model.maximise(find_maximum(model, 1, 10).theta, polish=True))
    first, second = (dict(zip(model.parameters, row, strict=True)) for row in model.report(top.theta))
    design = np.column_stack([np.ones(4), np.arange(4)])
    both = first["intercept_slope_covariance"]
    effects = [[first["intercept_variance"], both], [both, first["slope_variance"]]]
    covariance = design @ effects @ design.T + first["residual_variance"] * np.eye(4)
    gap = design @ [first[name] - second[name] for name in ("intercept", "slope")]
    assert distances.squared_distances(top)[0, 1] == pytest.approx(gap @ np.linalg.solve(covariance, gap), rel=0.01)


def test_outliers_bring_in_the_t_model_as_if_it_had_been_asked_for():
    data = panel([(0, 0)], [1], n=300, outliers={"share": 0.1, "shifts": [5, 8, 10]})
    found = searched(data, [1, 2], search=None, robust_fallback=True)
    assert {row.model for row in found.search.rows} == {"as stated", "t residuals"}
    asked = enumerate_classes(data, analysis_of(data, **QUICK, residuals="student_t"), [1, 2], 1)
    assert found.recommendation.classes == 1
    assert frames.criteria_table(found.solutions).equals(frames.criteria_table(asked.solutions))
    without = searched(data, [1, 2], robust_fallback=False, sampler="none")
    assert not any("t residuals" in row.model for row in without.search.rows)


@pytest.mark.parametrize(
    ("change", "keys", "words"),
    [
        (lambda y: y, {"random_effects": []}, "because you stated `random_effects`"),
        (np.exp, {"transform": False, "effects": "normal"}, "because you stated `transform`"),
        (np.exp, {"priors": {"means": {"variance": 100}}}, "because your priors are on the outcome's own scale"),
        (lambda y: y.clip(0), {"floor": False}, "because you stated `floor`"),
    ],
)
def test_what_is_stated_is_held_and_a_far_better_rival_is_named(change, keys, words):
    data = one_class(change)
    found, stated = searched(data, sampler="none", **keys), analysis_of(data, **keys)
    assert all(getattr(found.analysis, key) == getattr(stated, key) for key in keys)
    assert words in found.recommendation.text and found.recommendation.strength != "strong"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda y: y, [[]]),
        (lambda y: (10 * y).round(), [[]]),
        (lambda y: y.round(1), [[]]),
        (lambda y: y.clip(0, 1.5), [["floor at 0", "ceiling at 1.5"]]),
        (lambda y: 1.0 * (y > 0.3), [["binary"]]),
        (lambda y: np.digitize(y, [0, 0.5, 1]) / 2, [["ordinal"]]),
    ],
)
def test_the_kind_of_outcome_is_read_from_its_values(change, expected):
    data = one_class(change)
    assert [[each.label for each in base] for base in rivals.bases(data, analysis_of(data))] == expected


def test_every_way_of_scoring_counts_gives_probabilities():
    data = one_class(lambda y: 1.0 * np.random.default_rng(0).poisson(np.exp(y)), n=300)
    found = searched(data, [1, 2], sampler="none")
    assert (found.recommendation.classes, found.analysis.outcome_type) == (
        1,
        "negative_binomial",
    )  # y has its own noise
    assert {row.measure for row in found.search.rows if row.model != "as stated"} == {"probability"}


def test_predictors_are_added_after_the_count_is_chosen():
    data = responses(predictors={"age": {"logits": [0, 1]}}, n=600)
    found = searched(data, predictors=["age"])
    assert found.recommendation.classes == 2 and "chosen without the predictors" in found.recommendation.text
    solution = found.recommended
    assert solution.estimates.mean[1, solution.model.parameters.index("logit~age")] == pytest.approx(1, abs=0.35)
    assert "classes_shift" not in {flag.kind for flag in solution.flags}
