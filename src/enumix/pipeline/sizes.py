"""What a cell costs, roughly: enough to size batches, to order them, and to ask a cluster for time and memory."""

from math import ceil
from typing import NamedTuple

from enumix.study.cells import Series

BATCH_BYTES = 10**9
BATCH_SECONDS = 600
BATCH_SIZES = (1, 2, 3, 5, 10, 20, 25, 50)
JOBS_PER_CORE = 3

# Seconds for one person in one class, several times what one core takes in the slowest model.
SWEEP_SECONDS = {"gibbs": 2e-8, "pymc": 1e-6}
POINTWISE_SECONDS = 1e-7
START_SECONDS = 2e-6
DRAW_BYTES = 160  # of one class's parameters


class Cost(NamedTuple):
    """Of one cell."""

    disk: int  # bytes of temporary files
    memory: int  # MB
    seconds: float

    def minutes(self, cells: int) -> int:
        """A time limit for one stage of a batch. It leaves room to compile the kernels."""
        return 5 + ceil(3 * cells * self.seconds / 60)


def cost(series: Series, persons: int, observations: int) -> Cost:
    analysis, sampler = series.analysis, series.analysis.sampler
    draws = sweeps = 0
    if sampler:
        draws = sampler.chains * (sampler.until.max_draws if sampler.until else sampler.draws)
        sweeps = sampler.chains * sampler.warmup + draws * sampler.thin
    per_person = sweeps * SWEEP_SECONDS[analysis.engine] + draws * POINTWISE_SECONDS + analysis.starts * START_SECONDS
    fits = 1 + bool(analysis.robust_fallback) + 2 * analysis.bootstrap * series.tested
    in_memory = 40 * observations + DRAW_BYTES * draws * series.classes
    return Cost(
        disk=2 * 4 * persons * draws + in_memory,
        memory=(1000 if analysis.engine == "gibbs" else 2500) + 10 * in_memory // 10**6,
        seconds=fits * persons * series.classes * per_person,
    )


def batch_size(cell: Cost, cells: int, cores: int) -> int:
    """The largest batch that bounds a job's files and time, and cuts a run of `cells` into a few jobs for each core."""
    most = min(BATCH_BYTES * 1.1 / cell.disk, BATCH_SECONDS / cell.seconds, ceil(cells / (JOBS_PER_CORE * cores)))
    return max(size for size in BATCH_SIZES if size <= max(1, most))
