"""The paths, settings and resources that the rules are wired with."""

import json
import shlex
import sys
import time
from collections.abc import Callable
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any

from enumix.pipeline.jobs import SUMMARY_STAGES
from enumix.pipeline.launch import PACKAGE, WORKFLOW
from enumix.pipeline.plan import KEPT, Batch, Plan
from enumix.pipeline.stamps import package_digest
from enumix.study.cells import digest

TABLES = (
    *("criteria.parquet", "fits.parquet", "estimates.parquet", "selections.parquet"),
    *("conditions.csv", "convergence.csv", "selection_rates.csv", "correct_rates.csv", "comparisons.csv"),
    *("recovery.csv", "batches.csv", "provenance.json"),
)
SOFTWARE = ("enumix", "snakemake", "numpy", "numba", "scipy", "pandas", "pyarrow", "matplotlib", "seaborn")
ANY_BATCH: Any = Batch("{series}", "{first}", "{last}")  # type: ignore[arg-type]
STAGE_STEP = 10**12


def job_command(python: str = sys.executable) -> list[str]:
    return [python, str(WORKFLOW / "workflow" / "scripts" / "job.py"), str(PACKAGE)]


def batch_of(wildcards: Any) -> Batch:
    return Batch(wildcards.series, int(wildcards.first), int(wildcards.last))


class Wiring:
    """A plan as Snakemake needs it. The methods that take `wildcards` are called for each job."""

    def __init__(self, plan: Plan, *, conda: bool, submitting: bool) -> None:
        """`submitting` is false inside a cluster's job, which reads the Snakefile again."""
        self.plan, self.folder = plan, plan.folder
        self.job = shlex.join(job_command("python") if conda else job_command())
        self.result = plan.result(ANY_BATCH)
        self.tables = [f"{self.folder}/{name}" for name in TABLES]
        self.results = [plan.result(batch) for batch in plan.targets]
        self.redo_signal = f"{self.folder}/.stamps/redo-{time.time_ns()}"
        self._redone = plan.redone if submitting else set()
        self._series = cache(lambda name: plan.series[name].plain())

    @property
    def targets(self) -> list[str]:
        """Everything that a finished run leaves, so that Snakemake notices whichever is deleted."""
        shown = [f"{self.folder}/{name}" for name in ("figures", "report.html", "headline.txt")]
        batches = [file for files in self.plan.targets.values() for file in files]
        redo = [self.redo_signal] if self._redone else []
        return [*batches, *self.tables, *shown, *map(self.stamp, SUMMARY_STAGES), *redo]

    def temporary(self, kind: str) -> str:
        return f"{self.plan.temporary}/{{series}}-{{first}}-{{last}}.{kind}"

    def kept(self, kind: str) -> list[str]:
        """The files of this kind of intermediate, if the run keeps them."""
        return [self.plan.kept(part, ANY_BATCH) for part in KEPT[kind]] if kind in self.plan.options.keep else []

    def log(self, stage: str, batch: bool = True) -> str:
        return f"{self.folder}/logs/{stage}" + "/{series}-{first}-{last}" * batch + ".log"

    def stamp(self, stage: str) -> str:
        return f"{self.folder}/.stamps/{stage}-{self._digests[stage != 'aggregate']}"

    def redo(self, wildcards: Any) -> list[str]:
        """A batch is redone by making it depend on a file that is new in every run."""
        return [self.redo_signal] if batch_of(wildcards) in self._redone else []

    def settings(self, wildcards: Any) -> str:
        name, first, last = batch_of(wildcards)
        return json.dumps({"name": name, "series": self._series(name), "first": first, "last": last})

    def summary_settings(self, wildcards: Any) -> str:
        plan = self.plan
        return json.dumps(
            {
                "study": plan.study.resolved(),
                "batches": self._index,
                "versions": {"python": sys.version.split()[0]} | {name: version(name) for name in SOFTWARE},
                "code": sorted({plan.series[batch.series].code for batch in plan.targets}),
            }
        )

    def data_environment(self, wildcards: Any) -> str:
        return _environment("simulate" if self.plan.series[wildcards.series].population else "read")

    def fit_environment(self, wildcards: Any) -> str:
        return _environment("pymc" if self.plan.series[wildcards.series].analysis.engine == "pymc" else "kernels")

    def summary_environment(self, usual: str) -> str:
        """To compare analyses of one file, the summaries also read that file and build its model."""
        return _environment("sensitivity" if self.plan.study.compared else usual)

    def priority(self, stage: int) -> Callable[[Any], int]:
        """Later stages first, which frees their temporary files, and within a stage the longest batch first."""

        def priority(wildcards: Any) -> int:
            batch = batch_of(wildcards)
            return stage * STAGE_STEP + min(int(1000 * batch.cells * self.plan.cost(batch.series).seconds), STAGE_STEP)

        return priority

    def memory(self, wildcards: Any, attempt: int) -> int:
        return self.plan.cost(wildcards.series).memory * 2 ** (attempt - 1)

    def disk(self, wildcards: Any) -> int:
        return 1 + batch_of(wildcards).cells * self.plan.cost(wildcards.series).disk // 10**6

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return self.plan.cost(wildcards.series).minutes(batch_of(wildcards).cells) * 3 ** (attempt - 1)

    @cached_property
    def _index(self) -> list[dict[str, Any]]:
        """The rows of batches.csv, with paths from the results folder."""
        plan, start = self.plan, len(f"{self.folder}/")
        kinds = [kind for kept in plan.options.keep for kind in KEPT[kept]]
        return [
            {"condition": name, "classes": plan.series[batch.series].classes, "first": batch.first, "last": batch.last}
            | {"result": plan.result(batch)[start:]}
            | {kind: plan.kept(kind, batch)[start:] if plan.targets[batch][1:] else "" for kind in kinds}
            for name, batches in plan.batches.items()
            for batch in batches
        ]

    @cached_property
    def _digests(self) -> tuple[str, str]:
        """Of what the tables come from, and of what the figures and the report come from."""
        tables = digest([self.plan.study.resolved(), self._index, package_digest("report", "cli", "validation")])
        return tables, digest([tables, package_digest("cli", "validation")])


def _environment(name: str) -> str:
    return str(WORKFLOW / "envs" / f"{name}.yaml")
