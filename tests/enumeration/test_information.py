import numpy as np
import pytest
from scipy import stats
from simulated import analysis_of, panel, responses

from enumix.enumeration import stages


def at_maximum(data, classes=2, **keys):
    analysis = analysis_of(data, sampler="none", maximum_likelihood={"starts": 20}, **keys)
    return stages.fit_count(data, analysis, classes, 1)


def posterior_sd(data):
    return stages.fit_count(data, analysis_of(data, sampler={}), 2, 1).estimates.sd


@pytest.mark.parametrize("data", [panel(n=2000), responses(n=2000)], ids=["growth", "lca"])
def test_standard_errors_match_the_posterior_in_a_large_sample(data):
    np.testing.assert_allclose(at_maximum(data).estimates.sd, posterior_sd(data), rtol=0.2)


def test_a_maximum_that_is_not_identified_has_none():
    assert np.isnan(at_maximum(responses(([0.15] * 4, [0.85] * 4)), 3).estimates.sd).all()


def test_one_class_has_the_binomial_errors_and_their_delta_method_thresholds():
    solution = at_maximum(
        responses(([0.1, 0.3, 0.5],), (1,), n=5000), 1, priors={"thresholds": {"link": "probit", "variance": 1}}
    )
    _, chance, threshold = np.split(solution.estimates.mean[0], [1, 7])
    binomial = np.sqrt(chance * (1 - chance) / 5000)
    expected = [0, *binomial, *binomial[::2] / stats.norm.pdf(threshold)]
    np.testing.assert_allclose(solution.estimates.sd[0], expected, rtol=0.01)


def test_a_probability_of_zero_has_none_and_spoils_no_other():
    data = responses(([0, 0, *[0.1] * 6], [0.9] * 8), n=1000)
    solution = at_maximum(data)
    errors = solution.estimates.sd
    blank = np.isnan(errors)
    assert {name[:2] for name in np.array(solution.model.parameters)[blank[0]]} == {"u1", "u2"}
    assert blank.sum() == 6
    np.testing.assert_allclose(errors[~blank], posterior_sd(data)[~blank], rtol=0.2)


def test_they_do_not_depend_on_the_priors_even_at_a_singular_covariance():
    data = panel([(0, 0)], [1], n=100, replicate=2, covariance=[[0.25, 0], [0, 0]])
    solution = at_maximum(data, 1)
    assert "singular_covariance" in [flag.kind for flag in solution.flags]
    errors = at_maximum(data, 1, priors={"means": {"variance": 1e-4}}).estimates.sd
    np.testing.assert_allclose(errors, solution.estimates.sd, rtol=0.03, equal_nan=False)
