"""Which part fits a growth analysis. Each is imported only when it is needed."""

from enumix.errors import InputError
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

    raise InputError("this growth model cannot be fitted")
