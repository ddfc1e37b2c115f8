"""Each prior's density and draws against SciPy's distributions, and against one another."""

import numpy as np
import pytest
from scipy import stats

from enumix.priors import blocks
from enumix.priors.covariance import HalfT, InverseWishart
from enumix.priors.normal import Normal
from enumix.priors.variance import InverseGamma

SCALE = np.array([[2.0, 0.5, 0], [0.5, 1, -0.2], [0, -0.2, 0.7]])
ROOT = np.linalg.cholesky(SCALE)[None]


@pytest.mark.parametrize(
    ("prior", "reference"),
    [
        (Normal(np.ones((1, 3)), ROOT), stats.multivariate_normal(np.ones(3), SCALE)),
        (InverseWishart(np.array([30.0]), ROOT), stats.invwishart(30, SCALE)),
        (InverseGamma(np.array([20.0]), np.array([3.0])), stats.invgamma(20, scale=3)),
    ],
)
def test_density_draws_and_matching_agree_with_scipy(prior, reference):
    draws = prior.draw(np.random.default_rng(0), 40_000)
    gaps = prior.log_density(draws[:5])[:, 0] - [reference.logpdf(draw[0]) for draw in draws[:5]]
    assert np.ptp(gaps) < 1e-9
    matched = type(prior).matching(draws, 1.0).plain()
    for key, value in prior.plain().items():
        np.testing.assert_allclose(matched[key], value, rtol=0.05, atol=0.03)


@pytest.mark.parametrize(
    ("stated", "deviate", "shape"),
    [
        ({"distribution": "huang_wand"}, stats.t(2), 1),
        ({"distribution": "half_t", "lkj": 2}, stats.t(3), 2.5),
        ({"distribution": "half_normal"}, stats.norm, 1.5),
        ({"distribution": "half_cauchy", "lkj": 0.5}, stats.cauchy, 1),
    ],
)
def test_half_t_priors_have_the_stated_margins_and_density(stated, deviate, shape):
    prior = HalfT.stated(blocks.HalfT(scale=[2, 1, 0.5], **stated), 1, 3, "covariance")
    draws = prior.draw(np.random.default_rng(1), 20_000)
    spread = np.sqrt(np.linalg.diagonal(draws[:, 0]))
    assert stats.kstest(2 * deviate.cdf(spread[:, 2] / 0.5) - 1, "uniform").pvalue > 0.001
    assert (
        stats.kstest((draws[:, 0, 0, 2] / spread[:, 0] / spread[:, 2] + 1) / 2, "beta", (shape, shape)).pvalue > 0.001
    )
    # Stein's identity for a stretch of one term, which has the Jacobian factor^(d + 1): the score has mean 0.
    stretch = np.outer(*2 * [np.exp([0, 1e-6, 0])])
    score = (prior.log_density(draws * stretch) - prior.log_density(draws / stretch)) / 2e-6 + 4
    assert abs(np.median(score.reshape(20, -1).mean(axis=1))) < 0.08
    assert HalfT.stated(blocks.HalfT(**prior.plain()), 1, 3, "covariance").plain() == prior.plain()
