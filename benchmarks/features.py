"""CPU seconds for each feature and shape, through each interface, with 1 to 3 classes unless it says otherwise.

python -m benchmarks.features [WORD]    # only the cases whose name holds WORD

Python is `enumix.fit` in a warm process. The command also starts up and writes the report and all files. Snakemake runs
a study of two replicates, from start-up to its report. Maximum likelihood is on in all three, and the fallback off.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import enumix
from benchmarks.measure import cost, data_file, fit_command, growth, lca, seconds, snakemake
from enumix.settings import to_yaml


class Case(NamedTuple):
    population: dict[str, Any]
    analysis: dict[str, Any] = {}
    classes: tuple[int, ...] = (1, 2, 3)


OUTLIERS = {"outliers": {"share": 0.1, "shifts": [5, 8]}}
CASES = {
    "growth, N 50": Case(growth(50)),
    "growth, N 1,000": Case(growth(1000)),
    "growth, N 20,000": Case(growth(20_000)),
    "3 waves": Case(growth(1000, 3)),
    "30 waves with dropout": Case(growth(1000, 30, dropout=0.03)),
    "quadratic, all random": Case(
        growth(1000, 6, degree=2), {"degree": 2, "random_effects": ["intercept", "slope", "quadratic"]}
    ),
    "individual times": Case(growth(1000, time_jitter=0.4)),
    "6 classes": Case(growth(1000, classes=6), classes=(6,)),
    "variance by occasion": Case(growth(1000), {"time_specific": ["residual_variance"]}),
    "student_t": Case(growth(1000, **OUTLIERS), {"residuals": "student_t"}),
    "laplace": Case(growth(1000, **OUTLIERS), {"residuals": "laplace"}),
    "laplace, 30 waves": Case(growth(200, 30, **OUTLIERS), {"residuals": "laplace"}),
    "ML alone": Case(growth(1000), {"sampler": "none"}),
    "bootstrap of 100": Case(growth(500), {"bootstrap": 100}, (2, 3)),
    "pymc, 2 classes": Case(growth(300), {"engine": "pymc", "sampler": {"chains": 2, "draws": 500}}, (2,)),
    "lca, N 50": Case(lca(50)),
    "lca, N 1,000": Case(lca(1000)),
    "lca, N 20,000": Case(lca(20_000)),
    "lca, 40 items, 6 classes": Case(lca(1000, 40, 6, missing=0.03), classes=(6,)),
}


def measure(case: Case, folder: Path) -> tuple[float, float, float]:
    file, classes = folder / "data.csv", list(case.classes)
    options = data_file(case.population, file)
    analysis = case.analysis | {"maximum_likelihood": True, "robust_fallback": False}
    study = {"seed": 1, "replicates": 2, "classes": classes, "population": case.population, "analysis": analysis}
    (folder / "analysis.yaml").write_text(to_yaml(analysis))
    (folder / "study.yaml").write_text(to_yaml(study))
    python = seconds(lambda: enumix.fit(file, **options, classes=classes, analysis=analysis, progress=False), 2)
    flags = "--classes", ",".join(map(str, classes)), "--analysis", folder / "analysis.yaml"
    return python, cost(*fit_command(file, options, *flags)).cpu, snakemake(folder / "study.yaml", folder).cpu


if __name__ == "__main__":
    print(f"{'':<28}{'Python':>8}{'command':>9}{'Snakemake':>11}")
    for name, each in CASES.items():
        if all(word in name for word in sys.argv[1:]):
            with tempfile.TemporaryDirectory() as temporary:
                print("{:<28}{:>8.2f}{:>9.1f}{:>11.1f}".format(name, *measure(each, Path(temporary))))
