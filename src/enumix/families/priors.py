"""The part of the `priors` block that every family shares."""

from typing import Any, Self

from pydantic import PositiveFloat

from enumix.settings import Settings


class Dirichlet(Settings):
    concentration: PositiveFloat | list[PositiveFloat]


class Priors(Settings):
    """A preset, and overrides by name. A family adds its own parameters."""

    preset: str = "default"
    shares: Dirichlet | None = None
    by_classes: dict[int, dict[str, Any]] = {}

    def for_classes(self, classes: int) -> Self:
        """These priors with the overrides for one class count applied."""
        values = self.model_dump(exclude_none=True, exclude={"by_classes"}) | self.by_classes.get(classes, {})
        return self.parse(values, f"priors.by_classes.{classes}")
