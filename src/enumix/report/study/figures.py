"""Every figure of a study."""

from pathlib import Path

from enumix.report.rendering import save
from enumix.report.study import counts, one_file, rates, recovery
from enumix.report.study.canvas import Draw
from enumix.report.study.results import Results
from enumix.report.style import print_style

FIGURES = (
    rates.correct_choice,
    counts.chosen_counts,
    counts.every_condition,
    rates.paired_differences,
    recovery.class_recovery,
    recovery.parameter_recovery,
    one_file.figures,
)


def study_figures(results: Results) -> dict[str, Draw]:
    """Those that apply to the study, by file name. Call each under `print_style`."""
    return {name: draw for figures in FIGURES for name, draw in figures(results)}


@print_style()
def draw_figures(results: Results, folder: Path) -> None:
    """Write each as PNG and PDF."""
    folder.mkdir(exist_ok=True)
    for name, draw in study_figures(results).items():
        save(draw(), folder, name)
