"""What `enumix plan` needs of latent class analysis: a fit as a population."""

from typing import Any

import numpy as np

from enumix.data.sets import Responses
from enumix.errors import InputError
from enumix.families.lca.identification import possible_patterns
from enumix.families.lca.population import LcaPopulation
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items


def fitted_population(model: Model, values: Array, theta: Array | None = None) -> dict[str, Any]:
    """The family's keys of a population with these `values` (classes, model.parameters), and the data's gaps."""
    data = model.data
    assert isinstance(data, Responses)
    items = Items(data.items, data.categories)
    cells = values[:, [record.kind == "probability" for record in model.records]]
    return {
        "probabilities": [[item.tolist() for item in items.split(row)] for row in cells],
        "missing": np.average(data.answers < 0, axis=0, weights=data.counts).round(6).tolist(),
    }


def fitted_analysis(model: Model) -> dict[str, Any]:
    """The model's analysis block, with items and categories named in its priors as a population names them."""
    data, analysis = model.data, model.analysis.plain()
    assert isinstance(data, Responses)
    priors = analysis.get("priors", {})
    for block in (priors, *priors.get("by_classes", {}).values()):
        for prior in (block.get("probabilities") or {}, block.get("thresholds") or {}):
            prior.update({key: _renamed(value, data) for key, value in prior.items() if isinstance(value, dict)})
    return analysis


def _renamed(by_item: dict[str, Any], data: Responses) -> dict[str, Any]:
    renamed = {}
    for number, (item, categories) in enumerate(zip(data.items, data.categories, strict=True), 1):
        if isinstance(value := _by_text(by_item).get(item), dict):
            value = {
                str(place): _by_text(value)[name] for place, name in enumerate(categories) if name in _by_text(value)
            }
        if value is not None:
            renamed[f"u{number}"] = value
    return renamed


def _by_text(mapping: dict[Any, Any]) -> dict[str, Any]:
    """YAML reads the category 1 as a number."""
    return {str(key): value for key, value in mapping.items()}


def can_fit(population: LcaPopulation, classes: int) -> bool:
    """Whether the items have more possible patterns than so many classes have parameters."""
    return classes * (population.items.free_parameters + 1) <= possible_patterns(population.items)


def right_analysis(population: LcaPopulation) -> dict[str, Any]:
    """There is only one latent class model."""
    return {}


def design_factors(population: LcaPopulation, waves: list[int], dropout: list[float]) -> dict[str, Any]:
    if waves or dropout:
        raise InputError("--waves and --dropout are for growth mixtures: a latent class analysis has one occasion")
    return {}
