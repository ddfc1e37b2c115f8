"""Time latent class analysis: a sweep beside JAGS's, the search beside other programs', and how the work grows.

    python -m benchmarks.lca [sampling] [searches] [sizes] [tenfold]

Times are CPU seconds, the least of several runs. The peers run where `Rscript` is found, and need rjags, jsonlite and
poLCAParallel. Its version 1.2.4 crashes with a predictor under Armadillo 15, unless `prior_post_inter` in
em_algorithm_regress.cc is declared as an `arma::Col<double>` before it is built. StepMix runs where the
variable STEPMIX_PYTHON names a Python that has it.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from collections import deque
from pathlib import Path

import numpy as np

from benchmarks.measure import ROOT, data_file, lca, peer, seconds
from enumix.data.sets import Responses
from enumix.enumeration.maximum import find_maximum
from enumix.families import FAMILIES
from enumix.families.model import State
from enumix.posterior.diagnostics import diagnose
from enumix.sampling.driver import sample

DATA, PRIORS = ROOT / "tests/fixtures/lca.csv", ROOT / "benchmarks/jags/lca_priors.json"
LCA = FAMILIES["lca"]
STARTS, STEPMIX_STARTS, WARMUP, DRAWS = 100, 3, 300, 1500
SHAPES = (  # persons, items, categories, classes, and the share of answers that is missing
    (300, 6, 2, 3, 0.0),
    (1000, 6, 2, 3, 0.03),
    (2000, 12, 2, 4, 0.0),
    (1800, 12, 4, 3, 0.03),
    (1000, 40, 2, 3, 0.05),
    (500, 20, 5, 2, 0.0),
    (3000, 30, 3, 6, 0.1),
    (20_000, 20, 3, 6, 0.02),
)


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


def in_r(script: str, population: dict, *arguments: object) -> list[float]:
    """The numbers that a script prints for one data set of that population. Without R they are NaN."""
    return [float(word) for word in (peer(script, population, *arguments) or b"nan nan nan").split()]


def stepmix_seconds(population: dict, classes: int, names: list[str]) -> float:
    """It is so slow that the time of all the starts is worked out from that of a few."""
    if not (python := os.environ.get("STEPMIX_PYTHON")):
        return np.nan
    with tempfile.TemporaryDirectory() as folder:
        data_file(population, file := Path(folder) / "items.csv")
        command = [python, "-I", ROOT / "benchmarks/stepmix_search.py", file, str(classes), str(STEPMIX_STARTS), *names]
        return float(subprocess.check_output(command).split()[0]) * STARTS / STEPMIX_STARTS


def effective_draws(name: str, population: dict, keys: dict, compared: str) -> None:
    """Of the slowest parameter, warm-up included. The posterior mean of `compared` shows that the models agree."""
    data = LCA.population.parse(population).data_set(1, 1).data
    model, rng, runs = (
        LCA.model(data, LCA.analysis.parse(keys), len(population["shares"])),
        np.random.default_rng(1),
        [],
    )
    took = seconds(lambda: runs.append(model.gibbs(rng, State(model.start(rng)), WARMUP, DRAWS, 1)[0]))
    values = model.report(runs[0])
    ours, mean = np.nanmin(diagnose(values[None]).ess) / took, values[:, -1, model.parameters.index(compared)].mean()
    took, effective, their_mean = in_r(f"jags/{name}.R", population, WARMUP, DRAWS)
    print(
        f"With a {name}: {ours:,.0f} effective draws a second, {ours * took / effective:.0f} times JAGS's "
        f"{effective / took:.1f}. The mean of {compared} is {abs(mean):.2f}, and {their_mean:.2f} there."
    )


def sampling() -> None:
    """The last two have 500 persons and eight binary items. A trait has one class, which JAGS mixes best."""
    beside_jags()
    levels = [np.linspace(0.25, 0.75, 8).tolist()]
    effective_draws("trait", lca(500, 8, 1, probabilities=levels, loadings=1.5), {"trait": True}, "u1_loading")
    effective_draws("predictor", lca(500, 8, 2, predictors={"x": {"logits": [0, 1]}}), {"predictors": ["x"]}, "logit~x")


def search(persons: int, items: int, categories: int, classes: int, missing: float, predictor: bool) -> None:
    """On classes whose probabilities are drawn at random."""
    chances = np.random.default_rng(1).dirichlet([1.0] * categories, (classes, items))
    population = lca(persons, items, classes, probabilities=chances.tolist(), missing=missing)
    population["predictors"] = {"x": {"logits": np.linspace(0, 1, classes).tolist()}} if predictor else {}
    data, names = LCA.population.parse(population).data_set(1, 1).data, list(population["predictors"])
    analysis, tops = LCA.analysis.parse({"predictors": names}), []

    ours = seconds(lambda: tops.append(find_maximum(LCA.model(data, analysis, classes), 1, STARTS).log_likelihood))
    theirs, top, *_ = in_r("polca.R", population, classes, STARTS, *names)
    print(
        f"{persons:>8,} {items:>5} {categories:>10} {classes:>7} {missing:>7.0%} {len(names):>10} {ours:>7.3f} "
        f"{theirs / ours:>13.1f} {tops[0] - top:>+z7.3f} {stepmix_seconds(population, classes, names) / ours:>8,.0f}",
        flush=True,
    )


def searches() -> None:
    print(f"\nHow many times as long the peers take for {STARTS} starts, and how much higher our log-likelihood is.")
    print("Our time includes the later rounds, each of as many starts again, which the peers do not have.")
    print(" persons items categories classes missing predictors  ours/s poLCAParallel  higher  StepMix")
    for shape in SHAPES:
        for predictor in (False, True):
            search(*shape, predictor)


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


def sizes() -> None:
    print("\nThree classes, default priors. Sampling is the default run, diagnostics included, and gives 4,000 draws.")
    print(" persons items missing patterns   sweep/us  sampling/s  likelihoods/s  peak/MB")
    for items, missing, sweeps in ((6, 0.0, 8000), (6, 0.03, 8000), (40, 0.03, 400)):
        for persons in (1000, 10_000, 100_000):
            scaling(persons, items, missing, sweeps)


def steps(persons: int, items: int, keys: dict) -> np.ndarray:
    """The seconds of 100 sweeps, of five short climbs, and of both likelihoods at those 100 draws."""
    population = lca(persons, items, 2, missing=0.03) | ({"loadings": 1.0} if "trait" in keys else {})
    data = LCA.population.parse(population | {"predictors": {"x": {"logits": [0, 1]}}}).data_set(1, 1).data
    model, rng = LCA.model(data, LCA.analysis.parse(keys), 2), np.random.default_rng(1)
    starts = [model.start(rng) for _ in range(5)]
    theta, state = model.gibbs(rng, State(starts[0]), 0, 100, 1)
    works = (
        lambda: model.gibbs(rng, state, 0, 100, 1),
        lambda: [model.maximise(start, polish=False) for start in starts],
        lambda: deque(model.pointwise(theta, rng), maxlen=0),
    )
    return np.array([seconds(work, 2) for work in works])


def tenfold() -> None:
    print("\nHow many times as long sweeps, climbs and likelihoods take as with 1,000 persons and 14 items.")
    for keys in ({}, {"dependent": [["u1", "u2"]]}, {"trait": True}, {"predictors": ["x"]}):
        base = steps(1000, 14, keys)
        persons, items = ((steps(*shape, keys) / base).round(1) for shape in ((10_000, 14), (1000, 140)))
        print(f"{next(iter(keys), 'plain'):<12} ten times the persons {persons}, ten times the items {items}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sampling, searches, sizes, tenfold)}
    for name in sys.argv[1:] or parts:
        parts[name]()
