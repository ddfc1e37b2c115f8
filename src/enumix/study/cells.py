"""What determines a cell: one replicate of one condition, fitted with one number of classes."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import TYPE_CHECKING, Any, Self

from enumix.data.sets import Data
from enumix.families import FAMILIES, Family
from enumix.families.analysis import Analysis
from enumix.families.population import Population
from enumix.numerics.arrays import Array
from enumix.numerics.sources import source_digest
from enumix.study.given import GivenData

if TYPE_CHECKING:
    from enumix.study.design import Condition

SEED_BYTES = 6  # Few enough for a double to hold, so that R and spreadsheets keep a seed exact.
STAGES = ("enumix.study.simulation", "enumix.study.stages")
UNUSED_BY_CELLS = ("display", "cases", "planning", "sensitivity")


def digest(values: Any) -> str:
    """A short name for plain values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


@cache
def code_digest(family: str, engine: str) -> str:
    """Names all the code that may compute such a cell. A family's modules are found by name, so they are listed."""
    unused = {"__init__", *UNUSED_BY_CELLS, *({"pymc"} - {engine})}
    names = (entry.name for entry in (files("enumix.families") / family).iterdir())
    stems = sorted({name.removesuffix(".py") for name in names if name.endswith(".py")} - unused)
    return source_digest(*STAGES, *(f"enumix.families.{family}.{stem}" for stem in stems))


@dataclass(frozen=True)
class Series:
    """The cells of one condition and one number of classes. They differ only in the replicate's number."""

    seed: int
    family: Family
    origin: Population | GivenData
    analysis: Analysis
    classes: int
    tested: bool  # whether the bootstrap sets this count against one more

    @classmethod
    def of(cls, condition: "Condition", classes: int, seed: int) -> Self:
        origin = condition.population or condition.data
        assert origin is not None
        tested = condition.analysis.bootstrap > 0 and classes < max(condition.classes)
        return cls(seed, condition.family, origin, condition.analysis, classes, tested)

    @property
    def population(self) -> Population | None:
        return self.origin if isinstance(self.origin, Population) else None

    @property
    def code(self) -> str:
        return code_digest(self.family.name, self.analysis.engine)

    @cached_property
    def name(self) -> str:
        """Changes with anything that changes a cell's numbers, the code included, and with nothing else."""
        values = self.plain()
        if isinstance(self.origin, GivenData):
            values["data"] = self.origin.identity()
        return f"g{self.classes}-{digest([values, self.code])}"

    def plain(self) -> dict[str, Any]:
        """Values that JSON holds, without the priors of other class counts."""
        analysis = self.analysis.plain()
        priors = dict(analysis.pop("priors", {}))
        counts = range(self.classes, self.classes + 1 + self.tested)
        if own := {count: patch for count, patch in priors.pop("by_classes", {}).items() if int(count) in counts}:
            priors["by_classes"] = own
        return {
            "seed": self.seed,
            "family": self.family.name,
            "population" if self.population else "data": self.origin.canonical(),
            "analysis": analysis | {"priors": priors},
            "classes": self.classes,
            "tested": self.tested,
        }

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        """The inverse of `plain`."""
        family = FAMILIES[values["family"]]
        origin = GivenData.parse(values["data"]) if "data" in values else family.population.parse(values["population"])
        analysis = family.analysis.parse(values["analysis"])
        return cls(values["seed"], family, origin, analysis, values["classes"], values["tested"])

    def data_set(self, replicate: int) -> tuple[Data, Array | None]:
        """A replicate's data and, if they are simulated, each row's true class from 0."""
        if isinstance(self.origin, GivenData):
            return self.origin.data_set(replicate), None
        return self.origin.data_set(self.seed, replicate)[:2]

    def check(self) -> None:
        """Refuse an analysis that does not go with the first data set, since it would fail in every cell."""
        self.family.model(self.data_set(1)[0], self.analysis, self.classes)

    def cell_seed(self, replicate: int) -> int:
        """The seed of a cell's fit. It ignores the analysis, so analyses are compared on common random numbers."""
        data = self.origin.content(replicate) if isinstance(self.origin, GivenData) else self.origin.digest()
        key = f"fit:{self.seed}:{replicate}:{data}:{self.classes}"
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:SEED_BYTES])
