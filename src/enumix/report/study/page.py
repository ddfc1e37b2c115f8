"""A study's report."""

import json
import re

from enumix.report.page import Picture, render_page
from enumix.report.study import design, sensitivity, tables
from enumix.report.study.results import Results
from enumix.report.style import data_uri

CAPTIONS = {
    "figure1_correct_choice": "Figure 1. How often the right number of classes is chosen",
    "figure2_chosen_classes": "Figure 2. Which number of classes is chosen",
    "every_condition": "The right choice in every condition",
    "paired_differences": "Paired differences from the recommendation rule",
    "recovery_classes": "Class shares and classification",
    "recovery_bias": "Bias",
    "recovery_rmse": "Root mean squared error",
    "recovery_coverage": "Coverage of 95% intervals",
    "sensitivity": "How far each estimate moves, in posterior SDs of the first condition",
    "sensitivity_priors": "Prior and posterior of the estimates that move most",
}


def study_page(results: Results) -> str:
    study = results.study
    provenance = json.loads((results.folder / "provenance.json").read_text(encoding="utf-8"))
    recovery = tables.recovery_tables(results)
    return render_page(
        "study.html",
        title=study.title or f"The study {study.name}",
        versions=provenance["versions"],
        results=results,
        design=design,
        tables=tables,
        pictures=_pictures(results),
        findings=sensitivity.findings(results),
        recovery=recovery,
        recovery_omitted=results.recovery["condition"].nunique() - len(recovery),
        computed_with=provenance["cells_computed_with"],
    )


def _pictures(results: Results) -> dict[str, list[Picture]]:
    """Each figure's pages."""
    pictures: dict[str, list[Picture]] = {name: [] for name in CAPTIONS}
    for path in sorted((results.folder / "figures").glob("*.png")):
        name = re.sub(r"_\d+$", "", path.stem)
        if name in pictures:
            title = CAPTIONS[name] + (", continued" if pictures[name] else "")
            pictures[name].append(Picture(data_uri(path.read_bytes(), "png"), title))
    return pictures
