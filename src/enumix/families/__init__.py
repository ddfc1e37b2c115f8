"""The model families. Each is a folder with the same module names, imported only when asked for."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from enumix.data.sets import Data, Panel, Responses

if TYPE_CHECKING:
    from enumix.families.analysis import Analysis
    from enumix.families.model import Model
    from enumix.families.population import Population


@dataclass(frozen=True)
class Family:
    """A family's name, which is also its folder's, and the kind of data that it fits."""

    name: str
    data: type

    def module(self, name: str) -> ModuleType:
        return import_module(f"{__name__}.{self.name}.{name}")

    @property
    def analysis(self) -> "type[Analysis]":
        return self.module("spec").ANALYSIS

    @property
    def population(self) -> "type[Population]":
        return self.module("population").POPULATION

    def model(self, data: Data, analysis: "Analysis", classes: int) -> "Model":
        """Bind an analysis to data. Raises InputError where the two do not go together."""
        return self.module("model").MODEL(data, analysis, classes)


FAMILIES = {
    "growth": Family("growth", Panel),
    "lca": Family("lca", Responses),
}


def family_of(data: Data) -> Family:
    return next(family for family in FAMILIES.values() if isinstance(data, family.data))
