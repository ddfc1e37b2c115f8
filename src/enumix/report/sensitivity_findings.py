"""A sensitivity analysis in words, a table and two figures, for one fit's standard set and for a study's own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from enumix.enumeration.sensitivity import NOTABLE_SHIFT, Sensitivity, largest_shifts
from enumix.errors import listing
from enumix.families.display import display_of
from enumix.families.model import Model
from enumix.report.table import Column, Strong, Table
from enumix.report.text import ABSENT, counted, number


@dataclass(frozen=True)
class Findings:
    """A sensitivity analysis, seen from one of the baseline's solutions."""

    sensitivity: Sensitivity
    model: Model

    @cached_property
    def priors(self) -> pd.DataFrame:
        """By prior, the baseline first: its kind, its description, and the number of classes `chosen` (0 for none)."""
        choices = self.sensitivity.choices
        chosen = choices["classes"].where(choices["recommended"], 0).groupby(choices["prior"]).max()
        return choices.drop_duplicates("prior").set_index("prior")[["kind", "description"]].assign(chosen=chosen)

    @cached_property
    def shifts(self) -> pd.DataFrame:
        """The rows worth showing, each with a `label`. A parameter that the classes share appears once."""
        rows, labels = self.sensitivity.shifts, display_of(self.model).labels
        rows = rows[(rows["classes"] == self.model.classes) & rows["parameter"].isin(labels)]
        shared = rows["parameter"].isin(self.model.shared) | (self.model.classes == 1)
        names = rows["parameter"].map(lambda name: labels[name].text)
        rows = rows.assign(label=names.where(shared, names + ", class " + rows["class"].astype(str)))
        return rows[~shared | (rows["class"] == 1)]

    @cached_property
    def largest(self) -> pd.DataFrame:
        return largest_shifts(self.shifts, self.model.classes)

    @property
    def recommended(self) -> int:
        """Under the baseline. The solution that is written up may have another number of classes."""
        return int(self.priors["chosen"].iloc[0])

    def others(self, *kinds: str) -> list[str]:
        """The priors of these kinds, or all that were tried but for the longer run. The baseline is left out."""
        kind = self.priors["kind"].iloc[1:]
        return list(kind.index[kind.isin(kinds) if kinds else ~kind.isin(["length", "not run"])])

    def stable(self, names: list[str], limit: float = NOTABLE_SHIFT) -> bool:
        same = (self.priors.loc[names, "chosen"] == self.recommended).all()
        return bool(same and (self.largest["shift"].reindex(names).abs() < limit).all())

    def in_words(self, names: list[str]) -> str:
        """What happens under these priors to the number of classes, and to the estimates."""
        chosen = self.priors.loc[names, "chosen"]
        changes = [
            f"{count or 'none'} under {listing(f'“{name}”' for name in group.index)}"
            for count, group in chosen[chosen != self.recommended].groupby(chosen)
        ]
        text = f"The choice stays at {counted(self.recommended, 'class')}."
        if changes:
            text = f"The choice of {counted(self.recommended, 'class')} becomes {', and '.join(changes)}."
        moves = self.largest.reindex(names)["shift"].abs().dropna()
        if moves.empty:
            return text
        worst = moves.idxmax()
        where = self.largest.loc[worst, "label"] + f", under “{worst}”" * (len(names) > 1)
        return f"{text} The estimate that moves most does so by {number(moves.max())} posterior SDs ({where})."

    def summary(self) -> str:
        names = self.others()
        return f"The analysis was repeated under {counted(len(names), 'other set')} of priors. {self.in_words(names)}"

    def table(self) -> Table:
        priors, largest = self.priors, self.largest.reindex(self.priors.index[1:])
        loo = self.sensitivity.choices.pivot(index="prior", columns="classes", values="loo").loc[priors.index]
        columns = {Column("Priors", numeric=False): list(priors.index)}
        if priors["description"].any():
            columns[Column("What changes", numeric=False)] = list(priors["description"])
        columns[Column("Classes chosen")] = [
            str(count) if count == self.recommended else Strong(count or ABSENT) for count in priors["chosen"]
        ]
        for count, distance in loo.sub(loo.min(axis="columns"), axis="index").items():
            columns[Column(str(count), group="\N{GREEK CAPITAL LETTER DELTA}LOO by classes")] = [
                number(value, 1) for value in distance
            ]
        columns[Column("SDs", group="Largest shift")] = [""] + [
            Strong(number(shift)) if abs(shift) >= NOTABLE_SHIFT else number(shift) for shift in largest["shift"]
        ]
        columns[Column("Of", numeric=False, group="Largest shift")] = ["", *largest["label"].fillna("")]
        note = (
            f"Shifts are of the {self.model.classes}-class estimates, in posterior SDs of the first row. Bold marks "
            f"another choice of classes, or a shift of {NOTABLE_SHIFT} or more. "
            "\N{GREEK CAPITAL LETTER DELTA}LOO is each solution's distance from the best in its row."
        )
        return Table.of_columns("Sensitivity to the priors", columns, note, highlight=0)

    def movers(self, most: int) -> list[str]:
        """The labels of the estimates that move most, largest first."""
        reach = self.shifts["shift"].abs().groupby(self.shifts["label"], sort=False).max()
        return list(reach.index[np.argsort(-reach.fillna(0).to_numpy(), kind="stable")[:most]])
