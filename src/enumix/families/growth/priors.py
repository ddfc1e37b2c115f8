"""From a `priors` block to plain numbers: presets, checks, and the change to working units."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.errors import InputError
from enumix.families.growth.layout import Prior
from enumix.families.growth.spec import GrowthAnalysis, GrowthPriors
from enumix.families.priors import DIFFUSE_COUNT, DIFFUSE_VARIANCE, check_classes
from enumix.numerics.arrays import Array
from enumix.priors.blocks import InverseWishart, Normal

if TYPE_CHECKING:
    from enumix.families.growth.units import Units

# The `default` preset, in working units: the outcome's spread about its overall curve is 1, and `noise` is its variance
# about each person's own curve.
MEAN_VARIANCE = 9.0
WISHART_EXTRA_DF = 1.0  # df is q plus this
WISHART_SCALE = 1.0  # times noise / occasions, the least that one person's data can resolve
VARIANCE_SHAPE, VARIANCE_SCALE = 1.0, 0.25  # the scale is that times noise
CONCENTRATION = 1.0
DF_PRIOR = {"shape": 2.0, "rate": 0.1}


def _preset(name: str, q: int) -> dict[str, Any]:
    """What a preset states in the user's units. `default` states nothing: it depends on the data."""
    presets: dict[str, dict[str, Any]] = {
        "default": {},
        "paper": {
            "means": {"mean": 0, "variance": 1000},
            "covariance": {"df": max(2, q), "scale": 1},
            "residual_variance": {"shape": 0.01, "scale": 0.01},
            "shares": {"concentration": 10},
        },
        "diffuse": {
            "means": {"mean": 0, "variance": DIFFUSE_VARIANCE},
            "covariance": "flat",
            "residual_variance": {"shape": -1, "scale": 0},
            "shares": {"concentration": DIFFUSE_COUNT},
        },
    }
    return presets[name]


def _per_class(value: Any, classes: int, shape: tuple[int, ...], key: str) -> Array:
    """(classes, *shape) from a number, one value for all classes, or one per class."""
    try:
        array = np.array(value, dtype=float)
    except ValueError:
        raise InputError(f"priors.{key}: the table is ragged") from None
    if array.ndim == len(shape) + 1 and array.shape[1:] == shape:
        check_classes(key, len(array), classes)
    if array.shape not in ((), shape, (classes, *shape)):
        wanted = " by ".join(map(str, shape)) or "1"
        raise InputError(f"priors.{key}: the model needs {wanted} numbers here, or that for each class")
    return np.array(np.broadcast_to(array, (classes, *shape)))


def _check_definite(matrices: Array, key: str) -> None:
    spread = np.sqrt(np.abs(np.einsum("gii->gi", matrices))) + 1e-150
    scaled = matrices / spread[:, :, None] / spread[:, None, :]
    if not np.allclose(scaled, scaled.transpose(0, 2, 1)):
        raise InputError(f"priors.{key}: the matrix is not symmetric")
    if np.linalg.eigvalsh(scaled).min() <= 1e-15:
        raise InputError(f"priors.{key}: the matrix is not positive definite, so it describes no covariance")


def _normal(prior: Normal, classes: int, p: int) -> dict[str, Array]:
    if prior.covariance is None:
        covariance = _per_class(prior.variance, classes, (p,), "means.variance")[:, :, None] * np.eye(p)
    else:
        covariance = _per_class(prior.covariance, classes, (p, p), "means.covariance")
        _check_definite(covariance, "means.covariance")
    return {"mean": _per_class(prior.mean, classes, (p,), "means.mean"), "covariance": covariance}


def _wishart(prior: InverseWishart | str, classes: int, q: int) -> dict[str, Array]:
    named = {"flat": (-q - 1, 0.0), "zero": (0, 0.0), "identity": (q + 1, 1.0)}
    df, scale = named[prior] if isinstance(prior, str) else (prior.df, prior.scale)
    matrices = _per_class(scale * np.eye(q) if isinstance(scale, float) else scale, classes, (q, q), "covariance.scale")
    if matrices.any() or (df, 0.0) not in named.values():
        _check_definite(matrices, "covariance.scale")
    return {"df": _per_class(df, classes, (), "covariance.df"), "scale": matrices}


def stated_priors(analysis: GrowthAnalysis, classes: int) -> dict[str, dict[str, Array]]:
    """The priors that do not depend on the data, per class, in the user's units. Unusable ones are refused."""
    p, q = len(analysis.terms), len(analysis.random_terms)
    asked = analysis.priors.for_classes(classes)
    given = {
        key: value for key in ("means", "covariance", "residual_variance", "shares") if (value := getattr(asked, key))
    }
    priors = GrowthPriors.parse(_preset(asked.preset, q) | given)
    stated = {"df": {key: np.array(value) for key, value in dict(asked.df or DF_PRIOR).items()}}
    if priors.means:
        stated["means"] = _normal(priors.means, classes, p)
    if priors.covariance and q:
        stated["covariance"] = _wishart(priors.covariance, classes, q)
    for key in ("residual_variance", "shares"):
        if block := getattr(priors, key):
            stated[key] = {name: _per_class(value, classes, (), f"{key}.{name}") for name, value in block}
    for key, least in (("covariance", q - 1), ("residual_variance", 0)):
        if key in stated and classes > 1:
            strength, scale = stated[key].values()
            _check_variance_prior(key, strength, scale, least, own=key in analysis.class_specific)
    return stated


def is_proper(strength: Array, scale: Array, least: float) -> bool:
    """Whether inverse Wishart or inverse gamma priors integrate: `strength` is the df or the shape."""
    return bool((strength > least).all() and scale.reshape(len(scale), -1).any(axis=1).all())


def _check_variance_prior(key: str, strength: Array, scale: Array, least: float, *, own: bool) -> None:
    if own and not is_proper(strength, scale, least):
        raise InputError(
            f"priors.{key}: an improper prior on a class-specific parameter gives an improper posterior, because a "
            f"class can be empty; give a proper prior, or take {key} out of `class_specific`"
        )
    if not own and not ((strength == strength[0]).all() and (scale == scale[0]).all()):
        raise InputError(f"priors.{key}: it differs by class, but the classes share {key}; add it to `class_specific`")


def working_prior(
    stated: dict[str, dict[str, Array]], classes: int, units: "Units", noise: Callable[[], float], occasions: float
) -> Prior:
    """The stated priors in working units, with the `default` preset for the rest."""
    p, q = len(units.centre), len(units.analysis.random_terms)
    each = np.ones(classes)
    if means := stated.get("means"):
        mean = units.working_means(means["mean"])
        precision = units.to_user.T @ np.linalg.inv(means["covariance"]) @ units.to_user
    else:
        mean, precision = np.zeros((classes, p)), each[:, None, None] * np.eye(p) / MEAN_VARIANCE
    if covariance := stated.get("covariance"):
        wishart = covariance["df"], units.working_covariance(covariance["scale"])
    else:
        wishart = each * (q + WISHART_EXTRA_DF), each[:, None, None] * np.eye(q) * WISHART_SCALE * noise() / occasions
    if variance := stated.get("residual_variance"):
        gamma = variance["shape"], variance["scale"] / units.scale**2
    else:
        gamma = each * VARIANCE_SHAPE, each * VARIANCE_SCALE * noise()
    concentration = stated["shares"]["concentration"] if "shares" in stated else each * CONCENTRATION
    df = float(stated["df"]["shape"]), float(stated["df"]["rate"])
    return Prior(concentration, mean, precision, *wishart, *gamma, *df)


def user_priors(stated: dict[str, dict[str, Array]], prior: Prior, units: "Units") -> dict[str, Any]:
    """Every prior in the user's units, as a `priors` block. What all classes have in common is written once."""
    blocks = {"shares": {"concentration": prior.concentration}}
    if "means" not in stated:
        covariance = units.user_covariance(np.linalg.inv(prior.precision))
        blocks["means"] = {"mean": units.user_means(prior.mean), "covariance": covariance}
    if prior.wishart_scale.size:
        blocks["covariance"] = {"df": prior.wishart_df, "scale": units.user_covariance(prior.wishart_scale)}
    blocks["residual_variance"] = {"shape": prior.variance_shape, "scale": prior.variance_scale * units.scale**2}
    blocks |= stated
    df = {name: float(value) for name, value in blocks.pop("df").items()}
    plain = {
        key: {name: (values[0] if (values == values[0]).all() else values).tolist() for name, values in block.items()}
        for key, block in blocks.items()
    }
    return plain | ({"df": df} if units.analysis.residuals == "student_t" and units.analysis.df is None else {})
