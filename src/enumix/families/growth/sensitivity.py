"""The standard set of other priors for a growth mixture."""

import numpy as np

from enumix.families.model import Model
from enumix.families.sensitivity import Block, Variant, asked_priors, common_variants, scaled

STEP = 10.0
VAGUE_SHAPE = 0.01


def variants(model: Model, default: Block) -> list[Variant]:
    used, means = model.priors, model.priors["means"]
    asked = asked_priors(model)
    return [
        *common_variants(asked),
        Variant(
            "smaller variances",
            "variance",
            "The scales of the priors on variances divided by 10.",
            asked | _variances(used, default, 1 / STEP),
        ),
        Variant(
            "larger variances",
            "variance",
            "The scales of the priors on variances multiplied by 10.",
            asked | _variances(used, default, STEP),
        ),
        Variant(
            "tighter means",
            "setting",
            "The prior variances of the mean growth terms divided by 10.",
            asked | {"means": means | {"covariance": scaled(means["covariance"], 1 / STEP)}},
        ),
        Variant(
            "moved means",
            "setting",
            "The priors of the mean growth terms moved up by one prior SD.",
            asked | {"means": means | {"mean": _moved(means)}},
        ),
        Variant(
            "diffuse",
            "diffuse",
            "Means with 100 times the default prior SD, and nearly the vaguest proper priors on variances.",
            _diffuse(default),
        ),
    ]


def _moved(means: Block) -> list:
    """Each term goes up by its SD given the later terms, so that it does not matter where time's zero lies."""
    backwards = np.flip(means["covariance"], axis=(-2, -1))
    try:
        steps = np.flip(np.linalg.cholesky(backwards).sum(axis=-1), axis=-1)
    except np.linalg.LinAlgError:  # singular to rounding, so that the variant is refused wherever it is centred
        steps = np.zeros(backwards.shape[-1])
    return (np.array(means["mean"]) + steps).tolist()


def _variances(used: Block, default: Block, factor: float) -> Block:
    """An improper prior has no scale to change, so the default stands in for it."""
    keys = [key for key in ("covariance", "residual_variance") if key in used]
    blocks = {key: used[key] if np.any(used[key]["scale"]) else default[key] for key in keys}
    return {key: block | {"scale": scaled(block["scale"], factor)} for key, block in blocks.items()}


def _diffuse(default: Block) -> Block:
    means, residual = default["means"], default["residual_variance"]
    priors: Block = {
        "means": means | {"covariance": scaled(means["covariance"], STEP**4)},
        "residual_variance": {"shape": VAGUE_SHAPE, "scale": residual["scale"] * VAGUE_SHAPE / residual["shape"]},
    }
    if wishart := default.get("covariance"):
        terms = len(wishart["scale"])
        priors["covariance"] = {"df": float(terms), "scale": scaled(wishart["scale"], terms / wishart["df"])}
    return priors
