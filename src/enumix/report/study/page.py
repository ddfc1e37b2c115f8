"""A study's report."""

import json
import re

from enumix.report.page import Picture, render_page
from enumix.report.study import design, sensitivity, tables
from enumix.report.study.captions import CAPTIONS
from enumix.report.study.results import Results
from enumix.report.style import data_uri


def study_page(results: Results) -> str:
    """One page that stands alone, with the pictures that are in the results' `figures` folder."""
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
