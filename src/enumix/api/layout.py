"""The names in an output folder."""

from collections.abc import Iterable

from enumix.report.names import FIGURES

ARCHIVE = "result.npz"
STATED = "stated"  # the folder of the model that was asked for, when another is recommended

TABLES = ("enumeration.csv", "criteria.csv", "estimates.csv", "membership.csv")
TABLES_AT_TIMES = ("membership.parquet", "tests.csv", "downweighted.csv")
DOCUMENTS = ("summary.json", "report.html", "tables.docx", "tables.tex", "writeup.docx", ARCHIVE)
OF_THE_WHOLE = ("models.csv", "dropped.csv", "sensitivity.csv", "sensitivity_classes.csv")


def posterior_name(classes: int) -> str:
    return f"posterior_{classes}.nc"


def possible_names(counts: Iterable[int]) -> list[str]:
    """Every file that a fit of these counts may write, so that one in the way is noticed before the fit."""
    of_a_model = [*TABLES, *TABLES_AT_TIMES, *map(posterior_name, counts)]
    figures = [f"figures/{name}.pdf" for name in FIGURES]
    return [*DOCUMENTS, *OF_THE_WHOLE, *of_a_model, *figures, *(f"{STATED}/{name}" for name in of_a_model)]
