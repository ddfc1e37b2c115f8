"""All that enumix reads or changes in Snakemake's own objects, which are no public interface."""

import logging
import sys
from pathlib import Path
from typing import Any

from snakemake.jobs import GroupJob
from snakemake.logging import logger


class Workflow:
    """The Snakefile's `workflow`."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.uses_conda = "CONDA" in {method.name for method in workflow.deployment_settings.deployment_method}
        self.cores: int | None = workflow.resource_settings.cores
        self.cluster_jobs: int | None = workflow.resource_settings.nodes
        self.is_main_process: bool = workflow.is_main_process  # False where a cluster's job reads the Snakefile again
        self.is_module = Path(str(workflow.current_basedir)).resolve() != Path(workflow.basedir).resolve()
        self.config_arguments: list[str] = list(workflow.config_settings.config_args)

    @property
    def is_local(self) -> bool:
        """Known once the run has started."""
        return bool(self._workflow.local_exec)

    def jobs_to_run(self) -> list[Any]:
        """Each has `input`, `output`, `wildcards` and `jobid`."""
        return list(self._workflow.dag.needrun_jobs())

    def filter_log(self, own: logging.Filter) -> None:
        logger.addFilter(own)

    def filter_terminal(self, own: logging.Filter) -> None:
        """Unless the user has asked Snakemake for more words."""
        settings = self._workflow.output_settings
        for handler in () if settings.verbose or settings.printshellcmds else logger.handlers:
            if getattr(handler, "stream", None) in (sys.stdout, sys.stderr):
                handler.addFilter(own)

    def keep_group_causes(self) -> None:
        """When a group job fails, Snakemake drops the executor's message. Put it in the log record, as `cause`."""
        log_error = GroupJob.log_error

        def with_cause(job: Any, msg: str | None = None, **details: Any) -> None:
            log_error(job, msg, **({"cause": msg} | details))

        GroupJob.log_error = with_cause  # type: ignore[method-assign,assignment]

    def lift_rate_limit(self) -> None:
        """The limit on jobs per second sets a timer at each turn of the scheduler, and each timer causes another turn.

        So the turns multiply as a run goes on. A local run needs no limit, but no flag can switch it off.
        """
        self._workflow.scheduler.job_rate_limiter = None
