"""A run under Snakemake from start to end: what the Snakefile and its hooks call."""

import atexit
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from enumix.errors import InputError
from enumix.pipeline import checks
from enumix.pipeline.calling import BATCH_STAGES, SUMMARY_STAGES
from enumix.pipeline.folder import check_room, clear_temporary, remove_leftovers
from enumix.pipeline.internals import Workflow
from enumix.pipeline.jobs import Jobs, batch_of, job_command
from enumix.pipeline.launch import NEEDS_WSL
from enumix.pipeline.lock import locked
from enumix.pipeline.messages import SlurmName, Terminal
from enumix.pipeline.options import Options, names_as_typed
from enumix.pipeline.plan import Plan
from enumix.pipeline.sizes import Capacity
from enumix.pipeline.workers import workers
from enumix.process import tune_memory
from enumix.study.spares import keeping_spares

INTERRUPTED = 130


@contextmanager
def _one_line() -> Iterator[None]:
    """Snakemake would wrap a refusal in a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        raise SystemExit(f"enumix: {error}") from None


class StudyRun:
    """Made while the Snakefile is read, so a study is checked before any job starts."""

    def __init__(self, snakemake_workflow: Any, config: dict[str, Any]) -> None:
        tune_memory()
        self._workflow = workflow = Workflow(snakemake_workflow)
        self._held, self._slurm_name = ExitStack(), SlurmName()
        workflow.filter_log(self._slurm_name)
        cores = workflow.cluster_jobs or workflow.cores or 1
        capacity = Capacity(cores, workers=not (workflow.uses_conda or workflow.cluster_jobs))
        if workflow.is_module:  # The other keys belong to the user's workflow.
            config = {key: value for key, value in config.items() if key in Options.model_fields}
        else:
            config = config | names_as_typed(workflow.config_arguments)
        with _one_line():
            if sys.platform == "win32":
                raise InputError(NEEDS_WSL)
            self.plan = Plan(Options.parse(config, "config"), capacity, submitting=workflow.is_main_process)
            if workflow.is_main_process:
                check_room(self.plan.folder, self.plan.study_files["written"])
                print(checks.statement(self.plan), file=sys.stderr)
            self.jobs = Jobs(self.plan, conda=workflow.uses_conda)

    def start(self) -> None:
        """Called once Snakemake knows that there are jobs to run, and not in a dry run."""
        workflow, plan = self._workflow, self.plan
        jobs = workflow.jobs_to_run()
        outputs = {str(file): job for job in jobs for file in job.output}
        last_steps = [outputs[file] for file in self.jobs.results if file in outputs]
        atexit.register(self._held.close)
        with _one_line():
            self._submitted = self._held.enter_context(locked(plan.folder, self._slurm_name.found))
            remove_leftovers(plan.folder, plan.temporary, {Path(file) for job in jobs for file in job.input})
            checks.check_disk(plan, local=workflow.is_local)
            if workflow.is_local and not workflow.uses_conda:
                self._held.enter_context(keeping_spares(plan.temporary))
                summaries = [name for stage, name in SUMMARY_STAGES.items() if self.jobs.stamp(stage) in outputs]
                self._start_workers(list(BATCH_STAGES.values()), min(workflow.cores or 1, len(last_steps)))
                self._start_workers(summaries, 1)
            checks.check_models(plan)
        if workflow.is_local:
            workflow.lift_rate_limit()
        else:
            workflow.keep_group_causes()
        self._terminal = Terminal({job.jobid: plan.cells(batch_of(job.wildcards)) for job in last_steps}, plan.folder)
        workflow.filter_terminal(self._terminal)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._interrupt)

    def succeed(self) -> None:
        clear_temporary(self.plan.folder, self.plan.temporary)
        self._submitted.unlink(missing_ok=True)
        self._held.close()
        print(checks.conclusion(self.plan), end="")

    def fail(self) -> None:
        self._held.close()
        what = "was interrupted" if self._terminal.interrupted else "did not finish"
        self._terminal.count.say(f"enumix: the run {what}. The same command carries on from here.\n")
        if self._terminal.interrupted:
            raise SystemExit(INTERRUPTED)

    def _interrupt(self, *_: object) -> None:
        """Ctrl-C ends the running jobs too, and Snakemake would report each as a failure."""
        self._terminal.interrupted = True
        raise KeyboardInterrupt

    def _start_workers(self, functions: list[str], count: int) -> None:
        if functions and count:
            self._held.enter_context(workers(job_command(), functions, count))
