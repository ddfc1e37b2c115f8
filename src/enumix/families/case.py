"""One entry of the validation suite. A family lists its own as `CASES` in its `cases` module."""

from dataclasses import dataclass, replace
from typing import Any

from enumix.data.sets import Data
from enumix.families import family_for, offering
from enumix.families.model import Model


@dataclass(frozen=True)
class Case:
    """A small model under fixed, moderate, proper priors."""

    name: str
    description: str
    data: Data  # gives the persons, their times and their gaps; the tests simulate the outcomes
    analysis: dict[str, Any]
    classes: int = 2
    family: str | None = None  # `cases` fills it in

    def model(self) -> Model:
        family = family_for(type(self.data), self.family)
        return family.model(self.data, family.analysis.parse(self.analysis, self.name), self.classes)


def cases() -> dict[str, Case]:
    """By name, such as `growth/shared`."""
    return {
        f"{family.name}/{case.name}": replace(case, family=family.name)
        for family in offering("cases")
        for case in family.module("cases").CASES
    }
