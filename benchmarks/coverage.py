"""How often 95% intervals cover the truth, under the default priors: small variances, and growth's extensions."""

from typing import Any

import numpy as np

from benchmarks.covariates import ANALYSIS, VARIABLES
from benchmarks.measure import growth
from enumix.families import FAMILIES
from enumix.families.model import State

GROWTH = FAMILIES["growth"]
REPLICATES, WARMUP, DRAWS = 200, 200, 1500
RATIOS = (0.02, 0.05, 0.2, 1, 5)
NOISE, TIMES = 0.47, [0, 1, 2, 3]
EXTENSIONS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "ar1": ({"residual_correlation": {"ar1_per_time": 0.4}, "time_jitter": 0.3}, {"residual_correlation": "ar1"}),
    "free loadings": ({"loadings": [[1, score] for score in (0, 2, 3, 3.6, 4)]}, {"loadings": "free"}),
    "covariates and a predictor": (VARIABLES, ANALYSIS),
}


def coverage(stated: dict[str, Any], analysis: dict[str, Any]) -> dict[str, np.ndarray]:
    """By parameter and class, the share of the data sets. Chains start at the best of a few climbs."""
    population, rng, covered = GROWTH.population.parse(stated), np.random.default_rng(0), []
    for replicate in range(1, REPLICATES + 1):
        data = population.data_set(1, replicate).data
        model = GROWTH.model(data, GROWTH.analysis.parse(analysis), population.classes)
        start = max((model.maximise(model.start(rng), polish=False) for _ in range(3)), key=lambda top: top[1])[0]
        theta = model.gibbs(rng, State(start), WARMUP, DRAWS, 1)[0]
        order = np.argsort(model.report(theta)[..., model.parameters.index("intercept")].mean(axis=0))
        lower, upper = np.quantile(model.report(theta[:, order]), [0.025, 0.975], axis=0)
        truth = population.true_values(model)
        covered.append(np.where(np.isnan(truth) | (lower == upper), np.nan, (lower <= truth) & (truth <= upper)))
    return dict(zip(model.parameters, np.mean(covered, axis=0).T, strict=True))


def small_variances() -> None:
    design = np.vander(TIMES, 2, increasing=True)
    errors = NOISE * np.linalg.inv(design.T @ design).diagonal()
    print("A variance, as a share of the error variance of one person's own estimate. 200 persons, 4 waves:")
    for term, name in enumerate(("intercept_variance", "slope_variance")):
        shares = []
        for ratio in RATIOS:
            variances = np.where(np.arange(2) == term, ratio * errors, [1, 0.09])
            stated = growth(200, classes=1, times=TIMES, covariance=np.diag(variances).tolist())
            shares.append(f"{ratio:.0%}: {coverage(stated | {'residual_variance': NOISE}, {})[name][0]:.1%}")
        print(f"  {name:<20}", *shares, sep="   ")


def extensions() -> None:
    print("Two classes, 400 persons, 5 waves:")
    for name, (keys, analysis) in EXTENSIONS.items():
        found = coverage(growth(400, **keys), analysis)
        shares = {key: values[~np.isnan(values)] for key, values in found.items() if not np.isnan(values).all()}
        print(
            f"  {name}:", ", ".join(f"{key} {'/'.join(f'{x:.1%}' for x in np.unique(v))}" for key, v in shares.items())
        )


if __name__ == "__main__":
    print(f"Coverage in {REPLICATES} data sets each.")
    small_variances()
    extensions()
