"""The relations as a page and as files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from enumix.data.linking import Linked
from enumix.data.writing import write_csv
from enumix.errors import InputError, listing, suggestion
from enumix.relations.analysis import Relations
from enumix.relations.cautions import cautions
from enumix.report.page import Picture, render_page
from enumix.report.relations import frames, tables
from enumix.report.relations.writeup import writeup
from enumix.report.table import Table, write_latex

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = ("relations.csv", "tests.csv", "differences.csv", "report.html", "writeup.docx", "tables.docx", "tables.tex")
TITLE = "Predictors and outcomes of the classes"
ROLES = {"predictors": "predictor", "distal": "distal"}  # by the figure's name
CAPTIONS = {
    "predictors": (
        "Class probabilities by predictor",
        "With 95% intervals, and the other predictors at their means.",
    ),
    "distal": (
        "Distal outcomes by class",
        "BCH estimates with 95% intervals. The grey marks are what the most likely class would give.",
    ),
}


@dataclass(frozen=True)
class RelationsReport:
    found: Relations
    linked: Linked
    names: Sequence[str]  # the classes'

    @cached_property
    def frames(self) -> dict[str, pd.DataFrame]:
        left_out = [(name, reason) for reason, ids in self.linked.left_out.items() for name in ids]
        return {
            "relations": frames.estimates(self.found, self.names),
            "tests": frames.tests(self.found),
            "differences": frames.differences(self.found),
            "dropped": pd.DataFrame(left_out, columns=["id", "reason"]),
        }

    @cached_property
    def cautions(self) -> list[str]:
        return cautions(self.found, self.names)

    @property
    def account(self) -> list[str]:
        """Who was related, and how the table was read."""
        opening = f"The fit has {len(self.names)} classes and {self.found.sizes.sum():,.0f} persons."
        left_out = [
            f"Ids {'with ' * reason.startswith('no ')}{reason}: {len(ids):,} ({listing(ids, 5)})."
            for reason, ids in self.linked.left_out.items()
        ]
        return [opening, *left_out, *self.linked.notes]

    @property
    def main_tables(self) -> list[Table]:
        found, names = self.found, self.names
        return [
            *([tables.predictors_table(found, names, self.linked.variables)] if found.roles.predictors else []),
            *([tables.distal_table(found, names)] if found.roles.distal else []),
        ]

    @property
    def further_tables(self) -> list[Table]:
        found, names = self.found, self.names
        further = [tables.differences_table(found, names, role) for role in ROLES.values()]
        further += [tables.assumption_table(found, names), tables.classification_table(found, names)]
        return [table for table in further if table.rows]

    @property
    def figure_names(self) -> list[str]:
        return [name for name, role in ROLES.items() if self.found.of(role)]

    def figure(self, name: str | None = None) -> "Figure":
        from enumix.report.relations import figures

        name = name or self.figure_names[0]
        if name not in self.figure_names:
            raise InputError(f"there is no figure `{name}`; {suggestion(name, self.figure_names)}")
        return (figures.predictors_figure if name == "predictors" else figures.distal_figure)(self.found, self.names)

    @cached_property
    def writeup(self) -> dict[str, list[str]]:
        """The paragraphs of a paper's sections, by heading."""
        return writeup(self.found, self.names)

    def write(self, folder: Path) -> None:
        from enumix.report import rendering, word

        for name, frame in self.frames.items():
            if len(frame):
                write_csv(folder / f"{name}.csv", frame)
        main, further, pictures, images = self.main_tables, self.further_tables, [], []
        word.write_word(main + further, folder / "tables.docx")
        write_latex(main + further, folder / "tables.tex")
        for name in self.figure_names:
            figure = rendering.publish(self.figure(name), folder, name, bitmap=True)
            pictures.append(Picture(figure["svg"], *CAPTIONS[name]))
            images.append(word.Image(figure["png"], *CAPTIONS[name]))
        check = tables.assumption_table(self.found, self.names)
        word.write_paper(TITLE, self.writeup, [*main, *[check] * bool(check.rows)], images, folder / "writeup.docx")
        sections = list(zip(main, pictures, strict=True))
        page = render_page("relations.html", title=TITLE, report=self, sections=sections, further=further)
        (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")
