"""Skewed random effects, against integration on a grid in plain NumPy."""

import numpy as np
import pytest
from scipy import special, stats

from enumix.families.growth.skewed_cases import SKEWED_CASES
from enumix.families.model import State
from enumix.numerics import skewed

cases = pytest.mark.parametrize("case", SKEWED_CASES, ids=lambda case: case.name)


def simulated(case, tails):
    model, rng = case.model(), np.random.default_rng(3)
    theta = model.draw_prior(rng, 1)[0]
    theta[:, -2:] = tails
    return model.with_data(model.simulate(theta, rng).data), theta, rng


def on_a_grid(part, row, person):
    """The log density of a person's outcomes, and the posterior mean of their log density given their effects."""
    layout, (first, design, outcome, slot) = part.layout, part.observations
    at, lean, (tail, long_tail) = slice(first[person], first[person + 1]), row[part.lean], row[part.tails]
    terms, noise = design[at, : layout.q], row[layout.variance][slot[at]]
    u, log_e = np.linspace(-7, 7, 43)[:, None], np.linspace(-14, 4, 500)
    one_sided = (np.exp(long_tail * u - long_tail**2 / 2 + log_e) - 1) / np.sqrt(2 * np.exp(long_tail**2) - 1)
    residual = outcome[at] - design[at] @ row[layout.coefficients] - one_sided[..., None] * (terms @ lean)
    normal = terms @ (layout.covariances(row) - np.outer(lean, lean)) @ terms.T
    covariance = np.exp(2 * tail * (u - tail))[..., None] * normal + np.diag(noise)
    precision = np.linalg.inv(covariance)
    solved, jacobian = residual @ precision, len(noise) * np.log(2 * np.pi * part.units.scale**2)
    density = -0.5 * ((solved * residual).sum(axis=-1) + np.linalg.slogdet(covariance)[1][:, None] + jacobian)
    prior = special.log_softmax(-(u**2) / 2) + special.log_softmax(log_e - np.exp(log_e))
    misfit = solved**2 @ noise + (len(noise) - np.linalg.diagonal(precision) @ noise)[:, None]
    expected = (special.softmax(density + prior) * misfit).sum()
    return special.logsumexp(density + prior), -0.5 * (expected + np.log(noise).sum() + jacobian)


@cases
@pytest.mark.parametrize("tails", [(0.2, 0.1), (0.7, 0.9)])
def test_both_likelihoods_match_brute_force(case, tails):
    model, theta, rng = simulated(case, tails)
    membership, part = model.parts
    persons = range(model.data.persons)
    density, conditional = np.array([[on_a_grid(part, row, i) for i in persons] for row in model.own(theta, part)]).T
    shares = membership.chances(model.own(theta, membership), model.simulate(theta, rng))
    joint = density + np.log(shares)
    assert model.log_joint(theta) == pytest.approx(joint, abs=2e-3)
    marginal, drawn = model.pointwise(np.tile(theta, (400, 1, 1)), rng)
    assert marginal.values[:, 0] == pytest.approx(special.logsumexp(joint, axis=1), abs=2e-3)
    error = drawn.values.mean(axis=1) - (special.softmax(joint, axis=1) * conditional).sum(axis=1)
    assert np.mean((error / stats.sem(drawn.values, axis=1)) ** 2) < 2.2
    assert (drawn.plug_in > drawn.values.mean(axis=1)).mean() > 0.9


@cases
def test_the_score_is_the_gradient(case):
    model, theta, _ = simulated(case, (0.3, 0.5))
    climber = model.climber(theta)
    position = climber.position()
    steps = 2e-3 * np.eye(len(position))  # long enough for a likelihood that is partly float32
    near, far = (
        np.array([climber.move_to(position + k * h)[0] - climber.move_to(position - k * h)[0] for h in steps])
        for k in (1, 2)
    )
    assert climber.move_to(position)[1] == pytest.approx((8 * near - far) / 24e-3, abs=1e-3)
    assert model.report(climber.theta) == pytest.approx(model.report(theta), abs=1e-3)
    assert model.working(model.report(theta)) == pytest.approx(theta)


def test_a_chain_can_start_on_the_boundary():
    model, theta, rng = simulated(SKEWED_CASES[0], (0, 0))
    part = model.parts[1]
    own = model.own(theta, part)
    own[:, part.lean] = 1.0
    own[:, part.layout.covariance] = 1.0
    draws = model.gibbs(rng, State(theta), 50, 50, 1)[0]
    assert model.impossible(draws) is None
    assert (draws.std(axis=0) > 0).all()


def test_the_reported_skewness_is_that_of_the_draws():
    tails, correlation = np.array([0.25, 0.2]), np.array([-0.9, 0.5, 1.0])
    rng = np.random.default_rng(0)
    _, one_sided, scale = skewed.draw_scales(rng, 1_000_000, tails)
    draws = correlation * one_sided + scale * np.sqrt(1 - correlation**2) * rng.standard_normal((len(scale), 3))
    assert draws.mean(axis=0) == pytest.approx(0, abs=0.005)
    assert draws.var(axis=0) == pytest.approx(1, abs=0.015)
    assert stats.skew(draws) == pytest.approx(skewed.skewness(correlation, tails), abs=0.04)
