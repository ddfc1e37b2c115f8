"""Informative priors on a latent class analysis's items. See `enumix.families.informed`."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.errors import InputError
from enumix.families.informed import Blend, FromTruth, matching_dirichlet
from enumix.families.lca.pairs import dependent_items
from enumix.families.lca.population import LcaPopulation
from enumix.families.lca.spec import STEEPEST_LOADING, WIDEST_LOADINGS, LcaAnalysis
from enumix.families.lca.trait import FURTHEST_MEAN, WIDEST_THRESHOLDS
from enumix.numerics.arrays import Array
from enumix.parts.categorical.part import Categorical
from enumix.parts.categorical.prior import ItemPrior
from enumix.parts.trait.part import Trait
from enumix.parts.trait.prior import TraitPrior
from enumix.priors.blocks import DIFFUSE_VARIANCE
from enumix.priors.tables import rounded

if TYPE_CHECKING:
    from enumix.families.lca.model import LcaModel

UNIT_VARIANCE = {"logit": 4.0, "probit": math.pi / 2}  # of a threshold of 0, estimated from one answer
RAREST = 1e-3  # a true probability of 0 is taken as this, since a prior cannot be centred on it


def profiles(population: LcaPopulation) -> Array:
    return population.cell_probabilities()


def diffuse_priors(population: LcaPopulation) -> dict[str, Any]:
    binary = population.items.sizes == 2
    block: dict[str, Any] = {} if binary.all() else {"probabilities": {"concentration": 1.0}}
    if binary.any():
        block["thresholds"] = {"link": population.link, "mean": 0.0, "variance": DIFFUSE_VARIANCE}
    return block


def truth_priors(population: LcaPopulation, analysis: LcaAnalysis, recipe: FromTruth, fitted: Blend) -> dict[str, Any]:
    """Normal priors on binary items' thresholds, and Dirichlet priors on the others, or on all if any are dependent."""
    items, link = population.items, "logit" if analysis.trait else population.link
    if analysis.trait and (items.sizes > 2).any():
        raise InputError(
            "priors.from_truth goes with a trait only where all items are binary: state the priors instead"
        )
    true = population.stated_cells() if analysis.trait else population.cell_probabilities()
    probabilities = np.where(true > 0, true, RAREST)
    probabilities /= items.totals(probabilities)
    counted = np.flatnonzero((items.sizes > 2) | bool(analysis.dependent)).tolist()
    block: dict[str, Any] = {}
    if len(counted) < len(items.names):
        thresholds = items.thresholds(items.theta(probabilities, link))
        unit = np.full_like(thresholds, UNIT_VARIANCE[link])
        block["thresholds"] = {"link": link} | fitted.normal(recipe, thresholds, unit)
    elif recipe.variance is not None:
        raise InputError(
            "priors.from_truth.variance is for thresholds, and no item has a prior on one: give `worth` instead"
        )
    if len(counted):
        rows = zip(fitted.weights @ probabilities, fitted.extra, strict=True)
        counts = [[_counts(recipe, row[items.own_cells(j)], extra) for j in counted] for row, extra in rows]
        block["probabilities"] = {"concentration": counts}
    if analysis.dependent:
        block["combinations"] = {"concentration": _combination_counts(population, analysis, recipe, fitted)}
    return block


def _combination_counts(
    population: LcaPopulation, analysis: LcaAnalysis, recipe: FromTruth, fitted: Blend
) -> dict[str, list[float]]:
    """The analysis may link other items than the population does. Such a set is centred on independence."""
    items = dependent_items(population.items.names, population.items.categories, analysis.dependent)
    true, columns = population.by_name(), []
    independent = items.theta(population.cell_probabilities(), "logit")
    for joint in items.sets:
        own = zip(items.parameters[joint.columns], independent.T[joint.columns], strict=True)
        table = fitted.weights @ np.column_stack([true.get(each.name, other) for each, other in own]).clip(RAREST)
        rows = zip(table / table.sum(axis=1, keepdims=True), fitted.extra, strict=True)
        columns += np.transpose([_counts(recipe, row, extra) for row, extra in rows]).tolist()
    return dict(zip(items.combinations, columns, strict=True))


def _counts(recipe: FromTruth, chances: Array, extra: bool) -> list[float]:
    """One item's Dirichlet counts in one class. A shift moves the rarest category."""
    return [1.0] * len(chances) if extra else rounded(recipe.shifted(chances, int(np.argmin(chances)), recipe.worth))


def _trait_priors(part: Trait, values: Array, widen: float) -> dict[str, Any]:
    """An item's thresholds share one prior, which must therefore cover them all."""
    by_item = np.split(part.thresholds(values), np.cumsum(part.items.sizes - 1)[:-1], axis=-1)
    mean = np.column_stack([own.mean(axis=(0, 2)) for own in by_item])
    variance = np.column_stack([widen * own.var(axis=0).mean(axis=1) + own.mean(axis=0).var(axis=1) for own in by_item])
    loadings = part.loadings(values)[:, :1]
    tables = (
        mean.clip(-FURTHEST_MEAN, FURTHEST_MEAN),
        variance.clip(max=WIDEST_THRESHOLDS),
        loadings.mean(axis=0).clip(-STEEPEST_LOADING, STEEPEST_LOADING),
        (widen * loadings.var(axis=0)).clip(max=WIDEST_LOADINGS),
    )
    return TraitPrior(*(np.array(rounded(table)) for table in tables)).plain(part.items)


def posterior_priors(model: "LcaModel", values: Array, widen: float) -> dict[str, Any]:
    """The kind of prior that each item had, now centred on its posterior. Items and categories go by name."""
    part, items = model.part, model.part.items
    values = model.own_values(values, part)
    if isinstance(part, Trait):
        return _trait_priors(part, values, widen)
    assert isinstance(part, Categorical)
    counts = np.concatenate([matching_dirichlet(draws, widen) for draws in items.split(items.probabilities(values))], 1)
    thresholds = items.thresholds(values)[..., : part.prior.mean.shape[1]]
    counts, mean, variance = (np.array(rounded(table)) for table in (counts, thresholds.mean(0), thresholds.var(0)))
    sets = [np.array(rounded(matching_dirichlet(values[..., joint.columns], widen))) for joint in items.sets]
    return ItemPrior(counts, mean, widen * variance, part.prior.link, np.hstack(sets) if sets else None).plain(items)
