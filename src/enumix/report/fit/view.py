"""A solution that has estimates, with its family's wording at hand."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from enumix.data.sets import Panel
from enumix.enumeration.results import Classification, Estimates, Solution
from enumix.errors import listing
from enumix.families.display import Display, Label, display_of
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.report.text import decimals_for, percent, shorten

MOST_IDS = 30


@dataclass(frozen=True)
class View:
    solution: Solution
    model: Model
    estimates: Estimates
    classification: Classification
    given_names: tuple[str, ...] = ()

    @classmethod
    def of(cls, solution: Solution | None, names: tuple[str, ...] = ()) -> "View | None":
        """None for a count that failed."""
        if solution is None or solution.model is None or solution.estimates is None or solution.classification is None:
            return None
        return cls(solution, solution.model, solution.estimates, solution.classification, names)

    @property
    def classes(self) -> int:
        return self.solution.classes

    @cached_property
    def display(self) -> Display[Any]:
        return display_of(self.model)

    @cached_property
    def record(self) -> dict[str, Any]:
        return self.solution.record()

    @cached_property
    def logits(self) -> dict[str, int]:
        """The column of each predictor's coefficient, by the term's name. Empty if there are none, or one class."""
        predictors = self.model.analysis.predictors
        if not predictors or self.classes == 1:
            return {}
        terms = self.model.data.person_design(predictors).names
        own = [(column, each.index[0]) for column, each in enumerate(self.model.records) if each.kind == "logit"]
        return {terms[index - 1]: column for column, index in own if index}

    @cached_property
    def labels(self) -> dict[str, Label]:
        """Of the parameters that describe the classes. The predictors have a table of their own."""
        if not self.model.analysis.predictors:
            return self.display.labels
        logits = {each.name for each in self.model.records if each.kind == "logit"}
        return {name: label for name, label in self.display.labels.items() if name not in logits}

    @property
    def priors(self) -> dict[str, str]:
        """Each prior in words, by what it is on. One class has no share to estimate."""
        words = self.display.priors_in_words()
        return {subject: prior for subject, prior in words.items() if self.classes > 1 or subject != "class shares"}

    def in_prose(self, parameter: str) -> str:
        """A label within a sentence. One that starts with a user's own name keeps its case."""
        text = self.labels[parameter].text
        if self.is_answer(parameter):
            return f"P({text})"
        return text if parameter[0] == text[0] else text[0].lower() + text[1:]

    def is_answer(self, parameter: str) -> bool:
        """Whether it is the probability of an answer to an item."""
        return self.model.records[self.column[parameter]].kind == "probability" and not isinstance(
            self.model.data, Panel
        )

    def decimals(self, parameter: str) -> int:
        if (decimals := self.labels[parameter].decimals) is not None:
            return decimals
        column = self.column[parameter]
        precision = np.fmin.reduce(self.estimates.sd[:, column])
        return decimals_for(precision if precision > 0 else np.abs(self.estimates.estimate[:, column]).max() / 100)

    def telling(self, most: int) -> list[str]:
        """The first section's parameters and the items' probabilities, or those that best tell classes apart."""
        own = [name for name in self.labels if name != "share" and (name not in self.model.shared or self.classes == 1)]
        first = [
            name for name in own if self.labels[name].section == self.labels[own[0]].section or self.is_answer(name)
        ]
        estimates, columns = self.estimates, [self.column[name] for name in first]
        distance = np.ptp(estimates.estimate[:, columns], axis=0)
        if any(self.labels[name].decimals is None for name in first):  # Only probabilities share a scale.
            distance /= np.nan_to_num(np.fmax.reduce(estimates.sd[:, columns]), nan=1.0) + 1e-300
        return [first[place] for place in sorted(np.argsort(-distance, kind="stable")[:most])]

    @property
    def worst_rhat(self) -> tuple[float, str]:
        """The largest over the parameters shown, and whose it is."""
        return self._largest(self.estimates.rhat)

    @property
    def worst_ess(self) -> tuple[float, str]:
        value, name = self._largest(-self.estimates.ess)
        return -value, name

    def _largest(self, values: Array) -> tuple[float, str]:
        each = {name: float(np.fmax.reduce(values[:, self.column[name]])) for name in self.labels}
        name = max(each, key=lambda name: np.nan_to_num(each[name], nan=-np.inf))
        return each[name], name

    @cached_property
    def column(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.model.parameters)}

    @property
    def shares(self) -> list[float]:
        return self.estimates.estimate[:, 0].tolist()

    @property
    def names(self) -> list[str]:
        return list(self.given_names) or [f"Class {index + 1}" for index in range(self.classes)]

    @property
    def names_in_prose(self) -> list[str]:
        return [f"“{name}”" for name in self.given_names] or [name.lower() for name in self.names]

    @property
    def class_names(self) -> list[str]:
        """For figures: each name with its share."""
        return [f"{shorten(name, 24)} ({percent(share)})" for name, share in zip(self.names, self.shares, strict=True)]

    @cached_property
    def cautions(self) -> list[str]:
        """The flags in words, with their ids. Each rejected check gets the family's advice in place of its flag."""
        found = []
        for flag in self.solution.flags:
            if flag.kind != "misfit":
                named = flag.kind == "high_pareto_k" and all(name in flag.message for name in flag.ids)
                found.append(flag.message + f" Ids: {listing(flag.ids, MOST_IDS)}." * bool(flag.ids and not named))
        rejected = (check.name for check in self.solution.checks if check.rejected)
        return found + [self.display.remedy(name, self.solution.theta) for name in rejected]

    def rng(self) -> np.random.Generator:
        """A fresh generator, so that a figure does not depend on which others were drawn."""
        return np.random.default_rng(self.solution.seed)

    def watched(self, most: int) -> list[str]:
        """The parameters to plot: the shares, a few that tell the classes apart, and those that mix worst."""
        ess, first = np.nan_to_num(self.estimates.ess, nan=np.inf).min(axis=0), {"share", *self.telling(most // 3)}
        worst = sorted(self.labels, key=lambda name: (name not in first, ess[self.column[name]]))[:most]
        return [name for name in self.labels if name in worst]
