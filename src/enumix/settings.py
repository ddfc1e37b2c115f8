"""Settings that users type: read from YAML 1.2, checked strictly, and refused in one line."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from enumix.errors import InputError


class Settings(BaseModel):
    """A block of a study or analysis file. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Any, place: str = "") -> Self:
        """Check `values`; `place` says where they stand, such as `study.yaml: population`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(part) for part in first["loc"])
            raise InputError(": ".join(part for part in (place, key, first["msg"]) if part)) from None


def read_yaml(path: Path) -> Any:
    """The plain values in a YAML 1.2 file."""
    from ruamel.yaml import YAML, YAMLError

    try:
        return YAML(typ="safe", pure=True).load(path)
    except (OSError, YAMLError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
