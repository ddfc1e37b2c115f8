"""What `enumix.fit` gives and `enumix.load` gives back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from enumix.api.archive import read_archive
from enumix.api.folder import check_folder
from enumix.api.inputs import Location, Tabular, core_count, located
from enumix.api.outputs import ALWAYS, write_outputs
from enumix.data.sets import Data
from enumix.data.source import Accounting, read
from enumix.enumeration import frames
from enumix.enumeration.results import Enumeration, Solution
from enumix.errors import InputError, listing
from enumix.families.analysis import Analysis
from enumix.posterior.blocks import Likelihood

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

    from enumix.enumeration.sensitivity import Sensitivity
    from enumix.report.fit import Report

OF_ONE_FILE = ("file", "names", "header_row", "sheet", "separator", "decimal", "encoding")


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """One data set under several class counts. Its tables are data frames with a column `classes`.

    Everything describes the recommended model. Leaving out a method's `classes` means the recommended count.
    """

    enumeration: Enumeration
    accounting: Accounting
    sensitivity: "Sensitivity | None" = None
    command: str = ""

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
    def table(self) -> pd.DataFrame:
        """The enumeration table: a row for each count."""
        return frames.enumeration_table(self.solutions)

    @property
    def criteria(self) -> pd.DataFrame:
        """Every criterion on both likelihoods, with its penalty and errors."""
        return frames.criteria_table(self.solutions)

    @property
    def estimates(self) -> pd.DataFrame:
        """Each class's parameters, in the data's own units."""
        return frames.estimates_table(self.solutions)

    @property
    def membership(self) -> pd.DataFrame:
        """Each id's class probabilities and most likely class."""
        return frames.membership_table(self.solutions)

    @property
    def flags(self) -> pd.DataFrame:
        """The reasons to doubt a solution, with the ids concerned."""
        return frames.flags_table(self.solutions)

    @property
    def tests(self) -> pd.DataFrame:
        """The bootstrap tests of each count against the next; empty unless `bootstrap` was set."""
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
    def stated(self) -> "Result | None":
        """The result of the model that was asked for, if another model is recommended."""
        return self.enumeration.stated and Result(self.enumeration.stated, self.accounting)

    @cached_property
    def report(self) -> "Report":
        """The report's text, tables and figures. `report.html()` is the whole page."""
        from enumix.report.fit import Report

        return Report(self.enumeration, self.accounting, self.sensitivity, self.command)

    @property
    def figure_names(self) -> tuple[str, ...]:
        return tuple(self.report.figure_names)

    def figure(self, name: str = "classes", classes: int | None = None) -> "Figure":
        """One of the report's figures, by one of `figure_names`."""
        return self.report.figure(name, classes)

    def solution(self, classes: int | None = None) -> Solution:
        """One count's solution. Raises InputError if it was not fitted or failed."""
        solution = self.enumeration.recommended if classes is None else self.solutions.get(classes)
        if solution is None and classes is None:
            raise InputError("no class count could be fitted")
        if solution is None:
            raise InputError(f"there is no fit with {classes} classes; the counts fitted are {listing(self.solutions)}")
        if solution.failure is not None:
            raise InputError(f"the fit with {classes} classes failed: {solution.failure}")
        return solution

    def classify(self, data: Tabular, classes: int | None = None, **columns: Any) -> pd.DataFrame:
        """Class probabilities of new persons, without refitting. Those with no usable data get an empty row.

        The table is read like the fitted one, with the same columns, missing codes and time origin. Keywords change
        any of those, as in `outcome="score"`.
        """
        solution = self.solution(classes)
        assert solution.model is not None and solution.classification is not None
        fitted = self.accounting.source
        same_format = (
            isinstance(data, str | Path) and fitted.file is not None and Path(data).suffix == fitted.file.suffix
        )
        replaced = {"count", *(("time", "times", "wave", "waves") if columns.keys() & {"time", "times"} else ())}
        inherited = fitted.model_dump(exclude_defaults=True, exclude=replaced.union(() if same_format else OF_ONE_FILE))
        source, frame = located(data, inherited | columns)
        if source.kind is not type(self.data):
            raise InputError("new persons must have the same kind of data as the fitted ones")
        persons, accounting = read(source, frame, like=self.data)
        model = solution.model.with_data(persons)
        classification = solution.classification._replace(membership=model.membership(solution.theta))
        table = frames.membership_table({model.classes: replace(solution, model=model, classification=classification)})
        unused = [name for names in accounting.dropped.values() for name in names]
        rest = pd.DataFrame({"classes": model.classes, table.columns[1]: np.array(unused, dtype=str)})
        return pd.concat([table.astype({"class": "Int64"}), rest], ignore_index=True)

    def to_arviz(
        self, classes: int | None = None, likelihoods: Likelihood | Iterable[Likelihood] = ("marginal", "conditional")
    ) -> "xr.DataTree":
        """One posterior, with its log-likelihoods, in the form that ArviZ takes."""
        from enumix.enumeration.tree import to_tree

        return to_tree(self.solution(classes), [likelihoods] if isinstance(likelihoods, str) else likelihoods)

    def save(self, folder: Location, *, cores: int | None = 1) -> Path:
        """Write everything that `enumix fit` writes, in place of any earlier fit in that folder."""
        folder, file = Path(folder).expanduser(), self.accounting.source.file
        inputs = [file] if file else []
        check_folder(folder, ALWAYS, inputs)
        write_outputs(self, folder, core_count(cores), inputs)
        return folder

    def __repr__(self) -> str:
        from enumix.api.printing import account, findings

        return f"{account(self.accounting)}\n\n{findings(self)}"

    def _repr_html_(self) -> str:
        return self.report.summary_html()


def load(folder: Location) -> Result:
    """The result in a folder that `enumix fit` or `Result.save` wrote."""
    return Result(*read_archive(Path(folder).expanduser()))
