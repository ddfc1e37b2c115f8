import numpy as np
import pytest

from enumix.posterior.summaries import distinguishability, entropy, mode, quantile


def test_quantiles_and_modes():
    rng = np.random.default_rng(1)
    skewed = np.sort(rng.gamma(4, size=20_000))
    for level in (0, 0.025, 0.5, 1):
        assert quantile(skewed, level) == pytest.approx(np.quantile(skewed, level))
    assert mode(skewed) == pytest.approx(3, abs=0.25)
    assert mode(np.sort(rng.exponential(size=20_000))) < 0.05
    assert mode(np.ones(10)) == 1


def test_entropy_and_twins():
    membership, weights = np.array([[1, 0, 0], [0, 0.5, 0.5]]), np.array([3, 1])
    assert entropy(membership, weights) == pytest.approx(1 - np.log(2) / (4 * np.log(3)))
    index = distinguishability(membership, weights)
    assert index[0, 1] == pytest.approx(100) and index[2, 1] == pytest.approx(0, abs=1e-9)
