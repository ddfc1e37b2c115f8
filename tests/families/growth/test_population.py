"""Each generator against its moments, the canonical form, and the refusals."""

import hashlib
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from enumix.errors import InputError
from enumix.families.growth.generators import root
from enumix.families.growth.population import GrowthPopulation
from enumix.families.growth.spec import GrowthAnalysis
from enumix.families.growth.truth import true_terms

LARGE = 100_000
PAPER = {
    "family": "growth",
    "n": 300,
    "shares": [0.25, 0.75],
    "times": [0, 1, 2, 3],
    "means": [[1.5, 0.5], [1, 0]],
    "covariance": [[0.25, 0], [0, 0.04]],
    "residual_variance": 0.2,
}
NOISE = {"n": LARGE, "shares": [1], "means": [[0, 0]], "covariance": 0, "residual_variance": 1}
LINE = np.vander(np.arange(4.0), 2, increasing=True)
APART = np.abs(np.subtract.outer(np.arange(4), np.arange(4)))


def population(**changes):
    return GrowthPopulation.parse(PAPER | changes, "population")


def wide(**changes):
    """(persons, occasions) with NaN for what is not seen, and the true classes."""
    source = population(**changes)
    data, classes, _ = source.data_set(1, 1)
    outcomes = np.full((source.n, source.occasions), np.nan)
    outcomes[data.person, data.occasion] = data.outcome
    return outcomes, classes


def assert_mean(values, expected):
    error = values.std(axis=0) / math.sqrt(len(values))
    assert (np.abs(values.mean(axis=0) - expected) <= 4.5 * error + 1e-12).all()


def assert_moments(outcomes, mean, covariance):
    centred = outcomes - mean
    assert_mean(centred, 0)
    assert_mean(centred[:, :, None] * centred[:, None, :], covariance)


def test_each_class_has_its_own_share_mean_and_covariance():
    covariances = [[[0.25, -0.05], [-0.05, 0.04]], [[0.5]]]
    outcomes, classes = wide(n=LARGE, covariance=covariances, residual_variance=[0.2, 0.6])
    assert_mean(classes == 0, 0.25)
    assert_moments(outcomes[classes == 0], LINE @ [1.5, 0.5], LINE @ covariances[0] @ LINE.T + 0.2 * np.eye(4))
    assert_moments(outcomes[classes == 1], np.ones(4), 0.5 + 0.6 * np.eye(4))


def test_a_singular_covariance():
    covariance = [[0.25, 0.1], [0.1, 0.04]]
    outcomes, _ = wide(**NOISE | {"covariance": covariance})
    assert_moments(outcomes, 0, LINE @ covariance @ LINE.T + np.eye(4))


@pytest.mark.parametrize(
    ("curve", "mean"),
    [
        ({"means": [[2]]}, [2, 2, 2, 2]),
        ({"means": [[1, 0, 0.5, -0.1]]}, [1, 1.4, 2.2, 2.8]),
        ({"means": [[1, 2, -1]], "knots": [1]}, [1, 3, 2, 1]),
        ({"means": [[1, 2]], "loadings": [[1, 0], [1, 0.7], [1, 0.9], [1, 1]], "times": []}, [1, 2.4, 2.8, 3]),
    ],
)
def test_curves(curve, mean):
    assert_moments(wide(**NOISE | curve)[0], np.array(mean), np.eye(4))


@pytest.mark.parametrize(
    ("residuals", "law"),
    [
        ({}, stats.norm()),
        ({"residuals": "student_t", "df": 5}, stats.t(5, scale=math.sqrt(3 / 5))),
        ({"residuals": "laplace"}, stats.laplace(scale=math.sqrt(0.5))),
        ({"residuals": "lognormal"}, stats.lognorm(1, -1 / math.sqrt(math.e - 1), 1 / math.sqrt(math.e**2 - math.e))),
    ],
)
def test_residuals_follow_their_law_with_the_stated_variance(residuals, law):
    assert law.stats() == pytest.approx((0, 1))
    outcomes, _ = wide(**NOISE | residuals | {"residual_variance": 4})
    assert stats.kstest(outcomes[:, 2] / 2, law.cdf).pvalue > 0.001


def test_a_persons_t_residuals_share_one_scale():
    outcomes, _ = wide(**NOISE | {"residuals": "student_t", "df": 5})
    assert stats.kstest((outcomes**2).mean(axis=1) * 5 / 3, stats.f(4, 5).cdf).pvalue > 0.001


@pytest.mark.parametrize("residuals", ["normal", "laplace"])
@pytest.mark.parametrize(
    ("form", "matrix"), [({"ar1": 0.4}, 0.4**APART), ({"exchangeable": -0.25}, np.where(APART, -0.25, 1))]
)
def test_correlated_residuals_with_a_variance_per_occasion(form, matrix, residuals):
    variances = [1, 1.5, 2, 3]
    changes = {"residual_correlation": form, "residual_variance": {"by_time": variances}, "residuals": residuals}
    assert_moments(wide(**NOISE | changes)[0], 0, matrix * np.sqrt(np.outer(variances, variances)))


def test_a_class_by_time_table_of_variances():
    table = [[1, 2, 3, 4], [2, 1, 1, 0.5]]
    outcomes, classes = wide(n=LARGE, means=[[0, 0], [0, 0]], covariance=0, residual_variance=table)
    for label, variances in enumerate(table):
        assert_moments(outcomes[classes == label], 0, np.diag(variances))


def test_outliers_move_one_occasion_up_in_residual_sds():
    outcomes, _ = wide(**NOISE | {"residual_variance": 4, "outliers": {"share": 0.1, "shifts": [20, 40]}})
    shifts = 20 * np.round(outcomes / 2 / 20)
    assert (shifts != 0).sum(axis=1).max() == 1
    assert_mean(shifts == 20, 0.1 / 8)
    assert_mean(shifts == 40, 0.1 / 8)


def test_dropout_is_for_good_and_follows_the_class():
    outcomes, classes = wide(n=LARGE, dropout=[0.3, 0])
    seen = ~np.isnan(outcomes)
    assert (seen[:, 1:] <= seen[:, :-1]).all()
    assert_mean(seen[classes == 0], 0.7 ** np.arange(4))
    assert seen[classes == 1].all()


def test_dropout_follows_the_last_outcome_seen():
    outcomes, _ = wide(n=LARGE, dropout={"rate": 0.2, "last_outcome": 1.5, "centre": 1})
    present = ~np.isnan(outcomes[:, :-1])
    last, left = outcomes[:, :-1][present], np.isnan(outcomes[:, 1:])[present]
    surprise = left - special.expit(special.logit(0.2) + 1.5 * (last - 1))
    assert_mean(np.column_stack([surprise, surprise * last]), 0)


def test_outcomes_follow_the_jittered_times():
    data = population(**NOISE | {"means": [[0, 10]], "time_jitter": 0.3}).data_set(1, 1).data
    assert stats.kstest(data.time - data.occasion, stats.uniform(-0.3, 0.6).cdf).pvalue > 0.001
    assert_mean((data.outcome - 10 * data.time) ** 2, 1)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=6), st.integers(60, 999))
def test_fixed_sizes_sum_to_n_and_round_the_shares(weights, n):
    shares = np.array(weights) / sum(weights)
    source = population(n=n, shares=shares.tolist(), means=[[0, 0]] * len(shares), class_sizes="fixed")
    sizes = np.bincount(source.data_set(1, 1).classes)
    assert sizes.sum() == n
    assert np.abs(sizes - n * shares).max() < 1


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.lists(st.integers(-3, 3), min_size=2, max_size=2), min_size=1, max_size=5))
def test_root_factors_singular_matrices(rows):
    covariance = np.array(rows) @ np.array(rows).T / 7
    np.testing.assert_allclose(root(covariance) @ root(covariance).T, covariance, atol=1e-12)


def fingerprint(source, seed=2021, replicate=1):
    data, classes, _ = source.data_set(seed, replicate)
    return hashlib.sha256(data.outcome.astype("<f8").tobytes() + classes.astype("<i8").tobytes()).hexdigest()[:12]


@pytest.mark.parametrize(
    ("n", "intercept", "share", "expected"),
    [
        (300, 2, 0.25, "bd719633b660"),
        (300, 2, 0.5, "2752543ba516"),
        (300, 1.5, 0.25, "1a3d1d8c7046"),
        (300, 1.5, 0.5, "fe094c04ced0"),
        (500, 2, 0.25, "7a725801996d"),
        (500, 2, 0.5, "128d94b481fb"),
        (500, 1.5, 0.25, "fdc88ba65307"),
        (500, 1.5, 0.5, "b10bb5390bd2"),
    ],
)
def test_the_papers_data_sets_never_change(n, intercept, share, expected):
    assert fingerprint(population(n=n, means=[[intercept, 0.5], [1, 0]], shares=[share, 1 - share])) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"times": [-0.0, 1.0, 2.0, 3.0], "class_sizes": "random", "residuals": "normal", "time_jitter": 0}),
        ({}, {"covariance": [PAPER["covariance"]] * 2, "residual_variance": [0.2, 0.2]}),
        ({}, {"residual_variance": {"by_time": [0.2] * 4}}),
        ({}, {"outliers": {"share": 0}, "dropout": 0, "residual_correlation": {"ar1": 0}}),
        ({"covariance": 0}, {"covariance": [[0, 0], [0, 0]]}),
        ({"covariance": [0, [[1]]]}, {"covariance": [[[0]], [[1, 0], [0, 0]]]}),
        ({"dropout": 0.1}, {"dropout": {"rate": [0.1, 0.1], "centre": 3}}),
        ({"outliers": {"share": 0.1}}, {"outliers": {"share": 0.1, "shifts": [10, 5, 8]}}),
        ({"residual_variance": {"by_time": [1, 2, 3, 4]}}, {"residual_variance": [[1, 2, 3, 4]] * 2}),
    ],
)
def test_spellings_of_one_population_give_one_data_set(one, other):
    again = GrowthPopulation.parse(population(**other).canonical())
    assert fingerprint(population(**one)) == fingerprint(population(**other)) == fingerprint(again)


def test_seed_replicate_and_values_each_change_the_data():
    prints = [fingerprint(population(), 1, 12), fingerprint(population(), 11, 2), fingerprint(population(), 1, 2)]
    assert len({*prints, fingerprint(population(residual_variance=0.3), 1, 2)}) == 4


def test_mahalanobis_distances():
    assert round(population().mahalanobis(), 1) == 2.7
    assert round(population(means=[[2, 0.5], [1, 0]]).mahalanobis(), 1) == 3.2
    assert population(shares=[0.2, 0.3, 0.5], means=[[0, 0], [5, 0], [4, 0]]).mahalanobis() == pytest.approx(2)
    assert population(covariance=[[[1]], [[7]]], means=[[0, 1], [3, 1]]).mahalanobis() == pytest.approx(1.5)
    assert population(covariance=[[1]]).mahalanobis() == math.inf
    assert population(**NOISE).mahalanobis() is None


def test_truth_is_in_the_terms_of_the_analysis():
    assert true_terms(population(), GrowthAnalysis(degree=2)).means[:, 2].tolist() == [0, 0]
    piecewise = true_terms(population(), GrowthAnalysis(knots=[1]))
    assert piecewise.means[:, 2] == pytest.approx([0.5, 0])
    assert piecewise.covariances[:, 1, 2] == pytest.approx([0.04, 0.04])
    assert true_terms(population(knots=[1], means=[[1, 1, 0], [0, 0, 0]]), GrowthAnalysis()) is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"shares": [0.25, 0.7]}, "shares.*sum to 1.*0.95"),
        ({"covariance": [[0.25, 0.2], [0.2, 0.04]]}, "covariance has a negative eigenvalue"),
        ({"covariance": [[1e9, 0], [0, -1e-6]]}, "negative eigenvalue"),
        ({"covariance": [0, [[0, 0.1], [0.1, 1]]]}, "covariance of class 2 has a negative eigenvalue"),
        ({"covariance": [[0.25, 0], [0.04]]}, "covariance is ragged"),
        ({"covariance": [[0.25, 0.01], [0, 0.04]]}, "not symmetric"),
        ({"covariance": [0.25, 0.04]}, "must be 0 or a matrix"),
        ({"covariance": np.eye(3).tolist()}, "only 2 terms"),
        ({"means": [[1, 0], [1]]}, "means is ragged"),
        ({"means": [[1, 0]]}, "means needs one entry per class"),
        ({"means": [[], []]}, "means has 0 numbers"),
        ({"means": [[0] * 5] * 2}, "means has 5 numbers"),
        ({"knots": [1]}, "intercept, slope, slope2"),
        ({"knots": [3], "means": [[0] * 3] * 2}, "knots must lie between"),
        ({"loadings": [[1, 0], [1, 1]]}, "2 rows for 4 times"),
        ({"times": [0, 2, 1, 3]}, "times must rise"),
        ({"residual_variance": [1, 2, 3, 4]}, "one entry per class.*by_time"),
        ({"residual_variance": [[1, 2, 3, 4], [1, 2]]}, "each of the 4 occasions"),
        ({"residual_variance": 0}, "above 0"),
        ({"residuals": "student_t"}, "df"),
        ({"residual_correlation": {"exchangeable": -0.4}}, "cannot all correlate"),
        ({"dropout": [0.1] * 3}, "dropout needs one entry per class"),
        ({"n": 2, "shares": [0.1, 0.9], "class_sizes": "fixed"}, "leaves a class empty"),
        ({"n": 1_000_000, "times": list(range(30))}, "limit"),
    ],
)
def test_refusals_name_the_cause_in_one_line(changes, message):
    with pytest.raises(InputError, match=message) as refusal:
        population(**changes)
    assert "\n" not in str(refusal.value)


def test_a_population_imports_nothing_heavy():
    code = (
        "import sys, enumix.families.growth.population;sys.exit(bool({'numba', 'pandas', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
