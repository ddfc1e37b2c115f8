import numba
import numpy as np
import pytest
from scipy import stats

from enumix.numerics.jit import OPTIONS
from enumix.numerics.lanes import as_lanes, lane_zeros
from enumix.parts.growth.noise import PAIRS, new_reserve, take_normals


@numba.njit(**OPTIONS)
def fill(reserve, stream, lanes, out):
    for row in range(len(out)):
        as_lanes(out)[row] = take_normals(reserve, stream, lanes)


@pytest.mark.parametrize("lanes", [1, 5, 16])
def test_the_reserve_gives_independent_standard_normals(lanes):
    out = lane_zeros(200_000 // lanes, dtype=np.float32)
    fill(new_reserve(), np.ones(1, np.uint64), lanes, out)
    values = out[:, :lanes].ravel().astype(float)
    assert stats.kstest(values, "norm").pvalue > 0.001
    for lag in (1, lanes, 16 * PAIRS):  # the last is that between the two of a pair
        for moment in (values, values**2):
            assert abs(np.corrcoef(moment[lag:], moment[:-lag])[0, 1]) < 4 / np.sqrt(len(values))
