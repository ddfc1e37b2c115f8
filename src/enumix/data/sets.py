"""The checked data sets that models are fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from enumix.data.design import Design, Variable, dummy_coded, places
from enumix.errors import InputError
from enumix.numerics.arrays import Array


@dataclass(frozen=True, kw_only=True)
class WithVariables:
    """The predictors and covariates that any data set may carry. None of their values is missing."""

    variables: tuple[Variable, ...] = ()
    values: Array = field(default_factory=lambda: np.empty((0, 0)))  # (rows, variables) a number, or a category's index
    value_labels: tuple[tuple[str, float, str], ...] = ()  # column, code and label, to read new persons' codes by

    def values_at(self, rows: Array) -> Array:
        """The values of some rows, given as a mask or as indices. A panel has a row for each observation."""
        if self.variables:
            return self.values[rows]
        return np.empty((np.count_nonzero(rows) if rows.dtype == bool else len(rows), 0))


@dataclass(frozen=True)
class Panel(WithVariables):
    """Repeated measures, one entry per observed outcome, sorted by person. Everyone has an observation."""

    ids: Array  # (persons,) text, as typed
    person: Array  # (observations,) index into `ids`
    occasion: Array  # (observations,) the wave, from 0: its column in a wide file, else the rank of its time
    time: Array  # (observations,)
    outcome: Array  # (observations,)
    id_name: str = "id"
    time_name: str = "time"
    outcome_name: str = "y"

    @property
    def persons(self) -> int:
        return len(self.ids)

    @property
    def observations(self) -> int:
        return len(self.outcome)

    @property
    def counts(self) -> Array:
        """How many persons each id stands for."""
        return np.ones(self.persons, dtype=np.int64)

    def select(self, keep: Array) -> Self:
        """The ids for which the mask `keep` is true."""
        rows = keep[self.person]
        return replace(
            self,
            ids=self.ids[keep],
            person=(np.cumsum(keep) - 1)[self.person[rows]],
            occasion=self.occasion[rows],
            time=self.time[rows],
            outcome=self.outcome[rows],
            values=self.values_at(rows),
        )

    def wave_times(self) -> Array | None:
        """Each wave's time, if it is the same for everyone; NaN for a wave at which nobody was seen."""
        times = np.full(self.occasion.max() + 1, np.nan)
        times[self.occasion] = self.time
        return times if np.array_equal(times[self.occasion], self.time) else None

    def design(self, names: Sequence[str]) -> Design:
        """The named variables at each observation."""
        return dummy_coded(names, self.variables, self.values_at(np.arange(self.observations)))

    def person_design(self, names: Sequence[str]) -> Design:
        """The named variables of each id. Raises InputError for one that changes within a person."""
        first = self.values_at(np.searchsorted(self.person, np.arange(self.persons)))
        for name, k in zip(names, places(names, self.variables), strict=True):
            changing = np.unique(self.person[self.values[:, k] != first[self.person, k]])
            if len(changing):
                raise InputError(
                    f"`{name}` changes within {len(changing):,} of the persons, such as {self.id_name} "
                    f"{self.ids[changing[0]]}, but a predictor of class has one value for each; give a column with "
                    "its value at the start, or name it in --covariates"
                )
        return dummy_coded(names, self.variables, first)


@dataclass(frozen=True)
class Responses(WithVariables):
    """Answers to categorical items, one row per person or, with counts, per response pattern."""

    ids: Array  # (rows,) text, as typed
    answers: Array  # (rows, items) int16 index into the item's categories; -1 is missing
    counts: Array  # (rows,) how many persons each row stands for, at least 1
    items: tuple[str, ...]
    categories: tuple[tuple[str, ...], ...]  # per item, lowest first
    id_name: str = "id"
    unordered: tuple[str, ...] = ()  # the items whose categories are words in no known order

    @property
    def persons(self) -> int:
        return int(self.counts.sum())

    @property
    def observations(self) -> int:
        return int(self.counts @ (self.answers >= 0).sum(axis=1))

    def select(self, keep: Array) -> Self:
        """The rows for which the mask `keep` is true."""
        return replace(
            self, ids=self.ids[keep], answers=self.answers[keep], counts=self.counts[keep], values=self.values_at(keep)
        )

    def person_design(self, names: Sequence[str]) -> Design:
        """The named variables of each id."""
        return dummy_coded(names, self.variables, self.values_at(np.arange(len(self.ids))))


@dataclass(frozen=True, kw_only=True)
class Profiles(Responses):
    """Continuous indicators, one row per person, beside any number of categorical items, or none."""

    indicators: tuple[str, ...]
    scores: Array  # (rows, indicators) NaN is missing

    @property
    def observations(self) -> int:
        return super().observations + int(self.counts @ (~np.isnan(self.scores)).sum(axis=1))

    def select(self, keep: Array) -> Self:
        return replace(super().select(keep), scores=self.scores[keep])


type Data = Panel | Responses | Profiles

KINDS: dict[str, type[Data]] = {"panel": Panel, "responses": Responses, "profiles": Profiles}  # as files name them


def kind_of(data: Data) -> str:
    return next(name for name, kind in KINDS.items() if type(data) is kind)
