"""The analysis block of a growth mixture."""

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


ANALYSIS = GrowthAnalysis
