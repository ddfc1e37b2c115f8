import numpy as np
import pytest
from scipy import stats

from enumix.numerics import variates
from enumix.numerics.functions import double, exp, log, rough_exp
from enumix.numerics.jit import jit
from enumix.numerics.lanes import as_lanes, lane, largest, mask_bits, scratch, total, where
from enumix.numerics.matrices import cholesky


@jit
def exp_and_log(values, exps, logs):
    for k in range(len(as_lanes(values))):
        as_lanes(exps)[k] = exp(as_lanes(values)[k])
        as_lanes(logs)[k] = log(as_lanes(values)[k])


@pytest.mark.parametrize(("dtype", "reach"), [(np.float32, 85), (np.float64, 700)])
def test_exp_and_log_match_numpy(dtype, reach):
    rng = np.random.default_rng(0)
    edges = [0, 1, np.inf, np.nan]
    for which, values in enumerate([rng.uniform(-reach, reach, 1596), np.exp(rng.uniform(-reach, reach, 1596))]):
        values = np.append(values, edges).astype(dtype)
        results = np.empty((2, len(values)), dtype)
        exp_and_log(values, *results)
        with np.errstate(divide="ignore"):
            expected = (np.exp, np.log)[which](values.astype(float))
        np.testing.assert_allclose(results[which], expected, rtol=4 * np.finfo(dtype).eps)


def test_the_rough_exponential_is_as_close_as_it_says():
    @jit
    def apply(values):
        for k in range(len(as_lanes(values))):
            as_lanes(values)[k] = rough_exp(as_lanes(values)[k])

    values = np.linspace(-90, 80, 16_000, dtype=np.float32)
    expected = np.exp(values.astype(float).clip(-60))
    apply(values)
    np.testing.assert_allclose(values, expected, rtol=1e-5)


def test_reductions_and_masks():
    @jit
    def reduce(values):
        row = as_lanes(values)[0]
        summed = 0.0
        for k in range(3):
            summed += where(row > k, abs(-row), 0.0)
        return total(summed), largest(row), mask_bits(~(row >= 2)), lane(row, 5)

    assert reduce(np.arange(16.0)) == (120 + 119 + 117, 15, 0b11, 5)


def test_variates_have_their_distributions():
    @jit
    def draw(stream, out):
        rows = as_lanes(out)
        for k in range(rows.shape[1]):
            rows[0, k] = double(variates.uniform(stream))
            rows[1, k] = double(variates.normal(stream))
            rows[2, k] = variates.gamma(stream, double(1.0))
            rows[3, k] = variates.gamma(stream, double(40.5))
            first, second = variates.uniform_pair(stream)
            rows[4, k] = double(first + second)

    out = np.empty((5, 10_000, 16))
    draw(variates.new_stream(np.random.default_rng(1)), out)
    laws = [stats.uniform, stats.norm, stats.gamma(1), stats.gamma(40.5), stats.triang(0.5, scale=2)]
    for sample, law in zip(out, laws, strict=True):
        assert stats.kstest(sample.ravel(), law.cdf).pvalue > 0.001
    assert np.abs(np.corrcoef(out[1].T) - np.eye(16)).max() < 4.5 / 100


def test_cholesky_takes_semidefinite_matrices():
    @jit
    def factor(matrices, roots):
        root = scratch(double(0.0), (4, 4))
        cholesky(as_lanes(matrices), 3, root)
        for i in range(3):
            for j in range(3):
                as_lanes(roots)[i, j] = root[i, j]

    sides = np.random.default_rng(2).normal(size=(3, 3, 16))
    sides[:, 1:, :4] = 0
    sides[0, :, 4] = 0
    matrices = np.ascontiguousarray(np.einsum("ikn,jkn->ijn", sides, sides))
    roots = np.empty_like(matrices)
    factor(matrices, roots)
    np.testing.assert_allclose(np.einsum("ikn,jkn->ijn", roots, roots), matrices, atol=1e-10)
