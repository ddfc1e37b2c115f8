import numpy as np
import pytest
from scipy.special import chdtrc

from enumix.posterior.chi_square import chi_square_tail


@pytest.mark.parametrize("df", [1, 2, 3, 8, 21, 500, 2401])
def test_the_tail_is_scipys(df):
    values = [0, 1e-9, *(df * np.array([0.2, 0.9, 1, 1.3, 4, 60])), np.inf, np.nan]
    tails = [chi_square_tail(df, value) for value in values]
    assert tails == pytest.approx(chdtrc(df, values), rel=1e-9, abs=1e-300, nan_ok=True)
