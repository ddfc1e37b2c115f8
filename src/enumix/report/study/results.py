"""A study's result tables, read back."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from enumix.data.writing import inert
from enumix.report.study.layout import Group, Layout, lay_out
from enumix.report.study.naming import Naming
from enumix.report.text import counted, decimals_for, number
from enumix.study.design import Condition, Study
from enumix.study.summary.conditions import true_counts
from enumix.study.summary.selection import METHOD, method_order

NAMES = ("condition", "other_condition", "contest", "scope", "factor", "name", "parameter", "failure")

type Method = tuple[str, str]
REFERENCE: Method = ("marginal", "recommended")  # what the other methods are compared with


@dataclass(frozen=True)
class Results:
    study: Study
    folder: Path
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)

    def table(self, name: str) -> pd.DataFrame:
        """Names stay text, also those such as `300`, `NA` and `-1_low`, which the file guards with an apostrophe."""
        if name not in self._tables:
            types = dict.fromkeys((*NAMES, "criterion"), str)
            table = pd.read_csv(self.folder / f"{name}.csv", dtype=types, keep_default_na=False, na_values="")
            for key in table.columns.intersection(NAMES):
                table[key] = table[key].fillna("").map(_unguarded).astype(str)
            self._tables[name] = table
        return self._tables[name]

    @property
    def rates(self) -> pd.DataFrame:
        return self.table("selection_rates")

    @property
    def correct(self) -> pd.DataFrame:
        return self.table("correct_rates")

    @property
    def recovery(self) -> pd.DataFrame:
        return self.table("recovery")

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.study)

    @cached_property
    def scored(self) -> list[Method]:
        """Every method that chose a count in some condition."""
        present = set(zip(*(self.rates[key] for key in METHOD), strict=True))
        return [method for method in method_order(self.study) if method in present]

    @cached_property
    def methods(self) -> list[Method]:
        """Those that the `figures` block asks for, in its order; all of them if it asks for none that was scored."""
        figures = self.study.figures
        names = figures.criteria or list(dict.fromkeys(name for _, name in method_order(self.study)))
        asked = [(likelihood, name) for likelihood in dict.fromkeys(figures.likelihoods) for name in names]
        return [method for method in asked if method in self.scored] or self.scored

    @cached_property
    def differences(self) -> pd.DataFrame:
        """The methods' comparisons with the reference."""
        table = self.table("comparisons")
        table = table[(table["other_likelihood"] == REFERENCE[0]) & (table["other_criterion"] == REFERENCE[1])]
        return table[pd.MultiIndex.from_frame(table[METHOD]).isin(self.methods)]

    @cached_property
    def choosing(self) -> list[Condition]:
        """The conditions that compare class counts."""
        return [condition for condition in self.study.conditions if len(condition.classes) > 1]

    @cached_property
    def judged(self) -> list[Condition]:
        """Those of them whose right answer is known."""
        return [condition for condition in self.choosing if condition.true_classes is not None]

    @property
    def on_one_file(self) -> bool:
        """Whether this is a sensitivity analysis."""
        return all(each.data is not None and each.data.block.files is None for each in self.study.conditions)

    @cached_property
    def layout(self) -> Layout:
        return lay_out(self.judged, self.naming, len({likelihood for likelihood, _ in self.methods}))

    def of_level(self, group: Group) -> str:
        """The words for an average over one level."""
        return self.naming.with_factor(*group.key[1:])

    def at_true_count(self, name: str) -> pd.DataFrame:
        table = self.table(name)
        return table[table["classes"] == true_counts(self.study, table)]

    @cached_property
    def left_out(self) -> str:
        """What every table and figure says of the fits."""
        total = self.table("convergence")[["fits", "unconverged", "failed", "dropped"]].sum()
        improper, fits = self.at_true_count("diagnostics")[["improper_fits", "completed_fits"]].sum()
        return (
            f"Of {counted(total['fits'], 'fit')}, {total['failed']:,} failed, {total['unconverged']:,} did not "
            f"converge and {total['dropped']:,} {'was' if total['dropped'] == 1 else 'were'} dropped "
            f"(unconverged: {self.study.selection.unconverged})."
        ) + f" With the true count, {improper:,} of {fits:,} gave an improper solution." * bool(improper)


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and inert(text[1:]) == text else text


def significant(value: float) -> str:
    """Two digits of a quantity in the user's own units."""
    return number(value, decimals_for(abs(value)))


def with_error(value: float, error: float, decimals: int, error_decimals: int | None = None) -> str:
    places = decimals if error_decimals is None else error_decimals
    return number(value, decimals) + ("" if pd.isna(error) else f" ({number(error, places)})")


def points(rate: float, mcse: float) -> str:
    """In percentage points. Only an error that is below one point gets a decimal, so that a row fits a page.

    Replicates that all agree give no estimate of the error, and a 0 would claim that there is none.
    """
    return with_error(100 * rate, 100 * mcse or float("nan"), 0, int(0 < mcse < 0.0095))
