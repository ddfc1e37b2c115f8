import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from enumix.posterior.relabelling import match, permutations, reorder


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(1, 12), st.integers(0, 10_000), st.booleans())
def test_matching_is_optimal(classes, seed, tied):
    profiles, targets = np.random.default_rng(seed).standard_normal((2, classes, 3)).round(0 if tied else 9)
    cost = ((targets[:, None] - profiles) ** 2).sum(axis=2)
    order = match(profiles, targets)
    assert sorted(order) == list(range(classes))
    np.testing.assert_allclose(cost[np.arange(classes), order].sum(), cost[linear_sum_assignment(cost)].sum())


def test_switched_labels_are_undone_beside_a_class_that_roams():
    rng = np.random.default_rng(0)
    truth = np.array([[0, 0], [0, 1], [1, 0], [0.5, 0.5]]) + rng.standard_normal((3000, 4, 2)) * 0.05 * np.array(
        [[1], [1], [1], [200]]
    )
    switched = reorder(truth, rng.permuted(np.tile(np.arange(4), (3000, 1)), axis=1))
    restored = reorder(switched, permutations(switched, truth[0]))
    assert (restored == truth).all(axis=(1, 2)).mean() > 0.995
