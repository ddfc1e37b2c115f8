"""From a `priors` block to distributions in working units: presets, checks and defaults."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from enumix.errors import InputError
from enumix.parts.growth.spec import GrowthKeys, PriorKeys
from enumix.parts.growth.units import Units
from enumix.priors import blocks
from enumix.priors.covariance import CovariancePrior, HalfT, stated_covariance
from enumix.priors.normal import Normal
from enumix.priors.variance import InverseGamma

# The `default` preset, in working units: the outcome's spread about its overall curve is 1.
COEFFICIENT_SD = 3.0
HALF_T_DF = 2.0  # under which each correlation of random effects is uniform
VARIANCE_SHAPE, VARIANCE_SCALE = 1.0, 0.25  # the scale is that times the variance about each person's own curve


class GrowthPrior(NamedTuple):
    """In working units, with an entry for each class. A shared parameter repeats its prior."""

    means: Normal
    effects: Normal
    covariance: CovariancePrior
    variance: InverseGamma


def with_preset(asked: PriorKeys, q: int) -> PriorKeys:
    """`asked`, and what its preset states in the user's units. `default` states nothing: it depends on the data."""
    preset: dict[str, Any] = {}
    if asked.preset != "default":
        paper = asked.preset == "paper"
        normal = blocks.Normal(variance=1000 if paper else blocks.DIFFUSE_VARIANCE)
        preset = {
            "means": normal,
            "covariates": normal,
            "covariance": blocks.InverseWishart(df=max(2, q), scale=1) if paper else "flat",
            "residual_variance": blocks.InverseGamma(shape=0.01 if paper else -1, scale=0.01 if paper else 0),
        }
    return asked.model_copy(update={key: block for key, block in preset.items() if getattr(asked, key) is None})


def stated_priors(keys: GrowthKeys, asked: PriorKeys, classes: int, effects: int = 0) -> dict[str, Any]:
    """By key, the priors that do not depend on the data, in the user's units. Unusable ones are refused."""
    p, q = len(keys.terms), len(keys.random_terms)
    asked = with_preset(asked, q)
    stated: dict[str, Any] = {}
    if asked.means:
        stated["means"] = Normal.stated(asked.means, classes, p, "means")
    if asked.covariates and effects:
        stated["covariates"] = Normal.stated(asked.covariates, classes, effects, "covariates")
    if asked.covariance and q:
        stated["covariance"] = stated_covariance(asked.covariance, classes, q, "covariance")
    if asked.residual_variance:
        stated["residual_variance"] = InverseGamma.stated(asked.residual_variance, classes, "residual_variance")
    for key, prior in stated.items():
        own = key == "means" or key in keys.class_specific
        if own and classes > 1 and not (isinstance(prior, Normal) or prior.proper):
            raise InputError(
                f"priors.{key}: an improper prior on a class-specific parameter gives an improper posterior, because a "
                f"class can be empty; give a proper prior, or take {key} out of `class_specific`"
            )
        if not own and not prior.exchangeable:
            raise InputError(
                f"priors.{key}: it differs by class, but the classes share {key}; add it to `class_specific`"
            )
    return stated


def resolve(
    asked: PriorKeys, classes: int, units: Units, first_time: float, noise: Callable[[], float] | None
) -> tuple[GrowthPrior, dict[str, Any]]:
    """The priors in working units, and as a block in the user's. Without `noise` there is no residual variance.

    The default half-t priors are on the growth terms at the first time, so that they do not depend on time's zero.
    """
    keys, k, each = units.keys, len(units.effect_names), np.ones(classes)
    p, q = len(keys.terms), len(keys.random_terms)
    user = stated_priors(keys, asked, classes, k)

    means, effects = (Normal.centred(classes, size, COEFFICIENT_SD) for size in (p, k))
    if "means" in user:
        means = user["means"].changed(units.to_working, -units.centre)
    if "covariates" in user:
        effects = user["covariates"].changed(np.linalg.inv(units.effects_to_user))
    user.setdefault("means", means.changed(units.to_user, units.to_user @ units.centre))
    user.setdefault("covariates", effects.changed(units.effects_to_user))

    origin = getattr(asked.covariance, "origin", 0.0) if "covariance" in user else first_time
    change = units.to_working_from(origin)[:q, :q]
    spread = np.diag(np.linalg.norm(np.linalg.inv(change), axis=1))  # of effects that each explain all the variance
    covariance = user.setdefault("covariance", HalfT(HALF_T_DF, np.tile(spread, (classes, 1, 1)))).changed(change)

    if "residual_variance" not in user:
        scale = VARIANCE_SCALE * units.scale**2 * (noise() if noise else 1.0)
        user["residual_variance"] = InverseGamma(each * VARIANCE_SHAPE, each * scale)
    used = {"means": True, "covariates": k, "covariance": q, "residual_variance": noise}
    block = {key: user[key].plain() for key in used if used[key]}
    if q and origin and keys.loadings is None:
        block["covariance"]["origin"] = origin
    return GrowthPrior(means, effects, covariance, user["residual_variance"].changed(units.scale**-2)), block
