"""A checked study: its conditions, each with everything that its cells need."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from enumix.errors import InputError, listing
from enumix.families import FAMILIES, Family, offering
from enumix.families.analysis import Analysis
from enumix.families.informed import with_plain_priors
from enumix.families.population import Population
from enumix.settings import read_yaml
from enumix.study.factors import Crossed, cross, read_factors
from enumix.study.file import FORMAT, Selection, StudyFile
from enumix.study.given import GivenData

DEFAULT_REPLICATES = 100


@dataclass(frozen=True)
class Condition:
    """One level of each factor. Its data sets come from `population` or, where that is None, from `data`."""

    name: str
    levels: dict[str, str]
    family: Family
    population: Population | None
    data: GivenData | None
    analysis: Analysis
    classes: tuple[int, ...]
    replicates: int

    @property
    def true_classes(self) -> int | None:
        if self.population is not None:
            return self.population.classes
        return self.data.true_classes if self.data else None

    def resolved(self) -> dict[str, Any]:
        """Plain values, with the analysis's defaults filled in."""
        return {
            "name": self.name,
            "levels": self.levels,
            "family": self.family.name,
            "population": self.population.canonical() if self.population else None,
            "data": self.data.canonical() if self.data else None,
            "analysis": self.analysis.model_dump(mode="json"),
            "classes": list(self.classes),
            "replicates": self.replicates,
        }

    @classmethod
    def from_resolved(cls, values: dict[str, Any]) -> Self:
        family = FAMILIES[values["family"]]
        return cls(
            name=values["name"],
            levels=values["levels"],
            family=family,
            population=values["population"] and family.population.parse(values["population"]),
            data=values["data"] and GivenData.parse(values["data"]),
            analysis=family.analysis.parse(values["analysis"]),
            classes=tuple(values["classes"]),
            replicates=values["replicates"],
        )


@dataclass(frozen=True)
class Study:
    """A study file, checked, with its factors crossed."""

    name: str
    seed: int
    factors: dict[str, tuple[str, ...]]
    conditions: tuple[Condition, ...]
    selection: Selection
    title: str = ""
    aims: str = ""

    def condition(self, name: str) -> Condition:
        for condition in self.conditions:
            if condition.name == name:
                return condition
        names = listing(condition.name for condition in self.conditions)
        raise InputError(f"the study {self.name} has no condition {name}; it has {names}")

    @property
    def compared(self) -> list[Condition]:
        """The conditions of a sensitivity analysis: those that sample from the same single file, if there are two."""
        sampled = [
            each for each in self.conditions if each.data and not each.data.block.files and each.analysis.sampler
        ]
        same = [each for each in sampled if each.data == sampled[0].data]
        return same if len(same) > 1 else []

    def restricted(self, names: list[str]) -> Self:
        """The study with only these conditions, and the levels that they use."""
        conditions = tuple(condition for condition in self.conditions if condition.name in names)
        used = {pair for condition in conditions for pair in condition.levels.items()}
        factors = {
            factor: tuple(level for level in levels if (factor, level) in used)
            for factor, levels in self.factors.items()
        }
        return replace(self, conditions=conditions, factors=factors)

    def resolved(self) -> dict[str, Any]:
        """Plain values that say everything about the study."""
        return {
            "format": FORMAT,
            "name": self.name,
            "title": self.title,
            "aims": self.aims,
            "seed": self.seed,
            "factors": {factor: list(levels) for factor, levels in self.factors.items()},
            "selection": self.selection.model_dump(),
            "conditions": [condition.resolved() for condition in self.conditions],
        }

    @classmethod
    def from_resolved(cls, values: dict[str, Any]) -> Self:
        return cls(
            name=values["name"],
            seed=values["seed"],
            factors={factor: tuple(levels) for factor, levels in values["factors"].items()},
            conditions=tuple(map(Condition.from_resolved, values["conditions"])),
            selection=Selection.parse(values["selection"]),
            title=values["title"],
            aims=values["aims"],
        )


def load_study(path: Path, replicates: int | None = None) -> Study:
    """Read and check a study file. `replicates` overrides every condition's number."""
    values = read_yaml(path)
    try:
        return parse_study(values, path.stem, path.parent, replicates)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_study(values: Any, name: str, folder: Path = Path(), replicates: int | None = None) -> Study:
    """Check a study file's values. Data files are looked for from `folder`."""
    file = StudyFile.parse(values)
    factors = read_factors(file)
    conditions = []
    for crossed in cross(file, factors):
        try:
            conditions.append(_condition(crossed, folder, replicates))
        except InputError as error:
            raise InputError(f"{error} (in the condition {crossed.name})" if factors else str(error)) from None
    levels = {factor: tuple(patches) for factor, patches in factors.items()}
    study = Study(name, file.seed, levels, tuple(conditions), file.selection, file.title, file.aims)
    return study.restricted([condition.name for condition in conditions])


def _condition(crossed: Crossed, folder: Path, replicates: int | None) -> Condition:
    values = crossed.values
    if ("population" in values) == ("data" in values):
        raise InputError("give either `population`, to simulate data sets, or `data`, to read them")
    if "classes" not in values:
        raise InputError("classes: is missing: list the numbers of classes to fit, such as [1, 2, 3]")
    replicates = replicates or values.get("replicates")
    population = data = None
    if "data" in values:
        data = GivenData.parse(values["data"], folder)
        family, replicates = data.family, data.replicates(replicates)
    else:
        family = family_named(values["population"].get("family"))
        population = family.population.parse(values["population"], "population")
    block = with_plain_priors(values.get("analysis", {}), population, values["classes"])
    analysis = family.analysis.parse(block, "analysis")
    for classes in values["classes"]:
        try:
            analysis.check(classes)
        except InputError as error:
            raise InputError(f"analysis: {error}") from None
    return Condition(
        name=crossed.name,
        levels=crossed.levels,
        family=family,
        population=population,
        data=data,
        analysis=analysis,
        classes=tuple(values["classes"]),
        replicates=replicates or DEFAULT_REPLICATES,
    )


def family_named(name: Any) -> Family:
    names = [family.name for family in offering("population")]
    if name not in names:
        raise InputError(f"population.family: must be {' or '.join(names)}, but is {name or 'missing'}")
    return FAMILIES[name]
