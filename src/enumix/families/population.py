"""The part of a study's `population` block that every family shares."""

import hashlib
import json
import math
from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, field_validator, model_validator

from enumix.families.external import Distal, Predictor, check_external, logits, with_external
from enumix.numerics.arrays import Array
from enumix.settings import Settings

if TYPE_CHECKING:
    from enumix.families.model import Model
    from enumix.mixture.part import Simulated

MAX_PERSONS = 1_000_000
SHARE_ROUNDING = 1.001e-3  # three shares of 0.333 pass; three of 0.33 do not

type Rate = Annotated[float, Field(ge=0, lt=1)]


def as_text(values: Any) -> str:
    """A number, or nested lists of them, for a description."""
    return f"[{', '.join(map(as_text, values))}]" if isinstance(values, list) else f"{values:g}"


def rate_alone(value: Any) -> Any:
    """A block that has only its `rate` may be written as that."""
    return value if value is None or isinstance(value, dict | Settings) else {"rate": value}


class Population(Settings):
    """Where simulated data come from.

    A key added later must have a default under which `simulate` draws exactly what it drew before. Defaults stay out
    of the canonical form, so every existing data set then keeps its seed and its values.
    """

    family: str
    n: int = Field(ge=2, le=MAX_PERSONS, description="Persons in each data set.")
    shares: list[PositiveFloat] = Field(min_length=1, description="One per class, summing to 1.")
    class_sizes: Literal["random", "fixed"] = Field("random", description="Multinomial, or n times the shares.")
    predictors: dict[str, Predictor] = Field({}, description="Variables that predict the class, by name.")
    distal: dict[str, Distal] = Field({}, description="Outcomes that follow from the class, by name.")

    @field_validator("shares")
    @classmethod
    def _sum_to_one(cls, shares: list[float]) -> list[float]:
        if abs(math.fsum(shares) - 1) > SHARE_ROUNDING:
            raise ValueError(f"must sum to 1, but these sum to {math.fsum(shares):g}")
        return shares

    @model_validator(mode="after")
    def _classes_are_consistent(self) -> Self:
        if self.class_sizes == "fixed" and not self.fixed_sizes().all():
            raise ValueError(f"with fixed class sizes, n = {self.n} leaves a class empty: raise n or its share")
        check_external(self.predictors, self.distal, self.classes)
        return self

    @property
    def classes(self) -> int:
        return len(self.shares)

    @property
    def proportions(self) -> Array:
        """The shares, rescaled to sum to 1 exactly."""
        return np.array(self.shares) / math.fsum(self.shares)

    def fixed_sizes(self) -> Array:
        """n times the shares, rounded down; the persons left over go to the largest remainders, earlier class first."""
        exact = np.round(self.n * self.proportions, 8)
        sizes = exact.astype(np.int64)
        sizes[np.argsort(np.round(sizes - exact, 8), kind="stable")[: self.n - sizes.sum()]] += 1
        return sizes

    def draw_classes(self, rng: np.random.Generator) -> Array:
        """(n,) everyone's class, from 0."""
        if self.class_sizes == "fixed":
            return rng.permutation(np.repeat(np.arange(self.classes), self.fixed_sizes()))
        return np.searchsorted(np.cumsum(self.proportions)[:-1], rng.random(self.n), side="right")

    def person_ids(self) -> Array:
        return np.arange(1, self.n + 1).astype(str)

    def canonical(self) -> dict[str, Any]:
        """Plain values that parse to this population, defaults left out. A family also unifies its spellings."""
        return self.model_dump(mode="json", exclude_defaults=True) | {"family": self.family}

    def digest(self) -> str:
        """Names the population by its values alone, in hexadecimal. A data set's seed comes from it."""
        values = json.loads(json.dumps(self.canonical()), parse_float=lambda text: float(text) + 0.0)  # -0.0 is 0.0
        return hashlib.sha256(json.dumps(values, sort_keys=True, separators=(",", ":")).encode()).hexdigest()

    def data_set(self, seed: int, replicate: int) -> "Simulated":
        """A study's data set. It depends on the seed, the replicate's number and the canonical form, and no more."""
        key = hashlib.sha256(f"{seed}:{replicate}:{self.digest()}".encode()).digest()
        rng = np.random.Generator(np.random.PCG64(int.from_bytes(key)))
        return with_external(self.simulate(rng), self.proportions, self.predictors, self.distal, rng)

    def true_values(self, model: "Model") -> Array:
        """`truth`, with the predictors' logits against the population's first class."""
        values = self.truth(model).copy()
        if model.analysis.predictors and set(model.analysis.predictors) == set(self.predictors):
            ordered = {name: self.predictors[name] for name in model.analysis.predictors}
            values[:, [record.kind == "logit" for record in model.records]] = logits(self.proportions, ordered)
        return values

    @abstractmethod
    def simulate(self, rng: np.random.Generator) -> "Simulated":
        """One data set, with everyone's true class."""

    @abstractmethod
    def truth(self, model: "Model") -> Array:
        """(true classes, model.parameters): the true values, NaN where the population has no such parameter."""

    @abstractmethod
    def describe(self) -> str:
        """The population in words."""

    def describe_classes(self) -> str:
        """The sentence with which `describe` begins."""
        several = f"es of {self.class_sizes} size, with shares {as_text(self.shares)}" if self.classes > 1 else ""
        external = [f" {each.describe(name)}" for name, each in (self.predictors | self.distal).items()]
        return f"{self.n:,} persons in {self.classes} class{several}.{''.join(external)}"

    def mahalanobis(self) -> float | None:
        """The distance between the closest two classes, where the family defines one."""
        return None

    def outcome_distance(self) -> float | None:
        """The same on the observed outcomes, where that differs."""
        return None
