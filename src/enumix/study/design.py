"""A checked study: its conditions, each with everything that its cells need."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from enumix.data.source import Names
from enumix.errors import InputError, listing, suggestion
from enumix.families import FAMILIES, Family, offering
from enumix.families.analysis import Analysis
from enumix.families.informed import with_plain_priors
from enumix.families.population import Population
from enumix.plugins import RULES, load
from enumix.posterior.criteria import label, selecting
from enumix.settings import read_yaml
from enumix.study.cells import parse_population
from enumix.study.factors import Crossed, Factors, cross, numeric_levels, picker, read_factors
from enumix.study.file import FORMAT, MAX_CELLS, Figures, Selection, StudyFile
from enumix.study.generated import Generated
from enumix.study.given import GivenData

VARIABLE_KEYS = ("predictors", "covariates", "slope_covariates")
DEFAULT_REPLICATES = 100


@dataclass(frozen=True)
class Condition:
    """One level of each factor. Its data sets come from `population` or, where that is None, from `data`."""

    name: str
    levels: dict[str, str]
    family: Family
    population: Population | Generated | None
    data: GivenData | None
    analysis: Analysis
    classes: tuple[int, ...]
    replicates: int
    plugins: tuple[Path, ...] = ()
    true_model: bool | None = None  # None unless the study file says which conditions fit it

    @property
    def origin(self) -> Population | Generated | GivenData:
        origin = self.population or self.data
        assert origin is not None
        return origin

    @property
    def source(self) -> str:
        """The same for conditions that see the same data sets."""
        return str(self.origin.paths) if isinstance(self.origin, GivenData) else self.origin.digest()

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
            "plugins": list(map(str, self.plugins)),
            "true_model": self.true_model,
        }

    @classmethod
    def from_resolved(cls, values: dict[str, Any]) -> Self:
        family = FAMILIES[values["family"]]
        return cls(
            name=values["name"],
            levels=values["levels"],
            family=family,
            population=values["population"] and parse_population(family, values["population"]),
            data=values["data"] and GivenData.parse(values["data"]),
            analysis=family.analysis.parse(values["analysis"]),
            classes=tuple(values["classes"]),
            replicates=values["replicates"],
            plugins=tuple(map(Path, values.get("plugins", ()))),
            true_model=values.get("true_model"),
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
    figures: Figures = field(default_factory=Figures)
    numeric: dict[str, dict[str, float]] = field(default_factory=dict)  # each numeric factor's value at each level
    own_criteria: dict[str, str] = field(default_factory=dict)  # the labels of the plugins' criteria, by name

    @property
    def plugins(self) -> tuple[Path, ...]:
        return self.conditions[0].plugins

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
            "figures": self.figures.plain(),
            "numeric": self.numeric,
            "own_criteria": self.own_criteria,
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
            figures=Figures.parse(values.get("figures", {})),
            numeric=values.get("numeric", {}),
            own_criteria=values.get("own_criteria", {}),
        )


def load_study(path: Path, replicates: int | None = None) -> Study:
    """Read and check a study file. `replicates` overrides every condition's number."""
    values = read_yaml(path)
    try:
        return parse_study(values, path.stem, path.parent, replicates)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_study(values: Any, name: str, folder: Path = Path(), replicates: int | None = None) -> Study:
    """Check a study file's values, and load its plugins. They and the data files are looked for from `folder`."""
    file = StudyFile.parse(values)
    factors = read_factors(file)
    crossing = cross(file, factors)
    _check_size(crossing, replicates)
    loaded = load(file.plugins, folder)
    _check_figures(file.figures, factors)
    is_true_model = picker(file.selection.true_model, factors, "selection.true_model")
    variables, conditions = _variables(crossing), []
    for crossed in crossing:
        try:
            condition = _condition(crossed, folder, replicates, file.seed, variables[_origin_key(crossed)])
        except InputError as error:
            raise InputError(f"{error} (in the condition {crossed.name})" if factors else str(error)) from None
        true_model = is_true_model(crossed.levels) if file.selection.true_model else None
        conditions.append(replace(condition, plugins=tuple(each.path for each in loaded), true_model=true_model))
    study = Study(
        name=name,
        seed=file.seed,
        factors={factor: tuple(patches) for factor, patches in factors.items()},
        conditions=tuple(conditions),
        selection=file.selection,
        title=file.title,
        aims=file.aims,
        figures=file.figures,
        numeric=numeric_levels(factors),
        own_criteria={
            own.name: label(own.name) for each in loaded for own in each.functions if own.kind != "generator"
        },
    )
    return study.restricted([condition.name for condition in conditions])


def _check_size(crossing: list[Crossed], replicates: int | None) -> None:
    """Before any condition is looked at, which takes a while if they are thousands."""
    cells = sum(
        (replicates or values.get("replicates") or (1 if "data" in values else DEFAULT_REPLICATES))
        * len(values.get("classes", ()))
        for _, _, values in crossing
    )
    if cells > MAX_CELLS:
        raise InputError(
            f"the study has {cells:,} cells (conditions by replicates by class counts), and the limit is "
            f"{MAX_CELLS:,}: lower `replicates`, or split it into several studies"
        )


def _check_figures(figures: Figures, factors: Factors) -> None:
    criteria = [*selecting(), *RULES]
    levels = [name for factor in factors for level in factors[factor] for name in (level, f"{factor}.{level}")]
    facets = [*([figures.x] if figures.x else []), *figures.rows, *figures.columns]
    for place, names, known in (
        ("figures.criteria", figures.criteria, criteria),
        ("figures.labels", list(figures.labels), [*criteria, *factors, *levels]),
        ("figures: x, rows and columns", facets, list(factors)),
    ):
        for name in names:
            if name not in known:
                advice = suggestion(name, known) if known else "the study has no factors"
                raise InputError(f"{place}: there is no `{name}`; {advice}")
            if names.count(name) > 1:
                raise InputError(f"{place}: `{name}` is given twice")


def _origin_key(crossed: Crossed) -> str:
    return json.dumps([crossed.values.get(key) for key in ("population", "data")], default=str)


def _variables(crossing: list[Crossed]) -> dict[str, tuple[str, ...]]:
    """By origin, the columns that any of its analyses names. All read them all, so that they fit the same persons."""
    names: TypeAdapter[tuple[str, ...]] = TypeAdapter(Names)
    found: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for crossed in crossing:
        analysis, origin = crossed.values.get("analysis", {}), _origin_key(crossed)
        for key in VARIABLE_KEYS:
            with suppress(ValidationError):  # The analysis is checked later, and says what is wrong with the key.
                found[origin] = tuple(sorted({*found[origin], *names.validate_python(analysis.get(key) or ())}))
    return found


def _condition(
    crossed: Crossed, folder: Path, replicates: int | None, seed: int, variables: tuple[str, ...]
) -> Condition:
    values = crossed.values
    if ("population" in values) == ("data" in values):
        raise InputError("give either `population`, to simulate data sets, or `data`, to read them")
    if "classes" not in values:
        raise InputError("classes: is missing: list the numbers of classes to fit, such as [1, 2, 3]")
    replicates = replicates or values.get("replicates")
    population: Population | Generated | None = None
    data, block = None, values.get("analysis", {})
    if "data" in values:
        data = GivenData.parse(values["data"], folder, variables)
        family, replicates = data.family, data.replicates(replicates)
    elif "generator" in values["population"]:
        population = Generated.parse(values["population"], seed, variables)
        family = population.family
    else:
        family = family_named(values["population"].get("family"))
        population = family.population.parse(values["population"], "population")
        block = with_plain_priors(block, population, values["classes"])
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
