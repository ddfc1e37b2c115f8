"""Ten times the persons, draws or replicates, and the memory of a very large fit."""

import tempfile
from pathlib import Path
from typing import Any

import enumix
from benchmarks.measure import cost, data_file, fit_command, growth, lca, seconds, snakemake


def fit_seconds(population: dict[str, Any], draws: int, file: Path) -> float:
    """At the true count with no restarts, so that both sizes do the same work."""
    options = data_file(population, file) | {"sampler": {"warmup": draws, "draws": draws, "restarts": 0}}
    return seconds(lambda: enumix.fit(file, **options, classes=2, cores=1, progress=False), 2)


def show(name: str, small: float, large: float) -> None:
    print(f"{name:<52}{small:>7.2f} s{large:>8.2f} s{large / small:>6.1f} times")


def main(folder: Path) -> None:
    file = folder / "data.csv"
    populations = {
        "shared times": growth,
        "individual times": lambda persons: growth(persons, time_jitter=0.4),
        "lca, 20 items": lambda persons: lca(persons, 20),
    }
    for name, population in populations.items():
        base = fit_seconds(population(2000), 1000, file)
        show(f"{name}: 2,000 to 20,000 persons", base, fit_seconds(population(20_000), 1000, file))
        show(f"{name}: 4,000 to 40,000 draws", base, fit_seconds(population(2000), 10_000, file))
    few, many = (snakemake("paper", folder / str(count), f"replicates={count}").cpu for count in (4, 40))
    show("the paper's study: 4 to 40 replicates", few, many)

    large = cost(*fit_command(file, data_file(growth(100_000, 10), file), "--classes", "1-4"))
    print(f"100,000 persons by 10 waves, 1 to 4 classes: {large.megabytes:.0f} MB, {large.cpu:.0f} CPU seconds")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
