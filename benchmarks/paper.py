"""The paper's 4,800 fits through Snakemake, beside JAGS on one data set of each size and separation, scaled up.

python -m benchmarks.paper [RESULTS] [--cores N] [--replicates N]    # give a new folder to keep the results

A shared machine's speed drifts, so half of the JAGS fits come before the study and half after it.
"""

import argparse
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from statistics import mean

from benchmarks.measure import ROOT, Cost, cost, data_file, snakemake
from enumix.study.design import Study, load_study

# Each half has every level of the size, the separation and the balance.
BEFORE, AFTER = ("n300_high_equal", "n500_low_unequal"), ("n300_low_unequal", "n500_high_equal")


def megabytes(folder: Path) -> float:
    """A file with two names counts once."""
    sizes = {}
    with suppress(FileNotFoundError):
        for path in folder.rglob("*"):
            with suppress(FileNotFoundError):
                status = path.stat()
                sizes[status.st_ino] = status.st_size
    return sum(sizes.values()) / 1e6


def jags_seconds(study: Study, conditions: tuple[str, ...], folder: Path) -> float:
    """The mean CPU time of one fit with its criteria."""
    times = []
    for condition in map(study.condition, conditions):
        data_file(condition.population.canonical() | {"family": "growth"}, folder / "data.csv")
        script = ROOT / "benchmarks/jags/growth.R"
        own = [cost("Rscript", script, folder / "data.csv", g, "class_specific").cpu for g in condition.classes]
        print(f"JAGS, {condition.name}: {', '.join(f'{each:.1f}' for each in own)} CPU seconds", flush=True)
        times += own
    return mean(times)


def run_study(results: Path, replicates: int, cores: str) -> Cost:
    finished, sizes = threading.Event(), [0.0]

    def watch() -> None:
        while not finished.wait(0.5):
            sizes.append(megabytes(results / "paper"))

    threading.Thread(target=watch, daemon=True).start()
    ours = snakemake("paper", results, f"replicates={replicates}", cores=cores)
    finished.set()
    print(
        f"enumix: {ours.cpu:.0f} CPU seconds, {ours.wall:.0f} s of wall time, at most {ours.megabytes:.0f} MB a process"
    )
    print(f"disk: {max(sizes):.0f} MB at the peak, {megabytes(results / 'paper'):.0f} MB left", flush=True)
    return ours


def main(folder: Path, results: Path, replicates: int, cores: str) -> None:
    if (results / "paper").exists():
        raise SystemExit(f"{results / 'paper'} exists, and its finished cells would cost nothing: name a new folder")
    study = load_study(ROOT / "config/studies/paper.yaml", replicates)
    cells = sum(condition.replicates * len(condition.classes) for condition in study.conditions)
    snakemake("paper", folder / "warm", "replicates=1", f"only={BEFORE[0]}", cores=cores)  # compiles, if need be
    before = cells * jags_seconds(study, BEFORE, folder)
    ours = run_study(results, replicates, cores).cpu
    after = cells * jags_seconds(study, AFTER, folder)
    theirs = (before + after) / 2
    print(
        f"For these {cells:,} fits JAGS would need {theirs / 3600:.1f} CPU-hours, {theirs / ours:.0f} times as long "
        f"({before / ours:.0f} by its fits before the study, and {after / ours:.0f} by those after)"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", nargs="?")
    parser.add_argument("--cores", default="all")
    parser.add_argument("--replicates", type=int, default=200, help="fewer give fixed costs more weight")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), Path(options.results or name).resolve(), options.replicates, options.cores)
