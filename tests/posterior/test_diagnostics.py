import numpy as np
import pytest
from scipy.signal import lfilter

from enumix.posterior.diagnostics import diagnose, scale_reduction


def awkward_chains(chains, draws):
    """Independent, sticky, antithetic, heavy-tailed, tied, shifted and unequally spread quantities."""
    rng = np.random.default_rng(draws)
    noise, number = rng.standard_normal((7, chains, draws)), np.arange(chains)[:, None]
    series = [noise[0], lfilter([1], [1, -0.95], noise[1]), lfilter([1], [1, 0.6], noise[2]), 1 / noise[3]]
    return np.stack([*series, noise[4].round(), noise[5] + number, noise[6] * (1 + 2 * number)], axis=-1)


@pytest.mark.parametrize(("chains", "draws"), [(4, 1000), (2, 501), (3, 40)])
def test_rhat_and_ess_agree_with_arviz(chains, draws):
    oracle = pytest.importorskip("arviz_stats.base").array_stats
    values = awkward_chains(chains, draws)
    found = diagnose(values)
    np.testing.assert_allclose(found.rhat, oracle.rhat(values, chain_axis=0, draw_axis=1), rtol=1e-5)
    np.testing.assert_allclose(found.ess, oracle.ess(values, chain_axis=0, draw_axis=1, method="bulk"), rtol=1e-3)


def test_one_chain_is_judged_by_its_halves():
    noise = np.random.default_rng(0).standard_normal((1, 2000))
    found = diagnose(np.stack([noise, noise + np.linspace(0, 3, 2000), np.ones_like(noise)], axis=-1))
    assert found.rhat[0] < 1.01 and found.rhat[1] > 1.2
    assert found.mcse[0] == pytest.approx(2000**-0.5, rel=0.15)
    assert np.isnan([found.rhat[2], found.ess[2]]).all()


def test_units_change_nothing_and_rounding_noise_is_no_trend():
    values = awkward_chains(2, 1000)
    for changed in (values * 1e-200, -values, values + 1e6):
        np.testing.assert_allclose(diagnose(changed)[:2], diagnose(values)[:2], rtol=2e-3)
    assert np.isnan(diagnose(1.1 + np.spacing(1.1) * values[..., 4]).rhat)


def test_scale_reduction_by_hand():
    draws = np.array([[0.0, 2, 0, 2], [2, 4, 2, 4]])  # W = 1 and B = 2
    assert scale_reduction(draws) == pytest.approx(np.sqrt(3))
    assert scale_reduction(draws.reshape(1, 8)) == pytest.approx(np.sqrt(3))
    assert scale_reduction(np.full((2, 10), 0.1)) == 1
