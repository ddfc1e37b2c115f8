"""What a cell costs, roughly: enough to size batches, to order them, and to ask a cluster for time and memory."""

from math import ceil
from pathlib import Path
from typing import NamedTuple

from enumix.study.cells import Series

BATCH_BYTES = 1.1e9
BATCH_SECONDS = 600
BATCH_SIZES = (1, 2, 3, 5, 10, 20, 25, 50)
JOBS_PER_CORE = 3
WORTH_A_JOB = {True: 1, False: 40}  # seconds of work, by whether jobs go to workers or start afresh

# Seconds for one person in one class, several times what one core takes in the slowest model.
SWEEP_SECONDS = {"gibbs": 2e-8, "pymc": 1e-6}
POINTWISE_SECONDS = 1e-7
START_SECONDS = 2e-6
SEARCH_FITS = 10  # what the search costs at each count, in fits of the stated model
DRAW_BYTES = 160  # of one class's parameters


class Cost(NamedTuple):
    """Of one cell."""

    files: dict[str, int]  # the bytes of each intermediate
    memory: int  # MB
    seconds: float

    @property
    def disk(self) -> int:
        return sum(self.files.values())

    def minutes(self, cells: int) -> int:
        """A time limit for one stage of a batch. It leaves room to compile the kernels."""
        return 5 + ceil(3 * cells * self.seconds / 60)


class Capacity(NamedTuple):
    """Where a run's jobs go."""

    cores: int  # how many run at once
    workers: bool = True  # False under conda and on a cluster


def cost(series: Series, persons: int, observations: int) -> Cost:
    analysis, sampler = series.analysis, series.analysis.sampler
    draws = sweeps = 0
    if sampler:
        draws = sampler.chains * (sampler.until.max_draws if sampler.until else sampler.draws)
        sweeps = sampler.chains * sampler.warmup + draws * sampler.thin
    per_person = sweeps * SWEEP_SECONDS[analysis.engine] + draws * POINTWISE_SECONDS + analysis.starts * START_SECONDS
    fits = 1 + 2 * analysis.bootstrap * series.tested
    if analysis.searches:
        fits = len(series.counts) * (SEARCH_FITS + 2 * analysis.bootstrap)
    held = {"data": 40 * observations, "draws": DRAW_BYTES * draws * series.classes}
    return Cost(
        files=held | {"loglik": 2 * 4 * persons * draws * (not analysis.searches)},
        memory=(1000 if analysis.engine == "gibbs" else 2500) + 10 * sum(held.values()) // 10**6,
        seconds=fits * persons * series.classes * per_person,
    )


def batch_size(cell: Cost, cells: int, capacity: Capacity, free_disk: int) -> int:
    """The largest batch that bounds a job's files and time, and cuts a run of `cells` into a few jobs for each core."""
    spread = max(ceil(cells / (JOBS_PER_CORE * capacity.cores)), WORTH_A_JOB[capacity.workers] / cell.seconds)
    disk = min(BATCH_BYTES, free_disk / (2 * capacity.cores))
    most = min(spread, disk / cell.disk, BATCH_SECONDS / cell.seconds)
    return max(size for size in BATCH_SIZES if size <= max(1, most))


def nearest_existing(folder: Path) -> Path:
    """The folder that a new one would be made in, which tells its disk."""
    return next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
