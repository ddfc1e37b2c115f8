import numpy as np
import pytest
from scipy import optimize, special

from enumix.errors import InputError
from enumix.families import FAMILIES
from enumix.families.external import logits

LCA = {"family": "lca", "n": 20_000, "shares": [0.7, 0.3], "probabilities": [[0.2] * 4, [0.8] * 4]}
PREDICTORS = {"age": {"logits": [0, 0.8]}, "male": {"logits": [0, -1], "probability": 0.4}}


def population(**keys):
    return FAMILIES["lca"].population.parse(LCA | keys)


def test_the_true_classes_follow_the_stated_logit():
    stated = population(predictors=PREDICTORS)
    data, classes, _ = stated.data_set(1, 1)
    assert data.values.mean(axis=0) == pytest.approx([0, 0.4], abs=0.02)
    assert data.values[:, 0].std() == pytest.approx(1, abs=0.02)
    design, sign = np.column_stack([np.ones(len(classes)), data.values]), 2 * classes - 1
    fitted = optimize.minimize(lambda beta: -special.log_expit(sign * (design @ beta)).mean(), np.zeros(3)).x
    assert fitted == pytest.approx(logits(stated.proportions, stated.predictors)[1], abs=0.1)
    assert fitted[1:] == pytest.approx([0.8, -1], abs=0.1)


def test_distal_outcomes_have_their_means_and_correlation():
    distal = {"pay": {"means": [1, 3], "sd": 2, "correlation": 0.5}, "ill": {"probabilities": [0.1, 0.6]}}
    data, classes, _ = population(distal=distal).data_set(1, 1)
    second = data.values[classes == 1]
    assert [*second.mean(axis=0), second[:, 0].std()] == pytest.approx([3, 0.6, 2], rel=0.04)
    assert np.corrcoef(second[:, 0], data.answers[classes == 1].mean(axis=1))[0, 1] == pytest.approx(0.5, abs=0.04)


def test_a_list_of_the_wrong_length_is_refused():
    with pytest.raises(InputError, match="3 numbers, but there are 2 classes"):
        population(predictors={"age": {"logits": [0, 1, 2]}})
