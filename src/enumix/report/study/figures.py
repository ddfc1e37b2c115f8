"""Every figure of a study."""

from pathlib import Path

from enumix.report.rendering import Draw, rendering
from enumix.report.study import recovery, selection, sensitivity
from enumix.report.study.results import Results
from enumix.report.style import FILE_KINDS

FIGURES = (
    selection.correct_choice,
    selection.chosen_counts,
    selection.every_condition,
    selection.paired_differences,
    recovery.class_recovery,
    recovery.parameter_recovery,
    sensitivity.figures,
)


def study_figures(results: Results) -> dict[str, Draw]:
    """Those that apply to the study, by file name. Call each under `print_style`."""
    return {name: draw for figures in FIGURES for name, draw in figures(results)}


def draw_figures(results: Results, folder: Path, cores: int = 1) -> None:
    """Write each as PNG and PDF."""
    folder.mkdir(exist_ok=True)
    figures = study_figures(results)
    with rendering(list(figures.values()), FILE_KINDS, cores) as drawn:
        for name, images in zip(figures, drawn, strict=True):
            for kind, image in images.items():
                (folder / f"{name}.{kind}").write_bytes(image)
