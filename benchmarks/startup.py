"""What a user waits for: a small fit beside its imports, the first compilation, and a second core.

python -m benchmarks.startup [small]    # `small` gives only the first, in CPU time; the wall times need a quiet machine
"""

import compileall
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

import enumix
from benchmarks.measure import ENUMIX, cost, data_file, fit_command, growth, lca, snakemake

IMPORTS = [sys.executable, "-c", "import numba, pandas, matplotlib"]
PROFILES = {"family": "profiles", "n": 300, "shares": [0.5, 0.5], "means": [[0] * 4, [2] * 4], "covariance": [1] * 4}


def least_wall(*command: object) -> float:
    return min(cost(*command).wall for _ in range(3))


def small_fit(folder: Path) -> None:
    """300 persons, with search and report. Each command takes turns with the imports, and the median counts."""
    compileall.compile_dir(Path(enumix.__file__).parent, quiet=1)  # as installing does, for us and for the libraries
    populations = {"growth": growth(300), "lca": lca(300), "profiles": PROFILES}
    fit, classes, profiles = (
        fit_command(file, data_file(population, file), "--cores", 1)
        for name, population in populations.items()
        for file in [folder / name / "data.csv"]
    )
    commands = {
        "enumix fit": fit,
        "enumix fit --no-search": [*fit, "--no-search"],
        "enumix report": [*ENUMIX, "report", folder / "growth" / "fit"],
        "enumix fit --items": classes,
        "enumix fit --indicators": profiles,
    }
    for name, command in commands.items():
        cost(*command)  # compiles any kernel that is new
        ours, imports = map(median, zip(*((cost(*command).cpu, cost(*IMPORTS).cpu) for _ in range(3)), strict=True))
        print(f"{name}: {ours:.2f} CPU seconds, {ours / imports:.1f} times the imports' {imports:.2f}")


def waits(folder: Path) -> None:
    print(f"enumix --help: {least_wall(*ENUMIX, '--help'):.2f} s")
    first, *again = (snakemake("paper", folder, "replicates=2").wall for _ in range(4))
    print(f"the paper's study at 2 replicates: {first:.1f} s; again, with nothing to do: {min(again):.1f} s")

    file, cache = folder / "data.csv", str(folder / "cache")
    populations = {"growth": growth(300), "growth with a floor": growth(300, floor=9), "lca": lca(300)}
    for (name, population), flag in product(populations.items(), ("--no-search", "--search")):
        command = fit_command(file, data_file(population, file), flag)
        cold, warm = (cost(*command, ENUMIX_CACHE=cache + name + flag).wall for _ in range(2))
        print(f"the first enumix fit {flag}, {name}: {cold:.0f} s; the second: {warm:.1f} s")

    for name, population in {
        "1,000 persons, shared times": growth(1000),
        "1,000 persons, individual times": growth(1000, time_jitter=0.4),
        "10,000 persons, shared times": growth(10_000),
    }.items():
        options = data_file(population, file)
        one, two = (least_wall(*fit_command(file, options, "--cores", cores)) for cores in (1, 2))
        print(f"enumix fit, {name}: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        small_fit(Path(temporary))
        if sys.argv[1:] != ["small"]:
            waits(Path(temporary))
