"""Informative priors on a latent profile analysis's parameters. See `enumix.families.informed`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.errors import InputError
from enumix.families.informed import Blend, FromTruth
from enumix.families.lca import informed as item_priors
from enumix.families.lca.spec import LcaAnalysis
from enumix.families.profiles.population import ProfilePopulation
from enumix.numerics.arrays import Array
from enumix.parts.gaussian.priors import GaussianPrior, from_variances
from enumix.priors.blocks import DIFFUSE_VARIANCE
from enumix.priors.covariance import InverseWishart
from enumix.priors.normal import Normal
from enumix.priors.tables import relative_variance

if TYPE_CHECKING:
    from enumix.families.profiles.model import ProfileModel

DIGITS = 10


def _variances(population: ProfilePopulation) -> Array:
    return np.linalg.diagonal(population.covariances())


def profiles(population: ProfilePopulation) -> Array:
    """(classes, indicators) the means, in SDs within a class."""
    return np.array(population.means) / np.sqrt(_variances(population).mean(axis=0))


def diffuse_priors(population: ProfilePopulation) -> dict[str, Any]:
    items = population.item_population
    return {"means": {"mean": 0.0, "variance": DIFFUSE_VARIANCE}} | (item_priors.diffuse_priors(items) if items else {})


def truth_priors(population: ProfilePopulation, analysis: Any, recipe: FromTruth, fitted: Blend) -> dict[str, Any]:
    """Normal priors on the means, and those of a latent class analysis on any items."""
    if population.is_transformed:
        raise InputError("priors.from_truth: a transformed population's means are not in the units of its scores")
    block = {"means": fitted.normal(recipe, np.array(population.means), _variances(population))}
    items = population.item_population
    return block | (item_priors.truth_priors(items, LcaAnalysis(), recipe, fitted) if items else {})


def posterior_priors(model: "ProfileModel", values: Array, widen: float) -> dict[str, Any]:
    """Priors of the usual kinds, with the draws' means and `widen` times their variances.

    A transformation keeps its default prior, since other data would put its knots elsewhere.
    """
    part, layout = model.gaussian, model.gaussian.layout
    own = model.own_values(values, part)
    if layout.correlated:
        covariance = InverseWishart.matching(layout.covariances(own), widen)
    else:
        variances = layout.variances(own)
        shape = 2 + 1 / relative_variance(variances, widen).mean(axis=-1)
        covariance = from_variances(shape, (shape[:, None] - 1) * variances.mean(axis=0))
    block = GaussianPrior(Normal.matching(layout.means(own), widen), covariance).plain(layout, DIGITS)
    items: Any = model
    return block | (item_priors.posterior_priors(items, values, widen) if model.data.items else {})
