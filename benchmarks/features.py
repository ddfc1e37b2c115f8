"""CPU seconds for each feature and shape, through each interface, with 1 to 3 classes unless it says otherwise.

python -m benchmarks.features [WORD]    # only the cases whose name holds WORD

Python is `enumix.fit` in a warm process. The command also starts up and writes the report and all files. Snakemake runs
a study of two replicates, from start-up to its report. Maximum likelihood is on in all three, and the search is off
unless the case is named for it. The last column is `enumix report` on the saved fit.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import enumix
from benchmarks.measure import ENUMIX, cost, data_file, fit_command, growth, lca, profiles, seconds, snakemake
from enumix.settings import to_yaml


class Case(NamedTuple):
    population: dict[str, Any]
    analysis: dict[str, Any] = {}
    classes: tuple[int, ...] = (1, 2, 3)


OUTLIERS = {"outliers": {"share": 0.1, "shifts": [5, 8]}}
VARIABLES = {"covariates": {"stress": {"effect": 0.3, "varying": True}}, "predictors": {"age": {"logits": [0, 0.7]}}}
SEARCH = {"search": True}
UNBOUNDED = {"means": [[0, 0.3], [1.5, -0.3]], "covariance": [[0.3, 0], [0, 0.02]], "residual_variance": None}
RATINGS = UNBOUNDED | {"outcome_type": "ordinal", "thresholds": [0, 1, 2, 3]}
COUNTS = UNBOUNDED | {"outcome_type": "poisson"}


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
    "floor": Case(growth(500, floor=9), {"floor": 9}),
    "ordinal": Case(growth(500, **RATINGS), {"outcome_type": "ordinal"}),
    "poisson": Case(growth(500, **COUNTS), {"outcome_type": "poisson"}),
    "negative binomial": Case(growth(500, **COUNTS), {"outcome_type": "negative_binomial"}),
    "transform": Case(growth(500), {"transform": True}),
    "skewed effects": Case(growth(500), {"effects": "skewed"}),
    "ar1": Case(growth(500), {"residual_correlation": "ar1"}),
    "covariates and a predictor": Case(growth(1000, **VARIABLES), {"covariates": "stress", "predictors": "age"}),
    "ML alone": Case(growth(1000), {"sampler": "none"}),
    "bootstrap of 100": Case(growth(500), {"bootstrap": 100}, (2, 3)),
    "pymc, 2 classes": Case(growth(300), {"engine": "pymc", "sampler": {"chains": 2, "draws": 500}}, (2,)),
    "lca, N 50": Case(lca(50)),
    "lca, N 1,000": Case(lca(1000)),
    "lca, N 20,000": Case(lca(20_000)),
    "lca, 40 items, 6 classes": Case(lca(1000, 40, 6, missing=0.03), classes=(6,)),
    "trait": Case(lca(1000), {"trait": True}),
    "dependent items": Case(lca(1000), {"dependent": [["u1", "u2"]]}),
    "profiles, N 1,000": Case(profiles(1000)),
    "profiles, N 20,000": Case(profiles(20_000)),
    "profiles, correlated": Case(profiles(1000), {"correlated": True, "class_specific": ["covariance"]}),
    "profiles, transformed": Case(profiles(1000), {"transform": True}),
    "search, normal, N 500": Case(growth(500), SEARCH),
    "search, normal, N 5,000": Case(growth(5000), SEARCH),
    "search, 20 individual times": Case(growth(1000, 20, time_jitter=0.1, dropout=0.05), SEARCH),
    "search, outliers, N 500": Case(growth(500, **OUTLIERS), SEARCH),
    "search, floor, N 500": Case(growth(500, floor=9), SEARCH),
    "search, counts, N 500": Case(growth(500, **COUNTS), SEARCH),
    "search, ratings, N 2,000": Case(growth(2000, **RATINGS), SEARCH),
    "search, items, N 1,000": Case(lca(1000), SEARCH),
    "search, profiles, N 1,000": Case(profiles(1000), SEARCH),
}


def measure(case: Case, folder: Path) -> tuple[float, float, float, float]:
    file, classes = folder / "data.csv", list(case.classes)
    options = data_file(case.population, file)
    analysis = {"maximum_likelihood": True, "search": False} | case.analysis
    study = {"seed": 1, "replicates": 2, "classes": classes, "population": case.population, "analysis": analysis}
    (folder / "analysis.yaml").write_text(to_yaml(analysis))
    (folder / "study.yaml").write_text(to_yaml(study))
    python = seconds(lambda: enumix.fit(file, **options, classes=classes, analysis=analysis, progress=False), 2)
    flags = "--classes", ",".join(map(str, classes)), "--analysis", folder / "analysis.yaml"
    command, report = cost(*fit_command(file, options, *flags)), cost(*ENUMIX, "report", folder / "fit")
    return python, command.cpu, snakemake(folder / "study.yaml", folder).cpu, report.cpu


if __name__ == "__main__":
    print(f"{'':<28}{'Python':>8}{'command':>9}{'Snakemake':>11}{'report':>8}")
    for name, each in CASES.items():
        if all(word in name for word in sys.argv[1:]):
            with tempfile.TemporaryDirectory() as temporary:
                print("{:<28}{:>8.2f}{:>9.1f}{:>11.1f}{:>8.1f}".format(name, *measure(each, Path(temporary))))
