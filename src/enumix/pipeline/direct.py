"""A run on one machine without Snakemake, whose rules need a Unix shell. It does the same jobs."""

import multiprocessing
import signal
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from enumix.errors import FitError
from enumix.pipeline import checks
from enumix.pipeline.calling import BATCH_STAGES, SUMMARY_STAGES, logged_cause, run_job
from enumix.pipeline.folder import check_room, clear_temporary, remove_leftovers
from enumix.pipeline.jobs import Jobs
from enumix.pipeline.lock import locked
from enumix.pipeline.options import Options
from enumix.pipeline.plan import Batch, Plan
from enumix.pipeline.progress import CellCount
from enumix.pipeline.sizes import Capacity
from enumix.process import tune_memory
from enumix.study.spares import keeping_spares

MOST_PROCESSES = 61  # that Windows lets a pool have


def run_directly(study: Path, out: Path, cores: int, replicates: int | None = None) -> Plan:
    """Run a study file to its end. Its results folder lies in `out`."""
    options = Options.parse({"study": str(study), "results": str(out), "replicates": replicates})
    plan = Plan(options, Capacity(min(cores, MOST_PROCESSES)))
    check_room(plan.folder, plan.study_files["written"])
    print(checks.statement(plan), file=sys.stderr)
    jobs = Jobs(plan)
    if all(Path(file).exists() for file in jobs.targets):
        return plan
    with locked(plan.folder):
        remove_leftovers(plan.folder, plan.temporary)
        checks.check_disk(plan, local=True)
        checks.check_models(plan)
        if plan.pending:
            with keeping_spares(plan.temporary):
                _run_batches(plan, jobs)
        tables, figures, report = map(jobs.stamp, SUMMARY_STAGES)
        _run(plan.folder, "aggregate", "", jobs.summary_settings(), tables)
        _run(plan.folder, "figures", "", "null", figures)
        _run(plan.folder, "report", "", "null", figures, report)
        clear_temporary(plan.folder, plan.temporary)
    return plan


def _run_batches(plan: Plan, jobs: Jobs) -> None:
    count = CellCount(sum(map(plan.cells, plan.pending)))
    processes = min(plan.capacity.cores, len(plan.pending))
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _prepare)
    try:
        batches = {
            pool.submit(_run_batch, plan.folder, plan.temporary, batch, jobs.settings(batch), plan.result(batch)): batch
            for batch in sorted(plan.pending, key=jobs.priority(0), reverse=True)
        }
        for finished in as_completed(batches):
            finished.result()
            count.add(plan.cells(batches[finished]))
    except BrokenProcessPool:
        raise FitError("a job's process was killed, perhaps for want of memory") from None
    finally:
        count.say()
        pool.shutdown(cancel_futures=True)


def _prepare() -> None:
    tune_memory()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends this process at once, without a traceback.


def _run_batch(folder: Path, temporary: Path, batch: Batch, settings: str, result: str) -> None:
    kinds = ("data", "draws", "loglik.parquet", "points.parquet")
    data, draws, *pointwise = files = [f"{temporary}/{batch.name}.{kind}" for kind in kinds]
    stages = ([data], [data, draws], [data, draws, *pointwise], [draws, *pointwise, result])
    for stage, own in zip(BATCH_STAGES, stages, strict=True):
        _run(folder, stage, f"/{batch.name}", settings, *own)
    for file in files:
        Path(file).unlink()


def _run(folder: Path, stage: str, batch: str, settings: str, *files: str) -> None:
    log = folder / "logs" / f"{stage}{batch}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    if run_job((BATCH_STAGES | SUMMARY_STAGES)[stage], settings, str(log), *files):
        raise FitError(f"{logged_cause(log) or stage} (see {log}). The same command carries on from here")
