"""A population's dependent items."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from enumix.families.population import as_text
from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import JointItem
from enumix.settings import Settings

type OddsRatio = Annotated[float, Field(ge=1e-3, le=1e3)]


class Dependence(Settings):
    """Items that are associated within each class. Each keeps the probabilities that the population gives it."""

    items: list[str] = Field(min_length=2, description="Their names, such as [u2, u3], in the population's order.")
    odds_ratio: OddsRatio | list[OddsRatio] | None = Field(
        None, description="Between neighbouring categories of any two of them: a number, or one per class."
    )
    table: list[list[NonNegativeFloat]] | None = Field(
        None, description="In place of `odds_ratio`: class by combination, the last item's category changing fastest."
    )

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.odds_ratio is None) == (self.table is None):
            raise ValueError("give either `odds_ratio` or `table`")
        return self

    def association(self, joint: JointItem, classes: int) -> Array:
        """(classes, combinations): a table with these odds ratios, whatever its margins."""
        combinations = joint.combinations
        if self.table is not None:
            if len(self.table) != classes or any(len(row) != len(combinations) for row in self.table):
                raise ValueError(f"dependent.table needs {classes} rows, each of {len(combinations)} numbers")
            return np.maximum(self.table, 1e-12)
        if isinstance(self.odds_ratio, list) and len(self.odds_ratio) != classes:
            raise ValueError(f"dependent.odds_ratio needs a number or one per class, {classes}")
        centred = combinations - combinations.mean(axis=0)
        products = (centred.sum(axis=1) ** 2 - (centred**2).sum(axis=1)) / 2
        return np.exp(np.outer(np.log(np.full(classes, self.odds_ratio)), products).clip(-200, 200))

    def describe(self) -> str:
        how = f"with the odds ratio {as_text(self.odds_ratio)}" if self.odds_ratio else "as in a stated table"
        return f"Within a class, {' and '.join(self.items)} are associated {how}."
