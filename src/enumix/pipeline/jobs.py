"""What each rule's job does. A stage imports its own libraries, since its conda environment holds no others."""

import gc
import json
import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from enumix.errors import InputError
from enumix.study.cells import Series

# Each stage, with the module that holds the function of its name.
BATCH_STAGES = {
    "simulate": "study.simulation",
    "fit": "study.stages",
    "loglik": "study.stages",
    "criteria": "study.stages",
}
SUMMARY_STAGES = {"aggregate": "pipeline.tables", "figures": "pipeline.display", "report": "pipeline.display"}


def run_job(stage: str, settings: str, log: str, *files: str) -> int:
    """Do a stage's work and give an exit status. The log gets its time, warnings and traceback; the terminal a line."""
    start, start_cpu = time.perf_counter(), _cpu_time()
    failure = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        try:
            _work(stage, json.loads(settings), *map(Path, files))
        except Exception as error:
            failure = error
    lines = [f"{stage}: {time.perf_counter() - start:.3f} s, of which {_cpu_time() - start_cpu:.3f} s CPU\n"]
    lines += [warnings.formatwarning(each.message, each.category, each.filename, each.lineno) for each in caught]
    if failure:
        lines += traceback.format_exception(failure)
        cause = str(failure) if isinstance(failure, InputError | OSError) else f"{type(failure).__name__}: {failure}"
        print(f"enumix: {stage}: {' '.join(cause.split())}", file=sys.stderr, flush=True)
    with suppress(OSError):  # On a full disk the log matters least.
        Path(log).write_text("".join(lines), encoding="utf-8")
    return int(failure is not None)


def _cpu_time() -> float:
    """Of this process, and of those that it has forked and waited for."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


@cache
def function_of(stage: str) -> Callable[..., None]:
    """The collector is kept away from the libraries' objects, which are many and never garbage."""
    gc.disable()
    try:
        return getattr(import_module(f"enumix.{(BATCH_STAGES | SUMMARY_STAGES)[stage]}"), stage)
    finally:
        gc.freeze()
        gc.enable()


def _work(stage: str, settings: Any, *files: Path) -> None:
    if stage in SUMMARY_STAGES:
        function_of(stage)(settings, *files)
    elif stage == "simulate":
        function_of(stage)(_series(settings), range(settings["first"], settings["last"] + 1), *files)
    else:
        function_of(stage)(_series(settings), *files)


def _series(settings: dict[str, Any]) -> Series:
    series = Series.parse(settings["series"])
    if series.name != settings["name"]:
        raise InputError("the code or a data file changed while the run was under way: start it again")
    return series
