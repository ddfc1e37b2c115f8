import numpy as np
import pytest
from simulated import SHORT, model_of, panel, responses

from enumix.errors import FitError, InputError
from enumix.posterior.diagnostics import diagnose, scale_reduction
from enumix.sampling import starting
from enumix.sampling.driver import sample
from enumix.sampling.fit import pooled, thinned
from enumix.sampling.labels import relabel
from enumix.sampling.workers import working

CLUMPS = [(0, 0), (5, 0), (0, 10)]
MERGING_NEAR = {"intercept": [2, 0], "slope": [0, 10], "intercept_variance": 5, "slope_variance": 0.04}
MERGING_FAR = {"intercept": [0, 2.5], "slope": [0, 5], "intercept_variance": 4, "slope_variance": 15.1}
MERGING_FAR["intercept_slope_covariance"] = -7.5


def three_clumps():
    """Two classes must merge two of these: the near pair is the better mode, and no chain crosses between them."""
    return panel(CLUMPS, (0.4, 0.3, 0.3), n=400, class_sizes="fixed")


@pytest.mark.parametrize("data", [panel(), responses()], ids=["growth", "lca"])
def test_the_same_seed_gives_the_same_draws_on_any_number_of_cores(data):
    model = model_of(data, 3)
    with working(3) as workers:
        shared = sample(model, 5, workers)
    np.testing.assert_array_equal(sample(model, 5).theta, shared.theta)
    assert not np.array_equal(sample(model, 6).theta, shared.theta)


def test_a_fit_knows_the_class_probabilities_at_its_judged_draws():
    model = model_of(panel(), 2)
    fit = sample(model, 1)
    np.testing.assert_allclose(fit.membership, model.membership(pooled(thinned(fit.theta))), atol=1e-6)


def test_relabelling_undoes_any_permutation_and_puts_the_largest_class_first():
    model = model_of(panel([(0, 0), (3, 1), (6, 0)], (0.2, 0.5, 0.3)), 3)
    theta = sample(model, 1).theta
    order = np.random.default_rng(0).permuted(np.broadcast_to(np.arange(3), theta.shape[:3]), axis=2)
    np.testing.assert_array_equal(relabel(model, np.take_along_axis(theta, order[..., None], axis=2)), theta)
    assert model.report(theta).mean(axis=(0, 1))[:, 1] == pytest.approx([3, 6, 0], abs=0.3)


@pytest.mark.parametrize("maximum_likelihood", [True, False])
def test_ten_seeds_give_one_order_even_for_equal_shares(maximum_likelihood):
    model = model_of(panel([(0, 0), (9, 1)], (0.5, 0.5), class_sizes="fixed"), 2, maximum_likelihood=maximum_likelihood)
    assert len({model.report(sample(model, seed).draws).mean(axis=0)[:, 1].argmax() for seed in range(10)}) == 1


def test_priors_that_differ_by_class_keep_their_labels():
    model = model_of(panel(), 2, priors={"means": {"mean": [[3, 1], [0, 0]], "variance": 0.1}})
    assert sample(model, 1).draws[..., 0].mean(axis=0) == pytest.approx([0.3, 0.7], abs=0.1)


def test_chains_in_different_modes_restart_in_the_best_and_report_its_rival(monkeypatch):
    model = model_of(three_clumps(), 2)
    starts = [model.with_values(model.start(np.random.default_rng(0)), each) for each in (MERGING_FAR, MERGING_NEAR)]
    monkeypatch.setattr(starting, "dispersed", lambda *_, **__: starts)
    fit = sample(model, 1)
    assert fit.converged and fit.restarts == 1
    assert fit.draws[..., 0].mean(axis=0) == pytest.approx([0.7, 0.3], abs=0.02)
    (rival,) = fit.rivals
    assert rival.excess_deviance > 20 and rival.chains == 1 and rival.shares == pytest.approx([0.6, 0.4], abs=0.05)

    stuck = sample(model_of(three_clumps(), 2, sampler=SHORT | {"restarts": 0}), 1)
    assert not stuck.converged and stuck.restarts == 0 and len(stuck.rivals) == 1


def test_stated_starting_values_are_used():
    fit = sample(model_of(three_clumps(), 2, sampler=SHORT | {"start": MERGING_FAR}), 1)
    assert fit.draws[..., 0].mean(axis=0) == pytest.approx([0.6, 0.4], abs=0.05)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"intercep": 1}, "did you mean `intercept`"),
        ({"share": [1, 0]}, "above 0"),
        ({"residual_variance": [1, 2]}, "give one number"),
        ({"residual_variance": -1}, "check the variances"),
    ],
)
def test_bad_starting_values_are_refused(start, message):
    with pytest.raises(InputError, match=message):
        sample(model_of(panel(), 2, sampler=SHORT | {"start": start}), 1)


def test_the_stopping_rule_runs_between_its_limits():
    def run(psr):
        sampler = {"warmup": 100, "draws": 50, "restarts": 0, "until": {"psr": psr, "max_draws": 3000}}
        model = model_of(panel(), 2, sampler=sampler)
        fit = sample(model, 1)
        assert fit.psr == scale_reduction(model.report(fit.theta)).max()
        return fit

    loose, tight, hopeless = run(2), run(1.005), run(1.0000001)
    assert loose.theta.shape[1] == 50 and loose.warmup == 100
    assert 50 < tight.theta.shape[1] < 3000 and tight.psr < 1.005 and tight.converged
    assert hopeless.theta.shape[1] == 3000 and not hopeless.converged


def test_a_slow_parameter_is_sampled_on_until_it_has_enough_effective_draws():
    data = responses(([0.3] * 5, [0.7] * 5))
    short, long = (sample(model_of(data, 2, sampler={"thin": 1, "effective_draws": wanted}), 1) for wanted in (0, 400))
    assert short.thin == 1 < long.thin and short.theta.shape == long.theta.shape
    assert diagnose(short.theta).ess.min() < 400 < diagnose(long.theta).ess.min()


def test_a_failed_attempt_is_retried_and_the_last_failure_is_reported(monkeypatch):
    model = model_of(panel(), 1, sampler=SHORT | {"chains": 1, "restarts": 2})
    gibbs, failures = model.gibbs, [np.nan]

    def failing(*arguments):
        theta, state = gibbs(*arguments)
        return theta * (failures.pop() if failures else 1), state

    monkeypatch.setattr(model, "gibbs", failing)
    assert sample(model, 1).restarts == 1
    failures += [np.nan] * 3
    with pytest.raises(FitError, match="not finite"):
        sample(model, 1)


def test_nested_work_neither_deadlocks_nor_changes_order():
    with working(2) as workers:
        table = workers.map(lambda row: workers.map(lambda column: row * column, range(5)), range(7))
    assert table == np.outer(range(7), range(5)).tolist()
