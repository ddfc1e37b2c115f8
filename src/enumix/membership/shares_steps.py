"""The compiled steps of constant shares. `mixture/records.py` says what each method is for."""

import math
from typing import NamedTuple

import numpy as np

from enumix.mixture.allocation import class_size
from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, as_lanes
from enumix.priors.dirichlet import LEAST, draw_dirichlet, mend_proportions, set_proportions, set_softmax


@step
def _set_log_shares(shares: Array, density: Array) -> None:
    for g in range(len(shares)):
        row, value = as_lanes(density[g]), double(math.log(max(shares[g], LEAST)))
        for block in range(len(row)):
            row[block] = value


@step
def _draw_shares(sampler: "SharesSampler", sizes: Array, rng: np.random.Generator) -> None:
    """Dirichlet(concentration + class sizes)."""
    for g in range(len(sampler.shares)):
        sampler.shapes[g] = sampler.concentration[g] + sizes[g]
    draw_dirichlet(rng, sampler.shapes, sampler.shares)


class SharesSampler(NamedTuple):
    shares: Array  # (classes,)
    concentration: Array
    shapes: Array

    @step
    def add_log_density(self, density: Array) -> None:
        _set_log_shares(self.shares, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        for g in range(len(members)):
            self.shapes[g] = class_size(members, g)
        _draw_shares(self, self.shapes, rng)

    @step
    def log_prior_of_size(self, size: float, label: int) -> float:
        """Of so many members under that label, with the shares integrated out: for the move over labels."""
        return math.lgamma(self.concentration[label] + size)

    @step
    def draw_given_sizes(self, sizes: Array, rng: np.random.Generator) -> None:
        _draw_shares(self, sizes, rng)


class SharesClimber(NamedTuple):
    shares: Array  # (classes,)
    safe: Array
    free: Array  # their logarithms, up to a constant
    score: Array

    @step
    def add_log_density(self, density: Array) -> None:
        _set_log_shares(self.shares, density)

    @step
    def place(self) -> None:
        set_softmax(self.free, self.shares)

    @step
    def add_score(self, members: Array) -> None:
        persons = 0.0
        for g in range(len(members)):
            self.score[g] = class_size(members, g)
            persons += self.score[g]
        for g in range(len(members)):
            self.score[g] -= persons * self.shares[g]

    @step
    def m_step(self, members: Array) -> None:
        for g in range(len(members)):
            self.shares[g] = class_size(members, g)
        set_proportions(self.shares, self.shares)

    @step
    def mend(self) -> None:
        mend_proportions(self.shares, self.safe)


class SharesScorer(NamedTuple):
    theta: Array  # (classes, 1) lanes
    logs: Array  # (classes,) lanes

    @step
    def prepare(self) -> None:
        for g in range(len(self.logs)):
            as_lanes(self.logs)[g] = log(maximum(as_lanes(self.theta)[g, 0], LEAST))

    @step
    def add_point_density(self, point: int, density: Lanes) -> None:
        for g in range(len(density)):
            density[g] = as_lanes(self.logs)[g]
