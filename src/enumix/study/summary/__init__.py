"""A study's result tables, from the rows that its cells left behind. Nothing here refits anything."""

import pandas as pd

from enumix.study.design import Study
from enumix.study.results import Cells
from enumix.study.summary.conditions import condition_table, convergence, mark_fits
from enumix.study.summary.correct import comparisons, correct_rates
from enumix.study.summary.recovery import recovery
from enumix.study.summary.selection import selection_rates, selections
from enumix.study.summary.sensitivity import sensitivity


def summarise(study: Study, cells: Cells) -> dict[str, pd.DataFrame]:
    """Every table, by its file's name. Those that need a truth are empty where the study has none."""
    fits = mark_fits(study, cells.fits)
    chosen = selections(study, fits, cells.criteria)
    moved = sensitivity(study, cells)
    return (moved.files() if moved else {}) | {
        "criteria.parquet": cells.criteria,
        "fits.parquet": cells.fits,
        "estimates.parquet": cells.estimates,
        "selections.parquet": chosen,
        "conditions.csv": condition_table(study),
        "convergence.csv": convergence(fits),
        "selection_rates.csv": selection_rates(study, chosen),
        "correct_rates.csv": correct_rates(study, chosen),
        "comparisons.csv": comparisons(study, chosen),
        "recovery.csv": recovery(study, fits, cells.estimates),
    }
