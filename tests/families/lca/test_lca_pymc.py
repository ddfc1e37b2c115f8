"""The PyMC models against SciPy's priors and the kernels' likelihood. Nothing in them is compiled."""

import numpy as np
import pytensor
import pytest
from scipy import stats

from enumix.families.case import cases
from enumix.families.lca.cases import CASES
from enumix.sampling.nuts import graph_of, pymc_model

UNCOMPILED = pytensor.compile.Mode("py", None)


def log_prior(model, theta):
    part, own = model.part, theta[:, 1:]
    prior, items = part.prior, part.items
    total = stats.dirichlet.logpdf(theta[:, 0], model.membership_model.concentration)
    if model.analysis.trait:
        mean, variance = (table.repeat(items.sizes - 1, axis=1) for table in prior[:2])
        total += stats.norm.logpdf(part.thresholds(own), mean, variance**0.5).sum()
        return total + stats.norm.logpdf(part.loadings(own)[:1], prior.loading_mean, prior.loading_variance**0.5).sum()
    for joint in items.joint:
        if not (prior.on_thresholds and joint.shape == (2,)):
            total += sum(map(stats.dirichlet.logpdf, own[:, joint.columns], prior.counts(items)[:, joint.columns]))
    if prior.on_thresholds:
        total += stats.norm.logpdf(items.thresholds(own), prior.mean, prior.variance**0.5).sum()
    return total


@pytest.mark.parametrize("case", [case.name for case in CASES])
def test_the_density_is_the_prior_times_the_likelihood(case):
    model = cases()[f"lca/{case}"].model()
    graph, built = graph_of(model), pymc_model(model)
    outputs = built.replace_rvs_by_values([built["theta"], built["log_joint_of_points"]])
    function = pytensor.function(built.value_vars, [built.logp(jacobian=False), *outputs], UNCOMPILED)
    theta = model.draw_prior(np.random.default_rng(3), 1)[0]
    if not model.analysis.predictors:
        theta[:, 0] = (theta[:, 0] + 0.01) / (theta[:, 0] + 0.01).sum()
    position = graph.position(theta)
    log_density, found, log_joint = function(*(position[variable.name] for variable in built.free_RVs))
    np.testing.assert_allclose(found, theta, atol=1e-5)
    np.testing.assert_allclose(log_joint.T, model.log_joint(theta), atol=1e-4)
    if not model.analysis.predictors:
        log_likelihood = model.weights @ np.logaddexp.reduce(log_joint)
        assert log_density == pytest.approx(log_prior(model, theta) + log_likelihood, abs=1e-4)
