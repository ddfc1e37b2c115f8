"""What each rule's job does. A stage imports its own libraries, since its conda environment holds no others."""

import json
import sys
import time
import traceback
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from enumix.errors import InputError
from enumix.study.cells import Series


def run_job(stage: str, settings: str, log: str, *files: str) -> int:
    """Do a stage's work and give an exit status. The log gets its time, warnings and traceback; the terminal a line."""
    start, start_cpu = time.perf_counter(), time.process_time()
    failure = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        try:
            _work(stage, json.loads(settings), *map(Path, files))
        except Exception as error:
            failure = error
    lines = [f"{stage}: {time.perf_counter() - start:.3f} s, of which {time.process_time() - start_cpu:.3f} s CPU\n"]
    lines += [warnings.formatwarning(each.message, each.category, each.filename, each.lineno) for each in caught]
    if failure:
        lines += traceback.format_exception(failure)
        cause = str(failure) if isinstance(failure, InputError | OSError) else f"{type(failure).__name__}: {failure}"
        print(f"enumix: {stage}: {' '.join(cause.split())}", file=sys.stderr, flush=True)
    with suppress(OSError):  # On a full disk the log matters least.
        Path(log).write_text("".join(lines), encoding="utf-8")
    return int(failure is not None)


def _work(stage: str, settings: Any, *files: Path) -> None:
    if stage == "aggregate":
        from enumix.pipeline.tables import aggregate

        aggregate(settings, *files)
    elif stage in ("figures", "report"):
        from enumix.pipeline import display

        getattr(display, stage)(*files)
    elif stage == "simulate":
        from enumix.study.simulation import simulate

        simulate(_series(settings), range(settings["first"], settings["last"] + 1), *files)
    else:
        from enumix.study import stages

        getattr(stages, stage)(_series(settings), *files)


def _series(settings: dict[str, Any]) -> Series:
    series = Series.parse(settings["series"])
    if series.name != settings["name"]:
        raise InputError("the code or a data file changed while the run was under way: start it again")
    return series
