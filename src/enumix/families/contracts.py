"""What each of a family's optional modules must offer. Only the type checker reads this file.

A family's functions take its own kinds of model, data and population, which is why those arguments are `Any`.
"""

from collections.abc import Sequence
from typing import Any, Protocol

from enumix.families.case import Case
from enumix.families.growth import informed as growth_informed
from enumix.families.growth import planning as growth_planning
from enumix.families.growth import prior_variants as growth_sensitivity
from enumix.families.growth import rivals as growth_rivals
from enumix.families.informed import Blend, FromTruth
from enumix.families.lca import informed as lca_informed
from enumix.families.lca import planning as lca_planning
from enumix.families.lca import prior_variants as lca_sensitivity
from enumix.families.lca import rivals as lca_rivals
from enumix.families.prior_variants import PlainBlock, Variant
from enumix.families.profiles import informed as profile_informed
from enumix.families.profiles import planning as profile_planning
from enumix.families.profiles import prior_variants as profile_sensitivity
from enumix.families.profiles import rivals as profile_rivals
from enumix.families.rivals import Feature, Top
from enumix.numerics.arrays import Array


class Cases(Protocol):
    @property
    def CASES(self) -> Sequence[Case]: ...


class Informed(Protocol):
    """`priors` blocks, without the shares."""

    def profiles(self, population: Any) -> Array:
        """(true classes, features) by which to tell which classes lie closest."""

    def diffuse_priors(self, population: Any) -> PlainBlock: ...
    def truth_priors(self, population: Any, analysis: Any, recipe: FromTruth, fitted: Blend) -> PlainBlock: ...
    def posterior_priors(self, model: Any, values: Array, widen: float) -> PlainBlock: ...


class Planning(Protocol):
    """From a fit to the blocks of a study file."""

    def fitted_population(self, model: Any, values: Array, theta: Array | None = None) -> PlainBlock: ...
    def fitted_analysis(self, model: Any) -> PlainBlock: ...
    def right_analysis(self, population: Any) -> PlainBlock: ...
    def can_fit(self, population: Any, classes: int) -> bool: ...
    def design_factors(self, population: Any, waves: list[Any], dropout: list[float]) -> PlainBlock: ...


class Rivals(Protocol):
    """`families/rivals.py` explains these."""

    @property
    def KEPT(self) -> tuple[str, ...]: ...
    def bases(self, data: Any, analysis: Any) -> list[tuple[Feature, ...]]: ...
    def additions(self, maxima: Sequence[Top]) -> list[Feature]: ...
    def approximates(self, analysis: Any) -> bool: ...


class Sensitivity(Protocol):
    def variants(self, model: Any, default: PlainBlock) -> list[Variant]: ...


# The type checker holds each family to the contracts here.
_INFORMED: list[Informed] = [growth_informed, lca_informed, profile_informed]
_PLANNING: list[Planning] = [growth_planning, lca_planning, profile_planning]
_RIVALS: list[Rivals] = [growth_rivals, lca_rivals, profile_rivals]
_SENSITIVITY: list[Sensitivity] = [growth_sensitivity, lca_sensitivity, profile_sensitivity]
