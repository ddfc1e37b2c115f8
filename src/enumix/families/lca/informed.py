"""Informative priors on a latent class analysis's items. See `enumix.families.informed`."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from enumix.errors import InputError
from enumix.families.informed import Blend, FromTruth, matching_dirichlet, rounded
from enumix.families.lca.population import LcaPopulation
from enumix.families.lca.spec import LcaAnalysis, Link
from enumix.families.priors import DIFFUSE_VARIANCE
from enumix.numerics.arrays import Array

if TYPE_CHECKING:
    from enumix.families.lca.model import LcaModel

UNIT_VARIANCE = {"logit": 4.0, "probit": math.pi / 2}  # of a threshold of 0, estimated from one answer
RAREST = 1e-3  # a true probability of 0 is taken as this, since a prior cannot be centred on it


def profiles(population: LcaPopulation) -> Array:
    return population.cell_probabilities()


def _link(population: LcaPopulation) -> Link:
    return population.thresholds.link if population.thresholds else "logit"


def diffuse_priors(population: LcaPopulation) -> dict[str, Any]:
    binary = population.items.sizes == 2
    block: dict[str, Any] = {} if binary.all() else {"probabilities": {"concentration": 1.0}}
    if binary.any():
        block["thresholds"] = {"link": _link(population), "mean": 0.0, "variance": DIFFUSE_VARIANCE}
    return block


def truth_priors(population: LcaPopulation, analysis: LcaAnalysis, recipe: FromTruth, fitted: Blend) -> dict[str, Any]:
    """Normal priors on binary items' thresholds, and Dirichlet priors on the other items."""
    items, link = population.items, _link(population)
    probabilities = np.where((true := population.cell_probabilities()) > 0, true, RAREST)
    probabilities /= items.totals(probabilities)
    block: dict[str, Any] = {}
    if len(items.binary):
        thresholds = items.thresholds(items.theta(probabilities, link))
        unit = np.full_like(thresholds, UNIT_VARIANCE[link])
        block["thresholds"] = {"link": link} | fitted.normal(recipe, thresholds, unit)
    elif recipe.variance is not None:
        raise InputError("priors.from_truth.variance is for thresholds, and no item is binary: give `worth` instead")
    if len(items.binary) < len(items.names):
        rows = zip(fitted.weights @ probabilities, fitted.extra, strict=True)
        counts = [[_counts(recipe, item, extra) for item in items.split(row) if len(item) > 2] for row, extra in rows]
        block["probabilities"] = {"concentration": counts}
    return block


def _counts(recipe: FromTruth, chances: Array, extra: bool) -> list[float]:
    """One item's Dirichlet counts in one class. A shift moves the rarest category."""
    return [1.0] * len(chances) if extra else rounded(recipe.shifted(chances, int(np.argmin(chances)), recipe.worth))


def posterior_priors(model: "LcaModel", values: Array, widen: float) -> dict[str, Any]:
    """The kind of prior that each item had, now centred on its posterior. Items and categories go by name."""
    part, items = model.part, model.part.items
    values = values[..., -len(part.parameters) :]
    counts = np.concatenate([matching_dirichlet(draws, widen) for draws in items.split(items.probabilities(values))], 1)
    thresholds = items.thresholds(values)[..., : part.prior.mean.shape[1]]
    counts, mean, variance = (np.array(rounded(table)) for table in (counts, thresholds.mean(0), thresholds.var(0)))
    return part.prior._replace(concentration=counts, mean=mean, variance=widen * variance).plain(items)
