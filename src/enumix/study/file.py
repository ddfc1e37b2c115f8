"""The shape of a study file. Its `population`, `data` and `analysis` are checked once the factors have patched them."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from enumix.errors import listing
from enumix.families.analysis import MAX_CLASSES
from enumix.settings import Settings

FORMAT = 1
MAX_REPLICATES = 100_000
MAX_CELLS = 2_000_000


def _rising(counts: list[int]) -> list[int]:
    if len(set(counts)) < len(counts):
        raise ValueError("lists a count twice")
    return sorted(counts)


def spelled(value: Any) -> str:
    """A name or value as text, in YAML's spelling."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case list():
            return "-".join(map(spelled, value)) or "none"
    return str(value)


type Counts = Annotated[
    list[Annotated[int, Field(ge=1, le=MAX_CLASSES, strict=True)]], Field(min_length=1), AfterValidator(_rising)
]
type Replicates = Annotated[int, Field(ge=1, le=MAX_REPLICATES)]
type Label = Annotated[str, BeforeValidator(spelled)]
type OneOrMore = Annotated[list[Label], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Level(Settings):
    """What one level of a factor changes. Mappings merge, lists replace, and `null` restores a key's default."""

    population: dict[str, Any] | None = None
    data: dict[str, Any] | None = None
    analysis: dict[str, Any] | None = None
    classes: Counts | None = Field(None, description="The numbers of classes to fit.")
    replicates: Replicates | None = Field(None, description="Data sets per condition.")


class Sweep(Settings):
    """A factor that varies one value over a list."""

    vary: str = Field(description="The value's place, such as `population.n`.")
    values: list[Any] = Field(min_length=1)
    names: list[Any] | None = Field(None, description="The levels' names. By default, the last key and the value.")

    @model_validator(mode="after")
    def _named(self) -> Self:
        if (block := self.vary.split(".")[0]) not in Level.model_fields:
            raise ValueError(f"`vary` must begin with one of {listing(Level.model_fields)}, not with {block}")
        if self.names is not None and len(self.names) != len(self.values):
            raise ValueError(f"give one name per value: there are {len(self.names)} for {len(self.values)}")
        if self.names is None and any(isinstance(value, dict) for value in self.values):
            raise ValueError("values that are mappings need `names`")
        if len(self.levels()) < len(self.values):
            raise ValueError("two values have the same name")
        return self

    def levels(self) -> dict[str, Any]:
        """The factor written out in full."""
        keys = self.vary.split(".")
        names = self.names or [value if isinstance(value, str) else keys[-1] + spelled(value) for value in self.values]
        patches = self.values
        for key in reversed(keys):
            patches = [{key: patch} for patch in patches]
        return dict(zip(map(spelled, names), patches, strict=True))


class Selection(Settings):
    """How fits are turned into a choice. Changing it refits nothing."""

    unconverged: Literal["keep", "drop_fit", "drop_replicate"] = Field(
        "keep", description="Whether a fit that never converged competes, is passed over, or voids its replicate."
    )
    mcse: float = Field(0.01, ge=1e-4, le=0.5, description="The Monte Carlo error that `replicates_needed` aims at.")
    true_model: list[dict[str, Any]] = Field(
        [], description="The conditions that fit the true model, by their levels. Default: found from the population."
    )


class Figures(Settings):
    """What the figures and the report's tables show. Changing it refits nothing."""

    criteria: OneOrMore = Field([], description="Which to show, in order. Default: all.")
    likelihoods: list[Literal["conditional", "marginal"]] = Field(["conditional", "marginal"], min_length=1)
    labels: dict[Label, Label] = Field({}, description="What to call a criterion, a factor, a level or `factor.level`.")
    x: Label | None = Field(None, description="The factor along the horizontal axis.")
    rows: OneOrMore = Field([], description="The factors whose levels make the rows of panels.")
    columns: OneOrMore = Field([], description="The factors whose levels make the columns of panels.")


class StudyFile(Level):
    """What a study runs."""

    format: Literal[1] = Field(1, description="The version of this file format.")
    title: str = Field("", description="Heads the report.")
    aims: str = Field("", description="Opens the report.")
    seed: int = Field(1, ge=0, strict=True)
    factors: dict[str, dict[str, Any]] = Field({}, description="Crossed. Each maps its levels' names to their patches.")
    exclude: list[dict[str, Any]] = Field([], description="Each entry leaves out the conditions with all its levels.")
    selection: Selection = Selection()
    figures: Figures = Figures()
    plugins: OneOrMore = Field([], description="Python files with criteria and generators, relative to this file.")

    @model_validator(mode="before")
    @classmethod
    def _readable(cls, values: Any) -> Any:
        """A key with nothing after it, as when all its entries are commented out, has its default."""
        if not isinstance(values, dict):
            return values
        if isinstance(version := values.get("format"), int) and version > FORMAT:
            raise ValueError(f"format: {version} is that of a later release: upgrade enumix")
        return {key: value for key, value in values.items() if value is not None or key not in cls.model_fields}

    @field_validator("factors", mode="before")
    @classmethod
    def _names_as_text(cls, factors: Any) -> Any:
        if not isinstance(factors, dict):
            return factors
        for factor, levels in factors.items():
            if isinstance(levels, list):
                raise ValueError(f"{factor} is a list: write {{vary: population.n, values: [...]}}, or name each level")
        return _labelled({factor: _labelled(levels) for factor, levels in factors.items()})


def _labelled(mapping: Any) -> Any:
    """YAML reads a level called 300 as a number."""
    if not isinstance(mapping, dict):
        return mapping
    names = Counter(map(spelled, mapping))
    if twice := [name for name, count in names.items() if count > 1]:
        raise ValueError(f"the name {twice[0]} is given twice")
    return dict(zip(names, mapping.values(), strict=True))
