"""What `enumix plan` needs of latent class analysis: a fit as a population."""

from typing import Any

import numpy as np

from enumix.data.sets import Responses
from enumix.errors import InputError
from enumix.families.lca.items import Items
from enumix.families.lca.population import LcaPopulation
from enumix.families.model import Model
from enumix.numerics.arrays import Array


def fitted_population(model: Model, values: Array) -> dict[str, Any]:
    """The family's keys of a population with these `values` (classes, model.parameters), and the data's gaps."""
    data = model.data
    assert isinstance(data, Responses)
    items = Items(data.items, data.categories)
    return {
        "probabilities": [[item.tolist() for item in items.split(row)] for row in items.probabilities(values)],
        "missing": np.average(data.answers < 0, axis=0, weights=data.counts).round(6).tolist(),
    }


def right_analysis(population: LcaPopulation) -> dict[str, Any]:
    """There is only one latent class model."""
    return {}


def design_factors(population: LcaPopulation, waves: list[int], dropout: list[float]) -> dict[str, Any]:
    if waves or dropout:
        raise InputError("--waves and --dropout are for growth mixtures: a latent class analysis has one occasion")
    return {}
