"""The standard set of other priors for a growth mixture."""

import numpy as np

from enumix.families.model import Model
from enumix.families.prior_variants import PlainBlock, Variant, asked_priors, common_variants, scaled

STEP = 10.0
VAGUE_SHAPE = 0.01


def variants(model: Model, default: PlainBlock) -> list[Variant]:
    used, means = model.priors, model.priors["means"]
    asked = asked_priors(model)
    return [
        *common_variants(model, asked),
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
        *_other_kind(used, default, asked),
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
            "Means with 100 times the default prior SD, and very vague proper priors on variances.",
            _diffuse(default),
        ),
    ]


def _moved(means: PlainBlock) -> list:
    """Each term goes up by its SD given the later terms, so that it does not matter where time's zero lies."""
    backwards = np.flip(means["covariance"], axis=(-2, -1))
    try:
        steps = np.flip(np.linalg.cholesky(backwards).sum(axis=-1), axis=-1)
    except np.linalg.LinAlgError:  # singular to rounding, so that the variant is refused wherever it is centred
        steps = np.zeros(backwards.shape[-1])
    return (np.array(means["mean"]) + steps).tolist()


def _variances(used: PlainBlock, default: PlainBlock, factor: float) -> PlainBlock:
    """An improper prior has no scale to change, so the default stands in for it."""
    keys = [key for key in ("covariance", "residual_variance") if key in used]
    return {key: _rescaled(used[key] if np.any(used[key]["scale"]) else default[key], factor) for key in keys}


def _rescaled(block: PlainBlock, factor: float) -> PlainBlock:
    """The prior of `factor` times the variance. A half-t's scale is that of a standard deviation."""
    return block | {"scale": scaled(block["scale"], factor**0.5 if "distribution" in block else factor)}


def _other_kind(used: PlainBlock, default: PlainBlock, asked: PlainBlock) -> list[Variant]:
    """Half-normal and LKJ, as many papers now have it; or the default, in place of such a prior."""
    if "covariance" not in used:
        return []
    block, description = default["covariance"], "The default half-t priors on the random effects' SDs."
    if used["covariance"].get("distribution") == "huang_wand":
        block = {key: value for key, value in used["covariance"].items() if key != "df"}
        block |= {"distribution": "half_normal", "lkj": 2.0}
        description = "Half-normal priors on the random effects' SDs, and LKJ(2) on their correlations."
    return [Variant("other SD priors", "variance", description, asked | {"covariance": block})]


def _diffuse(default: PlainBlock) -> PlainBlock:
    normals = [key for key in ("means", "covariates") if key in default]
    priors: PlainBlock = {
        key: default[key] | {"covariance": scaled(default[key]["covariance"], STEP**4)} for key in normals
    }
    if residual := default.get("residual_variance"):
        priors["residual_variance"] = {
            "shape": VAGUE_SHAPE,
            "scale": residual["scale"] * VAGUE_SHAPE / residual["shape"],
        }
    if "covariance" in default:
        priors["covariance"] = _rescaled(default["covariance"], STEP**2)
    return priors
