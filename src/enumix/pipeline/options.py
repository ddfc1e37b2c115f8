"""How to run: config/config.yaml and `--config`. Nothing here changes a number that a cell produces."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from enumix.settings import Settings
from enumix.study.file import Label, Replicates, spelled

NAMING = ("study", "results", "scratch", "environment", "only", "redo")


def _as_names(value: Any) -> list[str]:
    """`a,b` and `[a, b]` both name two things."""
    if value is None:
        return []
    return [spelled(name).strip() for name in (value if isinstance(value, list) else spelled(value).split(","))]


type Listed = Annotated[list[str], BeforeValidator(_as_names)]
type Intermediate = Literal["data", "draws", "loglik"]


class Options(Settings):
    study: Label = "paper"
    results: Label = "results"
    replicates: Replicates | None = None
    batch_size: int | None = Field(None, ge=1)
    keep: Annotated[list[Intermediate], BeforeValidator(_as_names)] = []
    scratch: str | None = None
    environment: str | None = None
    only: Listed = []
    redo: Listed = []

    @field_validator("environment")
    @classmethod
    def _existing(cls, environment: str | None) -> str | None:
        if environment and not Path(environment).expanduser().is_file():
            raise ValueError(f"there is no file {environment}")
        return environment

    @field_validator("results")
    @classmethod
    def _plain_folder(cls, results: str) -> str:
        if {"{", "}"} & set(results):
            raise ValueError("Snakemake cannot write to a folder with a brace in its name")
        return str(Path(results).expanduser())


def names_as_typed(arguments: Iterable[str]) -> dict[str, str]:
    """The names among the arguments of `--config`. Snakemake reads `2024_01` as 202401, and `run #1` as `run`."""
    typed = {key: text.strip("'\"") for key, _, text in (argument.partition("=") for argument in arguments)}
    return {key: text for key, text in typed.items() if key in NAMING and text and not text.startswith("[")}
