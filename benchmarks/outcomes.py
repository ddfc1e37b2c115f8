"""Bounded, ordinal, counted and transformed outcomes: the search beside flexmix's and lcmm's, draws beside JAGS's.

    python -m benchmarks.outcomes [searches] [draws] [memory]

Times are CPU seconds. The peers need `Rscript` with flexmix, lcmm, rjags and jsonlite, and are left out without it.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import cost, data_file, fit_command, growth, peer, seconds
from enumix.enumeration.maximum import find_maximum
from enumix.families import FAMILIES
from enumix.families.model import Model, State
from enumix.posterior.diagnostics import diagnose

GROWTH = FAMILIES["growth"]
PERSONS, STARTS, WARMUP, DRAWS = 300, 5, 500, 2000
LINES = {"means": [[-0.2, 0.05], [1.6, 0.35]], "covariance": [[0.3, 0.01], [0.01, 0.02]]}
PARALLEL = {"covariance": [[0, 0], [0, 0]]}
SHORT = """sampler: {chains: 2, warmup: 200, draws: 200, restarts: 0, effective_draws: null}
maximum_likelihood: {starts: 4}"""
ORDINAL = {"outcome_type": "ordinal", "thresholds": [0, 1, 2, 3]}


def population(persons: int, waves: int = 5, **keys: Any) -> dict[str, Any]:
    found = growth(persons, waves, **LINES | keys)
    if "outcome_type" in keys:
        del found["residual_variance"]
    return found


def model_of(stated: dict[str, Any], analysis: dict[str, Any]) -> Model:
    return GROWTH.model(GROWTH.population.parse(stated).data_set(1, 1).data, GROWTH.analysis.parse(analysis), 2)


def search(name: str, keys: dict[str, Any], analysis: dict[str, Any]) -> None:
    stated, tops = population(PERSONS, **keys), []
    ours = seconds(lambda: tops.append(find_maximum(model_of(stated, analysis), 1, STARTS).log_likelihood))
    line = f"{name:<11} {ours:>8.3f}"
    if printed := peer("outcomes.R", stated, 2, STARTS, name):
        theirs, top = map(float, printed.split())
        line += f" {theirs:>8.2f} {theirs / ours:>6.0f} {tops[0] - top:>+z8.3f}"
    print(line)


def searches() -> None:
    print(f"Two classes, {PERSONS} persons, {STARTS} starts. `splines` is beside `transform`, with as many parameters.")
    print("model         ours/s theirs/s  ratio   higher")
    fixed, ordinal = {"random_effects": []}, {"outcome_type": "ordinal"}
    search("poisson", PARALLEL | {"outcome_type": "poisson"}, fixed | {"outcome_type": "poisson"})
    search("binary", PARALLEL | ordinal | {"thresholds": [1]}, fixed | ordinal)
    search("thresholds", PARALLEL | ORDINAL | {"link": "probit"}, fixed | ordinal | {"link": "probit"})
    search("splines", {"transform": "exp", "residual_variance": 0.3}, {"transform": True})


def chain(name: str, keys: dict[str, Any], analysis: dict[str, Any]) -> None:
    stated, kept = population(PERSONS, **keys), []

    def run() -> None:
        model, rng = model_of(stated, analysis | {"priors": {"preset": "paper"}}), np.random.default_rng(1)
        values = model.report(model.gibbs(rng, State(model.start(rng)), WARMUP, DRAWS, 1)[0])
        kept.append(values[:, values[:, :, model.parameters.index("intercept")].mean(axis=0).argmin()])

    took, ours = seconds(run), diagnose(kept[0][None])
    line = f"{name:<8} {ours.ess.min():>8.0f} {ours.ess.min() / took:>9.0f}"
    if printed := peer("jags/outcomes.R", stated, name, WARMUP, DRAWS):
        theirs = {key: np.array(value) for key, value in json.loads(printed.splitlines()[-1]).items()}
        rate, error = theirs["ess"].min() / theirs["seconds"], np.hypot(ours.mcse, theirs["sd"] / theirs["ess"] ** 0.5)
        gap = np.abs((kept[0].mean(axis=0) - theirs["mean"]) / error).max()
        line += f" {theirs['ess'].min():>8.0f} {rate:>10.2f} {ours.ess.min() / took / rate:>6.0f} {gap:>10.1f}"
    print(line)


def draws() -> None:
    print(
        f"\nThe smallest effective size of {DRAWS:,} draws; two classes, two random effects. Means differ by z errors."
    )
    print("model    our ESS  a second JAGS ESS   a second  ratio  largest z")
    chain("floor", {"floor": 0, "residual_variance": 0.5}, {"floor": 0})
    chain("poisson", {"outcome_type": "poisson"}, {"outcome_type": "poisson"})
    chain("ordinal", ORDINAL | {"means": [[-0.5, 0.1], [2.5, 0.5]]}, {"outcome_type": "ordinal"})


def memory() -> None:
    print("\n`enumix fit` of two classes to 20,000 persons by 10 waves of transformed whole numbers with a floor.")
    print(SHORT)
    with tempfile.TemporaryDirectory() as folder:
        file, means = Path(folder) / "data.csv", [[1, 0.1], [5, 1]]
        options = data_file(population(20_000, 10, means=means, floor=0, whole_numbers=True), file)
        flags = "--floor=0", "--whole-numbers", "--transform", "--classes=2", "--no-search", "--cores=1"
        (short := Path(folder) / "short.yaml").write_text(SHORT)
        spent = cost(*fit_command(file, options, *flags, "--analysis", short))
    print(f"{spent.cpu:.0f} CPU s, {spent.megabytes:.0f} MB")


if __name__ == "__main__":
    for part in (searches, draws, memory):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
