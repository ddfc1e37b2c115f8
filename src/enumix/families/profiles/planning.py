"""What `enumix plan` needs of latent profile analysis: a fit as a population."""

from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.errors import InputError
from enumix.families.lca.planning import by_class_and_item, with_numbered_priors
from enumix.families.profiles.population import ProfilePopulation
from enumix.numerics.arrays import Array

if TYPE_CHECKING:
    from enumix.families.profiles.model import ProfileModel


def fitted_population(model: "ProfileModel", values: Array, theta: Array | None = None) -> dict[str, Any]:
    """The family's keys of a population with these `values` (classes, model.parameters), and the data's gaps."""
    data, population = model.data, model.gaussian.as_population(model.own(model.working(values), model.gaussian))
    if data.items:
        population["probabilities"] = by_class_and_item(model.part.items, model.own_values(values, model.part))
    return population | {"missing": np.hstack([np.isnan(data.scores), data.answers < 0]).mean(axis=0).round(6).tolist()}


def fitted_analysis(model: "ProfileModel") -> dict[str, Any]:
    """The model's analysis block, with any items named as a population names them."""
    analysis = model.analysis.plain()
    return with_numbered_priors(analysis, model.part.items, model.data) if model.data.items else analysis


def can_fit(population: ProfilePopulation, classes: int) -> bool:
    """Only the sample size limits the number of classes."""
    return True


def right_analysis(population: ProfilePopulation) -> dict[str, Any]:
    """The simplest model that has this population's covariances and scales."""
    matrices = population.covariances()
    analysis = {
        "correlated": np.count_nonzero(matrices) > population.classes * population.size,
        "class_specific": ["covariance"] if (matrices != matrices[0]).any() else [],
        "transform": population.is_transformed,
    }
    return {key: value if isinstance(value, list) else True for key, value in analysis.items() if value}


def design_factors(population: ProfilePopulation, waves: list[int], dropout: list[float]) -> dict[str, Any]:
    if waves or dropout:
        raise InputError("--waves and --dropout are for growth mixtures: a latent profile analysis has one occasion")
    return {}
