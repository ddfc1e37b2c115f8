"""What the terminal shows of Snakemake's log: progress, and the cause of each kind of failure once.

Snakemake's log file still gets everything. These are filters of the standard logging module, and not a logger plugin,
because a plugin must be chosen by a flag before the study is read, and writes from a thread of its own.
"""

import logging
import re
from pathlib import Path

from enumix.pipeline.calling import logged_cause
from enumix.pipeline.progress import CellCount

# What Snakemake and its executors add to a cause.
PADDING = re.compile(r"\s*(sbatch call:|For further error details|Detailed failure reason unavailable).*", re.DOTALL)
ECHOES = ("CalledProcessError", "Exiting because a job execution failed", "At least one job did not complete")
ADVICE = {
    "TIMEOUT": "Lower `batch_size`, or give it more minutes with `--set-resources fit:runtime=600`.",
    "OUT_OF_MEMORY": "Give it more memory with `--set-resources fit:mem_mb=16000`.",
}


class SlurmName(logging.Filter):
    """Notes the name of a run's SLURM jobs, which the executor logs as it starts."""

    found: str | None = None

    def filter(self, record: logging.LogRecord) -> bool:
        if match := re.fullmatch(r"SLURM run ID: (\S+)", str(record.msg)):
            self.found = match[1]
        return True


class Terminal(logging.Filter):
    """For the handler that writes to the terminal."""

    def __init__(self, cells: dict[int, int], folder: Path) -> None:
        """`cells` says how many cells each job completes, by the job's number."""
        super().__init__()
        self.count, self.interrupted = CellCount(sum(cells.values())), False
        self._cells, self._logs, self._told = cells, f"{folder}/logs/", set[str]()

    def filter(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", ""))
        if event == "job_finished" and (cells := self._cells.pop(getattr(record, "job_id", -1), 0)):
            self.count.add(cells)
        if self.interrupted or record.levelno < logging.WARNING or any(echo in record.getMessage() for echo in ECHOES):
            return False
        if event in ("job_error", "group_error") and self._explained(vars(record)):
            return False
        self.count.say()
        return True

    def _explained(self, error: dict) -> bool:
        """Say why a job failed, unless it is one of a user's own rules or its group has spoken for it."""
        logs = [str(log) for job in error.get("job_error_info", [error]) for log in job["log"]]
        if not any(self._logs in log for log in logs):
            return False
        if error.get("indent"):
            return True
        logged = [f"{cause} (see {log})" for log in logs if (cause := logged_cause(log))]
        text = logged[0] if logged else _from_executor(error)
        if (kind := re.sub(r"\(see .*|\S*\d\S*", "", text)) not in self._told:
            self._told.add(kind)
            self.count.say(f"enumix: {text}\n")
        return True


def _from_executor(error: dict) -> str:
    """For a job that was refused or killed, and so left no word in its own log."""
    cause = " ".join(PADDING.sub("", error.get("cause") or error.get("rule_msg") or "").split())
    advice = [words for state, words in ADVICE.items() if state in cause]
    logs = [f"(see {log})" for log in error.get("aux_logs", ())]
    return " ".join([cause or "a job ended before it could say why.", *advice, *logs])
