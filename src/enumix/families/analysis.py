"""The part of the analysis block that every family shares."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from enumix.data.source import Names
from enumix.settings import Settings

MAX_CLASSES = 20
MAX_CHAINS = 64
MAX_KEPT_DRAWS = 1_000_000
MAX_SWEEPS = 100_000_000
MAX_STARTS = 10_000
MAX_BOOTSTRAP = 10_000
EFFECTIVE_DRAWS = 400


class Until(Settings):
    """Run on, from `draws` to at most `max_draws` per chain, until every potential scale reduction is below a bound."""

    psr: float = Field(1.05, gt=1, description="The bound.")
    max_draws: int = Field(25_000, ge=4, description="The most draws that a chain keeps.")


class Sampler(Settings):
    """How long to sample, and from where."""

    chains: int = Field(4, ge=1, le=MAX_CHAINS)
    warmup: int = Field(1000, ge=0, description="Sweeps dropped from the start of each chain.")
    draws: int = Field(1000, ge=4, description="Kept draws per chain.")
    thin: int = Field(1, ge=1, description="Sweeps per kept draw.")
    restarts: int = Field(3, ge=0, le=100, description="Further attempts after one that does not converge.")
    start: dict[str, float | list[float]] = Field(
        {}, description="Starting values by reported parameter: a number, or one per class for that class count."
    )
    until: Until | None = None
    effective_draws: int | None = Field(
        None,
        ge=0,
        description="Sample on, more thinly, where a parameter has fewer effective draws. Left out, `enumix fit` "
        f"gives the recommended solution {EFFECTIVE_DRAWS}, unless a length is given.",
    )

    @property
    def start_classes(self) -> int | None:
        """The class count that the starting values belong to; None if they suit any."""
        return next((len(value) for value in self.start.values() if isinstance(value, list)), None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.until and self.effective_draws:
            raise ValueError("give only one of until and effective_draws")
        longest = self.until.max_draws if self.until else self.draws
        if longest < self.draws:
            raise ValueError(f"until.max_draws ({longest}) is below draws ({self.draws}), which is the least length")
        if self.chains * longest > MAX_KEPT_DRAWS:
            raise ValueError(f"at most {MAX_KEPT_DRAWS:,} draws can be kept over all chains: raise thin instead")
        if self.warmup + longest * self.thin > MAX_SWEEPS:
            raise ValueError(f"a chain can run at most {MAX_SWEEPS:,} sweeps")
        if len({len(value) for value in self.start.values() if isinstance(value, list)}) > 1:
            raise ValueError("the lists in start differ in length: give each one value per class")
        return self


class MaximumLikelihood(Settings):
    """How widely to search for the maximum."""

    starts: int = Field(100, ge=1, le=MAX_STARTS, description="Dispersed starts, beside those from the posterior.")


class Analysis(Settings):
    """What to fit and how. A family adds its model's keys and its `priors`."""

    predictors: Names = Field((), description="Columns that predict the class, by a multinomial logit.")
    engine: Literal["gibbs", "pymc"] = "gibbs"
    sampler: Sampler | None = Field(Sampler(), description="`none` fits by maximum likelihood alone.")
    estimate: Literal["mean", "median", "mode"] = Field("mean", description="The posterior's point estimate.")
    maximum_likelihood: bool | MaximumLikelihood | None = Field(
        None, description="Also find the maximum. Left out, it is on in `enumix fit` and off in studies."
    )
    bootstrap: int = Field(0, ge=0, le=MAX_BOOTSTRAP, description="Data sets simulated for each calibrated test.")
    search: bool | None = Field(
        None,
        description="Choose the model together with the number of classes, keeping to the keys that are stated. "
        "Left out, it is on in `enumix fit` and off in studies.",
    )
    robust_fallback: bool | None = Field(
        None, description="Whether the search may try Student t residuals. Without `search`, true tries those alone."
    )

    @property
    def searches(self) -> bool:
        """Whether any other model is to be tried."""
        return bool(self.robust_fallback if self.search is None else self.search)

    @property
    def variables(self) -> list[str]:
        """The data's other columns that this analysis uses."""
        return list(self.predictors)

    @property
    def starts(self) -> int:
        """How many dispersed starts the search for the maximum takes; 0 if there is to be none."""
        if isinstance(self.maximum_likelihood, MaximumLikelihood):
            return self.maximum_likelihood.starts
        return MaximumLikelihood().starts if self.maximum_likelihood or self.sampler is None else 0

    @property
    def measure(self) -> str:
        """What its likelihood is: a `density`, a `probability`, or a `censored` density with masses at bounds."""
        return "density"

    @property
    def wanted_draws(self) -> int:
        """The effective draws that the recommended solution is to have of each parameter, unless a length is given."""
        lengths = {"warmup", "draws", "thin", "until", "effective_draws"}
        is_open = self.sampler and self.engine == "gibbs" and not lengths & self.sampler.model_fields_set
        return EFFECTIVE_DRAWS if is_open else 0

    def for_one_data_set(self) -> Self:
        """This analysis with the switches that were left out turned on, as `enumix fit` has them."""
        switches = ("maximum_likelihood", "search")
        return self.model_copy(update={name: True for name in switches if getattr(self, name) is None})

    def plain(self) -> dict[str, Any]:
        """A search holds a key fixed even where it states the default, so such a key is kept."""
        stated = self.model_dump(mode="json", by_alias=True, include=self.model_fields_set) if self.searches else {}
        return {key: value for key, value in stated.items() if not isinstance(value, dict)} | super().plain()

    def with_default_priors(self) -> Self:
        return self.model_copy(update={"priors": type(self).model_fields["priors"].get_default()})

    def check(self, classes: int) -> None:
        """Raise InputError if this analysis cannot be run with that many classes, whatever the data."""

    @field_validator("sampler", mode="before", json_schema_input_type=Sampler | Literal["none"])
    @classmethod
    def _none_by_name(cls, value: Any) -> Any:
        return None if isinstance(value, str) and value.lower() == "none" else value

    @field_validator("maximum_likelihood", mode="before")
    @classmethod
    def _search_as_block(cls, value: Any) -> Any:
        """Check a mapping as the block that it is, so that its errors do not speak of true and false."""
        return MaximumLikelihood.model_validate(value) if isinstance(value, dict) else value

    @model_validator(mode="after")
    def _something_to_fit(self) -> Self:
        if self.sampler is None and self.maximum_likelihood is False:
            raise ValueError("`sampler: none` with `maximum_likelihood: false` leaves nothing to fit")
        if 0 < self.bootstrap < 19:
            raise ValueError("bootstrap needs at least 19 data sets to reach the 5% level; 100 is usual")
        return self
