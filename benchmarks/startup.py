"""Wall times that a user waits for. They need a quiet machine."""

import tempfile
from pathlib import Path

from benchmarks.measure import ENUMIX, cost, data_file, fit_command, growth, lca, snakemake


def least_wall(*command: object) -> float:
    return min(cost(*command).wall for _ in range(3))


def main(folder: Path) -> None:
    print(f"enumix --help: {least_wall(*ENUMIX, '--help'):.2f} s")
    first, *again = (snakemake("paper", folder, "replicates=2").wall for _ in range(4))
    print(f"the paper's study at 2 replicates: {first:.1f} s; again, with nothing to do: {min(again):.1f} s")

    file, cache = folder / "data.csv", str(folder / "cache")
    outliers = growth(300, outliers={"share": 0.1, "shifts": [5, 8]})
    for name, population in {"growth": growth(300), "growth, then Student t": outliers, "lca": lca(300)}.items():
        command = fit_command(file, data_file(population, file))
        cold, warm = (cost(*command, ENUMIX_CACHE=cache + name).wall for _ in range(2))
        print(f"the first enumix fit, {name}: {cold:.0f} s; the second: {warm:.1f} s")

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
        main(Path(temporary))
