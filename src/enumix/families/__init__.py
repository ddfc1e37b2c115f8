"""The model families. Each is a folder with the same module names, imported only when asked for."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal, overload

from enumix.errors import InputError, suggestion

if TYPE_CHECKING:
    import enumix.families.contracts as contracts  # in this form, so that source digests do not follow it
    from enumix.data.sets import Data
    from enumix.families.analysis import Analysis
    from enumix.families.model import Model
    from enumix.families.population import Population


@dataclass(frozen=True)
class Family:
    """A family's name, which is also its folder's, and the kind of data that it fits."""

    name: str
    data: str  # the name of its class in `data.sets`

    @overload
    def module(self, name: Literal["cases"]) -> "contracts.Cases": ...
    @overload
    def module(self, name: Literal["informed"]) -> "contracts.Informed": ...
    @overload
    def module(self, name: Literal["planning"]) -> "contracts.Planning": ...
    @overload
    def module(self, name: Literal["rivals"]) -> "contracts.Rivals": ...
    @overload
    def module(self, name: Literal["prior_variants"]) -> "contracts.Sensitivity": ...
    @overload
    def module(self, name: Literal["spec", "model", "population", "display"]) -> Any: ...
    def module(self, name: str) -> Any:
        return import_module(f"{__name__}.{self.name}.{name}")

    @property
    def analysis(self) -> "type[Analysis]":
        return self.module("spec").ANALYSIS

    @property
    def population(self) -> "type[Population]":
        return self.module("population").POPULATION

    def model(self, data: "Data", analysis: "Analysis", classes: int) -> "Model":
        """Bind an analysis to data. Raises InputError where the two do not go together."""
        return self.module("model").MODEL(data, analysis, classes)


FAMILIES = {
    "growth": Family("growth", "Panel"),
    "lca": Family("lca", "Responses"),
    "profiles": Family("profiles", "Profiles"),
}


def offering(module: str) -> list[Family]:
    """The families that have this module. Only `spec` and `model` are required."""
    return [family for family in FAMILIES.values() if find_spec(f"{__name__}.{family.name}.{module}")]


def family_for(kind: type, name: str | None = None) -> Family:
    """The family of that name or, without a name, the first that fits this kind of data."""
    fitting = {family.name: family for family in FAMILIES.values() if family.data == kind.__name__}
    if name is not None and name not in fitting:
        raise InputError(f"family: `{name}` does not fit these columns; {suggestion(name, fitting)}")
    return fitting[name or next(iter(fitting))]


def family_of(analysis: "Analysis") -> Family:
    """The family in whose folder an analysis block is defined. Data would not tell, as families may share a kind."""
    return FAMILIES[type(analysis).__module__.split(".")[-2]]
