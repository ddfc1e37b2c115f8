from collections import defaultdict

import numpy as np
import pytest
from simulated import analysis_of, panel, responses

from enumix.enumeration import stages
from enumix.enumeration.bootstrap import settled
from enumix.enumeration.run import enumerate_classes


@pytest.mark.parametrize("most", [19, 50, 100, 199, 500])
def test_early_stopping_keeps_the_level(most):
    """Exactly: under the null the data's rank is uniform, so exceedances follow a Polya urn."""
    going, rejected = {0: 1.0}, 0.0
    for done in range(1, most + 1):
        reached = defaultdict(float)
        for exceeding, chance in going.items():
            reached[exceeding + 1] += chance * (exceeding + 1) / (done + 1)
            reached[exceeding] += chance * (done - exceeding) / (done + 1)
        going = {count: chance for count, chance in reached.items() if not settled(count, done, most)}
        rejected += sum(reached[count] for count in reached.keys() - going if (1 + count) / (1 + done) <= 0.05)
    assert not going
    assert rejected == pytest.approx((most + 1) // 20 / (most + 1), abs=0.0006)


@pytest.mark.parametrize("data", [panel(), responses()], ids=["growth", "lca"])
def test_a_real_class_is_accepted_early_and_a_needless_one_is_not(data):
    analysis = analysis_of(data, bootstrap=100, robust_fallback=False, maximum_likelihood={"starts": 20})
    found = enumerate_classes(data, analysis, [1, 2, 3], cores=2)
    assert [(test.classes, test.rejected) for test in found.tests] == [(1, True), (1, True), (2, False), (2, False)]
    assert all(len(test.simulated) < 100 for test in found.tests)
    one, two = (found.solutions[count].marginal for count in (1, 2))
    assert found.tests[0].gain == pytest.approx(one["min_deviance"] - two["min_deviance"], abs=0.02)
    assert found.tests[1].gain == pytest.approx(one["loo"] - two["loo"], abs=1.5)

    cell = stages.fit_cell(data, analysis, 2, found.solutions[2].seed, largest=False)
    for serial, threaded in zip(cell.tests, found.solutions[2].tests, strict=True):
        np.testing.assert_array_equal(serial.simulated, threaded.simulated)


def test_the_data_rank_midway_among_simulated_sets_when_the_smaller_count_is_true():
    gains = []
    for replicate in range(40):
        data = responses([[0.3, 0.4, 0.5, 0.6, 0.7]], [1], replicate=replicate)
        for test in stages.fit_cell(data, analysis_of(data, bootstrap=39), 1, replicate, largest=False).tests:
            gains.append(np.mean(test.simulated[:2] >= test.gain))
    assert np.mean(gains) == pytest.approx(0.5, abs=0.17)


@pytest.mark.parametrize("maximum_likelihood", [{"starts": 20}, False])
def test_the_likelihood_ratio_test_does_not_depend_on_the_priors(maximum_likelihood):
    def simulated(**keys):
        analysis = analysis_of(panel(), bootstrap=19, maximum_likelihood=maximum_likelihood, **keys)
        return stages.fit_cell(panel(), analysis, 2, 1, largest=False).tests[0].simulated

    np.testing.assert_allclose(simulated(priors={"means": {"variance": 0.001}}), simulated(), atol=0.05)
