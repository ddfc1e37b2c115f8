"""A study's result tables, read back, and the way in which its conditions are laid out."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from enumix.data.writing import inert
from enumix.posterior.criteria import labels
from enumix.report.text import counted, decimals_for, number
from enumix.study.design import Condition, Study
from enumix.study.summary.selection import METHOD, method_order

MAX_ROWS, MAX_GROUPS, MAX_LEVELS = 6, 4, 6
LONG_NAME = 32

RULE_LABELS = {"bootstrap_lrt": "Bootstrap LRT", "bootstrap_loo": "Bootstrap LOO", "recommended": "Recommended"}
POLICIES = {
    "keep": "Fits that did not converge are kept.",
    "drop_fit": "A fit that did not converge is dropped, and the choice is among the other class counts.",
    "drop_replicate": "A replicate is dropped if any of its fits did not converge.",
}

type Method = tuple[str, str]


def label(criterion: str) -> str:
    return (labels() | RULE_LABELS)[criterion]


class Group(NamedTuple):
    """A condition, or the average over the conditions with one level of a factor."""

    key: tuple[str, str, str]  # its scope, factor and name in the tables
    words: tuple[str, ...]  # what tells it from its neighbours


class Row(NamedTuple):
    title: str
    axis: str  # what the groups' words are
    groups: list[Group]


@dataclass(frozen=True)
class Results:
    study: Study
    folder: Path

    def _read(self, name: str) -> pd.DataFrame:
        """Names stay text, also those such as `300`, `NA` and `-1_low`, which the file guards with an apostrophe."""
        study = self.study
        names = [study.name, *study.factors, *(each.name for each in study.conditions)]
        names += [level for levels in study.factors.values() for level in levels]
        typed = {inert(name): name for name in names}
        texts = ("condition", "scope", "factor", "name", "parameter", "failure")
        table = pd.read_csv(self.folder / name, dtype=dict.fromkeys(texts, str), keep_default_na=False, na_values="")
        for key in table.columns.intersection(texts):
            table[key] = table[key].fillna("").map(lambda text: typed.get(text, text)).astype(str)
        return table

    @cached_property
    def conditions(self) -> pd.DataFrame:
        return self._read("conditions.csv").set_index("condition")

    @cached_property
    def convergence(self) -> pd.DataFrame:
        return self._read("convergence.csv")

    @cached_property
    def rates(self) -> pd.DataFrame:
        return self._read("selection_rates.csv")

    @cached_property
    def correct(self) -> pd.DataFrame:
        return self._read("correct_rates.csv")

    @cached_property
    def recovery(self) -> pd.DataFrame:
        return self._read("recovery.csv")

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "estimates.parquet")

    @cached_property
    def methods(self) -> list[Method]:
        present = set(zip(*(self.rates[key] for key in METHOD), strict=True))
        return [method for method in method_order() if method in present]

    @property
    def reference(self) -> Method:
        """What the other methods are compared with: the last, which is the recommendation rule."""
        return self.methods[-1]

    @cached_property
    def differences(self) -> pd.DataFrame:
        """The comparisons with the reference."""
        table = self._read("comparisons.csv")
        likelihood, criterion = self.reference
        return table[(table["other_likelihood"] == likelihood) & (table["other_criterion"] == criterion)]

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
    def brief(self) -> dict[str, dict[str, str]]:
        """By factor and level: the level without a stem that all its factor's levels put before a number."""
        brief = {}
        for factor, levels in self.study.factors.items():
            stem = re.split(r"-?\d", levels[0])[0]
            shared = len(stem) > 3 and all(re.match(rf"{re.escape(stem)}-?\d", level) for level in levels)
            brief[factor] = {level: level.removeprefix(stem) if shared else level for level in levels}
        return brief

    @cached_property
    def names(self) -> tuple[dict[str, str], str]:
        """How figures name each condition, and what such a name lists. Long names give way to their brief levels."""
        conditions = self.study.conditions
        if all(len(each.name) <= LONG_NAME for each in conditions):
            return {each.name: each.name for each in conditions}, ""
        levels = {
            each.name: [self.brief[factor][level] for factor, level in each.levels.items()] for each in conditions
        }
        return {name: ", ".join(words) for name, words in levels.items()}, ", ".join(self.study.factors)

    @cached_property
    def rows(self) -> list[Row]:
        """The judged conditions in rows of a few, split by the leading factors. Too many give way to averages."""
        return self._condition_rows() or self._level_rows()

    @property
    def averaged(self) -> bool:
        return bool(self.judged) and not self._condition_rows()

    def _condition_rows(self) -> list[Row]:
        factors = [factor for factor, levels in self.study.factors.items() if len(levels) > 1]
        fitting: list[list[Row]] = []
        for leading in range(max(len(factors), 1)):
            split: dict[str, list[Group]] = {}
            for each in self.judged:
                levels = {factor: self.brief[factor][level] for factor, level in each.levels.items()}
                title = ", ".join(f"{factor}: {levels[factor]}" for factor in factors[:leading])
                words = tuple(levels[factor] for factor in factors[leading:]) or (each.name,)
                split.setdefault(title, []).append(Group(("condition", "", each.name), words))
            axis = ", ".join(factors[leading:])
            rows = [Row(title, axis, page) for title, groups in split.items() for page in pages(groups, MAX_GROUPS)]
            if len(rows) == len(split) <= MAX_ROWS:
                return rows
            if len(rows) <= MAX_ROWS:
                fitting.append(rows)
        return fitting[-1] if fitting else []

    def _level_rows(self) -> list[Row]:
        rows = []
        for factor, levels in self.study.factors.items():
            picks = np.linspace(0, len(levels) - 1, min(len(levels), MAX_LEVELS)).round().astype(int)
            groups = [Group(("level", factor, levels[pick]), (self.brief[factor][levels[pick]],)) for pick in picks]
            some = f" ({len(picks)} of {len(levels)} levels)" if len(picks) < len(levels) else ""
            if len(levels) > 1 and self.judged:
                rows.append(Row(f"by {factor}{some}", "", groups))
        return rows

    @cached_property
    def left_out(self) -> str:
        """What every table and figure says of the fits."""
        total = self.convergence[["fits", "unconverged", "failed", "dropped"]].sum()
        return (
            f"Of {counted(total['fits'], 'fit')}, {total['failed']:,} failed, {total['unconverged']:,} did not "
            f"converge and {total['dropped']:,} {'was' if total['dropped'] == 1 else 'were'} dropped "
            f"(unconverged: {self.study.selection.unconverged})."
        )


def pages[Item](items: list[Item], most: int) -> list[list[Item]]:
    """As few pages as will do, about equally full."""
    size = math.ceil(len(items) / math.ceil(len(items) / most)) if items else 1
    return [items[first : first + size] for first in range(0, len(items), size)]


def significant(value: float) -> str:
    """Two digits of a quantity in the user's own units."""
    return number(value, decimals_for(abs(value)))
