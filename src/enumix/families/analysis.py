"""The part of the analysis block that every family shares."""

from typing import Literal

from pydantic import Field

from enumix.settings import Settings


class Sampler(Settings):
    """How long to sample."""

    chains: int = Field(4, ge=1)
    warmup: int = Field(1000, ge=0)
    draws: int = Field(1000, ge=1, description="Kept draws per chain.")
    thin: int = Field(1, ge=1)
    restarts: int = Field(3, ge=0)


class Analysis(Settings):
    """What to fit and how. A family adds its model's keys and its `priors`."""

    engine: Literal["gibbs", "pymc"] = "gibbs"
    sampler: Sampler = Sampler()

    def check(self, classes: int) -> None:
        """Raise InputError if this analysis cannot be run with that many classes, whatever the data."""

    def robust(self) -> "Analysis | None":
        """The analysis to try beside this one when a predictive check rejects its residuals."""
        return None
