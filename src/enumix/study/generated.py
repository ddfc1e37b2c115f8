"""A `population` block that names a generator from one of the study's plugins."""

import hashlib
import json
from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import ConfigDict, Field

from enumix.data.sets import Data
from enumix.data.source import Source
from enumix.errors import InputError, listing, suggestion
from enumix.families import Family, family_for
from enumix.numerics.arrays import Array
from enumix.plugins import GENERATORS, PluginError
from enumix.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

COUNTED_REPLICATES = 5  # in which the true classes are counted, since a small class may miss one
MOST_CATEGORIES = 10  # a column of whole numbers with more is taken as continuous

type Truth = dict[str, list[float]]  # each parameter's true value in each class


class GeneratorBlock(Settings):
    """Data from a function of your own. Every key that is not listed here is passed to it."""

    model_config = ConfigDict(extra="allow")

    generator: str = Field(description="The name that a file in `plugins` registers.")
    family: str | None = Field(None, description="Default: growth for columns `time` and `y`, else by their values.")
    true_classes: int | None = Field(
        None, ge=1, description="Default: the largest `true_class` in the first data sets."
    )
    columns: dict[str, Any] = Field({}, description="How to read the frame, with the keys of a `data` block.")


@dataclass(frozen=True)
class Generated:
    """It stands where a `Population` does. Its plugin must be loaded before it makes a data set."""

    generator: str
    arguments: dict[str, Any]
    source: Source
    classes: int

    @classmethod
    def parse(cls, values: dict[str, Any], seed: int = 0, variables: tuple[str, ...] = ()) -> Self:
        """What the block leaves open is taken from its first data sets. `variables` are the analyses' covariates."""
        block = GeneratorBlock.parse(values, "population")
        name, arguments, columns = block.generator, dict(block.model_extra or {}), block.columns
        try:
            json.dumps(arguments, sort_keys=True)
        except TypeError:
            raise InputError("population: a generator takes numbers, text, lists and mappings: quote a date") from None
        if not {"outcome", "items", "indicators"} & set(columns):
            columns = _columns(_generate(name, arguments, seed, 1)[0], block.family, variables) | columns
        source = Source.parse({"family": block.family} | columns, "population.columns").with_variables(variables)
        classes = block.true_classes or max(
            max([int(frame["true_class"].max()), *map(len, truth.values())])
            for replicate in range(1, COUNTED_REPLICATES + 1)
            for frame, truth in [_generate(name, arguments, seed, replicate)]
        )
        return cls(name, arguments, source, classes)

    @property
    def family(self) -> Family:
        return family_for(self.source.kind, self.source.family)

    def canonical(self) -> dict[str, Any]:
        """Plain values that parse to this block without running the generator."""
        found = {"true_classes": self.classes, "columns": self.source.plain()}
        return {"generator": self.generator} | self.arguments | found

    def digest(self) -> str:
        """Seeds come from it. It leaves out the generator's code, so an edit there keeps the random numbers."""
        return _digest(self.generator, self.arguments)

    def data_set(self, seed: int, replicate: int) -> tuple[Data, Array, Truth]:
        """The data, each id's true class from 0, and the true parameters that the generator gives."""
        from enumix.data.raw import as_text
        from enumix.data.reading import read

        frame, truth = _generate(self.generator, self.arguments, seed, replicate)
        place, lengths = GENERATORS[self.generator].place, {len(values) for values in truth.values()}
        if frame["true_class"].max() > self.classes:
            raise PluginError(f"{place}: replicate {replicate} has over {self.classes} classes: state `true_classes`")
        if not lengths <= {1, self.classes}:
            raise PluginError(
                f"{place}: each true parameter needs one value, or one for each of {self.classes} classes"
            )
        data = read(self.source, frame)[0]
        pairs = set(zip(as_text(frame[data.id_name]), frame["true_class"].astype(int) - 1, strict=True))
        if len(by_id := dict(pairs)) < len(pairs):
            raise PluginError(f"{place}: `true_class` must be the same in all of a person's rows")
        truth = {name: values * (self.classes // len(values)) for name, values in truth.items()}
        return data, np.array([by_id[name] for name in data.ids.tolist()], dtype=np.int64), truth

    def describe(self) -> str:
        given = listing((f"{key} = {json.dumps(value)}" for key, value in self.arguments.items()), 20)
        classes = f"{self.classes} class{'es' * (self.classes > 1)}"
        return f"Data with {classes} from the study's own generator {self.generator}{f', with {given}' * bool(given)}."


def _digest(name: str, arguments: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps([name, arguments], sort_keys=True).encode()).hexdigest()


def _generate(name: str, arguments: dict[str, Any], seed: int, replicate: int) -> "tuple[pd.DataFrame, Truth]":
    """Call the user's function, and check what it gives."""
    import pandas as pd

    if name not in GENERATORS:
        advice = suggestion(name, GENERATORS) if GENERATORS else "name the file that registers it under `plugins`"
        raise PluginError(f"population.generator: there is no `{name}`; {advice}")
    function = GENERATORS[name]
    given = function(np.random.default_rng([seed, replicate, int(_digest(name, arguments), 16)]), **deepcopy(arguments))
    frame, stated = given if isinstance(given, tuple) and len(given) == 2 else (given, {})
    if not isinstance(frame, pd.DataFrame):
        raise PluginError(f"{function.place}: a generator must give a pandas data frame, not {type(frame).__name__}")
    classes = frame["true_class"].to_numpy() if "true_class" in frame else np.empty(0)
    if not len(classes) or classes.dtype.kind not in "iuf" or not ((classes >= 1) & (classes % 1 == 0)).all():
        raise PluginError(f"{function.place}: the frame needs a column `true_class` of whole numbers from 1")
    try:
        truth = {str(key): np.array(values, dtype=float).reshape(-1).tolist() for key, values in stated.items()}
    except (AttributeError, TypeError, ValueError):
        raise PluginError(f"{function.place}: give the true parameters as a dict of numbers or lists") from None
    return frame if "id" in frame else frame.assign(id=range(1, len(frame) + 1)), truth


def _columns(frame: "pd.DataFrame", family: str | None, variables: tuple[str, ...]) -> dict[str, Any]:
    """`time` and `y` are repeated measures. Otherwise each further column is an item or a continuous indicator."""
    if {"time", "y"} <= set(frame):
        return {"id": "id", "time": "time", "outcome": "y"} | ({"wave": "wave"} if "wave" in frame else {})
    if "time" in frame or family == "growth":
        raise InputError("population: call the frame's columns `time` and `y`, or name them under `columns`")

    def continuous(name: str) -> bool:
        values = frame[name].dropna()
        if values.dtype.kind not in "iuf" or family == "lca":
            return False
        return bool((values % 1).any()) or values.nunique() > (2 if family == "profiles" else MOST_CATEGORIES)

    names = [name for name in frame if name not in ("id", "true_class", *variables)]
    kinds = {"indicators": list(filter(continuous, names)), "items": [name for name in names if not continuous(name)]}
    return {"id": "id"} | {key: own for key, own in kinds.items() if own}
