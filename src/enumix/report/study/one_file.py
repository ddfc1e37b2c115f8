"""The sensitivity analysis that a study on one real file amounts to."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from enumix.report.study.canvas import Named
from enumix.report.study.results import Results
from enumix.study.results import Cells
from enumix.study.summary.one_file import sensitivity

if TYPE_CHECKING:
    from enumix.report.sensitivity_findings import Findings


def findings(results: Results) -> "Findings | None":
    """None, before anything heavy is imported, for any other study."""
    if not (conditions := results.study.compared) or not (first := conditions[0]).data:
        return None
    from enumix.report.sensitivity_findings import Findings

    found = sensitivity(
        results.study, Cells(*(pd.read_parquet(results.folder / f"{name}.parquet") for name in Cells._fields))
    )
    if found is None:
        return None
    chosen = found.choices.loc[found.choices["recommended"], "classes"].iloc[0]
    return Findings(found, first.family.model(first.data.data_set(1), first.analysis, int(chosen)))


def figures(results: Results) -> Named:
    if found := findings(results):
        from enumix.report.sensitivity_figures import interval_figure, shift_figure

        yield "sensitivity", partial(shift_figure, found)
        yield "sensitivity_priors", partial(interval_figure, found)
