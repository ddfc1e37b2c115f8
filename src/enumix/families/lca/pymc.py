"""The latent class model in PyMC, with the classes summed out. It shares no density with the Gibbs engine."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from enumix.families.graphs import Graph, Tensor, add_mixture, class_shares, simplex_position
from enumix.numerics.arrays import Array

if TYPE_CHECKING:
    from enumix.families.lca.model import LcaModel


class Structure(NamedTuple):
    classes: int
    sizes: tuple[int, ...]  # each item's number of categories
    link: str | None  # None where binary items have Dirichlet priors, like the rest

    @property
    def cells(self) -> dict[int, Array]:
        """For each number of categories, the cells (items, categories) of the items that have so many."""
        sizes = np.array(self.sizes)
        first = np.cumsum(sizes) - sizes
        return {size: first[sizes == size, None] + np.arange(size) for size in sorted(set(self.sizes))}


def graph(model: "LcaModel") -> Graph:
    prior, sizes = model.prior, tuple(model.items.sizes.tolist())
    structure = Structure(model.classes, sizes, prior.link if prior.on_thresholds else None)
    priors = {f"prior_{name}": getattr(prior, name) for name in ("shares", "concentration", "mean", "variance")}
    answers = model.patterns.answers.T
    chosen = [answer == category for answer, size in zip(answers, sizes, strict=True) for category in range(size)]
    data = {"chosen": np.array(chosen, dtype=float), "counts": model.weights.astype(float)}

    def start(theta: Array) -> dict[str, Array]:
        chances = model.items.probabilities(theta)
        position = {
            f"categories_{size}": simplex_position(chances[:, cells]) for size, cells in structure.cells.items()
        }
        return position | {"thresholds": model.items.thresholds(theta)}

    return Graph(_build, structure, priors, data, start, lambda theta: theta)


def _build(structure: Structure, inputs: dict[str, Tensor]) -> Tensor:
    classes, parts, thresholds = structure.classes, [], pt.zeros((structure.classes, 0))
    shares = class_shares(inputs["prior_shares"])
    for size, cells in structure.cells.items():
        shape = (classes, *cells.shape)
        if size == 1:
            logs = pt.zeros(shape)
        elif size == 2 and structure.link:
            thresholds = pm.Normal(
                "thresholds", inputs["prior_mean"], pt.sqrt(inputs["prior_variance"]), shape=shape[:2]
            )
            logs = _log_distribution(pt.stack([thresholds, -thresholds], axis=-1), structure.link)
        else:
            logs = pt.log(pm.Dirichlet(f"categories_{size}", inputs["prior_concentration"][:, cells], shape=shape))
            if size == 2:
                thresholds = logs[:, :, 0] - logs[:, :, 1]
        parts.append(logs.reshape((classes, cells.size)))
    order = np.argsort(np.concatenate([cells.ravel() for cells in structure.cells.values()]))
    log_probabilities = pt.concatenate(parts, axis=1)[:, order]
    add_mixture(shares, log_probabilities @ inputs["chosen"], inputs["counts"])
    return pt.concatenate([shares[:, None], pt.exp(log_probabilities), thresholds], axis=1)


def _log_distribution(values: Tensor, link: str) -> Tensor:
    return -pt.softplus(-values) if link == "logit" else pm.logcdf(pm.Normal.dist(), values)
