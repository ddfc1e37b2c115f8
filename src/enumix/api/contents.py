"""What a result holds, and its tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import pandas as pd

from enumix.data.sets import Data
from enumix.data.source import Accounting
from enumix.enumeration import frames
from enumix.enumeration.results import Enumeration, Solution
from enumix.enumeration.sensitivity import Sensitivity
from enumix.families.analysis import Analysis
from enumix.report.choice import Choice

if TYPE_CHECKING:
    from enumix.report.fit import Report


@dataclass(frozen=True, repr=False, eq=False)
class Contents:
    """Everything describes the recommended model. The tables are data frames with a column `classes`."""

    enumeration: Enumeration
    accounting: Accounting
    sensitivity: Sensitivity | None = None
    command: str = ""  # empty for a fit made in Python
    choice: Choice | None = None

    @property
    def data(self) -> Data:
        return self.enumeration.data

    @property
    def analysis(self) -> Analysis:
        return self.enumeration.analysis

    @property
    def solutions(self) -> Mapping[int, Solution]:
        """Each count's model, draws and diagnostics."""
        return self.enumeration.solutions

    @property
    def recommended(self) -> int | None:
        """The number of classes to use; None if no count could be fitted."""
        return self.enumeration.recommendation.classes

    @property
    def recommendation(self) -> str:
        """That answer in words, with how strong the evidence is."""
        return self.enumeration.recommendation.text

    @property
    def chosen(self) -> int | None:
        """The number of classes that is written up: the user's choice, or else the recommended one."""
        return self.choice.classes if self.choice else self.recommended

    @property
    def table(self) -> pd.DataFrame:
        """The enumeration table: a row for each count."""
        return frames.enumeration_table(self.solutions)

    @property
    def models(self) -> pd.DataFrame:
        """A row for each model and count that was tried. Only rows of one `measure` can be ranked."""
        return frames.models_table(self.enumeration)

    @property
    def criteria(self) -> pd.DataFrame:
        """Every criterion on both likelihoods, with its penalty and errors."""
        return frames.criteria_table(self.solutions)

    @property
    def estimates(self) -> pd.DataFrame:
        """Each class's parameters, with the `scale` that each is on."""
        return self.named(frames.estimates_table(self.solutions))

    @property
    def membership(self) -> pd.DataFrame:
        """Each id's class probabilities and most likely class."""
        return self.named(frames.membership_table(self.solutions))

    @property
    def flags(self) -> pd.DataFrame:
        """The reasons to doubt a solution, with the ids concerned."""
        return frames.flags_table(self.solutions)

    @property
    def tests(self) -> pd.DataFrame:
        """The tests of each count against the next. Those by simulation need `bootstrap`."""
        return frames.tests_table(self.solutions)

    @property
    def dropped(self) -> pd.DataFrame:
        """The persons who were read but not used, and why."""
        rows = [(name, reason) for reason, names in self.accounting.dropped.items() for name in names]
        return pd.DataFrame(rows, columns=["id", "reason"])

    @cached_property
    def downweighted(self) -> pd.DataFrame:
        """The observations to which robust residuals give little weight. It has no columns for other fits."""
        parts = [
            pd.DataFrame({"classes": count} | columns)
            for count, solution in self.solutions.items()
            if solution.model and solution.failure is None and (columns := solution.model.downweighted(solution.theta))
        ]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()

    @cached_property
    def stated(self) -> Self | None:
        """The result of the model that was asked for, if another model is recommended."""
        stated = self.enumeration.stated
        return None if stated is None else type(self)(stated, self.accounting, command=self.command)

    @cached_property
    def report(self) -> "Report":
        """The report's text, tables and figures. `report.html()` is the whole page."""
        from enumix.report.fit import Report

        return Report(self.enumeration, self.accounting, self.sensitivity, self.command, self.choice)

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table that has `classes` and `class`, with `class_name` too if the user has named the classes."""
        if not (self.choice and self.choice.names):
            return table
        names = table["class"].map(dict(enumerate(self.choice.names, 1)))
        return table.assign(class_name=names.where(table["classes"] == self.choice.classes))
