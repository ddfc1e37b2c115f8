"""The analysis block of a latent class analysis."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from enumix.families.analysis import Analysis, Sampler
from enumix.families.priors import Count, Priors
from enumix.priors.tables import check_classes
from enumix.settings import Settings

STEEPEST_LOADING, WIDEST_LOADINGS = 10, 25  # its size, and the variance of its prior

type Link = Literal["logit", "probit"]
type Name = Annotated[str, BeforeValidator(str)]  # YAML reads the category 1 as a number
type Location = Annotated[float, Field(ge=-1e6, le=1e6)]
type Variance = Annotated[float, Field(ge=1e-12, le=1e30)]
type Loading = Annotated[float, Field(ge=-STEEPEST_LOADING, le=STEEPEST_LOADING)]
type PerItem[T] = T | list[T] | list[list[T]] | dict[Name, T | list[T]]
type ByItem[T] = T | list[T] | dict[Name, T]
type PerCategory = Count | list[Count] | dict[Name, Count | list[Count]]


class Probabilities(Settings):
    """A Dirichlet prior on each item's categories, in each class."""

    concentration: Count | list[Count] | list[list[list[Count]]] | dict[Name, PerCategory] = Field(
        description="A number, one per category, a class-by-item-by-category table, or a mapping from items' names."
    )


class Thresholds(Settings):
    """A normal prior on each binary item's threshold: the higher category has probability F(-threshold)."""

    link: Link = "logit"
    mean: PerItem[Location] = Field(
        0.0, description="A number, one per item, a class-by-item table, or a mapping from items' names."
    )
    variance: PerItem[Variance] = Field(description="In any of the forms of `mean`.")


class Combinations(Settings):
    """A Dirichlet prior on the combinations of answers to dependent items, in place of those items' own."""

    concentration: Count | dict[Name, Count | list[Count]] = Field(
        description="A number, or a mapping from names such as `u2=0&u3=1` to a number or one per class."
    )


class Loadings(Settings):
    """A normal prior on each item's loading on the trait."""

    mean: ByItem[Loading] = Field(0.0, description="A number, one per item, or a mapping from items' names.")
    variance: ByItem[Annotated[float, Field(ge=1e-12, le=WIDEST_LOADINGS)]] = Field(
        4.0, description="In any of the forms of `mean`."
    )


TRAIT_THRESHOLDS = Thresholds(variance=9.0)


class ItemPriors(Priors):
    """The priors of any family that has categorical items."""

    probabilities: Probabilities | None = None
    thresholds: Thresholds | None = None


class LcaPriors(ItemPriors):
    preset: Literal["default", "paper", "diffuse"] = "default"
    combinations: Combinations | None = None
    loadings: Loadings | None = None


def check_priors(priors: ItemPriors, classes: int) -> None:
    """Refuse priors written for another number of classes."""
    if priors.shares:
        priors.shares.counts(classes)
    if priors.thresholds:
        _check_rows("thresholds.mean", priors.thresholds.mean, classes)
        _check_rows("thresholds.variance", priors.thresholds.variance, classes)
    if isinstance(priors, LcaPriors) and priors.combinations:
        _check_rows("combinations.concentration", priors.combinations.concentration, classes)
    if priors.probabilities:
        given = priors.probabilities.concentration
        for counts in given.values() if isinstance(given, dict) else [given]:
            _check_rows("probabilities.concentration", counts, classes)


def _check_rows(key: str, given: Any, classes: int) -> None:
    """A table has one row per class, and a list under a name has one entry per class."""
    if isinstance(given, dict):
        for name, values in given.items():
            if isinstance(values, list):
                check_classes(f"{key}.{name}", len(values), classes)
    elif isinstance(given, list) and given and isinstance(given[0], list):
        check_classes(key, len(given), classes)


class LcaSampler(Sampler):
    """With a few items, classes overlap and the chain moves slowly, while a sweep costs far less than a kept draw."""

    thin: int = Field(3, ge=1, description="Sweeps per kept draw.")


class LcaAnalysis(Analysis):
    dependent: tuple[Annotated[tuple[Name, ...], Field(min_length=2)], ...] = Field(
        (), description="Pairs of items that may be associated within a class."
    )
    trait: bool = Field(False, description="One continuous factor also runs through the items, within each class.")
    sampler: LcaSampler | None = Field(LcaSampler(), description="`none` fits by maximum likelihood alone.")
    priors: LcaPriors = LcaPriors()

    @field_validator("dependent")
    @classmethod
    def _different_items(cls, pairs: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
        if twice := [pair for pair in pairs if len(set(pair)) < len(pair)]:
            raise ValueError(f"[{', '.join(twice[0])}] names one item twice")
        return pairs

    @model_validator(mode="after")
    def _supported(self) -> Self:
        if self.trait and self.dependent:
            raise ValueError("`trait` and `dependent` cannot be combined: give one of them")
        for priors in (self.priors, *map(self.priors.for_classes, self.priors.by_classes)):
            if priors.combinations and not self.dependent:
                raise ValueError("priors.combinations needs `dependent`")
            if priors.loadings and not self.trait:
                raise ValueError("priors.loadings needs `trait: true`")
            if self.trait and (priors.probabilities or (priors.thresholds and priors.thresholds.link != "logit")):
                raise ValueError(
                    "with a trait, the items' priors are priors.thresholds, as logits, and priors.loadings"
                )
            if self.dependent and priors.thresholds:
                raise ValueError("priors.thresholds does not go with `dependent`: give priors.probabilities instead")
        return self

    @property
    def measure(self) -> str:
        return "probability"

    def check(self, classes: int) -> None:
        check_priors(self.priors.for_classes(classes), classes)


ANALYSIS = LcaAnalysis
