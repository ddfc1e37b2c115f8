"""What the rules give each job beside its files: its settings, its conda environment and its resources."""

import hashlib
import json
import shlex
import sys
import time
from collections.abc import Callable
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from enumix.families.population import Population
from enumix.pipeline.calling import SUMMARY_STAGES
from enumix.pipeline.folder import PROVENANCE, REPORTS, TABLES, written
from enumix.pipeline.launch import PACKAGE, WORKFLOW
from enumix.pipeline.plan import KEPT, Batch, Plan
from enumix.study.cells import digest

SOFTWARE = ("enumix", "snakemake", "numpy", "numba", "scipy", "pandas", "pyarrow", "matplotlib", "seaborn")
STAGE_STEP = 10**12


def job_command(python: str = sys.executable) -> list[str]:
    return [python, str(WORKFLOW / "workflow" / "scripts" / "job.py"), str(PACKAGE)]


def batch_of(wildcards: Any) -> Batch:
    return Batch(wildcards.series, int(wildcards.first), int(wildcards.last))


class Jobs:
    """A plan as Snakemake needs it. The methods that take `wildcards` are called for each job."""

    def __init__(self, plan: Plan, *, conda: bool = False) -> None:
        self.plan, self.folder = plan, plan.folder
        self.call = shlex.join(job_command("python") if conda else job_command())
        self.results = [plan.result(batch) for batch in plan.targets]
        self.redo_signal = f"{self.folder}/.stamps/redo-{time.time_ns()}"
        self.summary_environment = self._environment("full")
        self._series = cache(lambda name: plan.series[name].plain())

    @property
    def targets(self) -> list[str]:
        """Everything that a finished run leaves, so that Snakemake notices whichever is deleted."""
        summaries = [f"{self.folder}/{name}" for name in (*TABLES, PROVENANCE, *REPORTS)]
        batches = [file for files in self.plan.targets.values() for file in files]
        redo = self.plan.redone or any(map(self.redo_summary, SUMMARY_STAGES))
        return [*batches, *summaries, *map(self.stamp, SUMMARY_STAGES), *([self.redo_signal] if redo else [])]

    def stamp(self, stage: str) -> str:
        return f"{self.folder}/.stamps/{stage}-{self._digests[stage != 'aggregate']}"

    def redo(self, wildcards: Any) -> list[str]:
        """A batch is redone by making it depend on a file that is new in every run."""
        return [self.redo_signal] if batch_of(wildcards) in self.plan.redone else []

    def redo_summary(self, stage: str) -> list[str]:
        """Likewise a summary stage, once a file has gone that it wrote but that is no output of its rule."""
        names = {*written(self.folder).get(stage, ())} - {*TABLES, PROVENANCE, *REPORTS}
        return [] if all((self.folder / name).exists() for name in names) else [self.redo_signal]

    def settings(self, wildcards: Any) -> str:
        name, first, last = batch_of(wildcards)
        return json.dumps({"name": name, "series": self._series(name), "first": first, "last": last})

    def summary_settings(self, wildcards: Any = None) -> str:
        plan = self.plan
        return json.dumps(
            {
                "study": plan.study.resolved(),
                "study_files": plan.study_files,
                "batches": self._index,
                "versions": {"python": sys.version.split()[0]} | {name: version(name) for name in SOFTWARE},
                "code": sorted({plan.series[batch.series].code for batch in plan.targets}),
            }
        )

    def data_environment(self, wildcards: Any) -> str:
        simulated = isinstance(self.plan.series[wildcards.series].origin, Population)
        return self._environment("kernels" if simulated else "full")

    def fit_environment(self, wildcards: Any) -> str:
        return self._environment("pymc" if self.plan.series[wildcards.series].analysis.engine == "pymc" else "kernels")

    def kernel_environment(self, wildcards: Any) -> str:
        return self._environment("kernels")

    def priority(self, stage: int) -> Callable[[Any], int]:
        """Later stages first, which frees their temporary files, and within a stage the longest batch first."""

        def priority(wildcards: Any) -> int:
            batch = batch_of(wildcards)
            milliseconds = int(1000 * batch.replicates * self.plan.cost(batch.series).seconds)
            return stage * STAGE_STEP + min(milliseconds, STAGE_STEP)

        return priority

    def memory(self, wildcards: Any, attempt: int) -> int:
        return self.plan.cost(wildcards.series).memory * 2 ** (attempt - 1)

    def disk(self, wildcards: Any) -> int:
        return 1 + batch_of(wildcards).replicates * self.plan.cost(wildcards.series).disk // 10**6

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return self.plan.cost(wildcards.series).minutes(batch_of(wildcards).replicates) * 3 ** (attempt - 1)

    def _environment(self, name: str) -> str:
        """Every job runs a study's plugins, which may import pandas and the rest."""
        if own := self.plan.options.environment:
            return str(Path(own).expanduser().resolve())
        return str(WORKFLOW / "envs" / f"{'full' if self.plan.study.plugins and name == 'kernels' else name}.yaml")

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
        summarised = [self.plan.study.resolved(), self.plan.study_files, self._index]
        tables = digest([summarised, _package_digest("report", "cli", "validation")])
        return tables, digest([tables, _package_digest("cli", "validation")])


def _package_digest(*leaving_out: str) -> str:
    """Names the package's code and templates, except for the top-level folders given."""
    found = hashlib.sha256()
    for path in sorted(path for suffix in ("py", "html", "css") for path in PACKAGE.rglob(f"*.{suffix}")):
        if path.relative_to(PACKAGE).parts[0] not in leaving_out:
            found.update(path.read_bytes())
    return found.hexdigest()
