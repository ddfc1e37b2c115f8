"""Categorical items in PyMC. It shares no density with the Gibbs engine."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from enumix.mixture.graphs import Graph, Tensor, simplex_position
from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items, margin
from enumix.parts.categorical.patterns import Patterns
from enumix.parts.categorical.prior import ItemPrior


class Structure(NamedTuple):
    classes: int
    items: Items
    link: str | None  # None where binary items have Dirichlet priors, like the rest
    partial: int  # how many partial answers there are

    @property
    def by_size(self) -> dict[int, Array]:
        """For each number of categories, the columns (joint items, categories) of those that have so many."""
        each = [np.r_[joint.columns] for joint in self.items.joint]
        return {size: np.array([own for own in each if len(own) == size]) for size in sorted(set(map(len, each)))}


def graph(items: Items, prior: ItemPrior, patterns: Patterns) -> Graph:
    columns, link = len(items.parameters), prior.link if prior.on_thresholds else None
    structure = Structure(len(prior.mean), items, link, patterns.missing - columns)
    priors = {"item_counts": prior.counts(items), "threshold_mean": prior.mean, "threshold_variance": prior.variance}
    chosen, agreeing = np.zeros((patterns.missing + 1, len(patterns.answers))), np.zeros((columns, structure.partial))
    np.put_along_axis(chosen, patterns.answers.T, 1.0, axis=0)
    agreeing[patterns.partial[:, 1], patterns.partial[:, 0] - columns] = 1.0
    used = np.r_[*(own.ravel() for own in structure.by_size.values()), columns : patterns.missing]

    def start(theta: Array) -> dict[str, Array]:
        position = {f"categories_{size}": simplex_position(theta[:, own]) for size, own in structure.by_size.items()}
        return position | {"thresholds": items.thresholds(theta)}

    return Graph(_build, structure, priors, {"chosen": chosen[used], "agreeing": agreeing}, start, lambda theta: theta)


def _build(structure: Structure, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    (classes, items, link, partial), blocks, thresholds = structure, [], None
    for size, own in structure.by_size.items():
        shape = (classes, *own.shape)
        if size == 1:
            logs = pt.zeros(shape)
        elif size == 2 and link:
            spread = pt.sqrt(inputs["threshold_variance"])
            thresholds = pm.Normal("thresholds", inputs["threshold_mean"], spread, shape=shape[:2])
            logs = _log_distribution(pt.stack([thresholds, -thresholds], axis=-1), link)
        else:
            logs = pt.log(pm.Dirichlet(f"categories_{size}", inputs["item_counts"][:, own], shape=shape))
        blocks.append(logs.reshape((classes, own.size)))
    logs = pt.concatenate(blocks, axis=1)
    columns = np.concatenate([own.ravel() for own in structure.by_size.values()])
    theta = pt.zeros((classes, len(items.parameters)))[:, columns].set(pt.exp(logs))
    if partial:
        logs = pt.concatenate([logs, pt.log(theta @ inputs["agreeing"])], axis=1)
    return _completed(items, theta, thresholds), logs @ inputs["chosen"]


def _completed(items: Items, theta: Tensor, thresholds: Tensor | None) -> Tensor:
    """As `Items.complete`."""
    associations = []
    for joint in items.sets:
        table = theta[:, joint.columns]
        for axis, item in enumerate(joint.members):
            theta = theta[:, items.own_cells(item)].set(margin(table, joint.shape, axis))
        for one, other in combinations(range(len(joint.shape)), 2):
            both, sizes = margin(table, joint.shape, one, other), (joint.shape[one], joint.shape[other])
            expected = both.sum(axis=2, keepdims=True) * both.sum(axis=1, keepdims=True)
            size = pt.sqrt(((both - expected) ** 2 / expected).sum(axis=(1, 2)) / max(min(sizes) - 1, 1))
            associations.append(size * pt.sign((both - expected)[:, 0, 0]) if sizes == (2, 2) else size)
    if associations:
        theta = theta[:, -len(associations) :].set(pt.stack(associations, axis=1))
    lower = items.bounds[items.binary]
    thresholds = pt.log(theta[:, lower] / theta[:, lower + 1]) if thresholds is None else thresholds
    return theta[:, items.cells : items.cells + len(lower)].set(thresholds) if len(lower) else theta


def _log_distribution(values: Tensor, link: str) -> Tensor:
    return -pt.softplus(-values) if link == "logit" else pm.logcdf(pm.Normal.dist(), values)
