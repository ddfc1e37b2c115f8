"""How well a study's jobs fill many cores, and how long planning takes.

    uv run snakemake --cores all && uv run python benchmarks/scheduling.py

It replays the job times in a finished study's logs through the DAG, in the order of the rules' priorities.
"""

import argparse
import heapq
import re
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from enumix.pipeline.launch import find_study, snakemake_command
from enumix.pipeline.options import Options
from enumix.pipeline.plan import Plan
from enumix.pipeline.wiring import Wiring

STAGES = ("simulate", "fit", "loglik", "criteria")
SUMMARIES = ("aggregate", "figures", "report")


def job_seconds(log: Path) -> float:
    """A job's CPU time, which other load on the machine does not inflate."""
    return float(re.search(r"([\d.]+) s CPU", log.read_text())[1])


def replay(plan: Plan, cores: int, overhead: float, start_up: float) -> tuple[float, float]:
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
            seconds = job_seconds(log) + overhead + start_up * (started < cores)
            busy, started = busy + seconds, started + 1
            heapq.heappush(running, (now + seconds, batch, stage))
        now, batch, stage = heapq.heappop(running)
        if stage + 1 < len(STAGES):
            heapq.heappush(ready, job(batch, stage + 1))
    return busy, now


def timed(config: dict, *flags: str) -> str:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, start_cpu = time.perf_counter(), cpu()
    subprocess.run(snakemake_command(config, flags), check=True, capture_output=True)
    return f"{time.perf_counter() - start:.1f} s, {cpu() - start_cpu:.1f} s CPU"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--study", default="paper")
    parser.add_argument("--results", default="results")
    parser.add_argument("--cores", type=int, default=32)
    parser.add_argument("--overhead", type=float, default=0.03, help="Snakemake's seconds per job")
    parser.add_argument("--start-up", type=float, default=1.2, help="a worker's seconds of imports")
    options = parser.parse_args()
    config = {"study": str(find_study(options.study)), "results": options.results}
    plan = Plan(Options.parse(config), options.cores)
    if plan.pending:
        parser.error(f"run the study to its end first: {len(plan.pending)} batches are missing")

    busy, end = replay(plan, options.cores, options.overhead, options.start_up)
    tail = sum(job_seconds(plan.folder / "logs" / f"{name}.log") for name in SUMMARIES)
    print(f"{len(STAGES) * len(plan.targets)} jobs in {len(plan.targets)} batches, on {options.cores} cores")
    print(f"  all cells: {end:.1f} s, {busy / (options.cores * end):.0%} busy")
    print(f"  with tables, figures and report: {end + tail:.1f} s, {(busy + tail) / (options.cores * (end + tail)):.0%} busy")
    print("A run with nothing to do:", timed(config, "--cores", "all"))
    with tempfile.TemporaryDirectory() as empty:
        replicates = 10 * max(condition.replicates for condition in plan.study.conditions)
        larger = config | {"results": empty, "replicates": replicates}
        print(f"Planning {replicates:,} replicates:", timed(larger, "--cores", str(options.cores), "--dry-run"))


if __name__ == "__main__":
    main()
