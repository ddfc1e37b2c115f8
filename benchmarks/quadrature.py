"""The robust models' marginal likelihoods: their error against brute force, and their speed beside SciPy's cubature.

python -m benchmarks.quadrature
"""

import time

import numpy as np
from scipy import integrate, special, stats

from enumix.data.sets import Panel
from enumix.families import FAMILIES
from enumix.families.growth.model import GrowthModel
from enumix.families.model import State
from enumix.numerics.arrays import Array
from tests.growth_oracles import bind, class_density, given_effects, joint_density, person_model, pointwise


def population(persons: int, waves: int = 4, **more: object) -> Panel:
    values = {
        "n": persons,
        "shares": [0.25, 0.75],
        "times": np.linspace(0, 3, waves).tolist(),
        "means": [[2, 0.5], [1, 0]],
        "covariance": [[0.25, 0], [0, 0.04]],
        "residual_variance": 0.2,
        "outliers": {"share": 0.1, "shifts": [5, 8, 10]},
    }
    return FAMILIES["growth"].population.parse(values | more).data_set(waves, 1).data


def random_errors(residuals: str, rng: np.random.Generator) -> Array:
    """Variances from a hundredth to ten times the paper's, any correlation, 1 to 50 occasions, outliers to 50 SDs."""
    errors = []
    for waves in (2, 3, 4, 6, 12, 50) * 8:
        data = population(10, waves, dropout=0.5 / waves, outliers={"share": 0.3, "shifts": [5, 10, 50]})
        model = bind(data, 1, residuals=residuals)
        intercept, slope, residual = np.array([0.25, 0.04, 0.2]) * 10 ** rng.uniform(-2, 1, 3)
        covariance = rng.uniform(-0.95, 0.95) * np.sqrt(intercept * slope)
        values = [1, *rng.normal([1.2, 0.1], 0.3), intercept, slope, covariance, residual, 2 + 10 ** rng.uniform(-1, 2)]
        theta = model.working(np.array([[values[: len(model.parameters)]]]))
        errors.append(pointwise(model, theta)["marginal"][0] - joint_density(model, theta[0], range(10)))
    return np.concatenate(errors)


def waic(values: Array) -> float:
    return -2 * (special.logsumexp(values, axis=1, b=1 / values.shape[1]) - values.var(axis=1, ddof=1)).sum()


def cubature(model: GrowthModel, row: Array, person: int, tolerance: float) -> float:
    residual, terms, covariance, variance, df = person_model(model, row, person)
    loadings = terms @ np.linalg.cholesky(covariance)

    def integrand(effects: Array) -> Array:
        given = given_effects(model.analysis.residuals, residual - effects @ loadings.T, variance, df)
        return np.exp(given - 0.5 * (effects**2).sum(axis=1)) / (2 * np.pi)

    return np.log(integrate.cubature(integrand, [-8, -8], [8, 8], rtol=tolerance).estimate)


def rms(errors: Array) -> float:
    return float(stats.pmean(np.abs(errors), 2, axis=None))


def compare(residuals: str) -> None:
    rng = np.random.default_rng(1)
    errors = random_errors(residuals, rng)
    print(f"{residuals}\n  {len(errors)} random cases: rms error {rms(errors):.1e}, largest {np.abs(errors).max():.1e}")

    model = bind(population(500), residuals=residuals)
    theta = model.gibbs(rng, State(model.start(rng)), 1000, 1000, 1)[0]
    few = theta[::100]
    exact = np.column_stack([special.logsumexp(joint_density(model, draw, range(500), 151), axis=1) for draw in few])
    ours = pointwise(model, few)["marginal"][0]
    print(f"  500 persons, {len(few)} draws: rms {rms(ours - exact):.1e}, WAIC off by {waic(ours) - waic(exact):.3f}")

    begun = time.process_time()
    list(model.pointwise(theta))
    each = (time.process_time() - begun) / (500 * len(theta) * 2)
    print(f"  an integral takes {each * 1e9:.0f} ns, the error check included")
    row = model.report(theta[0])[0]
    exact = np.array([class_density(model, row, person, 601) for person in range(40)])
    for tolerance in (1e-1, 1e-2, 1e-3):
        begun = time.process_time()
        theirs = np.array([cubature(model, row, person, tolerance) for person in range(40)])
        took = (time.process_time() - begun) / 40
        print(f"  cubature, rtol {tolerance}: rms {rms(theirs - exact):.1e}, {took * 1e3:.1f} ms, x{took / each:,.0f}")


if __name__ == "__main__":
    for kind in ("student_t", "laplace"):
        compare(kind)
