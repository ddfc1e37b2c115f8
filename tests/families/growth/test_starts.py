"""Starts that are made from another model's maximum, and climbs that must be dropped."""

from dataclasses import replace

import numpy as np
import pytest
from growth_oracles import bind, two_groups

T = {"residuals": "student_t"}
BY_TIME = {"time_specific": ["residual_variance"]}
BY_CLASS = {"class_specific": ["covariance", "residual_variance"]}
RIVALS = [{}, T, BY_TIME, BY_CLASS, T | BY_TIME, T | BY_CLASS, BY_TIME | BY_CLASS, T | BY_TIME | BY_CLASS]


def data_set(kind):
    data = two_groups(0, persons=150)
    if kind == "wild":  # which takes `df` to its lower bound
        return replace(data, outcome=data.outcome + 300 * (np.arange(data.observations) % 29 == 0))
    return replace(data, time=data.time + 2000 * (kind == "years"))


def top_of(model, rng):
    return max((model.maximise(model.start(rng), polish=True) for _ in range(3)), key=lambda found: found[1])


def values_of(model, theta, among):
    columns = dict(zip(model.parameters, model.report(theta).T.tolist(), strict=True))
    return {name: column for name, column in columns.items() if name in among}


def assert_valid(model, theta):
    assert np.isfinite(theta).all()
    assert model.impossible(theta[None]) is None
    assert np.isfinite(model.log_likelihoods(theta)).all()
    shared = model.report(theta)[:, [record.shared for record in model.records]]
    np.testing.assert_allclose(shared, shared[[0] * len(shared)], rtol=1e-6)


@pytest.mark.parametrize("kind", ["tidy", "years", "wild"])
@pytest.mark.parametrize("analysis", RIVALS)
def test_a_start_may_borrow_from_a_simpler_model_or_from_fewer_classes(analysis, kind):
    data, rng = data_set(kind), np.random.default_rng(0)
    model = bind(data, **analysis)
    simpler = [{key: value for key, value in analysis.items() if key != gone} for gone in analysis]
    for parent in (bind(data, **keys) for keys in [*simpler, {"random_effects": ["intercept"]}]):
        stated = values_of(parent, top_of(parent, rng)[0], model.parameters)
        start = model.with_values(model.start(rng), stated)
        assert_valid(model, start)
        for name, column in values_of(model, start, stated).items():
            assert column == pytest.approx(stated[name], rel=1e-4, abs=1e-6)

    fewer = bind(data, 1, **analysis)
    theta, height = top_of(fewer, rng)
    starts = [model.with_new_class(fewer.report(theta), 0.2, rng) for _ in range(3)]
    for start in starts:
        assert_valid(model, start)
    assert max(model.maximise(start, polish=False)[1] for start in starts) > height - 1


def test_a_borrowed_df_leaves_the_t_its_scale():
    model = bind(data_set("tidy"), **T)
    start = model.start(np.random.default_rng(0))
    moved = model.with_values(start, {"df": 2.001})
    np.testing.assert_allclose(moved[:, :-1], start[:, :-1], atol=1e-12)


def test_a_variance_may_vanish_at_one_occasion_only_while_the_likelihood_has_a_bound():
    data, rng = two_groups(1, persons=60, gaps=0), np.random.default_rng(0)
    changes = replace(data, outcome=data.outcome - data.outcome[data.occasion == 0][data.person])
    model = bind(changes, 1, random_effects=[], **BY_TIME)
    assert model.maximise(model.start(rng), polish=True)[1] == -np.inf

    model = bind(data, 1, **BY_TIME)
    theta = model.with_values(model.start(rng), {"residual_variance_1": 1e-9})
    assert not model.part.degenerate(model.own(theta, model.part), np.array([60]))
