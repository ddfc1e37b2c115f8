"""A study's figures, page and headline, from the tables in its results folder."""

from pathlib import Path

from enumix.study.design import Study


def draw_figures(study: Study, results: Path, into: Path) -> None:
    """Every figure that applies to the study, as PNG and PDF."""
    from enumix.report.study.figures import draw_all
    from enumix.report.study.results import Results
    from enumix.report.style import save

    into.mkdir(parents=True, exist_ok=True)
    for name, figure in draw_all(Results(study, results)):
        save(figure, into, name)


def write_report(study: Study, results: Path, to: Path) -> None:
    """One page that stands alone, with the figures that `draw_figures` put in the folder's `figures`."""
    from enumix.report.study.page import study_page
    from enumix.report.study.results import Results

    to.write_text(study_page(Results(study, results)), encoding="utf-8")


def headline(study: Study, results: Path) -> str:
    """The main table, for a terminal."""
    from enumix.report.study.results import Results
    from enumix.report.study.tables import as_text, main_table

    return as_text(main_table(Results(study, results)))
