"""The PyMC models' log densities against SciPy's. PyTensor evaluates them in Python, so nothing is compiled."""

import numpy as np
import pytensor
import pytest
from scipy import special, stats

from enumix.families.case import cases
from enumix.families.growth.layout import LAPLACE, STUDENT_T
from enumix.sampling.nuts import graph_of, pymc_model
from enumix.validation.quantities import on_simulated_data

UNCOMPILED = pytensor.compile.Mode("py", None)


class Density:
    """A case's PyMC model, as a function of one unconstrained vector."""

    def __init__(self, case):
        self.rng = np.random.default_rng(1)
        self.model = model = on_simulated_data(cases()[case].model(), self.rng)
        self.graph, built = graph_of(model), pymc_model(model)
        self.names = [variable.name for variable in built.free_RVs]
        named = built.replace_rvs_by_values(
            [built["theta"], built["log_joint"], *(built[name] for name in model.parameters)]
        )
        self.function = pytensor.function(built.value_vars, [built.logp(), *named], UNCOMPILED)
        self.shapes = [variable.type.shape for variable in built.value_vars]

    def point(self, theta):
        position = self.graph.position(theta)
        if "latent" in position:
            position["latent"] = self.rng.normal(0, 0.5, position["latent"].shape)
        return np.concatenate([np.ravel(position[name]) for name in self.names])

    def parts(self, point):
        pieces = np.split(point, np.cumsum([np.prod(shape, dtype=int) for shape in self.shapes])[:-1])
        return {name: piece.reshape(shape) for name, piece, shape in zip(self.names, pieces, self.shapes, strict=True)}

    def __call__(self, point):
        return self.function(*self.parts(point).values())

    def log_volume(self, point, natural):
        """The log Jacobian, by differences, from the free variables to the coordinates that `natural` picks."""
        free = np.concatenate([np.full(part.size, name != "latent") for name, part in self.parts(point).items()])
        steps = 1e-6 * np.eye(len(point))[free]
        columns = [(natural(self(point + step)[1]) - natural(self(point - step)[1])) / 2e-6 for step in steps]
        return np.linalg.slogdet(columns)[1]


def growth_oracle(model, theta, latent):
    layout, prior, person = model.layout, model.prior, model.data.person
    covariances, variances = layout.covariances(theta), theta[:, layout.variance]
    total, spread = stats.dirichlet.logpdf(theta[:, 0], prior.concentration), np.ones(len(person))
    for g in range(model.classes):
        total += stats.multivariate_normal.logpdf(
            theta[g, layout.means], prior.mean[g], np.linalg.inv(prior.precision[g])
        )
        if layout.q and (g == 0 or layout.own_covariance):
            total += stats.invwishart.logpdf(covariances[g], prior.wishart_df[g], prior.wishart_scale[g])
        if g == 0 or layout.own_variance:
            total += stats.invgamma.logpdf(variances[g], prior.variance_shape[g], scale=prior.variance_scale[g]).sum()
    if layout.residuals == STUDENT_T:
        half = theta[0, -1] / 2
        weights = np.exp(latent / np.sqrt(half))
        total += (stats.gamma.logpdf(weights, half, scale=1 / half) + np.log(weights / np.sqrt(half))).sum()
        total += layout.free_df * stats.gamma.logpdf(2 * half - 2, prior.df_shape, scale=1 / prior.df_rate)
        spread = 1 / weights[person]
    elif latent is not None:
        total += (stats.expon.logpdf(np.exp(latent)) + latent).sum()
        spread = np.exp(latent[: len(person)])

    def density(rows, g):
        design, noise = model.design[rows], variances[g, model.slot[rows]] * spread[rows]
        residuals, random = model.outcome[rows] - design @ theta[g, layout.means], design[:, : layout.q]
        if layout.residuals == LAPLACE and not layout.q:
            return stats.laplace.logpdf(residuals, scale=np.sqrt(noise / 2)).sum()
        return stats.multivariate_normal.logpdf(residuals, cov=random @ covariances[g] @ random.T + np.diag(noise))

    table = [[density(person == i, g) for g in range(model.classes)] for i in range(model.data.persons)]
    return total + special.logsumexp(table, b=theta[:, 0], axis=1).sum()


def growth_coordinates(model, theta):
    layout = model.layout
    triangles = layout.covariances(theta[: None if layout.own_covariance else 1])[:, *np.tril_indices(layout.q)]
    variances = theta[: None if layout.own_variance else 1, layout.variance]
    parts = theta[1:, 0], theta[:, layout.means], triangles, variances, theta[: int(layout.free_df), layout.df]
    return np.concatenate([part.ravel() for part in parts])


ORACLES = {"growth": (growth_oracle, growth_coordinates)}


@pytest.mark.parametrize("case", [case for case in cases() if case.split("/")[0] in ORACLES])
def test_the_density_is_the_prior_times_the_likelihood_times_the_jacobian(case):
    density, (oracle, coordinates) = Density(case), ORACLES[case.split("/")[0]]
    model, gaps = density.model, []
    for theta in model.draw_prior(np.random.default_rng(3), 2):
        theta[:, 0] = (theta[:, 0] + 0.01) / (theta[:, 0] + 0.01).sum()
        point = density.point(theta)
        log_density, found, log_joint, *named = density(point)
        if "latent" not in density.names:
            by_kernels = next(model.pointwise(found[None])).values[model.point, 0]
            np.testing.assert_allclose(special.logsumexp(log_joint, axis=0), by_kernels, atol=1e-3)
        np.testing.assert_allclose(found, theta, atol=1e-7)
        np.testing.assert_allclose(np.stack(np.broadcast_arrays(*named), axis=-1), model.report(found), atol=1e-9)
        volume = density.log_volume(point, lambda moved: coordinates(model, moved))
        gaps.append(log_density - oracle(model, found, density.parts(point).get("latent")) - volume)
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-5)
