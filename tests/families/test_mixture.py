"""The mixture and its membership models, on the smallest part, against plain NumPy."""

import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, special, stats

from enumix.api.inputs import prepare
from enumix.data.design import Variable
from enumix.data.sets import Panel
from enumix.errors import InputError
from enumix.families import FAMILIES
from enumix.families.model import State
from enumix.mixture.likelihood import COPIES
from enumix.sampling.workers import working
from enumix.validation.geweke import geweke

sys.path.append(str(Path(__file__).parent / "third"))
from counts.model import MODEL
from counts.spec import CountAnalysis

PREDICTORS = ("age", "sex")


def model_of(classes, predictors=(), persons=150, **priors):
    rng, person = np.random.default_rng(1), np.repeat(np.arange(persons), 3)
    values = np.column_stack([rng.normal(40, 10, persons), rng.integers(2, size=persons)])
    second = rng.random(persons) < special.expit(0.08 * (values[:, 0] - 40) + values[:, 1] - 1)
    outcome = rng.poisson(np.where(second, 7.0, 3.0)[person]).astype(float)
    occasion, variables = np.tile(np.arange(3), persons), (Variable("age"), Variable("sex", ("f", "m")))
    data = Panel(
        np.arange(persons).astype(str),
        person,
        occasion,
        1.0 * occasion,
        outcome,
        variables=variables,
        values=values[person],
    )
    return MODEL(data, CountAnalysis.parse({"predictors": predictors, "priors": priors}), classes)


def log_joint(model, values):
    """(persons, classes) from one draw in the user's units."""
    density = stats.poisson.logpmf(model.data.outcome.reshape(-1, 3, 1), values[:, -1]).sum(axis=1)
    if not model.analysis.predictors:
        return density + np.log(values[:, 0])
    logits = values[:, 1] + model.data.values[::3] @ values[:, 2:4].T
    return density + special.log_softmax(logits, axis=1)


@pytest.mark.parametrize("predictors", [(), PREDICTORS])
def test_likelihoods_and_class_probabilities(predictors):
    model, rng = model_of(3, predictors), np.random.default_rng(0)
    theta = model.gibbs(rng, State(model.start(rng)), 50, 37, 1)[0]
    joint = np.array([log_joint(model, values) for values in model.report(theta)])
    marginal, conditional = model.pointwise(theta, rng)
    assert marginal.values == pytest.approx(special.logsumexp(joint, axis=2).T, abs=1e-4)
    assert model.membership(theta) == pytest.approx(special.softmax(joint, axis=2).mean(axis=0), abs=1e-5)
    assert model.log_joint(theta[0]) == pytest.approx(joint[0])
    given = stats.poisson.logpmf(model.data.outcome.reshape(-1, 3, 1, 1), theta[..., -1]).sum(axis=1)
    assert np.abs(conditional.values[..., None] - given).min(axis=2).max() < 1e-4
    chances = special.softmax(joint, axis=2).transpose(1, 0, 2)
    mean = (chances * given).sum(axis=2)
    spread = np.sqrt((chances * (given - mean[..., None]) ** 2).sum())
    assert abs((conditional.values - mean).sum()) < 4 * spread
    assert model.working(model.report(theta)) == pytest.approx(theta)
    assert model.completed(theta) == pytest.approx(theta)


@pytest.mark.parametrize("predictors", [(), PREDICTORS])
def test_em_and_quasi_newton_steps_reach_the_same_top_as_scipy(predictors):
    model = model_of(2, predictors)
    start = model.start(np.random.default_rng(0))
    top, log_likelihood = model.maximise(start, polish=True)
    assert special.logsumexp(log_joint(model, model.report(top)), axis=1).sum() == pytest.approx(log_likelihood)
    climber = model.climber(start)
    position = climber.position()
    numerical = optimize.approx_fprime(position, lambda at: climber.move_to(at)[0], 1e-7)
    assert climber.move_to(position)[1] == pytest.approx(numerical, abs=1e-2)
    best = optimize.minimize(lambda at: -climber.move_to(at)[0], position)
    assert log_likelihood == pytest.approx(-best.fun, abs=1e-5)
    assert climber._quasi_newton(position, 60, 1e-8) == pytest.approx(log_likelihood, abs=1e-5)


@pytest.mark.parametrize(
    ("predictors", "priors"), [((), {}), ((), {"shares": {"concentration": [1, 2, 6]}}), (PREDICTORS, {})]
)
def test_the_sweep_keeps_the_joint_distribution(predictors, priors):
    assert geweke(model_of(3, predictors, 20, **priors), np.random.default_rng(0), 300).passed


@pytest.mark.parametrize("cores", [1, 2])
def test_ctrl_c_ends_a_chain_that_would_run_for_hours(cores):
    model, rng, ended = model_of(2), np.random.default_rng(0), threading.Event()
    state = model.gibbs(rng, State(model.start(rng)), 1, 1, 1)[1]

    def chain(_):
        threading.Timer(0.1, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
        try:
            model.gibbs(rng, state, 10**10, 1, 1)
        finally:
            ended.set()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        with pytest.raises(KeyboardInterrupt), working(cores) as workers:
            workers.map(chain, [0])
    finally:
        signal.signal(signal.SIGINT, before)
    assert ended.wait(60)


def test_the_work_on_a_table_of_counts_follows_its_rows_and_not_its_persons():
    file = Path(__file__).parents[1] / "fixtures" / "faults" / "million_counts.csv"
    data, analysis, _ = prepare(file, items="u1-u5", count="freq")
    model, rng = FAMILIES["lca"].model(data, analysis, 2), np.random.default_rng(0)
    theta = model.gibbs(rng, State(model.start(rng)), 200, 32, 1)[0]
    marginal, conditional = model.pointwise(theta, rng)
    assert marginal.weights.sum() == conditional.weights.sum() == data.persons == 999_994
    assert (len(marginal.values), len(conditional.values)) == (32, 32 * COPIES)
    assert len(model.simulate(theta[0], rng).data.ids) <= 64


def test_a_prior_on_the_shares_is_refused_beside_predictors():
    with pytest.raises(InputError, match=r"use priors\.logits"):
        model_of(2, PREDICTORS, shares={"concentration": 3})
