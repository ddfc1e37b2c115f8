"""The latent profile model's densities, climbs and sweeps, against SciPy."""

import numpy as np
import pytensor
import pytest
from scipy import optimize, special, stats

from enumix.errors import InputError
from enumix.families import FAMILIES
from enumix.families.case import cases
from enumix.families.model import State
from enumix.sampling.nuts import graph_of, pymc_model

PROFILES = FAMILIES["profiles"]
OWN = {"class_specific": ["covariance"]}
STRUCTURES = {"EEI": {}, "VVI": OWN, "EEE": {"correlated": True}, "VVV": OWN | {"correlated": True}}
MODELS = STRUCTURES | {"VVV transformed": STRUCTURES["VVV"] | {"transform": True}}
FLAT = ("indicator_log_variances", "indicator_correlations")
POPULATION = {
    "n": 150,
    "shares": [0.6, 0.4],
    "means": [[10, 0, 300], [13, -2, 380]],
    "covariance": [[1, 0.3, 10], [0.3, 0.5, 0], [10, 0, 900]],
    "missing": 0.2,
}


def model_of(analysis, classes=2, **population):
    data = PROFILES.population.parse(POPULATION | population).data_set(1, 1).data
    return PROFILES.model(data, PROFILES.analysis.parse(analysis), classes)


def log_densities(model, values):
    """(persons, classes) from one draw in the user's units, person by person."""
    scores, jacobian = model.data.scores.copy(), np.zeros(model.data.persons)
    means, covariances = np.zeros((len(values), 3)), np.zeros((len(values), 3, 3))
    for record, value in zip(model.records, values.T, strict=True):
        if record.kind == "mean":
            means[:, *record.index] = value
        elif record.kind in ("variance", "covariance"):
            i, j = record.index[0], record.index[-1]
            covariances[:, i, j] = covariances[:, j, i] = value
    if model.analysis.transform:
        for j, scale in enumerate(model.gaussian.scales):
            bends = values[0, [record.kind == "bend" and record.index[0] == j for record in model.records]]
            centre, sd = np.nanmean(scores[:, j]), np.nanstd(scores[:, j])
            below, at, above = (scale.apply((scores[:, j] - centre) / sd + step, bends) for step in (-1e-6, 0, 1e-6))
            jacobian += np.nan_to_num(np.log((above - below) / 2e-6))
            scores[:, j] = centre + sd * at
    result = np.empty((len(scores), len(values)))
    for seen in np.unique(~np.isnan(scores), axis=0):
        rows = (np.isnan(scores) != seen).all(axis=1)
        for g, (mean, covariance) in enumerate(zip(means, covariances, strict=True)):
            normal = stats.multivariate_normal(mean[seen], covariance[np.ix_(seen, seen)])
            result[rows, g] = normal.logpdf(scores[np.ix_(rows, seen)])
    return result + jacobian[:, None]


@pytest.mark.parametrize("name", MODELS)
def test_both_likelihoods(name):
    model, rng = model_of(MODELS[name], 3), np.random.default_rng(0)
    theta = model.gibbs(rng, State(model.start(rng)), 50, 19, 1)[0]
    values = model.report(theta)
    given = np.array([log_densities(model, draw) for draw in values])
    joint = given + np.log(values[:, None, :, 0])
    marginal, conditional = model.pointwise(theta, rng)
    assert marginal.values == pytest.approx(special.logsumexp(joint, axis=2).T, abs=1e-4)
    assert np.abs(conditional.values.T[..., None] - given).min(axis=2).max() < 1e-4
    own = np.einsum("sng,sgc->nc", special.softmax(joint, axis=2), values) / len(values)
    for person in range(5):
        assert conditional.plug_in[person] == pytest.approx(
            log_densities(model, own[person, None])[person, 0], abs=1e-4
        )
    assert model.working(values) == pytest.approx(theta)


@pytest.mark.parametrize("name", MODELS)
def test_the_climb_has_the_right_density_score_and_top(name):
    model = model_of(MODELS[name])
    start = model.start(np.random.default_rng(2))
    values = model.report(start)
    assert model.log_joint(start) == pytest.approx(log_densities(model, values) + np.log(values[:, 0]))
    climber = model.climber(start)
    position = climber.position()
    assert climber.move_to(position)[0] == pytest.approx(special.logsumexp(model.log_joint(start), axis=1).sum())
    numerical = optimize.approx_fprime(position, lambda at: climber.move_to(at)[0], 1e-7)
    assert climber.move_to(position)[1] == pytest.approx(numerical, abs=1e-2)
    short, roughly = model.maximise(start, polish=False)
    reached = model.log_likelihoods(short).sum()
    assert roughly == pytest.approx(reached, abs=1e-4)
    top, highest = model.maximise(short, polish=True)
    climber = model.climber(top)
    assert np.abs(climber.move_to(climber.position())[1]).max() < 0.01
    assert 0 <= highest - reached < 0.5  # a short climb comes close to the same top
    assert len(position) - 1 == model.free_parameters


def log_prior(model, theta):
    """In working units."""
    part, own = model.gaussian, model.own(theta, model.gaussian)
    (means, covariance), layout = part.prior, part.layout
    total = stats.dirichlet.logpdf(theta[:, 0], model.membership_model.concentration)
    total += sum(map(stats.multivariate_normal.logpdf, layout.means(own), means.mean, means.covariance))
    for g, matrix in enumerate(layout.covariances(own)[: None if part.own else 1]):
        if layout.correlated:
            total += stats.invwishart.logpdf(matrix, covariance.df[g], covariance.scale[g])
        else:
            shape, scale = part.prior.each_df[g] / 2, np.diag(covariance.scale[g]) / 2
            total += stats.invgamma.logpdf(np.diag(matrix), shape, scale=scale).sum()
    return total


@pytest.mark.parametrize("case", ["shared", "own_variances", "correlated", "own_covariances"])
def test_the_pymc_density_is_the_prior_times_the_likelihood(case):
    """Up to a constant, and with the Jacobian from PyMC's coordinates to the parameters taken numerically."""
    model = cases()[f"profiles/{case}"].model()
    graph, built = graph_of(model), pymc_model(model)
    outputs = built.replace_rvs_by_values([built["theta"], built["log_joint_of_points"]])
    uncompiled = pytensor.compile.Mode("py", None)
    function = pytensor.function(built.value_vars, [built.logp(jacobian=False), *outputs], uncompiled)
    spreads, gaps = np.array([record.kind in ("variance", "covariance") for record in model.records]), []

    def coordinates(flat, theta):
        theta = theta.copy()
        theta[:, spreads] = flat.reshape(-1, spreads.sum())
        return np.concatenate([own.ravel() for name, own in graph.position(theta).items() if name in FLAT])

    for theta in model.draw_prior(np.random.default_rng(3), 3):
        position = graph.position(theta)
        log_density, found, log_joint = function(*(position[variable.name] for variable in built.free_RVs))
        np.testing.assert_allclose(found, theta, atol=1e-5)
        np.testing.assert_allclose(log_joint.T, model.log_joint(theta), atol=1e-6)
        flat = theta[: None if model.gaussian.own else 1, spreads].ravel()
        log_density += np.linalg.slogdet(optimize.approx_fprime(flat, coordinates, 1e-8, theta))[1]
        gaps.append(log_density - log_prior(model, theta) - np.logaddexp.reduce(log_joint).sum())
    assert np.ptp(gaps) < 1e-3


def test_pymc_refuses_a_transformation():
    with pytest.raises(InputError, match="use `engine: gibbs`"):
        model_of({"transform": True}).graph()
