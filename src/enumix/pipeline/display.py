"""The figures and report jobs. They read only the results folder."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from enumix.data.writing import whole
from enumix.pipeline.stamps import stamping
from enumix.report.study import draw_figures, headline, write_report
from enumix.study.design import Study


def figures(folder: Path, stamp: Path) -> None:
    with stamping(stamp), TemporaryDirectory(prefix=".partial.", dir=folder) as partial:
        drawn = Path(partial) / "figures"
        drawn.mkdir()
        draw_figures(_study(folder), folder, drawn)
        drawn.replace(folder / "figures")


def report(folder: Path, stamp: Path) -> None:
    study = _study(folder)
    with stamping(stamp), whole(folder / "report.html") as page, whole(folder / "headline.txt") as text:
        write_report(study, folder, page)
        text.write_text(headline(study, folder).rstrip() + "\n", encoding="utf-8")


def _study(folder: Path) -> Study:
    return Study.from_resolved(json.loads((folder / "provenance.json").read_text())["study"])
