"""Bounded, rounded, transformed, ordinal and counted outcomes, against SciPy's densities on a grid."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from enumix.errors import InputError
from enumix.families.growth.case_data import panel
from enumix.families.growth.model import MODEL
from enumix.families.growth.outcome_cases import OUTCOME_CASES, PANEL, SCORES, WHOLE
from enumix.families.growth.spec import GrowthAnalysis
from enumix.families.model import State

CASES = {case.name: case for case in OUTCOME_CASES}


def built(outcome, classes=1, **keys):
    return MODEL(replace(PANEL, outcome=outcome), GrowthAnalysis.parse(keys), classes)


def simulated(name, seed=0):
    model, rng = CASES[name].model(), np.random.default_rng(seed)
    theta = model.draw_prior(rng, 1)[0]
    return model.with_data(model.simulate(theta, rng).data), theta


def given(model, values, predictor):
    """(nodes, observations) log densities, from one class's reported `values` as the manual defines them."""
    keys, y, measure = model.analysis, model.data.outcome, model.parts[1].measure

    def of(kind):
        return values[[record.kind == kind for record in model.records]]

    if keys.outcome_type == "ordinal":
        cuts, k = np.r_[-np.inf, 0, of("threshold"), np.inf], np.searchsorted(measure.categories, y)
        below = special.expit if keys.link == "logit" else special.ndtr
        return np.log(below(cuts[k + 1] - predictor) - below(cuts[k] - predictor) + 1e-300)
    if keys.outcome_type == "negative_binomial":
        return stats.nbinom.logpmf(y, 1 / of("dispersion"), 1 / (1 + of("dispersion") * np.exp(predictor)))
    if keys.outcome_type != "continuous":
        zero = of("probability").sum()
        return np.log(zero * (y == 0) + (1 - zero) * stats.poisson.pmf(y, np.exp(predictor)) + 1e-300)
    sd = np.sqrt(of("residual_variance")[model.data.occasion * bool(keys.time_specific)])
    half, (floor, ceiling) = 0.5 if keys.whole_numbers else 1e-6, keys.bounds
    h = (lambda at: measure.transformation.apply(at, of("bend"))) if keys.transform else (lambda at: at)
    low, high = np.where(y == floor, -np.inf, h(y - half)), np.where(y == ceiling, np.inf, h(y + half))
    chance = special.ndtr((high - predictor) / sd) - special.ndtr((low - predictor) / sd)
    return np.log(chance / np.where(np.isinf(high - low), 1, 2 * half) + 1e-300)


def on_a_grid(model, theta, points=None):
    """Each person's log density in each class (persons, classes), and their mean log density given the effects."""
    data, keys, q = model.data, model.analysis, len(model.analysis.random_effects)
    axis = np.linspace(-6, 6, points or [1, 201, 71, 25][q])
    z = np.stack(np.meshgrid(*[axis] * q), axis=-1).reshape(-1, q) if q else np.zeros((1, 0))
    log_weights = special.log_softmax(-(z**2).sum(axis=1) / 2)[:, None]
    terms = np.vander(data.time, keys.degree + 1, increasing=True)
    columns = np.hstack(
        [terms, data.design(keys.covariates).matrix, data.design(keys.slope_covariates).matrix * data.time[:, None]]
    )
    found = []
    for values in model.report(theta):
        covariance = np.zeros((q, q))
        for record, value in zip(model.records, values, strict=True):
            if record.kind in ("variance", "covariance"):
                covariance[record.index[0], record.index[-1]] = covariance[record.index[-1], record.index[0]] = value
        fixed = (
            columns
            @ values[[record.kind in ("mean", "effect") and record.part == "growth" for record in model.records]]
        )
        each = given(model, values, fixed + z @ (terms[:, :q] @ np.linalg.cholesky(covariance)).T)
        each = np.add.reduceat(each, np.searchsorted(data.person, np.arange(data.persons)), axis=1)
        joint = each + log_weights
        found.append([special.logsumexp(joint, axis=0), (special.softmax(joint, axis=0) * each).sum(axis=0)])
    return np.transpose(found, (1, 2, 0))


def log_shares(model, theta):
    values = model.report(theta)
    if not model.analysis.predictors:
        return np.log(values[:, 0])
    return special.log_softmax(values[:, 1] + model.data.person_design(["age"]).matrix * values[:, 2], axis=1)


@pytest.mark.parametrize("name", CASES)
def test_the_climb_has_the_likelihood_and_its_gradient(name):
    model, theta = simulated(name)
    joint = on_a_grid(model, theta)[0] + log_shares(model, theta)
    assert model.log_joint(theta) == pytest.approx(joint, abs=5e-3)
    climber = model.climber(theta)
    position, steps = climber.position(), 0.01 * np.eye(model.free_parameters + 9)
    height, gradient = climber.move_to(position)
    assert height == pytest.approx(special.logsumexp(joint, axis=1).sum(), abs=5e-3)
    assert climber.theta == pytest.approx(theta, abs=1e-6)
    steps = steps[: len(position), : len(position)]
    differences = [(climber.move_to(position + step)[0] - climber.move_to(position - step)[0]) / 0.02 for step in steps]
    assert gradient == pytest.approx(differences, abs=0.02, rel=2e-3)
    assert model.working(model.report(theta)) == pytest.approx(theta)
    assert np.isfinite(model.signature(theta)).all()


@pytest.mark.parametrize("name", CASES)
def test_both_likelihoods(name):
    model, theta = simulated(name, 1)
    densities, expected = on_a_grid(model, theta)
    joint = densities + log_shares(model, theta)
    marginal, conditional = model.pointwise(np.tile(theta, (500, 1, 1)), np.random.default_rng(0))
    assert marginal.values[:, 0] == pytest.approx(special.logsumexp(joint, axis=1), abs=5e-3)
    sums = conditional.values.sum(axis=0, dtype=float)
    assert sums.mean() == pytest.approx((special.softmax(joint, axis=1) * expected).sum(), abs=4 * sums.std() / 22)
    assert 0 < conditional.plug_in.sum() - sums.mean() < 2 * model.data.persons


@pytest.mark.parametrize("keys", [{"floor": 0}, {"outcome_type": "ordinal", "link": "probit"}])
def test_errors_do_not_add_up_over_a_sample_of_one_class(keys):
    """With wide random effects, many persons lie wholly at one bound."""
    data, rng = panel(300), np.random.default_rng(0)
    curves = rng.normal(0, [2.5, 0.5], (300, 2))[data.person]
    scores = (curves[:, 0] + curves[:, 1] * data.time + rng.standard_normal(len(curves))).clip(0)
    model = MODEL(replace(data, outcome=scores if "floor" in keys else np.sign(scores)), GrowthAnalysis.parse(keys), 1)
    theta, top = model.maximise(model.maximise(model.start(rng), polish=False)[0], polish=True)
    exact = on_a_grid(model, theta)[0].sum()
    assert top == pytest.approx(exact, abs=0.02)
    assert next(model.pointwise(theta[None])).values.sum(dtype=float) == pytest.approx(exact, abs=0.1)


def test_zeros_that_may_or_may_not_be_excess_ones():
    data = panel(16)
    data = replace(data, outcome=(data.person % 4) * (data.time == 1 + data.person // 4) * 1.0)
    model = MODEL(data, GrowthAnalysis.parse({"outcome_type": "zero_inflated_poisson"}), 1)
    theta = model.working(np.array([[1, 0.37, 0.7, 0.47, 0.09, 0.09, 0.2]]))
    assert next(model.pointwise(theta[None])).values == pytest.approx(on_a_grid(model, theta, 151)[0], abs=0.01)


@pytest.mark.parametrize("name", CASES)
def test_mean_curves_are_the_means_of_simulated_outcomes(name):
    model, rng = CASES[name].model(), np.random.default_rng(2)
    theta, part, data = model.draw_prior(rng, 1)[0], model.parts[1], model.data
    model.own(theta, part)[:] = model.own(theta, part)[0]
    model.own(theta, part)[:, part.layout.effects] = 0
    means = np.array([model.simulate(theta, rng).data.outcome.mean() for _ in range(300)])
    expected = part.mean_curves(model.own(theta, part), data.time, data.occasion)[0].mean()
    assert means.mean() == pytest.approx(expected, abs=4 * means.std() / 17 + 0.01)


def test_a_chain_adapts_only_within_its_warm_up():
    model, rng = simulated("probit")[0], np.random.default_rng(0)
    state = model.gibbs(rng, State(model.start(rng)), 200, 0, 1)[1]
    later = model.gibbs(rng, state, 0, 200, 1)[1]
    assert (later.latent[1].scores == state.latent[1].scores).all()
    assert later.acceptance["hamiltonian"] > 0.5


@pytest.mark.parametrize(
    ("outcome", "keys", "message"),
    [
        (WHOLE - 1, {"outcome_type": "poisson"}, "below 0, such as -1 for id"),
        (abs(SCORES), {"outcome_type": "negative_binomial"}, "with a fraction"),
        (abs(0 * WHOLE), {"outcome_type": "zero_inflated_poisson"}, "always 0"),
        (SCORES, {"floor": 0}, "below the floor of 0"),
        (WHOLE, {"ceiling": 3}, "above the ceiling of 3"),
        (SCORES, {"whole_numbers": True}, "with a fraction"),
        (WHOLE.clip(0, 1), {"floor": 0, "ceiling": 1}, "identifies no variance"),
        (WHOLE.clip(0, 1), {"transform": True}, "too few distinct values"),
        (SCORES, {"outcome_type": "ordinal"}, "may have 30"),
        (abs(0 * WHOLE), {"outcome_type": "ordinal"}, "always 0"),
        (WHOLE, {"whole_numbers": True, "floor": -0.5}, "must be a whole number"),
        (WHOLE, {"floor": 0, "degree": 3, "random_effects": ["intercept", "slope", "quadratic", "cubic"]}, "at most 3"),
    ],
)
def test_what_cannot_be_fitted_is_refused(outcome, keys, message):
    with pytest.raises(InputError, match=message):
        built(outcome, **keys)


def test_few_patterns_identify_few_parameters():
    data = panel(200, 3, irregular=0)
    data = replace(data, outcome=1.0 * (data.outcome > np.median(data.outcome)))
    analysis = GrowthAnalysis.parse({"outcome_type": "ordinal"})
    assert MODEL(data, analysis, 1).unidentified() is None
    assert "only 8 patterns, too few for 8 parameters" in MODEL(data, analysis, 2).unidentified()


def test_a_new_person_cannot_have_a_new_category():
    with pytest.raises(InputError, match="outside the categories"):
        built(WHOLE, outcome_type="ordinal").with_data(replace(PANEL, outcome=WHOLE + 1))
