"""What a family provides to a sensitivity analysis: `variants(model, default)`, its standard set of other priors.

Each variant scales or moves the numbers that the model's priors came to, or those of the `default` preset, so the set
suits any units. What it does not change stays as it was asked for.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

type PlainBlock = dict[str, Any]  # a block of a study file, not yet parsed
# What a variant probes: another prior on variances, a non-informative prior, another setting, or a longer run.
type Kind = Literal["variance", "diffuse", "setting", "length", "not run"]


class Variant(NamedTuple):
    name: str
    kind: Kind
    description: str
    priors: PlainBlock


def scaled(value: Any, factor: float) -> Any:
    """Every number in nested lists and mappings, times `factor`."""
    if isinstance(value, dict):
        return {key: scaled(part, factor) for key, part in value.items()}
    return (np.array(value) * factor).tolist()


def asked_priors(model: Any) -> PlainBlock:
    """The `priors` block as the user gave it, for this number of classes."""
    return model.analysis.priors.for_classes(model.classes).model_dump(exclude_none=True, exclude={"by_classes"})


def common_variants(model: Any, asked: PlainBlock) -> list[Variant]:
    """Those that every family has."""
    default = Variant("default priors", "diffuse", "The weakly informative default for everything.", {})
    if logits := model.priors.get("logits"):
        changes = [
            ("tighter logits", "The prior SDs of the classes' log odds halved.", {"logits": scaled(logits, 0.5)}),
            ("wider logits", "The prior SDs of the classes' log odds doubled.", {"logits": scaled(logits, 2.0)}),
        ]
    else:
        uneven, even = ({"shares": {"concentration": count}} for count in (0.5, 10.0))
        changes = [
            ("uneven shares", "Dirichlet(0.5) on the shares, which favours small classes.", uneven),
            ("even shares", "Dirichlet(10) on the shares, as in Mplus, which favours classes of equal size.", even),
        ]
    return [default, *(Variant(name, "setting", description, asked | change) for name, description, change in changes)]
