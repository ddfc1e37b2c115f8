"""The paper's 4,800 fits through Snakemake, beside JAGS on one data set of each size and separation, scaled up.

python -m benchmarks.paper [RESULTS] [--cores N]    # give a new folder to keep the results
"""

import argparse
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from benchmarks.measure import ROOT, cost, data_file, snakemake
from enumix.study.design import load_study

JAGS_CONDITIONS = ("n300_high_equal", "n300_low_unequal", "n500_high_unequal", "n500_low_equal")


def megabytes(folder: Path) -> float:
    size = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return size / 1e6


def jags_seconds(folder: Path) -> float:
    study = load_study(ROOT / "config/studies/paper.yaml")
    cells = sum(condition.replicates * len(condition.classes) for condition in study.conditions)
    times = []
    for condition in study.conditions:
        if condition.name in JAGS_CONDITIONS:
            data_file(condition.population.canonical() | {"family": "growth"}, folder / "data.csv")
            for classes in condition.classes:
                script = ROOT / "benchmarks/jags/growth.R"
                times.append(cost("Rscript", script, folder / "data.csv", classes, "class_specific").cpu)
    print(f"JAGS: {len(times)} fits took {sum(times):.0f} CPU seconds")
    return sum(times) / len(times) * cells


def main(folder: Path, results: Path, cores: str) -> None:
    snakemake("paper", folder / "warm", "replicates=1", cores=cores)  # compiles, if that is still to do
    finished, sizes = threading.Event(), [0.0]

    def watch() -> None:
        while not finished.wait(0.5):
            with suppress(FileNotFoundError):
                sizes.append(megabytes(results / "paper"))

    threading.Thread(target=watch, daemon=True).start()
    ours = snakemake("paper", results, cores=cores)
    finished.set()
    print(
        f"enumix: {ours.cpu:.0f} CPU seconds, {ours.wall:.0f} s of wall time, largest process {ours.megabytes:.0f} MB"
    )
    print(f"disk: {max(sizes):.0f} MB at the peak, {megabytes(results / 'paper'):.0f} MB left")
    theirs = jags_seconds(folder)
    print(f"JAGS would need {theirs / 3600:.1f} CPU-hours, {theirs / ours.cpu:.0f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?")
    parser.add_argument("--cores", default="all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), Path(options.results or name).resolve(), options.cores)
