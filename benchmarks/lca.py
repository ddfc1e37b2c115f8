"""Time latent class analysis: a sweep beside JAGS's, the search beside poLCAParallel's, and how the work grows.

    python -m benchmarks.lca

Times are CPU seconds, the least of several runs. The peers run where `Rscript` is found, and need rjags, jsonlite and
poLCAParallel.
"""

import json
import shutil
import subprocess
import tempfile
import tracemalloc
from collections import deque
from pathlib import Path

import numpy as np

from benchmarks.measure import ROOT, data_file, lca, seconds
from enumix.data.sets import Responses
from enumix.enumeration.maximum import find_maximum
from enumix.families import FAMILIES
from enumix.families.model import State
from enumix.posterior.diagnostics import diagnose
from enumix.sampling.driver import sample

DATA, PRIORS = ROOT / "tests/fixtures/lca.csv", ROOT / "benchmarks/jags/lca_priors.json"
LCA = FAMILIES["lca"]


def chain(data: Responses, priors: dict, sweeps: int) -> np.ndarray:
    """One chain of three classes, the collapse into patterns included. Half the sweeps are kept."""
    model, rng = LCA.model(data, LCA.analysis.parse({"priors": priors}), 3), np.random.default_rng(1)
    return model.gibbs(rng, State(model.start(rng)), sweeps // 2, sweeps // 2, 1)[0]


def beside_jags() -> None:
    answers = np.genfromtxt(DATA, delimiter=",", skip_header=1, dtype=np.int16, filling_values=-1)[:, 1:]
    rows, items = np.arange(len(answers)), tuple(f"u{number}" for number in range(1, 7))
    data = Responses(rows.astype(str), answers, np.ones_like(rows), items, (("0", "1"),) * 6)
    stated = json.loads(PRIORS.read_text())
    priors = {"shares": {"concentration": stated.pop("shares")}, "thresholds": stated}
    ours = seconds(lambda: chain(data, priors, 10_000)) / 10_000
    print(f"A sweep on {DATA.name}, normal priors on thresholds: {ours * 1e6:.1f} us")
    if shutil.which("Rscript"):
        command = ["Rscript", ROOT / "benchmarks/jags/lca.R", DATA, PRIORS, "1000", "1000", "1"]
        theirs = json.loads(subprocess.check_output(command))["sampling_cpu_seconds"] / 2000
        print(f"JAGS: {theirs * 1e6:.0f} us, {theirs / ours:.0f} times as long")


def trait_beside_jags(warmup: int = 300, draws: int = 1500) -> None:
    """One class with a trait, which JAGS mixes best, at 500 persons and eight binary items."""
    population = lca(500, 8, 1, probabilities=[np.linspace(0.25, 0.75, 8).tolist()], loadings=1.5)
    model = LCA.model(LCA.population.parse(population).data_set(1, 1).data, LCA.analysis.parse({"trait": True}), 1)
    rng, runs = np.random.default_rng(1), []
    took = seconds(lambda: runs.append(model.gibbs(rng, State(model.start(rng)), warmup, draws, 1)[0][:, 0, -16:]))
    ours = diagnose(runs[0][None]).ess.min() / took
    print(f"With a trait: {ours:,.0f} effective draws a second, of the slowest parameter")
    if shutil.which("Rscript"):
        with tempfile.TemporaryDirectory() as folder:
            data_file(population, file := Path(folder) / "items.csv")
            command = ["Rscript", ROOT / "benchmarks/jags/trait.R", file, str(warmup), str(draws)]
            took, effective, *loadings = map(float, subprocess.check_output(command).split())
        gap = np.abs(runs[0][:, -8:].mean(axis=0) - loadings).max()
        print(f"JAGS: {effective / took:.1f}, {ours * took / effective:.0f} times fewer. Loadings differ by {gap:.2f}")


def beside_polca(persons: int, items: int, categories: int, classes: int, missing: float, predictor: bool) -> None:
    """The search from 100 starts, on classes whose probabilities are drawn at random."""
    chances = np.random.default_rng(1).dirichlet([1.0] * categories, (classes, items))
    population = lca(persons, items, classes, probabilities=chances.tolist(), missing=missing)
    population["predictors"] = {"x": {"logits": np.linspace(0, 1, classes).tolist()}} if predictor else {}
    data, names = LCA.population.parse(population).data_set(1, 1).data, list(population["predictors"])
    analysis, tops = LCA.analysis.parse({"predictors": names}), []
    ours = seconds(lambda: tops.append(find_maximum(LCA.model(data, analysis, classes), 1, 100).log_likelihood))
    line = f"{persons:>8,} {items:>5} {categories:>10} {classes:>7} {missing:>7.0%} {len(names):>10} {ours:>8.3f}"
    if shutil.which("Rscript"):
        with tempfile.TemporaryDirectory() as folder:
            data_file(population, file := Path(folder) / "items.csv")
            command = ["Rscript", ROOT / "benchmarks/polca.R", file, str(classes), "100", *names]
            theirs, top = map(float, subprocess.check_output(command).split())
        line += f" {theirs:>8.3f} {theirs / ours:>6.1f} {tops[0] - top:>+z10.3f}"
    print(line)


def searches() -> None:
    print("\nThe search for the maximum, and by how much its log-likelihood is above poLCAParallel's.")
    print(" persons items categories classes missing predictors   ours/s theirs/s  ratio     higher")
    for shape in ((300, 6, 2, 3, 0.0), (1000, 6, 2, 3, 0.03), (2000, 12, 2, 4, 0.0), (1800, 12, 4, 3, 0.03)):
        for predictor in (False, True):
            beside_polca(*shape, predictor)


def scaling(persons: int, items: int, missing: float, sweeps: int) -> None:
    data = LCA.population.parse(lca(persons, items, 3, missing=missing)).data_set(1, 1).data
    sweep = seconds(lambda: chain(data, {}, sweeps)) / sweeps
    fit = seconds(lambda: sample(LCA.model(data, LCA.analysis(), 3), 1)) if items < 10 else np.nan
    model, theta = LCA.model(data, LCA.analysis(), 3), np.resize(chain(data, {}, 100), (4000, 3, 1 + 3 * items))

    def likelihoods() -> None:
        deque(model.pointwise(theta, np.random.default_rng(1)), maxlen=0)

    took = seconds(likelihoods, 2)
    tracemalloc.start()
    likelihoods()
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    shape = f"{persons:>8,} {items:>5} {missing:>7.0%} {len(model.weights):>8,}"
    print(f"{shape} {sweep * 1e6:>10.1f} {fit:>11.3f} {took:>14.3f} {megabytes:>8.0f}")


if __name__ == "__main__":
    beside_jags()
    trait_beside_jags()
    searches()
    print("\nThree classes, default priors. Sampling is the default run, diagnostics included, and gives 4,000 draws.")
    print(" persons items missing patterns   sweep/us  sampling/s  likelihoods/s  peak/MB")
    for items, missing, sweeps in ((6, 0.0, 8000), (6, 0.03, 8000), (40, 0.03, 400)):
        for persons in (1000, 10_000, 100_000):
            scaling(persons, items, missing, sweeps)
