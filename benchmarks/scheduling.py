"""How well a study's jobs fill many cores, and how long planning takes.

It runs the paper's study, unless `--results` already holds it, and replays the job times in its logs through the DAG,
in the order of the rules' priorities.
"""

import argparse
import heapq
import re
import tempfile
from pathlib import Path

from benchmarks.measure import cost, snakemake
from enumix.pipeline.calling import BATCH_STAGES, SUMMARY_STAGES
from enumix.pipeline.jobs import Jobs
from enumix.pipeline.launch import snakemake_command
from enumix.pipeline.options import Options
from enumix.pipeline.plan import Plan
from enumix.pipeline.sizes import Capacity

STAGES = tuple(BATCH_STAGES)
OVERHEAD = 0.03  # seconds that Snakemake and the job's own process take
START_UP = 1.2  # seconds that a worker takes to import Numba and load the kernels


def job_seconds(log: Path) -> float:
    """A job's CPU time, which other load on the machine does not inflate."""
    return float(re.search(r"([\d.]+) s CPU", log.read_text())[1])


def replay(plan: Plan, cores: int) -> tuple[float, float]:
    """The batches' core-seconds, and when the last ends. Each core's first job also pays a worker's start-up."""
    jobs = Jobs(plan)

    def job(batch, stage):
        return -jobs.priority(stage)(batch), batch, stage

    ready = [job(batch, 0) for batch in plan.targets]
    heapq.heapify(ready)
    running, now, busy, started = [], 0.0, 0.0, 0
    while ready or running:
        while ready and len(running) < cores:
            _, batch, stage = heapq.heappop(ready)
            log = plan.folder / "logs" / STAGES[stage] / f"{batch.name}.log"
            seconds = job_seconds(log) + OVERHEAD + START_UP * (started < cores)
            busy, started = busy + seconds, started + 1
            heapq.heappush(running, (now + seconds, batch, stage))
        now, batch, stage = heapq.heappop(running)
        if stage + 1 < len(STAGES):
            heapq.heappush(ready, job(batch, stage + 1))
    return busy, now


def summaries(folder: Path) -> float:
    """The seconds of the tables, the figures and the report, which follow the last cell one after another."""
    return sum(job_seconds(folder / "logs" / f"{stage}.log") + OVERHEAD for stage in SUMMARY_STAGES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", default="paper")
    parser.add_argument("--results", type=Path, help="default: a temporary folder")
    parser.add_argument("--cores", type=int, default=32)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results, study, cores = (options.results or Path(folder)).resolve(), options.study, options.cores
        snakemake(study, results)
        plan = Plan(Options(study=study, results=str(results)), Capacity(cores))
        busy, end = replay(plan, cores)
        tail = summaries(plan.folder)
        print(f"{len(STAGES) * len(plan.targets)} jobs in {len(plan.targets)} batches, on {cores} cores")
        print(f"  all cells: {end:.1f} s, {busy / (cores * end):.0%} busy")
        print(f"  tables, figures and report: {tail:.1f} s more")
        print(f"  the whole run: {end + tail:.1f} s, {(busy + tail) / (cores * (end + tail)):.0%} busy")

        replicates = 10 * max(condition.replicates for condition in plan.study.conditions)
        larger = {"study": study, "results": f"{folder}/empty", "replicates": replicates}
        planning = cost(*snakemake_command(larger, ["--cores", str(cores), "--dry-run"]))
        print(f"Planning {replicates:,} replicates: {planning.wall:.1f} s, {planning.cpu:.1f} s CPU")


if __name__ == "__main__":
    main()
