from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulated import analysis_of, panel, responses

from enumix.enumeration import frames, stages
from enumix.enumeration.run import enumerate_classes
from enumix.errors import FitError, InputError
from enumix.posterior.reduction import criteria_rows

FEW_STARTS = {"maximum_likelihood": {"starts": 20}}


def run(data, classes=(1, 2, 3), cores=1, progress=None, **keys):
    return enumerate_classes(data, analysis_of(data, **FEW_STARTS | keys), classes, 1, cores, progress)


def kinds(solution):
    return {flag.kind: flag for flag in solution.flags}


@pytest.fixture(scope="module", params=[panel, responses])
def found(request):
    return run(request.param())


def test_two_classes_are_found_and_the_tables_agree(found):
    assert (found.recommendation.classes, found.recommendation.strength) == (2, "strong")
    table = frames.enumeration_table(found.solutions).set_index("classes")
    np.testing.assert_allclose(table.loo_difference, table.loo - table.loo.min(), atol=1e-6)
    np.testing.assert_allclose(table.bic, table.min_deviance + table.parameters * np.log(found.data.persons))
    assert (table.min_deviance < table.mean_deviance).all() and table.min_deviance.is_monotonic_decreasing
    assert table.loo_difference[1] > 4 * table.loo_difference_se[1] > 0

    membership = frames.membership_table(found.solutions).query("classes == 2")
    assert membership.id.tolist() == found.data.ids.tolist() and membership.probability_3.isna().all()
    assert membership.probability_2.mean() == pytest.approx(table.smallest_share[2])
    estimates = found.solutions[2].estimates
    assert (abs(estimates.ml - estimates.mean) <= estimates.sd).all()
    assert frames.conditional_table(found.solutions).classes.tolist() == [1, 2, 3]


def test_a_count_depends_neither_on_cores_nor_on_the_other_counts(found):
    calls = []
    alone = run(found.data, [3], cores=2, progress=lambda *call: calls.append(call))
    for view in (frames.criteria_table, frames.estimates_table, frames.membership_table):
        pd.testing.assert_frame_equal(view(alone.solutions), view({3: found.solutions[3]}), check_exact=True)
    assert [done for done, _, _ in calls] == [0, 1, 2, 2, 3] and calls[-1][1] == 3


def test_a_study_cell_gives_the_same_numbers(found):
    whole = found.solutions[2]
    cell = stages.fit_cell(found.data, found.analysis, 2, whole.seed, largest=False)
    rows = [*cell.criteria, *criteria_rows(stages.log_likelihood(cell.model, cell.theta, cell.seed))]
    assert {row[:3] for row in rows} == {row[:3] for row in whole.criteria}


def test_counts_that_cannot_be_identified_get_their_reason_and_the_rest_stands():
    found = run(responses(([0.15] * 4, [0.85] * 4)), range(1, 8))
    assert [count for count, each in found.solutions.items() if each.failure] == [4, 5, 6, 7]
    assert "not identified" in found.solutions[7].verdict and "not_identified" in kinds(found.solutions[3])
    assert found.recommendation.classes == 2 and len(frames.enumeration_table(found.solutions)) == 7


def test_a_fit_that_fails_stops_nothing_else(monkeypatch):
    sample = stages.sample

    def failing(model, *arguments):
        if model.classes == 3:
            raise FitError("out of luck")
        return sample(model, *arguments)

    monkeypatch.setattr(stages, "sample", failing)
    found = run(panel())
    assert found.solutions[3].verdict == "failed: out of luck" and found.recommendation.classes == 2
    assert found.solutions[3].record().keys() == found.solutions[2].record().keys()


def test_three_odd_persons_are_a_tiny_class_by_id_and_are_not_recommended():
    data = panel([(0, 0)], [1])
    data = replace(data, outcome=data.outcome + 8 * np.isin(data.person, [4, 40, 99]))
    found = run(data, [1, 2])
    for kind in ("tiny_class", "tiny_class_at_maximum"):
        assert kinds(found.solutions[2])[kind].ids == tuple(data.ids[[4, 40, 99]])
    assert (found.recommendation.classes, found.recommendation.passed_over) == (1, (2,))


def test_one_wild_outcome_is_named():
    data = panel([(25, 0.5)], [1])
    data.outcome[42] = 5000
    assert kinds(run(data, [1]).solutions[1])["high_pareto_k"].ids[0] == data.ids[data.person[42]]


def test_larger_counts_are_tried_while_the_largest_wins_only_if_no_range_was_named():
    data = panel([(0, 0), (4, 0), (8, 0), (0, 2)], [0.25] * 4)
    assert run(data, [1, 2]).recommendation.text.startswith("The data favour at least 2 classes")
    found = enumerate_classes(data, analysis_of(data, **FEW_STARTS), [1, 2], extend=True)
    assert (list(found.solutions), found.recommendation.classes) == ([1, 2, 3, 4, 5], 4)


def test_the_recommended_solution_is_sampled_until_it_has_its_effective_draws():
    data = panel([(0, 0), (0.5, 0.42)], n=400)
    found = run(data, [1, 2], sampler={})
    assert found.recommendation.classes == 2 and found.recommended.fit.thin > 1
    assert found.recommended.record()["parameter_ess"] >= 400
    assert run(data, [1, 2], sampler={"draws": 1000}).recommended.record()["parameter_ess"] < 400


@pytest.mark.parametrize("data", [panel(), responses()], ids=["growth", "lca"])
def test_maximum_likelihood_alone(data):
    found = run(data, sampler="none")
    assert (found.recommendation.classes, found.recommendation.criterion) == (2, "bic")
    solution = found.solutions[2]
    assert solution.fit is None and set(solution.marginal) == {"aic", "bic", "sabic", "caic", "icl_bic", "min_deviance"}
    assert solution.estimates.estimate[:, 0] == pytest.approx([0.7, 0.3], abs=0.1)


def test_the_point_estimate_follows_the_analysis():
    solutions = [run(panel(n=30), [1], estimate=kind).solutions[1] for kind in ("mean", "median", "mode")]
    by_mean, by_median, by_mode = (solution.estimates for solution in solutions)
    assert (by_mean.estimate == by_mean.mean).all() and (by_median.estimate == by_median.median).all()
    skewed = 0, solutions[0].model.parameters.index("intercept_variance")
    assert by_mode.lower[skewed] < by_mode.estimate[skewed] < by_mode.median[skewed]


@pytest.mark.parametrize(
    ("classes", "keys", "message"),
    [
        ([1, 2], {"sampler": {"start": {"share": [0.2, 0.3, 0.5]}}}, "not among the numbers"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(classes, keys, message):
    with pytest.raises(InputError, match=message):
        run(panel(), classes, **keys)
