"""The Gibbs engine against NUTS and JAGS, on the same files, models and priors, in CPU time.

    python -m benchmarks.engines [NAME ...]

Each sampler runs one chain of the same length. Its time covers warm-up and sampling, and nothing that comes after. The
effective sample size is the smallest over the relabelled parameters: bulk ESS here, coda's in the JAGS scripts. JAGS is
left out if Rscript is not installed.
"""

import argparse
import json
import shutil
import subprocess
from typing import Any, NamedTuple

import numpy as np

from benchmarks.measure import ROOT, seconds
from enumix.data.reading import read
from enumix.data.source import Source
from enumix.families import family_for
from enumix.families.model import Model, State
from enumix.posterior.diagnostics import diagnose
from enumix.sampling import nuts
from enumix.sampling.labels import relabel

JAGS = ROOT / "benchmarks" / "jags"
FIXTURES = ROOT / "tests" / "fixtures"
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
    compiling: float  # seconds; for Gibbs, loading its kernels once they are compiled
    ess: float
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


def jags(problem: Problem) -> dict[str, Any]:
    script, *arguments = problem.script
    command = ["Rscript", str(JAGS / script), str(FIXTURES / problem.file), *arguments, str(WARMUP), str(DRAWS), "1"]
    return json.loads(subprocess.check_output(command))


def gibbs_run(model: Model, start: np.ndarray, baseline: dict[str, Any]) -> Run:
    rng, chains = np.random.default_rng(1), []
    loading = seconds(lambda: model.gibbs(rng, State(start), 0, 1, 1), 1)
    runs = (model.gibbs(rng, State(start), WARMUP, DRAWS, 1)[0] for _ in range(GIBBS_RUNS))
    sampling = seconds(lambda: chains.extend(runs), 1)
    ess, largest_z = judged(model, np.array(chains), baseline)
    return Run(sampling / GIBBS_RUNS, loading, ess / GIBBS_RUNS, largest_z)


def nuts_run(model: Model, start: np.ndarray, baseline: dict[str, Any]) -> Run:
    chains = []
    compiling = seconds(lambda: nuts.prepare(model), 1)
    sampling = seconds(lambda: chains.extend(nuts.sample(model, start[None], WARMUP, DRAWS, 1)[0]), 1)
    return Run(sampling, compiling, *judged(model, np.array(chains), baseline))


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
    family = family_for(type(data))
    model = family.model(data, family.analysis.parse(problem.analysis), problem.classes)
    baseline = jags(problem) if shutil.which("Rscript") else {}
    start = model.start(np.random.default_rng(0))
    runs = {"Gibbs": gibbs_run(model, start, baseline), "NUTS": nuts_run(model, start, baseline)}
    return runs | (
        {"JAGS": Run(baseline["sampling_cpu_seconds"], np.nan, baseline["smallest_ess"])} if baseline else {}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", choices=list(PROBLEMS))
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
