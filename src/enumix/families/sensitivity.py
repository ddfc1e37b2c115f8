"""What a family provides to a sensitivity analysis: `variants(model, default)`, its standard set of other priors.

Each variant changes the model's resolved priors, or the `default` preset's, so the set suits any units.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

type Block = dict[str, Any]
# What a variant probes: another prior on variances, a non-informative prior, another setting, or a longer run.
type Kind = Literal["variance", "diffuse", "setting", "length"]


class Variant(NamedTuple):
    name: str
    kind: Kind
    description: str
    priors: Block


def scaled(value: Any, factor: float) -> Any:
    """Every number in nested lists and mappings, times `factor`."""
    if isinstance(value, dict):
        return {key: scaled(part, factor) for key, part in value.items()}
    return (np.array(value) * factor).tolist()


def common_variants(used: Block, default: Block) -> list[Variant]:
    """Those that every family has."""
    return [
        Variant("default priors", "diffuse", "The weakly informative default for everything.", default),
        Variant(
            "uneven shares",
            "setting",
            "Dirichlet(0.5) on the shares, which favours small classes.",
            used | {"shares": {"concentration": 0.5}},
        ),
        Variant(
            "even shares",
            "setting",
            "Dirichlet(10) on the shares, as in Mplus, which favours classes of equal size.",
            used | {"shares": {"concentration": 10.0}},
        ),
    ]
