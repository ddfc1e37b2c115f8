"""Timing a function or a command, and the simulated data to time it on."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from enumix.data.columns import to_columns
from enumix.data.writing import write_csv
from enumix.families import FAMILIES

ROOT = Path(__file__).parents[1]
ENUMIX = [sys.executable, "-m", "enumix"]


class Cost(NamedTuple):
    wall: float
    cpu: float  # of the command and every process that it started
    megabytes: float  # the peak of the largest of those processes


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    """The least CPU time of several runs, so that the first may compile and import."""
    times = []
    for _ in range(runs):
        begun = time.process_time()
        work()
        times.append(time.process_time() - begun)
    return min(times)


def cost(*command: object, **environment: str) -> Cost:
    begun = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            list(map(str, command)), cwd=ROOT, env=os.environ | environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read()}")
    return Cost(time.perf_counter() - begun, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def snakemake(study: object, results: Path, *config: str, cores: object = "all") -> Cost:
    settings = f"study={study}", f"results={results}", *config
    return cost(sys.executable, "-m", "snakemake", "--cores", cores, "--config", *settings)


def growth(persons: int, waves: int = 5, classes: int = 2, degree: int = 1, **more: Any) -> dict[str, Any]:
    """A population of classes that fan out over four time units."""
    return {
        "family": "growth",
        "n": persons,
        "shares": [1 / classes] * classes,
        "times": np.linspace(0, 4, waves).tolist(),
        "means": [[10 + 3 * g, 0.6 * g * (-1) ** g, 0.1 * g][: degree + 1] for g in range(classes)],
        "covariance": [[1, 0.05], [0.05, 0.09]],
        "residual_variance": 1,
    } | more


def lca(persons: int, items: int = 8, classes: int = 2, **more: Any) -> dict[str, Any]:
    """A population in which each class affirms its own stretch of the items."""
    chances = [[0.8 if item * classes // items == g else 0.2 for item in range(items)] for g in range(classes)]
    return {"family": "lca", "n": persons, "shares": [1 / classes] * classes, "probabilities": chances} | more


def profiles(persons: int, indicators: int = 6, **more: Any) -> dict[str, Any]:
    """A population of two classes, each of which is high on every other indicator."""
    means = [[1.5 * (k % 2 == g) for k in range(indicators)] for g in range(2)]
    return {"family": "profiles", "n": persons, "shares": [0.6, 0.4], "means": means, "covariance": 1} | more


def data_file(population: dict[str, Any], path: Path) -> dict[str, str]:
    """Write one data set, and give the options that read it."""
    data = FAMILIES[population["family"]].population.parse(population).data_set(1, 1).data
    columns = to_columns(data, wide=False)
    write_csv(path, columns)
    if named := {key: ",".join(names) for key in ("items", "indicators") if (names := getattr(data, key, None))}:
        return {"id": "id", **named}
    return {"id": "id", "time": "time", "outcome": "y"}


def peer(script: str, population: dict[str, Any], *arguments: object) -> bytes | None:
    """What an R script in this folder prints for one data set, or None where R is not installed."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        data_file(population, file := Path(folder) / "data.csv")
        return subprocess.check_output(["Rscript", ROOT / "benchmarks" / script, file, *map(str, arguments)])


def fit_command(file: Path, options: dict[str, Any], *flags: object) -> list[object]:
    named = [f"--{key}={value}" for key, value in options.items()]
    return [*ENUMIX, "fit", file, *named, "--out", file.parent / "fit", *flags]
