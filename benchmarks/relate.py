"""The whole of `enumix relate`, report included, on a fit of three classes to 10,000 persons."""

import tempfile
from pathlib import Path

from benchmarks.measure import ENUMIX, cost, data_file, fit_command, growth, lca

OTHERS = {
    "predictors": {"age": {"logits": [0, 0.5, -0.5]}, "male": {"logits": [0, 1, 0], "probability": 0.5}},
    "distal": {"pay": {"means": [0, 1, 2]}, "ill": {"probabilities": [0.1, 0.2, 0.4]}},
}


def main(folder: Path) -> None:
    file = folder / "data.csv"
    for name, population, flags in (
        ("growth", growth(10_000, classes=3, **OTHERS), []),
        ("growth, Student t", growth(10_000, classes=3, **OTHERS), ["--residuals=student_t", "--starts=5"]),
        ("12 items", lca(10_000, items=12, classes=3, **OTHERS), []),
    ):
        cost(
            *fit_command(
                file, data_file(population, file), "--classes=3", "--no-search", "--draws=200", "--warmup=200", *flags
            )
        )
        related = cost(*ENUMIX, "relate", folder / "fit", file, "--predictors=age,male", "--distal=pay,ill")
        print(f"{name}: {related.cpu:.1f} CPU s, {related.megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
