"""One enumeration as a page, as files, and as figures and tables one by one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enumix.data.source import Accounting
from enumix.data.writing import write_csv
from enumix.enumeration.results import Enumeration
from enumix.enumeration.sensitivity import Sensitivity
from enumix.errors import InputError, suggestion
from enumix.report.fit import tables
from enumix.report.fit.checklist import checklist
from enumix.report.fit.methods import methods, settings
from enumix.report.fit.view import View
from enumix.report.page import Picture, render_page
from enumix.report.sensitivity import Findings
from enumix.report.table import Table, write_latex

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from enumix.report.fit.plots import Plot
    from enumix.report.rendering import Images


@dataclass(frozen=True)
class Report:
    enumeration: Enumeration
    accounting: Accounting | None = None
    sensitivity: Sensitivity | None = None
    command: str = ""

    @property
    def figure_names(self) -> tuple[str, ...]:
        return tuple(self._plots(self._view))

    def figure(self, name: str = "classes", classes: int | None = None) -> "Figure":
        """A figure of the recommended solution, or of the one with so many classes."""
        view = self._view
        if classes is not None and (view is None or classes != view.classes):
            if classes not in self.enumeration.solutions:
                raise InputError(f"no model with {classes} classes was fitted")
            view = self._views.get(classes)
        if view is None:
            raise InputError("that fit failed, so it has no figures")
        plots = self._plots(view)
        if name not in plots:
            raise InputError(f"this fit has no figure `{name}`; {suggestion(name, plots)}")
        return plots[name].draw()

    @cached_property
    def tables(self) -> dict[str, list[Table]]:
        """By name, in the order of the Word and LaTeX files. A table that does not apply is left out."""
        enumeration, view = self.enumeration, self._view
        stated = enumeration.stated
        found: dict[str, Iterable[Table | None]] = {
            "enumeration": [tables.enumeration_table(enumeration)],
            "stated": [stated and tables.enumeration_table(stated, "Class enumeration under the stated model")],
            "tests": [tables.tests_table(enumeration)],
            "fits": [tables.fits_table(list(self._views.values()))] if self._views else [],
        }
        if view:
            found |= {
                "estimates": tables.estimates_tables(view),
                "classification": [tables.classification_table(view)],
                "checks": [tables.checks_table(view)],
                "downweighted": [tables.downweighted_table(view)],
                "sensitivity": [self._findings.table()] if self._findings else [],
                "checklist": [checklist(view, self._findings)],
            }
        found["conditional"] = [tables.conditional_table(enumeration)]
        for count, other in self._views.items():
            if count != enumeration.recommendation.classes:
                found[f"solution_{count}"] = [
                    *tables.estimates_tables(other),
                    tables.classification_table(other),
                ]
        return {name: [table for table in group if table] for name, group in found.items()}

    @property
    def sensitivity_in_words(self) -> str:
        """Empty without a sensitivity analysis."""
        return self._findings.summary() if self._findings else ""

    def summary_html(self) -> str:
        """The answer and the enumeration table, for a notebook."""
        shown = [tables.enumeration_table(self.enumeration)]
        return render_page("fit/summary.html", title="", shown=shown, **self._answer())

    def html(self) -> str:
        from enumix.report.rendering import rendering

        plots = self._plots(self._view)
        with rendering([plot.draw for plot in plots.values()], ["svg"], cores=1) as images:
            return self._page(plots, dict(zip(plots, images, strict=True)))

    def write(self, folder: Path, cores: int = 1, meanwhile: Callable[[], None] | None = None) -> None:
        """`report.html`, `tables.docx`, `tables.tex`, `figures/*.pdf` and any sensitivity tables.

        `meanwhile` is other work, which is done while the figures are being drawn.
        """
        from enumix.report.rendering import rendering

        (folder / "figures").mkdir(parents=True, exist_ok=True)
        plots = self._plots(self._view)
        with rendering([plot.draw for plot in plots.values()], ["svg", "pdf"], cores) as drawn:
            from enumix.report.word import write_word

            if meanwhile:
                meanwhile()
            every = [table for group in self.tables.values() for table in group]
            write_word(every, folder / "tables.docx")
            write_latex(every, folder / "tables.tex")
            for name, table in self.sensitivity.files().items() if self.sensitivity else ():
                write_csv(folder / name, table)
            images = dict(zip(plots, drawn, strict=True))
        for name, image in images.items():
            (folder / "figures" / f"{name}.pdf").write_bytes(image["pdf"])
        (folder / "report.html").write_text(self._page(plots, images), encoding="utf-8", errors="replace")

    @cached_property
    def _view(self) -> View | None:
        return View.of(self.enumeration.recommended)

    @cached_property
    def _views(self) -> dict[int, View]:
        return {count: view for count, each in self.enumeration.solutions.items() if (view := View.of(each))}

    @cached_property
    def _findings(self) -> Findings | None:
        view = self._view
        return Findings(self.sensitivity, view.model) if self.sensitivity and view else None

    def _plots(self, view: View | None) -> "dict[str, Plot]":
        from enumix.report.fit.plots import plots

        return plots(self.enumeration, view, self._findings if view is self._view else None) if view else {}

    def _answer(self) -> dict[str, Any]:
        return {"advice": self.enumeration.recommendation, "view": self._view, "findings": self._findings}

    def _page(self, plots: "Mapping[str, Plot]", images: "Mapping[str, Images]") -> str:
        from enumix.report.style import data_uri

        view = self._view
        pictures = {
            name: Picture(data_uri(images[name]["svg"], "svg"), plot.title, plot.note) for name, plot in plots.items()
        }
        return render_page(
            "fit/report.html",
            title=view.display.title() if view else "Class enumeration",
            software=("pymc",) if self.enumeration.analysis.engine == "pymc" else (),
            enumeration=self.enumeration,
            views=self._views,
            accounting=self.accounting,
            command=self.command,
            tables=self.tables,
            pictures=pictures,
            methods=methods(self.enumeration, view, self._findings) if view else [],
            settings=settings(self.enumeration, view),
            **self._answer(),
        )
