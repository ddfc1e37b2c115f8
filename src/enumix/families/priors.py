"""The part of the `priors` block that every family shares."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from enumix.numerics.arrays import Array
from enumix.priors.tables import check_classes
from enumix.settings import Settings, merged

type Count = Annotated[float, Field(gt=0, le=1e12)]

DIFFUSE_COUNT = 10.0
PRESET_SHARES = {"default": 1.0, "paper": 10.0, "diffuse": DIFFUSE_COUNT}

# Keys that say the same thing in two ways: an override that brings one in takes the other out.
OTHER_FORM = {
    "variance": "covariance",
    "covariance": "variance",
    "probabilities": "thresholds",
    "thresholds": "probabilities",
}


class Dirichlet(Settings):
    concentration: Count | list[Count] = Field(description="Prior counts of persons: a number, or one per class.")

    def counts(self, classes: int) -> Array:
        """(classes,)."""
        if isinstance(self.concentration, list):
            check_classes("shares.concentration", len(self.concentration), classes)
        return np.full(classes, self.concentration, dtype=float)


class Logits(Settings):
    """Normal priors, centred on 0, on the log odds of any one class against any other."""

    intercept_sd: PositiveFloat = Field(2.5, description="At the predictors' means.")
    sd: PositiveFloat = Field(1.75, description="Per SD of a number. A category's effect has twice this.")


class Priors(Settings):
    """A preset, and overrides by name. A family adds its own parameters."""

    preset: str = "default"
    shares: Dirichlet | None = None
    logits: Logits | None = Field(None, description="In place of `shares`, where there are `predictors`.")
    by_classes: dict[PositiveInt, dict[str, Any]] = Field({}, description="Overrides for one number of classes.")

    @model_validator(mode="before")
    @classmethod
    def _truth_is_resolved(cls, values: Any) -> Any:
        if isinstance(values, dict) and "from_truth" in values:
            raise ValueError(
                "from_truth needs a known truth: it belongs in the `priors` of a study with a `population`"
            )
        return values

    @model_validator(mode="after")
    def _overrides_are_valid(self) -> Self:
        for classes, override in self.by_classes.items():
            if "by_classes" in override:
                raise ValueError(f"by_classes.{classes} cannot hold another by_classes")
            self.for_classes(classes)
        return self

    def share_counts(self, classes: int) -> Array:
        """(classes,) the Dirichlet counts of the class shares."""
        asked = self.for_classes(classes)
        return asked.shares.counts(classes) if asked.shares else np.full(classes, PRESET_SHARES[asked.preset])

    def for_classes(self, classes: int) -> Self:
        """These priors with the overrides for one class count applied. Mappings merge and lists replace."""
        values = self.model_dump(exclude_none=True, exclude={"by_classes"})
        return self.parse(overridden(values, self.by_classes.get(classes, {})), f"by_classes.{classes}")


def overridden(values: Any, override: Any) -> Any:
    """Plain priors with others laid over them."""
    return merged(
        values, override, lambda old, new: {OTHER_FORM.get(key) for key in new.keys() - old.keys()} - new.keys()
    )
