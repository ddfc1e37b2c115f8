"""`Result.relate`, the twin of `enumix relate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from enumix.api.folder import check_folder, check_kind, claimed, replacing
from enumix.api.inputs import Location, Tabular, located
from enumix.data.linking import link
from enumix.data.names import expand, position
from enumix.data.sets import Data
from enumix.data.source import OF_THE_FILE, OF_THE_STUDY, READING, Accounting, Names, Source
from enumix.errors import InputError
from enumix.relations import analysis
from enumix.report.relations.document import FILES, ROLES, RelationsReport
from enumix.settings import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from enumix.api.result import Result


class RoleNames(Settings):
    predictors: Names = ()
    distal: Names = ()
    adjust: Names = ()


class RelationsTable(pd.DataFrame):
    """The rows of `relations.csv`, as a data frame that also has the tests, the figures and the report."""

    _metadata = ["report", "inputs"]
    report: RelationsReport
    inputs: list[Path]

    @property
    def tests(self) -> pd.DataFrame:
        """For each variable, the test that the classes do not differ, and the check of BCH's assumption."""
        return self.report.frames["tests"]

    @property
    def differences(self) -> pd.DataFrame:
        """Each pair of classes."""
        return self.report.frames["differences"]

    @property
    def dropped(self) -> pd.DataFrame:
        """The ids that did not match or that lack a variable."""
        return self.report.frames["dropped"]

    @property
    def cautions(self) -> list[str]:
        return self.report.cautions

    def figure(self, name: str | None = None) -> "Figure":
        """`predictors` or `distal`; by default the first that there is."""
        return self.report.figure(name)

    def save(self, folder: Location) -> Path:
        """Write everything that `enumix relate` writes, in place of any earlier relations in that folder."""
        folder = Path(folder).expanduser()
        check_out(folder, self.inputs)
        with claimed(folder), replacing(folder, "relations.csv", self.inputs) as staging:
            self.report.write(staging)
        return folder


def check_out(folder: Path, inputs: list[Path]) -> None:
    check_kind(folder, "relations.csv")
    check_folder(folder, [*FILES, "dropped.csv", *(f"figures/{name}.pdf" for name in ROLES)], inputs)


def relate(result: "Result", data: Tabular, roles: dict[str, Any], columns: dict[str, Any]) -> RelationsTable:
    """For the count and the class names that `result` has chosen. `roles` has the keys of `RoleNames`."""
    solution, accounting = result.solution(), result.accounting
    asked = RoleNames.parse({role: names for role, names in roles.items() if names is not None})
    _check(asked, accounting.source)
    source, frame = _source(data, asked, result.data, accounting, columns)
    linked = link(source, frame, result.data, accounting)
    found = analysis.relate(solution, linked.variables, linked.values, analysis.Roles(**dict(asked)))
    names = (result.choice and result.choice.names) or [f"Class {k + 1}" for k in range(solution.classes)]
    report = RelationsReport(found, linked, names)
    table = RelationsTable(report.frames["relations"])
    table.report, table.inputs = report, [source.file] if source.file else []
    return table


def _check(asked: RoleNames, fitted: Source) -> None:
    if not asked.predictors and not asked.distal:
        raise InputError("name what to relate the classes to, with --predictors, --distal or both")
    if asked.adjust and not asked.distal:
        raise InputError("--adjust is for distal outcomes; predictors adjust one another, so add these to --predictors")
    if both := set(asked.adjust) & set(asked.distal):
        raise InputError(f"`{min(both)}` cannot be adjusted for itself")
    defining = [name for typed in (fitted.outcome, fitted.items, fitted.indicators) for name in expand(typed, [])]
    for name in (*asked.predictors, *asked.distal, *asked.adjust):
        if position(name, defining) is not None:
            raise InputError(
                f"the classes were fitted to `{name}`, so it cannot be related to them; see the fit's report"
            )


def _source(
    data: Tabular, asked: RoleNames, fitted: Data, accounting: Accounting, columns: dict[str, Any]
) -> tuple[Source, pd.DataFrame | None]:
    """The table is read with the fit's id column and missing codes and, if it is the same file, in the same way."""
    if unknown := columns.keys() - set(READING):
        raise InputError(f"`{min(unknown)}` does not apply here; the keys for reading are {', '.join(READING)}")
    names, before = list(dict.fromkeys((*asked.predictors, *asked.distal, *asked.adjust))), accounting.source
    same_file = before.file is not None and not isinstance(data, pd.DataFrame) and Path(data).name == before.file.name
    inherited = before.model_dump(include={*OF_THE_STUDY, *(OF_THE_FILE if same_file else ())}, exclude_defaults=True)
    inherited |= {
        key: [name for name in getattr(before, key) if name in names] for key in ("categorical", "continuous")
    }
    inherited["reference"] = {name: category for name, category in before.reference.items() if name in names}
    if before.id or fitted.id_name != "row":
        inherited["id"] = fitted.id_name
    # A source names the columns by which a header is found. Here they are the variables.
    return located(data, inherited | columns | {"items": names, "variables": names})
