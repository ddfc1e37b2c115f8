"""A study's result tables, from the rows that its cells left behind. Nothing here refits anything."""

import pandas as pd

from enumix.study.design import Study
from enumix.study.results import Cells
from enumix.study.summary.analyses import choice_differences, recovery_differences
from enumix.study.summary.conditions import condition_table, convergence, diagnostics, flags, mark_fits, with_factors
from enumix.study.summary.correct import comparisons, correct_rates
from enumix.study.summary.joint import joint_choices, joint_rates
from enumix.study.summary.one_file import sensitivity
from enumix.study.summary.recovery import recovery, scored_estimates
from enumix.study.summary.rules import recommendations, search_rates, with_rules
from enumix.study.summary.selection import selection_rates, selections


def summarise(study: Study, cells: Cells) -> dict[str, pd.DataFrame]:
    """Every table, by its file's name. Those that need a truth, or rival analyses, are empty where there is none."""
    fits = with_rules(mark_fits(study, cells.fits, cells.estimates), cells.criteria)
    chosen = selections(study, fits, cells.criteria)
    scores = scored_estimates(study, fits, cells.estimates)
    joint, made = joint_choices(study, fits, cells.criteria), recommendations(study, fits)
    by_condition = {
        "criteria.parquet": cells.criteria,
        "fits.parquet": fits[[*cells.fits.columns, "improper", "lmr_p"]],
        "estimates.parquet": cells.estimates,
        "selections.parquet": chosen,
        "conditions.csv": condition_table(study),
        "selection_rates.csv": selection_rates(study, chosen),
        "recommendations.csv": made,
        "search_rates.csv": search_rates(study, made),
        "recovery.csv": recovery(study, fits, scores),
        "recovery_proper.csv": recovery(study, fits, scores, proper=True),
        "diagnostics.csv": diagnostics(fits),
        "flags.csv": flags(fits),
    }
    others = {
        "convergence.csv": convergence(fits),
        "correct_rates.csv": correct_rates(study, chosen),
        "comparisons.csv": comparisons(study, chosen),
        "choice_differences.csv": choice_differences(study, chosen),
        "recovery_differences.csv": recovery_differences(study, scores),
        "joint_choices.csv": joint,
        "joint_rates.csv": joint_rates(joint),
    }
    moved = sensitivity(study, cells)
    tables = {name: with_factors(study, table) for name, table in by_condition.items()}
    return (moved.files() if moved else {}) | tables | others
