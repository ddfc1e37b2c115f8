"""What determines a cell: one replicate of one condition, fitted with one number of classes."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from enumix.data.sets import Data
from enumix.families import FAMILIES, Family, offering
from enumix.families.analysis import Analysis
from enumix.families.population import Population
from enumix.numerics.arrays import Array
from enumix.numerics.sources import reached, source_digest
from enumix.plugins import Plugin, load
from enumix.study.generated import Generated, Truth
from enumix.study.given import GivenData

if TYPE_CHECKING:
    from enumix.families.model import Model
    from enumix.study.design import Condition

SEED_BYTES = 6  # Few enough for a double to hold, so that R and spreadsheets keep a seed exact.
STAGES = ("enumix.study.simulation", "enumix.study.stages")
SCALE_KEYS = ("outcome_type", "link", "transform", "trait")  # of an analysis: they change what its parameters mean

# The modules through which the stages reach code that only some cells run.
OPTIONAL_CODE = {
    "reading": ("enumix.study.given", "enumix.study.generated", "enumix.data.reading"),
    "search": ("enumix.study.searching", "enumix.enumeration.checks"),
    "bootstrap": ("enumix.enumeration.bootstrap",),
    "relations": ("enumix.relations.recovery",),
    "pymc": ("enumix.sampling.nuts", "enumix.mixture.graphs"),  # and each module that is named `pymc`
}


def digest(values: Any) -> str:
    """A short name for plain values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


@cache
def code_digest(family: str, uses: frozenset[str]) -> str:
    """Names all the code that may compute a cell that `uses` these keys of OPTIONAL_CODE.

    A family's modules are found by name, so they are listed. The study file's parser is left out, since all that it
    decides is among the values of a series.
    """
    stems = ["spec", "model", "population", *["rivals"] * ("search" in uses)]
    stems = [stem for stem in stems if FAMILIES[family] in offering(stem)]
    leaving_out = {"enumix.study.design", *(name for key in OPTIONAL_CODE.keys() - uses for name in OPTIONAL_CODE[key])}
    modules = (*STAGES, *(f"enumix.families.{family}.{stem}" for stem in stems))
    if "pymc" not in uses:
        leaving_out.update(name for name in reached(*modules) if name.endswith(".pymc"))
    return source_digest(*modules, leaving_out=frozenset(leaving_out))


def parse_population(family: Family, values: dict[str, Any]) -> Population | Generated:
    """From its canonical form."""
    return Generated.parse(values) if "generator" in values else family.population.parse(values)


class DataSet(NamedTuple):
    data: Data
    true_classes: Array | None = None  # (ids,) from 0, if the data are simulated
    truth: Truth = {}  # the true parameters that a plugin's generator gave


@dataclass(frozen=True)
class Series:
    """The cells of one condition and one number of classes, which differ only in the replicate's number.

    The search for a model sets the counts against each other, so a condition that searches has one series for them all.
    """

    seed: int
    family: Family
    origin: Population | Generated | GivenData
    analysis: Analysis
    counts: tuple[int, ...]
    tested: bool  # whether the bootstrap sets this count against one more
    plugins: tuple[Plugin, ...] = ()

    @classmethod
    def of(cls, condition: "Condition", classes: int, seed: int) -> Self:
        """The series that fits this count. Its plugins are loaded."""
        analysis, spans = condition.analysis, condition.analysis.searches
        tested = analysis.bootstrap > 0 and classes < max(condition.classes) and not spans
        counts = condition.classes if spans else (classes,)
        return cls(seed, condition.family, condition.origin, analysis, counts, tested, load(condition.plugins))

    @property
    def classes(self) -> int:
        """Its number of classes or, in a search, the largest."""
        return self.counts[-1]

    @property
    def searches(self) -> bool:
        return self.analysis.searches

    @property
    def population(self) -> Population | Generated | None:
        return None if isinstance(self.origin, GivenData) else self.origin

    @property
    def code(self) -> str:
        population = self.origin if isinstance(self.origin, Population) else None
        uses = {
            "reading": population is None,
            "search": self.searches,
            "bootstrap": self.analysis.bootstrap or self.searches,
            "relations": population and (population.predictors or population.distal),
            "pymc": self.analysis.engine == "pymc",
        }
        return code_digest(self.family.name, frozenset(key for key in OPTIONAL_CODE if uses[key]))

    @cached_property
    def name(self) -> str:
        """Changes with anything that changes a cell's numbers, the code included, and with nothing else."""
        values = self.plain() | {"plugins": [each.digest for each in self.plugins if self._runs(each)]}
        if isinstance(self.origin, GivenData):
            values["data"] = self.origin.identity()
        return f"g{self.classes}-{digest([values, self.code])}"

    def _runs(self, plugin: Plugin) -> bool:
        """Whether these cells call any function of a plugin."""
        needed = {"maximum": self.analysis.starts, "posterior": self.analysis.sampler}
        generator = self.origin.generator if isinstance(self.origin, Generated) else None
        return any(needed.get(each.kind, each.name == generator) for each in plugin.functions)

    def plain(self) -> dict[str, Any]:
        """Values that JSON holds, without the priors of other class counts."""
        analysis = self.analysis.plain()
        priors = dict(analysis.pop("priors", {}))
        counts = range(self.counts[0], self.classes + 1 + self.tested)
        if own := {count: patch for count, patch in priors.pop("by_classes", {}).items() if int(count) in counts}:
            priors["by_classes"] = own
        return {
            "seed": self.seed,
            "family": self.family.name,
            "population" if self.population else "data": self.origin.canonical(),
            "analysis": analysis | {"priors": priors},
            "counts": self.counts,
            "tested": self.tested,
            "plugins": [str(plugin.path) for plugin in self.plugins],
        }

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        """The inverse of `plain`."""
        family, loaded = FAMILIES[values["family"]], load(values["plugins"])
        origin = GivenData.parse(values["data"]) if "data" in values else parse_population(family, values["population"])
        analysis = family.analysis.parse(values["analysis"])
        return cls(values["seed"], family, origin, analysis, tuple(values["counts"]), values["tested"], loaded)

    def data_set(self, replicate: int) -> DataSet:
        if isinstance(self.origin, GivenData):
            return DataSet(self.origin.data_set(replicate))
        if isinstance(self.origin, Generated):
            return DataSet(*self.origin.data_set(self.seed, replicate))
        return DataSet(*self.origin.data_set(self.seed, replicate)[:2])

    def truth(self, model: "Model", generated: Truth) -> Array:
        """(true classes, model.parameters), NaN where there is no true value. `generated` is the data set's `truth`.

        A generator's values are in the stated model's terms, so a search that changes the scale keeps only those of
        class membership.
        """
        if isinstance(self.origin, Population):
            return self.origin.true_values(model)
        assert isinstance(self.origin, Generated)
        if any(getattr(model.analysis, key, None) != getattr(self.analysis, key, None) for key in SCALE_KEYS):
            kept = {record.name for record in model.records if record.kind in ("share", "logit")}
            generated = {name: values for name, values in generated.items() if name in kept}
        return np.column_stack([generated.get(name, [np.nan] * self.origin.classes) for name in model.parameters])

    def model(self, data: Data, classes: int | None = None) -> "Model":
        """The stated model of a data set."""
        return self.family.model(data, self.analysis, classes or self.classes)

    def check(self) -> None:
        """Refuse an analysis that does not go with the first data set, since it would fail in every cell."""
        data = self.data_set(1).data
        for count in self.counts:
            self.model(data, count)

    @cached_property
    def _population_digest(self) -> str:
        assert self.population
        return self.population.digest()

    def cell_seed(self, replicate: int) -> int:
        """The seed of a cell's fit. It ignores the analysis, so analyses are compared on common random numbers."""
        data = self.origin.content(replicate) if isinstance(self.origin, GivenData) else self._population_digest
        key = f"fit:{self.seed}:{replicate}:{data}:{self.classes}"
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:SEED_BYTES])
