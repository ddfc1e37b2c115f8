"""Two faults of Snakemake 9 that no setting avoids. Nothing else in enumix changes Snakemake's objects."""

from typing import Any


def keep_group_causes() -> None:
    """When a group job fails, Snakemake drops the executor's message. Put it in the log record, as `cause`."""
    from snakemake.jobs import GroupJob

    log_error = GroupJob.log_error

    def with_cause(job: Any, msg: str | None = None, **details: Any) -> None:
        log_error(job, msg, **({"cause": msg} | details))

    GroupJob.log_error = with_cause  # type: ignore[method-assign,assignment]


def lift_rate_limit(workflow: Any) -> None:
    """The limit on jobs per second sets a timer at each turn of the scheduler, and each timer causes another turn.

    So the turns multiply as a run goes on. A local run needs no limit, but no flag can switch it off.
    """
    workflow.scheduler.job_rate_limiter = None
