"""The growth models' PyMC log densities against SciPy's. PyTensor evaluates them in Python, so nothing is compiled."""

import numpy as np
import pytensor
import pytest
from growth_oracles import person_model
from scipy import special, stats

from enumix.families.case import cases
from enumix.parts.growth.layout import LAPLACE, STUDENT_T
from enumix.sampling.nuts import graph_of, pymc_model
from enumix.validation.quantities import on_simulated_data
from enumix.validation.suite import applies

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
    part, person, own = model.part, model.data.person, model.own(theta, model.part)
    layout, prior, spread = part.layout, part.prior, np.ones(len(person))
    total = prior.means.log_density(own[:, layout.means]).sum()
    total += prior.effects.log_density(own[:, layout.effects])[: None if layout.own_effects else 1].sum()
    total += prior.covariance.log_density(layout.covariances(own))[: None if layout.own_covariance else 1].sum()
    total += prior.variance.log_density(own[:, layout.variance].T)[:, : None if layout.own_variance else 1].sum()
    if layout.correlated:
        total += stats.beta.logpdf(own[0, layout.correlation], *part.correlation_prior).sum()
    if layout.free_scores:
        total += part.scores_prior.log_density(own[:1, layout.scores]).sum()
    if layout.residuals == STUDENT_T:
        half = own[0, layout.df.start] / 2
        weights = np.exp(latent / np.sqrt(half))
        total += (stats.gamma.logpdf(weights, half, scale=1 / half) + np.log(weights / np.sqrt(half))).sum()
        total += layout.free_df * stats.gamma.logpdf(2 * half - 2, part.df_prior[0], scale=1 / part.df_prior[1])
        spread = (1 - 1 / half) / weights[person]
    elif latent is not None:
        total += (stats.expon.logpdf(np.exp(latent)) + latent).sum()
        spread = np.exp(latent[: len(person)])

    def density(i, values):
        residuals, terms, covariance, noise, _ = person_model(model, values, i)
        noise = noise * spread[person == i]
        if layout.residuals == LAPLACE and not layout.q:
            return stats.laplace.logpdf(residuals, scale=np.sqrt(noise.diagonal() / 2)).sum()
        return stats.multivariate_normal.logpdf(residuals, cov=terms @ covariance @ terms.T + noise)

    table = [[density(i, values) for values in model.report(theta)] for i in range(model.data.persons)]
    log_prior, chances = membership_oracle(model, theta)
    return total + log_prior + special.logsumexp(table, b=chances, axis=1).sum()


def membership_oracle(model, theta):
    """Its log prior, and the class probabilities that it gives each person."""
    membership = model.membership_model
    if not model.analysis.predictors:
        return stats.dirichlet.logpdf(theta[:, 0], membership.concentration), theta[:, 0]
    reported = model.report(theta)[:, 1 : membership.columns]
    logits = reported[:, 0] + model.data.person_design(model.analysis.predictors).matrix @ reported[:, 1:].T
    log_prior = stats.norm.logpdf(model.own(theta, membership)[:, 1:], scale=membership.prior_sd).sum()
    return log_prior, special.softmax(logits, axis=1)


def growth_coordinates(model, theta):
    layout, own = model.part.layout, model.own(theta, model.part)
    triangles = layout.covariances(own[: None if layout.own_covariance else 1])[:, *np.tril_indices(layout.q)]
    effects = own[: None if layout.own_effects else 1, layout.effects]
    variances = own[: None if layout.own_variance else 1, layout.variance]
    rest = own[: int(layout.free_df), layout.df], own[0, layout.df.stop :]
    membership = model.own(theta, model.membership_model)[1:, int(bool(model.analysis.predictors)) :]
    return np.concatenate([membership, own[:, layout.means], effects, triangles, variances, *rest], axis=None)


@pytest.mark.parametrize("case", [case for case in cases() if case.startswith("growth/") and applies("nuts", case)])
def test_the_density_is_the_prior_times_the_likelihood_times_the_jacobian(case):
    density = Density(case)
    model, gaps = density.model, []
    for theta in model.draw_prior(np.random.default_rng(3), 2):
        if not model.analysis.predictors:
            theta[:, 0] = (theta[:, 0] + 0.01) / (theta[:, 0] + 0.01).sum()
        point = density.point(theta)
        log_density, found, log_joint, *named = density(point)
        if "latent" not in density.names:
            by_kernels = next(model.pointwise(found[None])).values[model.point, 0]
            np.testing.assert_allclose(special.logsumexp(log_joint, axis=0), by_kernels, atol=1e-3)
        np.testing.assert_allclose(found, theta, atol=1e-7)
        np.testing.assert_allclose(np.stack(np.broadcast_arrays(*named), axis=-1), model.report(found), atol=1e-9)
        volume = density.log_volume(point, lambda moved: growth_coordinates(model, moved))
        gaps.append(log_density - growth_oracle(model, found, density.parts(point).get("latent")) - volume)
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-5)
