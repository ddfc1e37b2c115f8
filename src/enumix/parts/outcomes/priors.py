"""The priors of thresholds, bends, the dispersion and the chance of an excess zero, and all priors in coordinates."""

from typing import Any, NamedTuple

import numpy as np

from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.priors import GrowthPrior
from enumix.parts.growth.spec import PriorKeys
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.chain import Prior
from enumix.parts.outcomes.measures import Measure
from enumix.parts.outcomes.records import Form
from enumix.parts.transformation import BEND_VARIANCE
from enumix.priors import blocks
from enumix.priors.covariance import InverseWishart
from enumix.priors.normal import Normal
from enumix.priors.steps import NormalRecord, covariance_record

DEFAULTS = {
    "thresholds": blocks.Normal(variance=2.25),
    "transform": blocks.Normal(variance=BEND_VARIANCE),
    "dispersion": blocks.Gamma(shape=1, rate=0.5),
    "zero_probability": blocks.Beta(a=1, b=3),
}
SHAPE_KEYS = {r.THRESHOLDS: "thresholds", r.BENDS: "transform"}
SPREAD_KEYS = {r.NEGATIVE_BINOMIAL: "dispersion", r.ZERO_INFLATED: "zero_probability"}


class OwnPrior(NamedTuple):
    shape: Normal  # for one class, since all share it
    spread: Array  # (2,) the gamma's or the beta's numbers, where the spread is no residual variance
    block: dict[str, Any]


def own_prior(asked: PriorKeys, measure: Measure) -> OwnPrior:
    shape, spread, block = Normal.centred(1, 0, 1.0), np.ones(2), {}
    if measure.shapes:
        key = SHAPE_KEYS[measure.edges]
        stated: Any = getattr(asked, key) or DEFAULTS[key]
        if isinstance(stated.mean, list) and any(isinstance(row, list) for row in stated.mean):
            raise InputError(f"priors.{key}: the classes share it, so give one number or one list")
        shape, block[key] = Normal.stated(stated, 1, measure.shapes, key), stated.model_dump(exclude_none=True)
    if measure.kind in SPREAD_KEYS:
        key = SPREAD_KEYS[measure.kind]
        block[key] = (getattr(asked, key) or DEFAULTS[key]).model_dump()
        spread = np.array(list(block[key].values()), float)
    return OwnPrior(shape, spread, block)


def in_coordinates(growth: GrowthPrior, own: OwnPrior, layout: Layout, form: Form) -> Prior:
    classes, size = len(growth.means.mean), form.first_shape + form.shapes
    mean, precision, stiffness = np.zeros((classes, size)), np.zeros((classes, size, size)), np.zeros((classes, size))
    for normal, at, holders in (
        (growth.means, layout.means, classes),
        (growth.effects, layout.effects, classes if layout.own_effects else 1),
        (own.shape, slice(form.first_shape, size), 1),
    ):
        mean[:, at], precision[:holders, at, at] = normal.mean, normal.precision[:holders]
    spread = np.column_stack(growth.variance) if layout.variances else np.tile(own.spread, (classes, 1))
    stiffness[:, form.first_spread : form.first_shape] = np.abs(spread[:, :1]) + 0.5
    covariance = growth.covariance
    if layout.q and covariance.root.any():
        inverse = (np.linalg.inv(covariance.root) ** 2).sum(axis=1)
        strength = covariance.df[:, None] ** 2 if isinstance(covariance, InverseWishart) else 1.0
        stiffness[:, form.coefficients : form.first_spread] = (strength * inverse)[:, np.tril_indices(layout.q)[0]]
    return Prior(NormalRecord(mean, precision), covariance_record(covariance), spread, stiffness)
