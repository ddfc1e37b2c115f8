"""The analysis block of a growth mixture."""

from enumix.errors import InputError
from enumix.families.analysis import Analysis
from enumix.families.priors import Priors
from enumix.parts.growth.spec import GrowthKeys, PriorKeys

MOST_LAPLACE_EFFECTS = 5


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

        if self.residuals == "laplace" and len(self.random_terms) > MOST_LAPLACE_EFFECTS:
            raise InputError(
                f"`residuals: laplace` allows at most {MOST_LAPLACE_EFFECTS} random effects, since each one multiplies "
                "the time by seven: use fewer, or `student_t`"
            )
        self.priors.share_counts(classes)
        stated_priors(self, self.priors.for_classes(classes), classes)


ANALYSIS = GrowthAnalysis
