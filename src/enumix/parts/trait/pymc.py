"""Items with a trait in PyMC. It integrates on a fixed grid, and shares no density with the Gibbs engine."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from enumix.errors import InputError
from enumix.mixture.graphs import Graph, Tensor
from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items
from enumix.parts.trait import graded
from enumix.parts.trait.prior import TraitPrior

MAX_ITEMS = 30  # the grid is fine enough for so many, at loadings of up to 2.5
NODES, WEIGHTS = graded.quadrature(0.15, 5.5)


def _by_number(items: Items) -> dict[int, Array]:
    """For each number of thresholds, the places (items, thresholds) of those of the items that have so many."""
    numbers = items.sizes - 1
    first = np.cumsum(numbers) - numbers
    return {number: first[numbers == number, None] + np.arange(number) for number in sorted(set(numbers.tolist()))}


def graph(items: Items, prior: TraitPrior, answers: Array, direction: Array) -> Graph:
    if len(items.names) > MAX_ITEMS:
        raise InputError(f"the PyMC engine fits a trait to at most {MAX_ITEMS} items: use `engine: gibbs`")

    def start(theta: Array) -> dict[str, Array]:
        position = {"loadings": theta[0, -len(items.names) :]}
        for number, places in _by_number(items).items():
            own = theta[:, items.cells + places]
            position[f"thresholds_{number}"] = np.concatenate([own[..., :1], np.log(np.diff(own) + 1e-9)], axis=-1)
        return position

    priors = prior._asdict() | {"direction": direction * (not prior.loading_mean.any())}
    chosen = (answers.repeat(items.sizes, axis=1) == items.category).T.astype(float, order="C")
    return Graph(_build, (len(prior.threshold_mean), items), priors, {"chosen": chosen}, start, lambda theta: theta)


def _build(structure: tuple[int, Items], inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    (classes, items), blocks = structure, []
    owners, below, by_number = graded.owners(items), graded.cells_below(items), _by_number(items)
    for number, places in by_number.items():
        mean, variance = (inputs[name][:, owners[places]] for name in ("threshold_mean", "threshold_variance"))
        order = {"transform": pm.distributions.transforms.ordered} if number > 1 else {}
        own = pm.Normal(f"thresholds_{number}", mean, pt.sqrt(variance), shape=(classes, *places.shape), **order)
        blocks.append(own.reshape((classes, places.size)))
    thresholds = pt.concatenate(blocks, axis=1)[:, np.argsort(np.hstack([each.ravel() for each in by_number.values()]))]
    spread = pt.sqrt(inputs["loading_variance"][0])
    loadings = pm.Normal("loadings", inputs["loading_mean"][0], spread, shape=len(items.names))

    at_most = pt.sigmoid(thresholds[:, None, :] - NODES[:, None] * loadings[owners]).reshape((-1, len(owners)))
    differences = np.eye(items.cells)[below] - np.eye(items.cells)[below + 1]
    cells = pt.maximum(at_most @ differences + ~np.isin(np.arange(items.cells), below), 1e-300)
    by_node = (pt.log(cells) @ inputs["chosen"]).reshape((classes, len(NODES), -1)) + np.log(WEIGHTS)[:, None]

    averaged = (cells.reshape((classes, len(NODES), items.cells)) * WEIGHTS[:, None]).sum(axis=1)
    oriented = pt.switch((loadings * inputs["direction"]).sum() < 0, -loadings, loadings)
    theta = pt.concatenate([averaged, thresholds, pt.ones((classes, 1)) * oriented], axis=1)
    return theta, pt.logsumexp(by_node, axis=1)
