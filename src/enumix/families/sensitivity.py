"""What a family provides to a sensitivity analysis: `variants(model, default)`, its standard set of other priors.

Each variant scales or moves the numbers that the model's priors came to, or those of the `default` preset, so the set
suits any units. What it does not change stays as it was asked for.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

type Block = dict[str, Any]
# What a variant probes: another prior on variances, a non-informative prior, another setting, or a longer run.
type Kind = Literal["variance", "diffuse", "setting", "length", "not run"]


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


def asked_priors(model: Any) -> Block:
    """The `priors` block as the user gave it, for this number of classes."""
    return model.analysis.priors.for_classes(model.classes).model_dump(exclude_none=True, exclude={"by_classes"})


def common_variants(asked: Block) -> list[Variant]:
    """Those that every family has."""
    return [
        Variant("default priors", "diffuse", "The weakly informative default for everything.", {}),
        Variant(
            "uneven shares",
            "setting",
            "Dirichlet(0.5) on the shares, which favours small classes.",
            asked | {"shares": {"concentration": 0.5}},
        ),
        Variant(
            "even shares",
            "setting",
            "Dirichlet(10) on the shares, as in Mplus, which favours classes of equal size.",
            asked | {"shares": {"concentration": 10.0}},
        ),
    ]
