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
from enumix.pipeline.launch import snakemake_command
from enumix.pipeline.options import Options
from enumix.pipeline.plan import Plan
from enumix.pipeline.sizes import Capacity
from enumix.pipeline.wiring import Wiring

STAGES = ("simulate", "fit", "loglik", "criteria")
SUMMARIES = ("aggregate", "figures", "report")
OVERHEAD = 0.03  # seconds that Snakemake and the job's own process take
START_UP = 1.2  # seconds that a worker takes to import Numba and load the kernels


def job_seconds(log: Path) -> float:
    """A job's CPU time, which other load on the machine does not inflate."""
    return float(re.search(r"([\d.]+) s CPU", log.read_text())[1])


def replay(plan: Plan, cores: int) -> tuple[float, float]:
    """The batches' core-seconds, and when the last ends. Each core's first job also pays a worker's start-up."""
    wiring = Wiring(plan, conda=False, submitting=True)

    def job(batch, stage):
        return -wiring.priority(stage)(batch), batch, stage

    ready = [job(batch, 0) for batch in plan.targets]
    heapq.heapify(ready)
    running, now, busy, started = [], 0.0, 0.0, 0
    while ready or running:
        while ready and len(running) < cores:
            _, batch, stage = heapq.heappop(ready)
            log = Path(wiring.log(STAGES[stage]).format(**batch._asdict()))
            seconds = job_seconds(log) + OVERHEAD + START_UP * (started < cores)
            busy, started = busy + seconds, started + 1
            heapq.heappush(running, (now + seconds, batch, stage))
        now, batch, stage = heapq.heappop(running)
        if stage + 1 < len(STAGES):
            heapq.heappush(ready, job(batch, stage + 1))
    return busy, now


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
        tail = sum(job_seconds(plan.folder / "logs" / f"{name}.log") for name in SUMMARIES)
        print(f"{len(STAGES) * len(plan.targets)} jobs in {len(plan.targets)} batches, on {cores} cores")
        for name, extra in (("all cells", 0), ("with tables, figures and report", tail)):
            print(f"  {name}: {end + extra:.1f} s, {(busy + extra) / (cores * (end + extra)):.0%} busy")

        replicates = 10 * max(condition.replicates for condition in plan.study.conditions)
        larger = {"study": study, "results": f"{folder}/empty", "replicates": replicates}
        planning = cost(*snakemake_command(larger, ["--cores", str(cores), "--dry-run"]))
        print(f"Planning {replicates:,} replicates: {planning.wall:.1f} s, {planning.cpu:.1f} s CPU")


if __name__ == "__main__":
    main()
