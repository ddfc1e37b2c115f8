"""A sweep for any of these outcomes.

Between sweeps a person's random effects are kept as the u of their normal approximation, z = mode + U u. Every class
has its own mode and U, so given u a person can change class almost as freely as if the effects were integrated out.
Given the classes, a sweep moves all parameters, then the means and covariance in centred form, and then u.
"""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, single
from enumix.numerics.jit import jit, step
from enumix.numerics.lanes import as_lanes, lane, where
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.centred import move_centred
from enumix.parts.outcomes.chain import Chain, Prior, load_members, log_class_prior
from enumix.parts.outcomes.coordinates import to_coordinates, to_theta
from enumix.parts.outcomes.densities import log_density
from enumix.parts.outcomes.effects import draw_approximately, move_effects
from enumix.parts.outcomes.hamiltonian import Tuning, move_parameters
from enumix.parts.outcomes.integration import approximate, effects_at, half_square, standardised, volume
from enumix.parts.outcomes.records import Blocks, Form, Work
from enumix.parts.outcomes.rows import WITHOUT_SCORE, set_class, set_edges, set_shape

PROPOSALS = (0, 1, 2, 5)  # for a person's effects in a sweep, by tier


class OutcomeSampler(NamedTuple):
    form: Form
    blocks: Blocks
    work: Work
    prior: Prior
    chain: Chain
    tuning: Tuning
    theta: Array
    row: Array  # (columns,) lanes: room for one class of `theta`
    standard: Array  # (blocks, 3) float32 lanes: u
    begun: Array  # (1,) bool: whether `chain` holds this state. If so, one class needs no densities
    absorbed: Array  # see `move_centred`
    movable: Array

    @step
    def add_log_density(self, density: Array) -> None:
        form, blocks, work, at = self.form, self.blocks, self.work, self.chain.at
        if self.begun[0] and len(at) == 1:
            return
        for g in range(len(at)):
            for column in range(self.theta.shape[1]):
                as_lanes(self.row)[column] = double(self.theta[g, column])
            to_coordinates(form, as_lanes(self.row), as_lanes(work.at))
            for k in range(at.shape[1]):
                at[g, k] = lane(as_lanes(work.at)[k], 0)
        found = as_lanes(work.approximation)
        set_shape(form, work)
        for block in range(len(blocks.tier)):
            first, last, u = blocks.first_row[block], blocks.first_row[block + 1], as_lanes(self.standard)[block]
            values, rows = blocks.values[first:last], as_lanes(work.rows)[: last - first]
            set_edges(form, values, work, WITHOUT_SCORE)
            for g in range(len(at)):
                for k in range(form.first_shape):
                    as_lanes(work.at)[k] = single(at[g, k])
                constant = set_class(form, values, blocks.design[first:last], work)
                approximate(form, rows, blocks.tier[block], found)
                z, kept = effects_at(found, (u[0], u[1], u[2])), as_lanes(self.chain.effects)[g, block]
                kept[0], kept[1], kept[2] = z
                value = constant + double(log_density(form.kind, rows, z) - half_square(z) + log(volume(found)))
                as_lanes(density[g])[block] += where(value > -1e300, value, -1e300)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        form, chain, effects = self.form, self.chain, as_lanes(self.chain.effects)
        for g in range(1, len(members)):
            for block in range(effects.shape[1]):
                inside = as_lanes(members[g])[block] > 0.5
                for k in range(form.effects):
                    effects[0, block, k] = where(inside, effects[g, block, k], effects[0, block, k])
        move_parameters(form, self.blocks, self.work, self.prior, chain, self.tuning, members, rng)
        if form.effects:
            room = self.tuning.before
            move_centred(form, self.work, self.prior, chain, self.absorbed, self.movable, room, members, rng)
            _renew_effects(form, self.blocks, self.work, chain, self.standard, members, stream)
        self.begun[0] = True
        for g in range(len(members)):
            to_theta(form, chain.at[g], self.theta[g])

    @step
    def log_prior(self, g: int, label: int) -> float:
        return log_class_prior(self.form, self.prior, self.chain, g, label)


@step
def _renew_effects(
    form: Form, blocks: Blocks, work: Work, chain: Chain, standard: Array, members: Array, stream: Array | None
) -> None:
    """Set u from z, and with a `stream` move both."""
    found = as_lanes(work.approximation)
    for block in range(len(blocks.tier)):
        first, last, tier = blocks.first_row[block], blocks.first_row[block + 1], blocks.tier[block]
        values, rows = blocks.values[first:last], as_lanes(work.rows)[: last - first]
        load_members(chain.at, members, block, as_lanes(work.at))
        if block == 0:
            set_shape(form, work)
        set_edges(form, values, work, WITHOUT_SCORE)
        set_class(form, values, blocks.design[first:last], work)
        approximate(form, rows, tier, found)
        u, z = as_lanes(standard)[block], as_lanes(chain.effects)[0, block]
        u[0], u[1], u[2] = standardised(found, (z[0], z[1], z[2]))
        if stream is not None:
            if tier == r.GAUSSIAN:
                draw_approximately(form, u, stream)
            else:
                move_effects(form, rows, found, u, PROPOSALS[tier], stream)
            z[0], z[1], z[2] = effects_at(found, (u[0], u[1], u[2]))


@jit
def standardise_effects(form: Form, blocks: Blocks, work: Work, chain: Chain, standard: Array, members: Array) -> None:
    """For a chain that begins at a simulation's own classes and effects."""
    _renew_effects(form, blocks, work, chain, standard, members, None)
