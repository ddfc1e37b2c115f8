"""A growth mixture bound to a data set."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np

from enumix.data.sets import Data, Panel
from enumix.families.growth.conflict import prior_conflict
from enumix.families.growth.parts import part_for
from enumix.families.growth.spec import GrowthAnalysis
from enumix.families.growth.summaries import Summaries
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.numerics.variates import new_stream
from enumix.parts.growth.base import GrowthPart
from enumix.posterior.blocks import spans
from enumix.posterior.thinning import evenly


class GrowthModel(Model):
    data: Panel
    analysis: GrowthAnalysis

    def __init__(self, data: Panel, analysis: GrowthAnalysis, classes: int) -> None:
        part = part_for(analysis)(data, analysis, analysis.priors.for_classes(classes), classes)
        super().__init__(data, analysis, classes, lambda _: [part])

    @property
    def part(self) -> GrowthPart:
        return self.parts[1]  # type: ignore[return-value]

    def with_data(self, data: Data) -> Self:
        other = super().with_data(data)
        vars(other).pop("_summaries", None)
        return other

    @cached_property
    def _summaries(self) -> Summaries:
        return Summaries(self.data)

    def discrepancies(self, data: Data, theta: Array) -> Mapping[str, float | Array]:
        assert isinstance(data, Panel)
        return self._summaries.of(data)

    def prior_conflict(self) -> str:
        """Only where the outcome is on the curves' own scale can its overall curve be held against their priors."""
        if self.analysis.measure != "density" or self.analysis.transform:
            return ""
        return prior_conflict(self.part, self.analysis.priors.share_counts(self.classes))

    def unidentified(self) -> str | None:
        data, layout = self.data, self.part.layout
        times = len(np.unique(data.time))
        variances = layout.q * (layout.q + 1) // 2 + layout.variances + layout.correlated
        single = data.observations == data.persons
        if variances > times * (times + 1) // 2 or (single and (layout.q or layout.correlated)):
            occasions = "one observation per person" if single else f"{times} times"
            remedy = "use fewer `random_effects`" + ", or leave out `residual_correlation`" * layout.correlated
            return f"{occasions} cannot tell the random effects from the residuals: {remedy}"
        keys, values = self.analysis, self.part.possible_values
        patterns = np.inf if layout.k or keys.predictors else values ** min(times, 12)
        if self.free_parameters >= patterns:
            return (
                f"{values:g} values at {times} times make only {patterns:g} patterns, too few for "
                f"{self.free_parameters} parameters: use fewer classes or `random_effects`"
            )
        if self.classes > data.persons or self.free_parameters >= data.observations:
            return (
                f"{data.persons} persons with {data.observations} observations are too few for {self.classes} classes "
                f"with {self.free_parameters} parameters"
            )
        return None

    def downweighted(self, theta: Array) -> dict[str, Array] | None:
        """The lightest observations come first."""
        if self.analysis.residuals == "normal":
            return None
        theta, stream, tables = evenly(theta, 1000), new_stream(np.random.default_rng(0)), []
        likelihood, own = self.likelihood(theta), self.own(theta, self.part)
        for span in spans(self.data.persons, len(theta)):
            found = likelihood.evaluate(np.arange(span.start, span.stop), likelihood.theta, stream=stream)
            tables.append(self.part.downweighted(found.scorers[1], found.visits, own))  # type: ignore[attr-defined]
        columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        order = np.argsort(columns["weight"], kind="stable")
        return {name: values[order] for name, values in columns.items()}


MODEL = GrowthModel
