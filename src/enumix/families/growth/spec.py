"""The analysis block of a growth mixture."""

from typing import Self

from enumix.families.analysis import Analysis
from enumix.families.priors import Priors
from enumix.parts.growth.spec import GrowthKeys, PriorKeys


class GrowthPriors(PriorKeys, Priors):
    pass


class GrowthAnalysis(GrowthKeys, Analysis):
    priors: GrowthPriors = GrowthPriors()

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys([*self.predictors, *self.covariates, *self.slope_covariates]))

    @property
    def measure(self) -> str:
        if self.outcome_type != "continuous" or self.whole_numbers:
            return "probability"
        return "density" if self.bounds == (None, None) else "censored"

    def check(self, classes: int) -> None:
        from enumix.parts.growth.priors import stated_priors

        self.priors.share_counts(classes)
        stated_priors(self, self.priors.for_classes(classes), classes)

    def robust(self) -> Self | None:
        if self.features.keys() - {"residual_correlation", "free_loadings", "time_specific"}:
            return None
        return self.model_copy(update={"residuals": "student_t"})


ANALYSIS = GrowthAnalysis
