"""What a run says, and what it refuses, before its first job."""

import json
import shutil

from enumix.errors import InputError
from enumix.pipeline.plan import Plan
from enumix.pipeline.sizes import nearest_existing
from enumix.report.text import counted

RESULT_BYTES = 5000  # what remains of a cell, in its batch and in the tables
SUMMARY_BYTES = 10**7


def statement(plan: Plan) -> str:
    """The run's size, in a line or two."""
    study = plan.study
    cells = sum(condition.replicates * len(condition.classes) for condition in study.conditions)
    text = f"Study {study.name}: {counted(len(study.conditions), 'condition')}, {counted(cells, 'cell')}"
    if plan.pending:
        temporary, kept = disk_needed(plan)
        text += (
            f", {sum(batch.cells for batch in plan.pending):,} to compute. Temporary disk: up to {_size(temporary)}."
        )
        text += f" Kept: about {_size(kept)}." if plan.options.keep else ""
    else:
        text += f", all computed, in {plan.folder}."
    if left_out := len(plan.whole_study.conditions) - len(study.conditions):
        text += f"\nThe tables will leave out {counted(left_out, 'condition')} that this run does not finish."
    return text


def disk_needed(plan: Plan) -> tuple[int, int]:
    """Bytes of temporary files at their peak, when every core holds one of the largest batches, and bytes that stay."""
    sizes = sorted((batch.cells * plan.cost(batch.series).disk for batch in plan.pending), reverse=True)
    kept = SUMMARY_BYTES + RESULT_BYTES * sum(batch.cells for batch in plan.pending)
    if "loglik" in plan.options.keep:
        return sum(sizes[: plan.capacity.cores]) // 10, kept + sum(sizes)
    return sum(sizes[: plan.capacity.cores]), kept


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
    """Refuse an analysis that does not go with its data, which would fail in every cell."""
    pending, checked = set(plan.pending), set()
    for condition in plan.study.conditions:
        if pending.isdisjoint(batches := plan.batches[condition.name]):
            continue
        series = plan.series[batches[0].series]
        if (key := json.dumps([series.origin.canonical(), series.plain()["analysis"]])) in checked:
            continue
        checked.add(key)
        try:
            series.family.model(series.data_set(1)[0], series.analysis, series.classes)
        except InputError as error:
            raise InputError(f"{plan.study.name}: analysis: {error} (in the condition {condition.name})") from None


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 10**9 else f"{max(1, count / 1e6):.0f} MB"
