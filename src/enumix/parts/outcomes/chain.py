"""What a chain keeps between its steps, and the sums over persons and the priors that two of those steps need."""

import math
from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, single
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, total, where
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.records import Form
from enumix.priors.steps import CovarianceRecord, NormalRecord, log_covariance_prior, log_normal

HELD = 1e40  # on a precision's diagonal, it keeps a coordinate where it is


class Prior(NamedTuple):
    """In coordinates."""

    normal: NormalRecord  # over all of them, flat in the root and spreads. Class 0 alone has it for shared ones
    covariance: CovarianceRecord
    spread: Array  # (classes, 2) of an inverse gamma, a gamma or a beta distribution
    stiffness: Array  # (classes, coordinates) about the curvature of those last two


class Chain(NamedTuple):
    """A *position* is all classes' coordinates in one vector, with those that classes share once."""

    at: Array  # (classes, coordinates)
    shared: Array  # (coordinates,) bool
    source: Array  # (classes, coordinates) each one's place in a position
    effects: Array  # (classes, blocks, 3) float32 lanes: z in each class. After allocation, class 0 has everyone's
    sums: Array  # (classes, coordinates + 1, coordinates + 1) lanes
    matrix: Array  # (position, position)
    vectors: Array  # (3, position)
    roots: Array  # (4, 3, 3): a root, a scatter, and room for the priors' steps


@step
def load_members(at: Array, members: Array, block: int, out: Lanes) -> None:
    """Give each person in the block their own class's coordinates."""
    for k in range(at.shape[1]):
        out[k] = single(at[0, k])
    for g in range(1, len(at)):
        inside = single(as_lanes(members[g])[block]) > 0.5
        for k in range(at.shape[1]):
            out[k] = where(inside, single(at[g, k]), out[k])


@subroutine
def clear_sums(sums: Array, size: int) -> None:
    for g in range(len(sums)):
        for i in range(size):
            for j in range(i + 1):
                as_lanes(sums)[g, i, j] = 0.0


@subroutine
def add_products(vector: Lanes, members: Array, block: int, sums: Array) -> None:
    """Add each person's vector vector' to the lower triangle of their class's sums."""
    for g in range(len(sums)):
        inside = as_lanes(members[g])[block]
        for i in range(len(vector)):
            own = inside * double(vector[i])
            for j in range(i + 1):
                as_lanes(sums)[g, i, j] += own * double(vector[j])


@subroutine
def set_precision(chain: Chain, normal: NormalRecord, size: int) -> None:
    """Set `chain.matrix` to the sums and the normal prior's precision, in the first `size` coordinates."""
    matrix, source = chain.matrix, chain.source
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            matrix[i, j] = 0.0
    for g in range(len(source)):
        for i in range(size):
            for j in range(i + 1):
                entry = total(as_lanes(chain.sums)[g, i, j]) + normal.precision[g, i, j]
                matrix[max(source[g, i], source[g, j]), min(source[g, i], source[g, j])] += entry


@step
def add_normal_gradient(normal: NormalRecord, chain: Chain, g: int, size: int, gradient: Array) -> None:
    for i in range(size):
        for j in range(size):
            gradient[chain.source[g, i]] -= normal.precision[g, i, j] * (chain.at[g, j] - normal.mean[g, j])


@step
def set_root(form: Form, at: Array, root: Array) -> None:
    for a in range(form.effects):
        for b in range(form.effects):
            root[a, b] = at[form.coefficients + a * (a + 1) // 2 + b] if b <= a else 0.0


@subroutine
def log_root_prior(form: Form, prior: CovarianceRecord, label: int, at: Array, roots: Array) -> float:
    """The covariance's prior, as a density of its root."""
    root, jacobian = roots[0], 1.0
    set_root(form, at, root)
    for a in range(form.effects):
        if not root[a, a] > 0.0:
            return -math.inf
        for _ in range(form.effects - a):
            jacobian *= root[a, a]
    return log_covariance_prior(prior, label, root, form.effects, roots[2:]) + math.log(jacobian)


@step
def log_spread_prior(kind: int, prior: Array, value: float) -> tuple[float, float]:
    """As a density of the spread's coordinate, and its derivative."""
    first, second = prior[0], prior[1]
    if kind == r.ZERO_INFLATED:
        odds = math.exp(value)
        return first * value - (first + second) * math.log(1.0 + odds), first - (first + second) * odds / (1.0 + odds)
    sign = 1.0 if kind == r.NEGATIVE_BINOMIAL else -1.0
    tail = second * math.exp(sign * value)
    return sign * first * value - tail, sign * (first - tail)


@step
def log_class_prior(form: Form, prior: Prior, chain: Chain, g: int, label: int) -> float:
    """Of class g's coordinates under that label's prior."""
    at = chain.at[g]
    result = log_normal(prior.normal, label, at, len(at))
    result += log_root_prior(form, prior.covariance, label, at, chain.roots)
    for k in range(form.first_spread, form.first_shape):
        result += log_spread_prior(form.kind, prior.spread[label], at[k])[0]
    return result
