"""Fitted classes against true ones."""

from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest

from enumix.study.matching import match_classes


def model_of(classes, persons, exchangeable=True):
    data = SimpleNamespace(counts=np.ones(persons, dtype=int))
    return SimpleNamespace(classes=classes, point=np.arange(persons), data=data, exchangeable=exchangeable)


@pytest.mark.parametrize("classes", [1, 2, 5])
def test_the_pairing_is_the_best_of_all(classes):
    rng = np.random.default_rng(classes)
    true, membership = rng.integers(classes, size=60), rng.dirichlet(np.ones(classes), size=60)

    def agreement(order):
        return sum(membership[true == label, fitted].mean() for label, fitted in enumerate(order))

    order, accuracy = match_classes(model_of(classes, 60), membership, true)
    assert tuple(order) == max(permutations(range(classes)), key=agreement)
    assert accuracy == np.mean(membership.argmax(axis=1) == order[true])


def test_a_small_class_keeps_the_fitted_class_that_holds_it():
    true = np.repeat([0, 1], [25, 75])
    membership = np.eye(2)[np.repeat([1, 0], [80, 20])]
    order, accuracy = match_classes(model_of(2, 100), membership, true)
    assert (order.tolist(), accuracy) == ([1, 0], 0.45)


def test_labels_that_priors_fix_stay_even_when_wrong():
    true = np.array([0, 0, 1, 1])
    order, accuracy = match_classes(model_of(2, 4, exchangeable=False), np.eye(2)[1 - true], true)
    assert (order.tolist(), accuracy) == ([0, 1], 0)
