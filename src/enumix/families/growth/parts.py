"""Which part fits a growth analysis. Each is imported only when it is needed."""

from enumix.parts.growth.base import GrowthPart
from enumix.parts.growth.spec import MEASURED, GrowthKeys


def part_for(keys: GrowthKeys) -> type[GrowthPart]:
    features = keys.features.keys()

    if features & set(MEASURED):
        from enumix.parts.outcomes.part import OutcomePart

        return OutcomePart

    if "effects" in features:
        from enumix.parts.skewed.part import SkewedGrowth

        return SkewedGrowth

    if features or keys.covariates or keys.slope_covariates:
        from enumix.parts.growth.by_rows import RowGrowth

        return RowGrowth

    from enumix.parts.growth.continuous import PooledGrowth

    return PooledGrowth
