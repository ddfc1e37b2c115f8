"""Doing one job: call the function that its rule names, and keep its log."""

import json
import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from enumix.errors import InputError
from enumix.study.cells import Series

# Each stage's function, as the rules name it. It imports its own libraries, since its environment holds no others.
BATCH_STAGES = {
    "simulate": "enumix.study.simulation:simulate",
    "fit": "enumix.study.stages:fit",
    "loglik": "enumix.study.stages:loglik",
    "criteria": "enumix.study.stages:criteria",
}
SUMMARY_STAGES = {
    "aggregate": "enumix.pipeline.tables:aggregate",
    "figures": "enumix.pipeline.display:figures",
    "report": "enumix.pipeline.display:report",
}
CAUSE = "enumix: "  # begins the last line of a failed job's log


def run_job(function: str, settings: str, log: str, *files: str) -> int:
    """Do a stage's work and give an exit status. The log gets its time, its warnings and why it failed."""
    stage, start, start_cpu = function.rpartition(":")[2], time.perf_counter(), _cpu_time()
    failure = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        try:
            _work(stage, resolve_name(function), json.loads(settings), *map(Path, files))
        except Exception as error:
            failure = error
    lines = [f"{stage}: {time.perf_counter() - start:.3f} s, of which {_cpu_time() - start_cpu:.3f} s CPU\n"]
    lines += [warnings.formatwarning(each.message, each.category, each.filename, each.lineno) for each in caught]
    if failure:
        cause = str(failure) if isinstance(failure, InputError | OSError) else f"{type(failure).__name__}: {failure}"
        lines += [*traceback.format_exception(failure), f"{CAUSE}{stage}: {' '.join(cause.split())}\n"]
    try:
        Path(log).write_text("".join(lines), encoding="utf-8", errors="backslashreplace")
    except OSError:  # On a full disk the log matters least.
        print(lines[-1] if failure else "", end="", file=sys.stderr, flush=True)
    return int(failure is not None)


def logged_cause(log: str | Path) -> str | None:
    """Why a job failed, if its log says so."""
    try:
        last = Path(log).read_text(encoding="utf-8", errors="replace").splitlines()[-1]
    except (OSError, IndexError):
        return None
    return last.removeprefix(CAUSE) if last.startswith(CAUSE) else None


def _cpu_time() -> float:
    """Of this process, and of those that it has forked and waited for."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _work(stage: str, function: Callable[..., None], settings: Any, *files: Path) -> None:
    if stage in SUMMARY_STAGES:
        function(settings, *files)
    elif stage == "simulate":
        function(_series(settings), range(settings["first"], settings["last"] + 1), *files)
    else:
        function(_series(settings), *files)


def _series(settings: dict[str, Any]) -> Series:
    series = Series.parse(settings["series"])
    if series.name != settings["name"]:
        raise InputError("the code, a plugin or a data file changed while the run was under way: start it again")
    return series
