"""What `enumix.fit` gives and `enumix.load` gives back."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from enumix.api import choosing
from enumix.api.archive import read_archive
from enumix.api.comparing import Fits, opened
from enumix.api.contents import Contents
from enumix.api.folder import check_folder, check_kind, claimed
from enumix.api.inputs import Location, Tabular, located
from enumix.api.layout import ARCHIVE, possible_names
from enumix.api.merging import with_classes
from enumix.api.outputs import write_outputs
from enumix.data.source import OF_THE_FILE
from enumix.enumeration import frames
from enumix.enumeration.comparison import compare
from enumix.enumeration.results import Solution
from enumix.errors import InputError, listing
from enumix.posterior.blocks import Likelihood
from enumix.report.choice import Choice

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

    from enumix.api.printing import Summary
    from enumix.api.relating import RelationsTable


class Result(Contents):
    """One data set under several class counts. Everything describes the recommended model.

    Where a method takes `classes`, leaving it out means the recommended count, or the one given to `choose`.
    """

    @property
    def figure_names(self) -> tuple[str, ...]:
        return tuple(self.report.figure_names)

    def figure(self, name: str = "classes", classes: int | None = None) -> "Figure":
        """One of the report's figures, by one of `figure_names`."""
        return self.report.figure(name, classes)

    def solution(self, classes: int | None = None) -> Solution:
        """One count's solution. Raises InputError if it was not fitted or failed."""
        classes = self.chosen if classes is None else classes
        if classes is None:
            raise InputError("no number of classes could be fitted")
        if (solution := self.solutions.get(classes)) is None:
            raise InputError(f"there is no fit with {classes!r} classes, only with {listing(self.solutions)}")
        if solution.failure is not None:
            raise InputError(f"the fit with {classes} classes failed: {solution.failure}")
        return solution

    def choose(
        self,
        classes: int | None = None,
        *,
        names: str | Sequence[str] | Mapping[int, str] | None = None,
        order: str | Sequence[int] | None = None,
        beside: Fits | None = None,
    ) -> Self:
        """This result, written up for another count, or with its classes named and reordered. Nothing is refitted.

        Args:
            classes: The count to write up.
            names: A name for each class, in the new order, or by its new number.
            order: The classes' present numbers in the order wanted: `[3, 1, 2]` puts class 3 first.
            beside: Fits of other models that were tried, as for `enumix.compare`. The write-up then reports them.
        """
        solution, sensitivity = self.solution(classes), self.sensitivity
        count = solution.classes
        kept = self.choice.names if self.choice and self.choice.classes == count else ()
        if order is not None:
            places = choosing.class_order(order, count)
            solution, kept = choosing.reordered(solution, places), kept and tuple(kept[place] for place in places)
            sensitivity = sensitivity and choosing.reordered_shifts(sensitivity, places)
        others = self.choice.beside if self.choice else ()
        if beside is not None:
            others = compare(opened({"the reported model": self}, beside))
        choice = Choice(count, kept if names is None else choosing.class_names(names, count), others)
        enumeration = replace(self.enumeration, solutions={**self.solutions, count: solution})
        return replace(self, enumeration=enumeration, sensitivity=sensitivity, choice=choice)

    def add_classes(self, frame: pd.DataFrame, classes: int | None = None, *, prefix: str = "") -> pd.DataFrame:
        """A copy of `frame` with each person's `class` and class probabilities beside every one of their rows.

        The frame needs the fit's id column, in whatever type. Persons who were not in the fit get missing values.
        """
        solution = self.solution(classes)
        table = self.named(frames.membership_table({solution.classes: solution}))
        return with_classes(frame, table, self.accounting, prefix)

    def classify(self, data: Tabular, classes: int | None = None, **columns: Any) -> pd.DataFrame:
        """Class probabilities of new persons, without refitting. Those with no usable data get an empty row.

        The table is read like the fitted one, with the same columns, missing codes and time origin. Keywords change
        any of those, as in `outcome="score"`.
        """
        from enumix.data.reading import read

        solution = self.solution(classes)
        assert solution.model is not None and solution.classification is not None
        fitted = self.accounting.source
        same_format = (
            isinstance(data, str | Path) and fitted.file is not None and Path(data).suffix == fitted.file.suffix
        )
        replaced = {"count", *(("time", "times", "wave", "waves") if columns.keys() & {"time", "times"} else ())}
        inherited = fitted.model_dump(
            exclude_defaults=True, exclude=replaced.union(() if same_format else ("file", *OF_THE_FILE))
        )
        source, frame = located(data, inherited | columns)
        if source.kind is not type(self.data):
            raise InputError("new persons must have the same kind of data as the fitted ones")
        persons, accounting = read(source, frame, like=self.data)
        model = solution.model.with_data(persons)
        classification = solution.classification._replace(membership=model.membership(solution.theta))
        table = frames.membership_table({model.classes: replace(solution, model=model, classification=classification)})
        unused = [name for names in accounting.dropped.values() for name in names]
        rest = pd.DataFrame({"classes": model.classes, table.columns[1]: np.array(unused, dtype=str)})
        return self.named(pd.concat([table.astype({"class": "Int64"}), rest], ignore_index=True))

    def relate(
        self,
        data: Tabular,
        *,
        predictors: str | Sequence[str] | None = None,
        distal: str | Sequence[str] | None = None,
        adjust: str | Sequence[str] | None = None,
        classes: int | None = None,
        **columns: Any,
    ) -> "RelationsTable":
        """Predictors and distal outcomes of the classes as they were fitted, corrected for misclassification.

        Args:
            data: Any table with the fit's ids and these variables.
            predictors: The variables that predict the class.
            distal: The outcomes whose mean or proportion is wanted in each class.
            adjust: The variables that the distal outcomes are adjusted for.
            classes: Which solution to use.
            columns: How to read the table, as in `id="person"` or `reference={"sex": "female"}`.
        """
        from enumix.api.relating import relate

        table = relate(
            self.choose(classes), data, {"predictors": predictors, "distal": distal, "adjust": adjust}, columns
        )
        for caution in table.cautions:
            warnings.warn(caution, stacklevel=2)
        return table

    def to_arviz(
        self, classes: int | None = None, likelihoods: Likelihood | Iterable[Likelihood] = ("marginal", "conditional")
    ) -> "xr.DataTree":
        """One posterior, with its log-likelihoods, in the form that ArviZ takes."""
        from enumix.enumeration.tree import to_tree

        return to_tree(self.solution(classes), [likelihoods] if isinstance(likelihoods, str) else likelihoods)

    def save(self, folder: Location) -> Path:
        """Write everything that `enumix fit` writes, in place of any earlier fit in that folder."""
        folder, file = Path(folder).expanduser(), self.accounting.source.file
        inputs = [file] if file else []
        check_kind(folder, ARCHIVE)
        check_folder(folder, possible_names(self.solutions), inputs)
        with claimed(folder):
            write_outputs(self, folder, inputs)
        return folder

    def summary(self) -> "Summary":
        """What `enumix fit` prints: the data, the counts compared, the classes, the cautions and the answer."""
        from enumix.api.printing import Summary, account, findings

        return Summary(f"{account(self.accounting)}\n\n{findings(self)}")

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.report.summary_html()


def load(folder: Location) -> Result:
    """The result in a folder that `enumix fit` or `Result.save` wrote."""
    return read_archive(Path(folder).expanduser(), Result)
