"""Every figure of a study."""

from enumix.report.study import recovery, selection, sensitivity
from enumix.report.study.canvas import Named
from enumix.report.study.results import Results
from enumix.report.style import print_style

FIGURES = (
    selection.correct_choice,
    selection.chosen_counts,
    selection.every_condition,
    selection.paired_differences,
    recovery.class_recovery,
    recovery.parameter_recovery,
    sensitivity.figures,
)


def draw_all(results: Results) -> Named:
    """One at a time, by file name. A figure that does not apply to the study is left out."""
    with print_style():
        for draw in FIGURES:
            yield from draw(results)
