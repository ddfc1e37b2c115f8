"""Draws of the means and the covariance given each person's own curve, which no linear predictor notices.

They mix well where a person's data say much, and the Hamiltonian move does where they say little. Taking both
interweaves the two parametrisations (Yu and Meng 2011).
"""

import numpy as np

from enumix.mixture.allocation import class_size
from enumix.numerics.arrays import Array
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, total
from enumix.parts.outcomes.chain import (
    HELD,
    Chain,
    Prior,
    add_normal_gradient,
    add_products,
    clear_sums,
    load_members,
    set_precision,
    set_root,
)
from enumix.parts.outcomes.densities import Triple
from enumix.parts.outcomes.records import Form, Work
from enumix.parts.outcomes.rows import root_of
from enumix.priors.steps import draw_covariance, draw_normal, pooled_classes


@step
def _divided(root: tuple[Lanes, ...], vector: Lanes) -> Triple:
    """L^-1 vector."""
    first = vector[0] / root[0]
    second = (vector[1] - root[1] * first) / root[2]
    return first, second, (vector[2] - root[3] * first - root[4] * second) / root[5]


@step
def _draw_coefficients(
    form: Form,
    work: Work,
    prior: Prior,
    chain: Chain,
    absorbed: Array,
    movable: Array,
    members: Array,
    rng: np.random.Generator,
) -> None:
    """Set `chain.vectors[0]` to a change d of the coefficients, under which z would become z - L^-1 A d."""
    size, vector, pull, source = form.coefficients, as_lanes(work.score), chain.vectors[0], chain.source
    clear_sums(chain.sums, size + 1)
    for block in range(len(absorbed)):
        load_members(chain.at, members, block, as_lanes(work.at))
        root = root_of(form, as_lanes(work.at))
        for a in range(form.effects):
            for k in range(size):
                vector[k] = _divided(root, as_lanes(absorbed)[block, k])[a]
            vector[size] = as_lanes(chain.effects)[0, block, a]
            add_products(vector[: size + 1], members, block, chain.sums)
    set_precision(chain, prior.normal, size)
    for i in range(len(pull)):
        pull[i] = 0.0
    for g in range(len(source)):
        add_normal_gradient(prior.normal, chain, g, size, pull)
        for k in range(source.shape[1]):
            if k < size and movable[k]:
                pull[source[g, k]] += total(as_lanes(chain.sums)[g, size, k])
            else:
                chain.matrix[source[g, k], source[g, k]] = HELD
    draw_normal(rng, chain.matrix, pull, len(pull), chain.vectors[1])


@step
def _to_deviations(form: Form, work: Work, chain: Chain, absorbed: Array, change: Array, members: Array) -> None:
    """Replace each z by L z - A d, and sum their outer products."""
    at = as_lanes(work.at)
    clear_sums(chain.sums, form.effects)
    for block in range(len(absorbed)):
        load_members(chain.at, members, block, at)
        root, z = root_of(form, at), as_lanes(chain.effects)[0, block]
        z[2] = root[3] * z[0] + root[4] * z[1] + root[5] * z[2]
        z[1] = root[1] * z[0] + root[2] * z[1]
        z[0] *= root[0]
        load_members(change, members, block, at)
        for k in range(form.coefficients):
            for a in range(form.effects):
                z[a] -= as_lanes(absorbed)[block, k, a] * at[k]
        add_products(z[: form.effects], members, block, chain.sums)


@step
def _draw_covariances(form: Form, prior: Prior, chain: Chain, members: Array, rng: np.random.Generator) -> None:
    own, q, root, scatter = not chain.shared[form.coefficients], form.effects, chain.roots[0], chain.roots[1]
    for first in range(len(members) if own else 1):
        persons = 0.0
        for g in pooled_classes(own, first, len(members)):
            persons += class_size(members, g)
            for a in range(q):
                for b in range(a + 1):
                    scatter[a, b] = total(as_lanes(chain.sums)[g, a, b]) + (scatter[a, b] if g > first else 0.0)
        set_root(form, chain.at[first], root)
        draw_covariance(rng, prior.covariance, first, persons, scatter, q, root, chain.roots[2:])
        for g in pooled_classes(own, first, len(members)):
            for a in range(q):
                for b in range(a + 1):
                    chain.at[g, form.coefficients + a * (a + 1) // 2 + b] = root[a, b]


@subroutine
def move_centred(
    form: Form,
    work: Work,
    prior: Prior,
    chain: Chain,
    absorbed: Array,
    movable: Array,
    change: Array,
    members: Array,
    rng: np.random.Generator,
) -> None:
    """A coefficient is `movable` if its column is, for every person, their random terms times some A.

    `absorbed` (blocks, coefficients, 3) holds those A in lanes. `change` (classes, coordinates) is room.
    """
    _draw_coefficients(form, work, prior, chain, absorbed, movable, members, rng)
    for g in range(len(members)):
        for k in range(form.coefficients):
            change[g, k] = chain.vectors[0, chain.source[g, k]]
            chain.at[g, k] += change[g, k]
    _to_deviations(form, work, chain, absorbed, change, members)
    _draw_covariances(form, prior, chain, members, rng)
    for block in range(len(absorbed)):
        load_members(chain.at, members, block, as_lanes(work.at))
        z = as_lanes(chain.effects)[0, block]
        z[0], z[1], z[2] = _divided(root_of(form, as_lanes(work.at)), z)
