"""A solution that has estimates, with its family's wording at hand."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from enumix.enumeration.recommendation import RESIDUALS_REJECTED
from enumix.enumeration.results import Classification, Estimates, Solution
from enumix.errors import listing
from enumix.families.display import Display, Label, display_of
from enumix.families.model import Model
from enumix.report.text import percent

MOST_IDS = 30


@dataclass(frozen=True)
class View:
    solution: Solution
    model: Model
    estimates: Estimates
    classification: Classification

    @classmethod
    def of(cls, solution: Solution | None) -> "View | None":
        """None for a count that failed."""
        if solution is None or solution.model is None or solution.estimates is None or solution.classification is None:
            return None
        return cls(solution, solution.model, solution.estimates, solution.classification)

    @property
    def classes(self) -> int:
        return self.solution.classes

    @cached_property
    def display(self) -> Display[Any]:
        return display_of(self.model)

    @property
    def labels(self) -> dict[str, Label]:
        return self.display.labels

    @cached_property
    def column(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.model.parameters)}

    @property
    def shares(self) -> list[float]:
        return self.estimates.estimate[:, 0].tolist()

    @property
    def class_names(self) -> list[str]:
        return [f"Class {index} ({percent(share)})" for index, share in enumerate(self.shares, 1)]

    @cached_property
    def cautions(self) -> list[str]:
        """The flags in words, with their ids. Each rejected check gets the family's advice in place of its flag."""
        found = []
        for flag in self.solution.flags:
            if flag.kind not in ("misfit", RESIDUALS_REJECTED):
                named = flag.kind == "high_pareto_k" and all(name in flag.message for name in flag.ids)
                found.append(
                    flag.message.replace("`", "")
                    + f" Ids: {listing(flag.ids, MOST_IDS)}." * bool(flag.ids and not named)
                )
        rejected = (check.name for check in self.solution.checks if check.rejected)
        return found + [self.display.remedy(name, self.solution.theta) for name in rejected]

    def rng(self) -> np.random.Generator:
        """A fresh generator, so that a figure does not depend on which others were drawn."""
        return np.random.default_rng(self.solution.seed)

    def watched(self, most: int) -> list[str]:
        """The parameters to plot: all of them or, if there are too many, the shares and those that mix worst."""
        ess = np.nan_to_num(self.estimates.ess, nan=np.inf).min(axis=0)
        worst = sorted(self.labels, key=lambda name: (name != "share", ess[self.column[name]]))[:most]
        return [name for name in self.labels if name in worst]
