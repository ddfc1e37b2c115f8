"""The standard set of other priors for a latent profile analysis."""

from typing import Any

import numpy as np

from enumix.families.prior_variants import PlainBlock, Variant, asked_priors, common_variants, scaled

STEP, ITEM_STEP = 10.0, 4.0
VAGUE_SHAPE = 0.01


def variants(model: Any, default: PlainBlock) -> list[Variant]:
    used, means = model.priors, model.priors["means"]
    asked, spread = asked_priors(model), "variance" if "variance" in means else "covariance"
    variances = np.array(means[spread]) if spread == "variance" else np.linalg.diagonal(np.array(means[spread]))
    others = {key: value for key, value in asked.items() if key not in ("variance", "covariance")}
    found = [
        *common_variants(model, asked),
        Variant(
            "smaller variances",
            "variance",
            "The scales of the priors on variances divided by 10.",
            others | _variances(used, default, 1 / STEP),
        ),
        Variant(
            "larger variances",
            "variance",
            "The scales of the priors on variances multiplied by 10.",
            others | _variances(used, default, STEP),
        ),
        Variant(
            "tighter means",
            "setting",
            "The prior variances of the means divided by 10.",
            asked | {"means": means | {spread: scaled(means[spread], 1 / STEP)}},
        ),
        Variant(
            "moved means",
            "setting",
            "The priors of the means moved up by one prior SD.",
            asked | {"means": means | {"mean": (np.array(means["mean"]) + np.sqrt(variances)).tolist()}},
        ),
        Variant(
            "diffuse",
            "diffuse",
            "Means with 100 times the default prior SD, and nearly the vaguest proper priors on variances.",
            _diffuse(default),
        ),
    ]
    if "probabilities" in used:
        priors = asked | {"probabilities": scaled(used["probabilities"], 1 / ITEM_STEP)}
        found.append(Variant("weaker items", "setting", "The items' priors at a quarter of their weight.", priors))
    if "transform" in used:
        priors = asked | {"transform": scaled(used["transform"], 1 / STEP)}
        found.append(Variant("stiffer transformation", "setting", "The bends' prior variance divided by 10.", priors))
    return found


def _variance_key(priors: PlainBlock) -> str:
    return "variance" if "variance" in priors else "covariance"


def _variances(used: PlainBlock, default: PlainBlock, factor: float) -> PlainBlock:
    """An improper prior has no scale to change, so the default stands in for it."""
    priors = used if np.any(used[_variance_key(used)]["scale"]) else default
    key = _variance_key(priors)
    return {key: priors[key] | {"scale": scaled(priors[key]["scale"], factor)}}


def _diffuse(default: PlainBlock) -> PlainBlock:
    means = default["means"] | {"variance": scaled(default["means"]["variance"], STEP**4)}
    if variance := default.get("variance"):
        scale = scaled(variance["scale"], VAGUE_SHAPE / variance["shape"])
        return {"means": means, "variance": {"shape": VAGUE_SHAPE, "scale": scale}}
    scale = default["covariance"]["scale"]
    return {"means": means, "covariance": {"df": float(len(scale)), "scale": scaled(scale, 0.5)}}
