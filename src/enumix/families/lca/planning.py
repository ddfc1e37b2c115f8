"""What `enumix plan` needs of latent class analysis: a fit as a population."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.data.sets import Responses
from enumix.errors import InputError
from enumix.families.lca.identification import free_parameters, possible_patterns
from enumix.families.lca.population import LcaPopulation, numbered_items
from enumix.families.lca.spec import STEEPEST_LOADING
from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items

if TYPE_CHECKING:
    from enumix.families.lca.model import LcaModel

LEAST_GAP = 1e-6  # between thresholds, which coincide at a maximum where nobody in a class chose a category


def fitted_population(model: "LcaModel", values: Array, theta: Array | None = None) -> dict[str, Any]:
    """The family's keys of a population with these `values` (classes, model.parameters), and the data's gaps."""
    data, items, own = model.data, model.part.items, model.own_values(values, model.part)
    block: dict[str, Any] = {"missing": np.average(data.answers < 0, axis=0, weights=data.counts).round(6).tolist()}
    if model.analysis.trait:
        kinds = np.array([record.kind for record in model.records])
        by_item = [np.split(row, np.cumsum(items.sizes - 1)[:-1]) for row in values[:, kinds == "threshold"]]
        table = [[(item + LEAST_GAP * np.arange(len(item))).tolist() for item in row] for row in by_item]
        return block | {
            "thresholds": {"values": table},
            "loadings": values[0, kinds == "loading"].clip(-STEEPEST_LOADING, STEEPEST_LOADING).tolist(),
        }
    if items.sets:
        tables = (own[:, joint.columns].tolist() for joint in items.sets)
        block["dependent"] = [{"items": names, "table": next(tables)} for names in _numbered(items).named_sets]
    return block | {"probabilities": by_class_and_item(items, own)}


def by_class_and_item(items: Items, values: Array) -> list[list[list[float]]]:
    """A population's `probabilities`, from the items' own columns."""
    return [[item.tolist() for item in items.split(row)] for row in items.probabilities(values)]


def _numbered(items: Items) -> Items:
    """The same items under the names that a population gives them."""
    return replace(numbered_items(items.sizes.tolist()), dependent=items.dependent)


def fitted_analysis(model: "LcaModel") -> dict[str, Any]:
    """The model's analysis block, with items and categories named as a population names them."""
    items = model.part.items
    analysis = with_numbered_priors(model.analysis.plain(), items, model.data)
    return analysis | ({"dependent": _numbered(items).named_sets} if model.analysis.dependent else {})


def with_numbered_priors(analysis: dict[str, Any], items: Items, data: Responses) -> dict[str, Any]:
    """Changes the names in the block's priors in place."""
    priors = analysis.get("priors", {})
    numbered = dict(zip(items.combinations, _numbered(items).combinations, strict=True))
    for block in (priors, *priors.get("by_classes", {}).values()):
        for prior in (block.get(key) or {} for key in ("probabilities", "thresholds", "loadings")):
            prior.update({key: _renamed(value, data) for key, value in prior.items() if isinstance(value, dict)})
        if isinstance(counts := (block.get("combinations") or {}).get("concentration"), dict):
            block["combinations"]["concentration"] = {numbered.get(name, name): value for name, value in counts.items()}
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
    items = population.items
    return free_parameters(items, classes, population.loadings is not None) < possible_patterns(items)


def right_analysis(population: LcaPopulation) -> dict[str, Any]:
    if population.loadings is not None:
        return {"trait": True}
    return {"dependent": population.items.named_sets} if population.dependent else {}


def design_factors(population: LcaPopulation, waves: list[int], dropout: list[float]) -> dict[str, Any]:
    if waves or dropout:
        raise InputError("--waves and --dropout are for growth mixtures: a latent class analysis has one occasion")
    return {}
