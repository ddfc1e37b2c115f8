"""The figures and report jobs. They read the results folder."""

import json
import os
import shutil
from pathlib import Path

from enumix.data.writing import whole
from enumix.pipeline.folder import PROVENANCE, REPORTS, folder_of, make_room
from enumix.report.study.figures import draw_figures
from enumix.report.study.page import main_tables, study_page
from enumix.report.study.results import Results
from enumix.report.study.terminal import headline
from enumix.report.table import write_latex
from enumix.report.word import write_word
from enumix.study.design import Study


def figures(_settings: None, stamp: Path) -> None:
    """Write them to figures/. The stamp is a folder that keeps a copy of each PNG file."""
    folder, drawn = folder_of(stamp), stamp.with_name(f".{os.getpid()}.partial.figures")
    draw_figures(read_results(folder), drawn)
    files = {f"figures/{path.name}": path for path in drawn.iterdir()}
    make_room(stamp, files)
    for name, path in files.items():
        with whole(folder / name) as partial:
            (shutil.copyfile if path.suffix == ".png" else shutil.move)(path, partial)
    drawn.replace(stamp)


def report(_settings: None, pictures: Path, stamp: Path) -> None:
    folder = folder_of(stamp)
    results = read_results(folder)
    make_room(stamp, REPORTS)
    for name, text in (("report.html", study_page(results, pictures)), ("headline.txt", headline(results) + "\n")):
        with whole(folder / name) as partial:
            partial.write_text(text, encoding="utf-8")
    tables = main_tables(results)
    for name, write in (("tables.docx", write_word), ("tables.tex", write_latex)):
        with whole(folder / name) as partial:
            write(tables, partial)
    stamp.touch()


def read_results(folder: Path) -> Results:
    return Results(Study.from_resolved(json.loads((folder / PROVENANCE).read_text(encoding="utf-8"))["study"]), folder)
