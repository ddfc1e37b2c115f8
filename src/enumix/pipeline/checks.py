"""What a run says, and what it refuses, before its first job; and what it says at its end."""

import heapq
import shutil

from enumix.errors import InputError
from enumix.pipeline.plan import Plan
from enumix.pipeline.sizes import nearest_existing
from enumix.report.text import counted
from enumix.study.cautions import design_cautions
from enumix.study.cells import digest

RESULT_BYTES = 5000  # what remains of a cell, in its batch and in the tables
SUMMARY_BYTES = 10**7


def statement(plan: Plan) -> str:
    """The run's size, in a line or two."""
    study = plan.study
    cells = sum(condition.replicates * len(condition.classes) for condition in study.conditions)
    text = f"Study {study.name}: {counted(len(study.conditions), 'condition')}, {counted(cells, 'cell')}"
    if plan.pending:
        temporary, kept = disk_needed(plan)
        text += f", {sum(map(plan.cells, plan.pending)):,} to compute. Temporary disk: up to {_size(temporary)}."
        text += f" Kept: about {_size(kept)}." if plan.options.keep else ""
    else:
        text += f", all computed, in {plan.folder}."
    if left_out := len(plan.whole_study.conditions) - len(study.conditions):
        text += f"\nThe tables will leave out {counted(left_out, 'condition')} that this run does not finish."
    return "\n".join([text, *(f"Caution: {caution}" for caution in design_cautions(study))])


def conclusion(plan: Plan) -> str:
    """The headline table and the report's path, if the run went that far."""
    if not (headline := plan.folder / "headline.txt").exists():
        return ""
    return f"\n{headline.read_text(encoding='utf-8')}\nReport: {plan.folder / 'report.html'}\n"


def disk_needed(plan: Plan) -> tuple[int, int]:
    """Bytes of temporary files at their peak, when every core holds one of the largest batches, and bytes that stay."""
    keep, temporary, kept = plan.options.keep, [], SUMMARY_BYTES
    for batch in plan.pending:
        files = plan.cost(batch.series).files
        # Kept data and draws are copies, but kept log-likelihoods are written straight to their place.
        temporary.append(batch.replicates * (sum(files.values()) - files["loglik"] * ("loglik" in keep)))
        kept += batch.replicates * (RESULT_BYTES + sum(size for kind, size in files.items() if kind in keep))
    return sum(heapq.nlargest(plan.capacity.cores, temporary)), kept


def check_disk(plan: Plan, *, local: bool) -> None:
    """Refuse a run that its disks cannot hold. The scratch of a cluster's nodes cannot be seen from here."""
    temporary, kept = disk_needed(plan)
    needs = {plan.folder: kept}
    if local or not plan.options.scratch:
        folder = nearest_existing(plan.temporary)
        shared = folder.stat().st_dev == plan.folder.stat().st_dev
        needs |= {plan.folder: kept + temporary} if shared else {folder: temporary}
    for folder, need in needs.items():
        if need > (free := shutil.disk_usage(folder).free):
            raise InputError(
                f"this run needs {_size(need)} in {folder}, which has {_size(free)} free: lower `batch_size` or the "
                "number of cores, `keep` less, or name another disk with `scratch` or `results`"
            )


def check_models(plan: Plan) -> None:
    """Check each series with cells to compute. Class counts that have the same priors are checked once."""
    pending, checked = {batch.series for batch in plan.pending}, set()
    for condition, batches in plan.batches.items():
        for name in sorted({batch.series for batch in batches} & pending):
            series = plan.series[name]
            if (key := digest([series.origin.canonical(), series.plain()["analysis"]])) in checked:
                continue
            checked.add(key)
            try:
                series.check()
            except InputError as error:
                raise InputError(f"{plan.study.name}: analysis: {error} (in the condition {condition})") from None


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 10**9 else f"{max(1, count / 1e6):.0f} MB"
