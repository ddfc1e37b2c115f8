"""The checked data sets that models are fitted to."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from enumix.numerics.arrays import Array


@dataclass(frozen=True)
class Panel:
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
        )


@dataclass(frozen=True)
class Responses:
    """Answers to categorical items, one row per person or, with counts, per response pattern."""

    ids: Array  # (rows,) text, as typed
    answers: Array  # (rows, items) int16 index into the item's categories; -1 is missing
    counts: Array  # (rows,) how many persons each row stands for, at least 1
    items: tuple[str, ...]
    categories: tuple[tuple[str, ...], ...]  # per item, lowest first
    id_name: str = "id"

    @property
    def persons(self) -> int:
        return int(self.counts.sum())

    @property
    def observations(self) -> int:
        return int(self.counts @ (self.answers >= 0).sum(axis=1))

    def select(self, keep: Array) -> Self:
        """The rows for which the mask `keep` is true."""
        return replace(self, ids=self.ids[keep], answers=self.answers[keep], counts=self.counts[keep])


type Data = Panel | Responses
