"""Which part fits a growth analysis. Each is imported only when it is needed."""

from enumix.errors import InputError
from enumix.parts.growth.base import GrowthPart
from enumix.parts.growth.spec import GrowthKeys


def part_for(keys: GrowthKeys) -> type[GrowthPart]:
    features = keys.features.keys()

    if features & {"outcome_type", "floor", "ceiling", "transform", "whole_numbers"}:
        raise InputError("this kind of outcome cannot be fitted")

    if "effects" in features:
        from enumix.parts.skewed.part import SkewedGrowth

        return SkewedGrowth

    raise InputError("this growth model cannot be fitted")
