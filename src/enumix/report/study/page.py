"""A study's report, and the tables that it also gives for Word and LaTeX."""

import json
import re
from pathlib import Path

from enumix.report.page import Picture, render_page
from enumix.report.study import analysis_tables, design, fit_tables, one_file, tables
from enumix.report.study.captions import CAPTIONS
from enumix.report.study.cautions import cautions
from enumix.report.study.models import fitted_models, population_tables
from enumix.report.study.recovery_tables import recovery_tables
from enumix.report.study.results import Results
from enumix.report.table import Table

MAX_PRINTED_RECOVERY_ROWS = 600


def study_page(results: Results, pictures: Path) -> str:
    """One page that stands alone, with the figures that are in the folder `pictures`."""
    study = results.study
    provenance = json.loads((results.folder / "provenance.json").read_text(encoding="utf-8"))
    recovery, (fitted, unshown) = recovery_tables(results), fitted_models(results)
    return render_page(
        "study.html",
        title=study.title or f"The study {study.name}",
        versions=provenance["versions"],
        results=results,
        design=design,
        tables=tables,
        fit_tables=fit_tables,
        cautions=list(cautions(results)),
        populations=list(population_tables(results)),
        fitted=fitted,
        fitted_omitted=unshown,
        searches=analysis_tables.search_tables(results),
        analyses=_between_analyses(results),
        recovery_differences=analysis_tables.recovery_difference_table(results),
        pictures=_pictures(pictures),
        findings=one_file.findings(results),
        recovery=recovery,
        recovery_omitted=results.recovery["condition"].nunique() - len(recovery),
        computed_with=provenance["cells_computed_with"],
    )


def main_tables(results: Results) -> list[Table]:
    """In the order of a paper: the design, the choice of a count, the solutions and recovery."""
    found = [design.factor_table(results), *population_tables(results)]
    if results.judged:
        found.append(tables.correct_table(results, tables.summary_lines(results)))
    if len(results.judged) < len(results.choosing):
        found.append(tables.commonest_table(results))
    if results.choosing and not results.on_one_file:
        found.append(tables.shares_table(results))
    found += [
        *analysis_tables.search_tables(results),
        *_between_analyses(results),
        fit_tables.convergence_table(results),
    ]
    found.append(fit_tables.solutions_table(results, true_count=not results.at_true_count("diagnostics").empty))
    found += [table for _, table in recovery_tables(results, MAX_PRINTED_RECOVERY_ROWS)]
    return [table for table in found if table.rows]


def _between_analyses(results: Results) -> list[Table]:
    makers = (analysis_tables.choice_difference_table, analysis_tables.joint_table)
    return [table for make in makers if (table := make(results))]


def _pictures(folder: Path) -> dict[str, list[Picture]]:
    """Each figure's pages."""
    pictures: dict[str, list[Picture]] = {name: [] for name in CAPTIONS}
    for path in sorted(folder.glob("*.png")):
        name = re.sub(r"_\d+$", "", path.stem)
        title = CAPTIONS[name] + (", continued" if pictures[name] else "")
        pictures[name].append(Picture(path.read_bytes(), title))
    return pictures
