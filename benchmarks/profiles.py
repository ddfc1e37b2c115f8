"""Time latent profile analysis: the search for the maximum beside mclust's, a sweep beside JAGS's, and a large fit.

    python -m benchmarks.profiles [peers] [large]

Times are CPU seconds. The peers run where `Rscript` is found, and need mclust and rjags.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import ROOT, cost, fit_command, seconds
from enumix.data.columns import to_columns
from enumix.data.writing import write_csv
from enumix.enumeration.maximum import ROUNDS, find_maximum
from enumix.families import FAMILIES
from enumix.families.model import State

PROFILES = FAMILIES["profiles"]
OWN = {"class_specific": ["covariance"]}
STRUCTURES: dict[str, dict[str, Any]] = {
    "EEI": {},
    "VVI": OWN,
    "EEE": {"correlated": True},
    "VVV": OWN | {"correlated": True},
}
STARTS, SWEEPS, JAGS_SWEEPS, JAGS_PERSONS = 20, 500, 100, 400


def simulated(structure: str, persons: int, indicators: int, path: Path, missing: float = 0.0) -> Any:
    """Three overlapping classes with that structure, also written to `path`."""
    analysis, matrix = STRUCTURES[structure], np.eye(indicators)
    if "correlated" in analysis:
        matrix = 0.7 * matrix + 0.3
    population = {
        "n": persons,
        "shares": [0.5, 0.3, 0.2],
        "means": [[1.2 * (j % 3 == g) for j in range(indicators)] for g in range(3)],
        "covariance": [(matrix * (1 + 0.3 * g * ("class_specific" in analysis))).tolist() for g in range(3)],
        "missing": missing,
    }
    data = PROFILES.population.parse(population).data_set(1, 1).data
    write_csv(path, to_columns(data, wide=False))
    return data


def in_r(script: str, *arguments: object) -> list[float]:
    if not shutil.which("Rscript"):
        return [np.nan, np.nan]
    command = ["Rscript", str(ROOT / "benchmarks" / script), *map(str, arguments)]
    return [float(word) for word in subprocess.check_output(command, stderr=subprocess.DEVNULL).split()]


def beside_mclust(structure: str, path: Path) -> None:
    """mclust has no later rounds, which move one class of the best solution, so these are timed apart."""
    data, analysis = simulated(structure, 10_000, 10, path), PROFILES.analysis.parse(STRUCTURES[structure])
    for classes in (3, 4):
        model = PROFILES.model(data, analysis, classes)
        height, theirs = in_r("mclust.R", path, structure, classes, STARTS)
        find_maximum(model, 1, 1, rounds=0)
        for rounds in (0, ROUNDS):
            begun = time.process_time()
            gain = find_maximum(model, 1, STARTS, rounds=rounds).log_likelihood - height
            ours, later = time.process_time() - begun, "with" if rounds else "without"
            print(f"{structure}, {classes} classes, {later} later rounds: ", end="")
            print(f"{ours:.2f} s, {ours / theirs:.2f} of mclust's time, and {gain:+.2f} in log-likelihood")


def beside_jags(structure: str, path: Path) -> None:
    """JAGS takes over four minutes to set up 10,000 persons, so its time a person is measured on fewer."""
    data, rng = simulated(structure, 10_000, 10, path), np.random.default_rng(1)
    model = PROFILES.model(data, PROFILES.analysis.parse(STRUCTURES[structure]), 3)
    ours = seconds(lambda: model.gibbs(rng, State(model.start(rng)), 0, SWEEPS, 1)) / SWEEPS
    simulated(structure, JAGS_PERSONS, 10, path)
    theirs = in_r("jags/profiles.R", path, structure, 3, JAGS_SWEEPS)[0] * data.persons / JAGS_PERSONS
    print(f"{structure}, a sweep: {ours * 1e6:.0f} us; JAGS takes {theirs / ours:.0f} times as long a person")


def large(structure: str, path: Path, *flags: str) -> None:
    simulated(structure, 100_000, 30, path, missing=0.01)
    took = cost(*fit_command(path, {"id": "id", "indicators": "y1-y30", "classes": 3}, "--no-search", *flags))
    print(f"{structure}, 100,000 persons by 30 indicators, 3 classes: {took.cpu:.0f} s, {took.megabytes:.0f} MB")


if __name__ == "__main__":
    asked = sys.argv[1:] or ["peers", "large"]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "profiles.csv"
        if "peers" in asked:
            print(f"10,000 persons by 10 indicators, from three classes. Each search has {STARTS} starts.")
            for name in STRUCTURES:
                beside_mclust(name, file)
                beside_jags(name, file)
        if "large" in asked:
            large("EEI", file)
            large("VVV", file, "--correlated", "--class-specific=covariance")
