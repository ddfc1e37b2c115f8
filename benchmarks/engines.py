"""The Gibbs engine against NUTS and JAGS, on the same files, models and priors, in CPU time.

    python benchmarks/engines.py [NAME ...]

Each sampler runs one chain of the same length. Its time covers warm-up and sampling, and nothing that comes after. The
effective sample size is the smallest over the relabelled parameters: bulk ESS here, coda's in the JAGS scripts. JAGS is
left out if Rscript is not installed.
"""

import argparse
import json
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from enumix.data.source import Source, read
from enumix.families import family_of
from enumix.families.model import Model, State
from enumix.posterior.diagnostics import diagnose
from enumix.sampling import nuts
from enumix.sampling.labels import relabel

JAGS = Path(__file__).parent / "jags"
FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
WARMUP, DRAWS = 1000, 10_000
GIBBS_RUNS = 10  # one is too short to time


class Problem(NamedTuple):
    file: str
    columns: dict[str, Any]
    classes: int
    analysis: dict[str, Any]
    script: tuple[str, ...]  # in JAGS, and what follows the file on its command line


class Run(NamedTuple):
    seconds: float
    ess: float
    compiling: float = np.nan  # seconds; for Gibbs, loading its kernels once they are compiled
    largest_z: float = np.nan  # between its posterior means and JAGS's, in Monte Carlo standard errors


LONG = {"id": "id", "time": "time", "outcome": "y"}
PAPER = {"priors": {"preset": "paper"}}
SPECIFIC = PAPER | {"class_specific": ["covariance", "residual_variance"]}
SLIDES = json.loads((JAGS / "lca_priors.json").read_text())
THRESHOLDS = {"shares": {"concentration": SLIDES.pop("shares")}, "thresholds": SLIDES}
PROBLEMS = {
    "growth": Problem("growth.csv", LONG, 2, SPECIFIC, ("growth.R", "2", "class_specific")),
    "unbalanced": Problem("growth_unbalanced.csv", LONG, 2, SPECIFIC, ("growth.R", "2", "class_specific")),
    "lca": Problem(
        "lca.csv",
        {"items": [f"u{item}" for item in range(1, 7)]},
        3,
        {"priors": THRESHOLDS},
        ("lca.R", str(JAGS / "lca_priors.json")),
    ),
} | {
    name: Problem("growth_outliers.csv", LONG, 2, PAPER | {"residuals": name}, ("robust.R", "2", name))
    for name in ("student_t", "laplace")
}


def timed[T](function: Callable[[], T]) -> tuple[T, float]:
    began = time.process_time()
    return function(), time.process_time() - began


def jags(problem: Problem) -> dict[str, Any]:
    script, *arguments = problem.script
    command = ["Rscript", str(JAGS / script), str(FIXTURES / problem.file), *arguments, str(WARMUP), str(DRAWS), "1"]
    return json.loads(subprocess.check_output(command))


def gibbs_run(model: Model, start: np.ndarray, baseline: dict[str, Any]) -> Run:
    rng = np.random.default_rng(1)
    _, loading = timed(lambda: model.gibbs(rng, State(start), 0, 1, 1))
    chains, seconds = timed(lambda: [model.gibbs(rng, State(start), WARMUP, DRAWS, 1)[0] for _ in range(GIBBS_RUNS)])
    ess, largest_z = judged(model, np.array(chains), baseline)
    return Run(seconds / GIBBS_RUNS, ess / GIBBS_RUNS, loading, largest_z)


def nuts_run(model: Model, start: np.ndarray, baseline: dict[str, Any]) -> Run:
    _, compiling = timed(lambda: nuts.prepare(model))
    (theta, _), seconds = timed(lambda: nuts.sample(model, start[None], WARMUP, DRAWS, 1))
    ess, largest_z = judged(model, theta, baseline)
    return Run(seconds, ess, compiling, largest_z)


def judged(model: Model, theta: np.ndarray, baseline: dict[str, Any]) -> tuple[float, float]:
    """The smallest ESS and, where the JAGS script gives each parameter's, the largest gap between posterior means."""
    values = model.report(relabel(model, theta))
    diagnosis, scores = diagnose(values), []
    for name, ess in baseline.get("ess", {}).items():
        column, error = model.parameters.index(name), baseline["sd"][name] / np.sqrt(ess)
        gap = values[..., column].mean(axis=(0, 1)) - baseline["mean"][name]
        scores.append(np.abs(gap / np.hypot(error, diagnosis.mcse[:, column])).max())
    return float(np.nanmin(diagnosis.ess)), max(scores, default=np.nan)


def compare(problem: Problem) -> dict[str, Run]:
    data, _ = read(Source(file=FIXTURES / problem.file, **problem.columns))
    family = family_of(data)
    model = family.model(data, family.analysis.parse(problem.analysis), problem.classes)
    baseline = jags(problem) if shutil.which("Rscript") else {}
    start = model.start(np.random.default_rng(0))
    runs = {"Gibbs": gibbs_run(model, start, baseline), "NUTS": nuts_run(model, start, baseline)}
    return runs | ({"JAGS": Run(baseline["sampling_cpu_seconds"], baseline["smallest_ess"])} if baseline else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", choices=PROBLEMS)
    print(
        "| model | sampler | compile, s | sample, s | smallest ESS | ESS per s | Gibbs's lead per draw | per ESS | z |"
    )
    print("|---" * 9 + "|")
    for name in parser.parse_args().names or PROBLEMS:
        runs = compare(PROBLEMS[name])
        for sampler, run in runs.items():
            slower, rate = run.seconds / runs["Gibbs"].seconds, run.ess / run.seconds
            lead = slower * runs["Gibbs"].ess / run.ess
            row = f"| {name} | {sampler} | {run.compiling:.1f} | {run.seconds:.3g} | {run.ess:,.0f} | {rate:,.0f} |"
            print(f"{row} {slower:,.0f} | {lead:,.0f} | {run.largest_z:.1f} |".replace(" nan ", " "), flush=True)


if __name__ == "__main__":
    main()
