"""The figures and report jobs. They read only the results folder."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from enumix.data.writing import whole
from enumix.pipeline.stamps import stamping
from enumix.report.rendering import load_backends
from enumix.report.study.figures import draw_figures
from enumix.report.study.page import study_page
from enumix.report.study.results import Results
from enumix.report.study.tables import headline
from enumix.report.style import FILE_KINDS
from enumix.study.design import Study

load_backends(FILE_KINDS)  # A worker imports this module while the cells are being computed.


def figures(cores: int, folder: Path, stamp: Path) -> None:
    with stamping(stamp), TemporaryDirectory(prefix=".partial.", dir=folder) as partial:
        drawn = Path(partial) / "figures"
        draw_figures(read_results(folder), drawn, cores)
        drawn.replace(folder / "figures")


def report(_settings: None, folder: Path, stamp: Path) -> None:
    results = read_results(folder)
    with stamping(stamp), whole(folder / "report.html") as page, whole(folder / "headline.txt") as text:
        page.write_text(study_page(results), encoding="utf-8")
        text.write_text(headline(results) + "\n", encoding="utf-8")


def read_results(folder: Path) -> Results:
    return Results(Study.from_resolved(json.loads((folder / "provenance.json").read_text())["study"]), folder)
