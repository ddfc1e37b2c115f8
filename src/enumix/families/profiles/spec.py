"""The analysis block of a latent profile analysis."""

from typing import Literal

from pydantic import Field

from enumix.families.analysis import Analysis
from enumix.families.lca.spec import ItemPriors, check_priors
from enumix.parts.gaussian.spec import IndicatorPriors

MAX_INDICATORS, MAX_CORRELATED = 100, 40


class ProfilePriors(IndicatorPriors, ItemPriors):
    preset: Literal["default", "diffuse"] = "default"


class ProfileAnalysis(Analysis):
    correlated: bool = Field(False, description="Whether the indicators may be correlated within a class.")
    class_specific: list[Literal["covariance"]] = Field(
        [], description="With `covariance`, each class has its own variances and any covariances."
    )
    transform: bool = Field(False, description="Estimate a rising transformation of each indicator.")
    priors: ProfilePriors = ProfilePriors()

    @property
    def measure(self) -> str:
        return "density"

    def check(self, classes: int) -> None:
        check_priors(self.priors.for_classes(classes), classes)


ANALYSIS = ProfileAnalysis
