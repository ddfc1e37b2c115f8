"""What figures and tables call a study's criteria, factors, levels and conditions."""

import re
from dataclasses import dataclass
from functools import cached_property

from enumix.posterior import criteria
from enumix.study.design import Study

LONG_NAME = 32
RULE_LABELS = {
    "lmr": "LMR",
    "bootstrap_lrt": "Bootstrap LRT",
    "bootstrap_loo": "Bootstrap LOO",
    "recommended": "Recommended",
}


def label(criterion: str) -> str:
    return RULE_LABELS.get(criterion) or criteria.label(criterion)


@dataclass(frozen=True)
class Naming:
    """The labels of the study's `figures` block come first."""

    study: Study

    def criterion(self, name: str) -> str:
        return self.study.figures.labels.get(name) or self.study.own_criteria.get(name) or label(name)

    def factor(self, name: str) -> str:
        return self.study.figures.labels.get(name, name)

    def given(self, factor: str, level: str) -> str | None:
        labels = self.study.figures.labels
        return labels.get(f"{factor}.{level}", labels.get(level))

    def level(self, factor: str, level: str) -> str:
        """By default it loses a long stem that all its factor's levels put before a number."""
        return self.given(factor, level) or level.removeprefix(self._stems[factor])

    def with_factor(self, factor: str, level: str) -> str:
        return f"{self.factor(factor)}: {self.level(factor, level)}"

    def on_axis(self, factor: str, level: str) -> str:
        """A numeric factor's level, along an axis that is named for the factor."""
        return self.given(factor, level) or f"{self.study.numeric[factor][level]:,.10g}"

    @cached_property
    def conditions(self) -> dict[str, str]:
        """By name. Where levels have labels or names are long, a condition goes by its levels."""
        if not self.listed:
            return {each.name: each.name for each in self.study.conditions}
        words = {
            each.name: ", ".join(self.level(factor, level) for factor, level in each.levels.items())
            for each in self.study.conditions
        }
        return words if len({*words.values()}) == len(words) else {name: name for name in words}

    @cached_property
    def listed(self) -> str:
        """The factors that the conditions' words list; empty if they go by their names."""
        study = self.study
        labelled = any(self.given(factor, level) for factor, levels in study.factors.items() for level in levels)
        long = any(len(each.name) > LONG_NAME for each in study.conditions)
        return ", ".join(map(self.factor, study.factors)) if labelled or long else ""

    @cached_property
    def _stems(self) -> dict[str, str]:
        stems = {}
        for factor, levels in self.study.factors.items():
            stem = re.split(r"-?\d", levels[0])[0]
            shared = len(stem) > 3 and all(re.match(rf"{re.escape(stem)}-?\d", level) for level in levels)
            stems[factor] = stem * shared
        return stems
