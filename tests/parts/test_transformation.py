"""The rising transformation: its NumPy form against calculus, and its compiled steps against that."""

import numba
import numpy as np
import pytest

from enumix.numerics.lanes import as_lanes, lane_zeros
from enumix.parts.transformation import TABLE_FIELDS, TABLE_ROWS, Transformation, set_table, with_derivatives

VALUES = np.random.default_rng(0).lognormal(0, 0.7, 500)
GRID = np.linspace(-1, 12, 16)


def test_it_holds_a_log_scale_exactly():
    h = Transformation.of(VALUES)
    transformed = h.apply(VALUES, -np.diff(np.log(h.knots)))
    assert np.corrcoef(transformed, np.log(VALUES))[0, 1] == pytest.approx(1, abs=1e-12)
    assert h.apply(GRID, np.zeros(h.size)) == pytest.approx(GRID)
    assert np.corrcoef(h.apply(VALUES, h.guess(VALUES)), np.log(VALUES))[0, 1] > 0.995


def test_inverse_slope_and_anchors():
    h, bends = Transformation.of(VALUES), np.random.default_rng(1).normal(size=(5, 1, 5))
    assert h.invert(h.apply(GRID, bends), bends) == pytest.approx(np.tile(GRID, (5, 1)))
    slope = (h.apply(GRID + 1e-6, bends) - h.apply(GRID - 1e-6, bends)) / 2e-6
    assert h.log_slope(GRID, bends) == pytest.approx(np.log(slope), abs=1e-6)
    assert h.apply(h.knots[[1, 4]], bends[0]) == pytest.approx(h.knots[[1, 4]])
    assert h.apply(np.array([-np.inf, np.inf]), bends[0]).tolist() == [-np.inf, np.inf]


@numba.njit
def compiled(knots, bends, table, values, out):
    set_table(knots, as_lanes(bends), as_lanes(table))
    rows = as_lanes(out)
    rows[0, 0], rows[1, 0] = with_derivatives(
        as_lanes(table), len(bends), as_lanes(values)[0], rows[0, 1:], rows[1, 1:]
    )


@pytest.mark.parametrize("values", [VALUES, np.arange(4.0)])
def test_the_compiled_steps_and_their_derivatives(values):
    h = Transformation.of(values)
    bends, out = np.array([-1.5, 0.01, 0.8, -0.4, 0.3])[: h.size], lane_zeros(2, 1 + h.size)
    compiled(h.knots, np.repeat(bends[:, None], 16, axis=1), lane_zeros(TABLE_ROWS, TABLE_FIELDS), GRID, out)
    steps = 1e-6 * np.eye(h.size)[:, None]
    for found, function in zip(out, (h.apply, h.log_slope), strict=True):
        assert found[0] == pytest.approx(function(GRID, bends))
        assert found[1:] == pytest.approx(
            (function(GRID, bends + steps) - function(GRID, bends - steps)) / 2e-6, abs=1e-6
        )
