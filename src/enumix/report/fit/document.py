"""One enumeration as a page, as files, and as figures and tables one by one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enumix.data.sets import Panel
from enumix.data.source import Accounting
from enumix.data.writing import write_csv
from enumix.enumeration.results import Enumeration
from enumix.enumeration.sensitivity import Sensitivity
from enumix.errors import InputError, listing, suggestion
from enumix.report.advice import as_typed
from enumix.report.choice import Choice
from enumix.report.comparison import comparison_in_words, comparison_table
from enumix.report.fit import counts, tables
from enumix.report.fit.checklist import checklist
from enumix.report.fit.design import waves_table
from enumix.report.fit.methods import method, settings
from enumix.report.fit.results import results
from enumix.report.fit.search import CONDITIONAL, models_table
from enumix.report.fit.view import View
from enumix.report.page import Picture, render_page
from enumix.report.references import cited
from enumix.report.sensitivity_findings import Findings
from enumix.report.table import Table, write_latex
from enumix.report.text import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from enumix.report.fit.plots import Plot
    from enumix.report.rendering import Format

# What the write-up has beside its text. The Word and LaTeX files of tables have all but the other counts' estimates.
MAIN_TABLES = ("enumeration", "models", "comparison", "estimates", "predictors", "waves", "priors")
MAIN_FIGURES = ("classes", "predictors", "models")
STATED_TITLE = "Class enumeration under the stated model"


@dataclass(frozen=True)
class Report:
    enumeration: Enumeration
    accounting: Accounting | None = None
    sensitivity: Sensitivity | None = None
    command: str = ""  # Without one, advice names Python's keywords and not the flags.
    choice: Choice | None = None

    @cached_property
    def view(self) -> View | None:
        """The solution that is written up: the user's choice, or else the recommended one."""
        return self._views.get(self.choice.classes if self.choice else self.enumeration.recommendation.classes or 0)

    @property
    def figure_names(self) -> tuple[str, ...]:
        return tuple(self._plots(self.view))

    def figure(self, name: str = "classes", classes: int | None = None) -> "Figure":
        """A figure of the solution that is written up, or of the one with so many classes."""
        if classes is not None and classes not in self.enumeration.solutions:
            raise InputError(f"no model with {classes!r} classes was fitted")
        view = self.view if classes is None else self._views.get(classes)
        if view is None:
            raise InputError("that fit failed, so it has no figures")
        plots = self._plots(view)
        if name not in plots:
            raise InputError(f"this fit has no figure `{name}`; {suggestion(name, plots)}")
        return plots[name].draw()

    @cached_property
    def tables(self) -> dict[str, list[Table]]:
        """By name, in the order of the Word and LaTeX files. A table that does not apply is left out."""
        enumeration, view, data, stated = self.enumeration, self.view, self.enumeration.data, self.enumeration.stated
        found: dict[str, Iterable[Table | None]] = {
            "enumeration": [counts.enumeration_table(enumeration, view.classes if view else None)],
            "models": [enumeration.search and models_table(enumeration.search)],
            "comparison": [comparison_table(self.choice.beside) if self.choice and self.choice.beside else None],
        }
        if view:
            found |= {
                "estimates": tables.estimates_tables(view),
                "predictors": [tables.predictors_table(view)],
                "classification": [tables.classification_table(view)],
                "checks": [tables.checks_table(view)],
                "downweighted": [tables.downweighted_table(view)],
                "waves": [waves_table(data) if isinstance(data, Panel) else None],
                "priors": [tables.priors_table(view)],
                "sensitivity": [self._findings.table()] if self._findings else [],
            }
        found |= {
            "stated": [counts.enumeration_table(stated, stated.recommendation.classes, STATED_TITLE)] if stated else [],
            "tests": [counts.tests_table(enumeration)],
            "fits": [counts.fits_table(list(self._views.values()))],
            "criteria": [counts.further_criteria_table(enumeration)],
            "conditional": [counts.conditional_table(enumeration)],
            "checklist": [checklist(view, self._findings, self._typed)] if view else [],
        }
        return {name: [table for table in group if table] for name, group in found.items()}

    @cached_property
    def writeup(self) -> dict[str, list[str]]:
        """The paragraphs of a paper's sections, by heading."""
        if self.view is None:
            return {}
        text = {
            "Method": method(self.enumeration, self.view),
            "Results": results(self.enumeration, self.view, self._findings),
        }
        if self.accounting and self.accounting.dropped:
            reasons = (f"{counted(len(ids), 'id')} ({reason})" for reason, ids in self.accounting.dropped.items())
            text["Method"][0] += f" Before that, we had left out {listing(reasons)}."
        if self.choice and self.choice.beside:
            others = comparison_in_words(self.choice.beside, self.view.classes)
            text["Results"].insert(1, f"We also fitted other specifications. {others}")
        return text | {"References": cited(text["Method"])}

    @property
    def choice_in_words(self) -> str:
        """Empty unless the user chose another count than the recommended one."""
        if self.view is None or self.view.classes == self.enumeration.recommendation.classes:
            return ""
        return f"The solution shown is the one that you chose, with {counted(self.view.classes, 'class')}."

    @property
    def conditional_in_words(self) -> str:
        """Empty unless the search put another model in the stated one's place."""
        return CONDITIONAL if self.enumeration.stated else ""

    @property
    def sensitivity_in_words(self) -> str:
        """Empty without a sensitivity analysis."""
        return self._findings.summary() if self._findings else ""

    def summary_html(self) -> str:
        """The answer, the enumeration table and the classes, for a notebook."""
        view = self.view
        shown = [*self.tables["enumeration"], *self.tables["models"], *([tables.classes_table(view)] if view else [])]
        values: dict[str, Any] = self._answer() | {"typed": partial(as_typed, as_flags=False)}
        return render_page("fit/summary.html", title="", shown=shown, **values)

    def html(self) -> str:
        from enumix.report.rendering import render

        plots = self._plots(self.view)
        return self._page(plots, {name: render(plot.draw(), ["svg"]) for name, plot in plots.items()})

    def write(self, folder: Path) -> None:
        """`report.html`, `writeup.docx`, `tables.docx`, `tables.tex`, `figures/*.pdf` and any sensitivity tables."""
        from enumix.report import rendering, style, word

        plots = self._plots(self.view)
        with style.print_style():
            figures = {
                name: rendering.publish(plot.draw(), folder, name, bitmap=name in MAIN_FIGURES)
                for name, plot in plots.items()
            }
        (folder / "report.html").write_text(self._page(plots, figures), encoding="utf-8", errors="replace")
        every = [table for group in self.tables.values() for table in group]
        word.write_word(every, folder / "tables.docx")
        write_latex(every, folder / "tables.tex")
        if self.view:
            main = [table for name in MAIN_TABLES for table in self.tables.get(name, [])]
            images = [
                word.Image(figures[name]["png"], plots[name].title, plots[name].note)
                for name in MAIN_FIGURES
                if name in plots
            ]
            word.write_paper(self.view.display.title(), self.writeup, main, images, folder / "writeup.docx")
        for name, table in self.sensitivity.files().items() if self.sensitivity else ():
            write_csv(folder / name, table)

    @cached_property
    def _views(self) -> dict[int, View]:
        names = {self.choice.classes: self.choice.names} if self.choice else {}
        views = {count: View.of(each, names.get(count, ())) for count, each in self.enumeration.solutions.items()}
        return {count: view for count, view in views.items() if view}

    @cached_property
    def _findings(self) -> Findings | None:
        return Findings(self.sensitivity, self.view.model) if self.sensitivity and self.view else None

    def _typed(self, text: str) -> str:
        return as_typed(text, as_flags=bool(self.command))

    def _plots(self, view: View | None) -> "dict[str, Plot]":
        from enumix.report.fit.plots import plots

        return plots(self.enumeration, view, self._findings if view is self.view else None) if view else {}

    def _answer(self) -> dict[str, Any]:
        advice = self.enumeration.recommendation
        values = {"advice": advice, "view": self.view, "findings": self._findings, "typed": self._typed}
        return values | {"conditional": self.conditional_in_words}

    def _page(self, plots: "Mapping[str, Plot]", figures: "Mapping[str, Mapping[Format, bytes]]") -> str:
        view = self.view
        pictures = {name: Picture(figures[name]["svg"], plot.title, plot.note) for name, plot in plots.items()}
        others = [
            (
                other,
                [*tables.estimates_tables(other), tables.predictors_table(other), tables.classification_table(other)],
            )
            for other in self._views.values()
            if other is not view
        ]
        return render_page(
            "fit/report.html",
            title=view.display.title() if view else "Class enumeration",
            software=("pymc",) if self.enumeration.analysis.engine == "pymc" else (),
            enumeration=self.enumeration,
            others=others,
            accounting=self.accounting,
            command=self.command,
            tables=self.tables,
            pictures=pictures,
            writeup=self.writeup,
            settings=settings(self.enumeration, view),
            **self._answer(),
        )
