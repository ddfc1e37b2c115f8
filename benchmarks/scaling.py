"""Ten times the persons, waves, covariates, draws or replicates, and the memory of a very large fit.

python -m benchmarks.scaling [sizes] [growth_models] [replicates] [memory]
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import enumix
from benchmarks.measure import cost, data_file, fit_command, growth, lca, seconds, snakemake

MODELS: dict[str, dict[str, Any]] = {
    "shared covariates": {},
    "covariates by class": {"class_specific": ["covariates"]},
    "ar1": {"residual_correlation": "ar1"},
    "free loadings": {"loadings": "free"},
    "Student t": {"residuals": "student_t"},
    "Laplace": {"residuals": "laplace"},
    "floor": {"floor": 9},
    "floor with covariates": {"floor": 9},
    "transformed": {"transform": True},
    "skewed effects": {"effects": "skewed"},
}


def fit_seconds(population: dict[str, Any], draws: int, file: Path, **analysis: Any) -> float:
    """At the true count with no restarts, so that both sizes do the same work."""
    options = data_file(population, file) | {"sampler": {"warmup": draws, "draws": draws, "restarts": 0}}
    options |= {"search": False, "robust_fallback": False} | analysis
    return seconds(lambda: enumix.fit(file, **options, classes=2, cores=1, progress=False), 2)


def show(name: str, small: float, large: float) -> None:
    print(f"{name:<52}{small:>7.2f} s{large:>8.2f} s{large / small:>6.1f} times")


def sizes(folder: Path) -> None:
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


def growth_models(folder: Path) -> None:
    def timed(persons: int, waves: int, covariates: int, **analysis: Any) -> float:
        stated = {f"x{k}": {"effect": 0.2, "varying": k % 2 == 1} for k in range(covariates)}
        population = growth(persons, waves, covariates=stated, floor=analysis.get("floor"))
        return fit_seconds(population, 500, folder / "data.csv", covariates=list(stated), **analysis)

    for name, analysis in MODELS.items():
        covariates = 2 * ("covariates" in name)
        base = timed(500, 5, covariates, **analysis)
        show(f"{name}: 500 to 5,000 persons", base, timed(5000, 5, covariates, **analysis))
        show(f"{name}: 5 to 50 waves", base, timed(500, 50, covariates, **analysis))
        if covariates:
            show(f"{name}: 2 to 20 covariates", base, timed(500, 5, 20, **analysis))


def replicates(folder: Path) -> None:
    few, many = (snakemake("paper", folder / str(count), f"replicates={count}").cpu for count in (4, 40))
    show("the paper's study: 4 to 40 replicates", few, many)


def memory(folder: Path) -> None:
    file = folder / "data.csv"
    large = cost(*fit_command(file, data_file(growth(100_000, 10), file), "--classes", "1-4", "--no-search"))
    print(f"100,000 persons by 10 waves, 1 to 4 classes: {large.megabytes:.0f} MB, {large.cpu:.0f} CPU seconds")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for part in (sizes, growth_models, replicates, memory):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part(Path(temporary))
