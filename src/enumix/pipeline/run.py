"""A run from start to end: what the Snakefile and its hooks call. All use of Snakemake's own objects is here."""

import atexit
import gc
import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from enumix.errors import InputError
from enumix.pipeline import checks
from enumix.pipeline.jobs import BATCH_STAGES, SUMMARY_STAGES
from enumix.pipeline.lock import locked
from enumix.pipeline.options import Options, names_as_typed
from enumix.pipeline.plan import Plan
from enumix.pipeline.progress import Progress
from enumix.pipeline.sizes import Capacity
from enumix.pipeline.wiring import Wiring, batch_of, job_command
from enumix.pipeline.workers import workers


@contextmanager
def _one_line() -> Iterator[None]:
    """Snakemake would wrap a refusal in a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        raise SystemExit(f"enumix: {error}") from None


class Run:
    """Made while the Snakefile is read, so a study is checked before any job starts."""

    def __init__(self, workflow: Any) -> None:
        gc.set_threshold(100_000)  # Snakemake's jobs are many and live to the end: passes over them find nothing.
        atexit.register(gc.freeze)
        self._workflow, self._held = workflow, ExitStack()
        self._conda = "CONDA" in {method.name for method in workflow.deployment_settings.deployment_method}
        resources = workflow.resource_settings
        capacity = Capacity(resources.nodes or resources.cores or 1, workers=not (self._conda or resources.nodes))
        config = dict(workflow.config) | names_as_typed(workflow.config_settings.config_args)
        with _one_line():
            self.plan = Plan(Options.parse(config, "config"), capacity)
            self.wiring = Wiring(self.plan, conda=self._conda, submitting=workflow.is_main_process)
            if workflow.is_main_process:
                print(checks.statement(self.plan), file=sys.stderr)

    def start(self) -> None:
        """Called once Snakemake knows that there are jobs to run, and not in a dry run."""
        workflow, plan = self._workflow, self.plan
        jobs = list(workflow.dag.needrun_jobs())
        cells = {job.jobid: batch_of(job.wildcards).cells for job in jobs if job.rule.name == "criteria"}
        atexit.register(self._held.close)
        with _one_line():
            slurm_name = getattr(workflow.scheduler._executor, "run_uuid", None)
            self._lock = self._held.enter_context(locked(plan.folder, slurm_name))
            self._remove_leftovers({Path(file) for job in jobs for file in job.input})
            checks.check_disk(plan, local=workflow.local_exec)
            if workflow.local_exec and not self._conda:
                self._start_workers({job.rule.name for job in jobs}, batches=len(cells))
            checks.check_models(plan)
        if workflow.local_exec:  # The limiter sets a timer at every turn of the scheduler, and each one causes a turn.
            workflow.scheduler.job_rate_limiter = None
        if not (workflow.output_settings.verbose or workflow.output_settings.printshellcmds):
            for handler in logging.getLogger("snakemake.logging").handlers:
                if handler.name == "DefaultStreamHandler":
                    handler.addFilter(Progress(cells))

    def succeed(self) -> None:
        shutil.rmtree(self.plan.temporary, ignore_errors=True)
        self._lock.truncate(0)
        self._held.close()
        if (headline := self.plan.folder / "headline.txt").exists():
            print(f"\n{headline.read_text(encoding='utf-8')}\nReport: {self.plan.folder / 'report.html'}")

    def fail(self) -> None:
        self._held.close()
        print("enumix: the run did not finish. The same command carries on from here.", file=sys.stderr)

    def _start_workers(self, rules: set[str], batches: int) -> None:
        for stages, count in ((BATCH_STAGES, min(self._workflow.cores, batches)), (SUMMARY_STAGES, 1)):
            if needed := [stage for stage in stages if stage in rules]:
                self._held.enter_context(workers(job_command(), needed, count))

    def _remove_leftovers(self, needed: set[Path]) -> None:
        """Of a run that was killed: half-written files, and intermediates that no job of this run reads."""
        folder = self.plan.folder
        partial = [path for depth in ("", "*/", "cells/*/") for path in folder.glob(f"{depth}.*partial.*")]
        for path in {*partial, *folder.glob(".stamps/redo-*"), *self.plan.temporary.glob("*")} - needed:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
