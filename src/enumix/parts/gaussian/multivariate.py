"""The multivariate normal's density and moments, with missing values integrated out.

A missing value is first set to 0, so that everyone is handled sixteen at a time. Each incomplete person is then put
right alone. With precision P, residuals r and missing entries m, those entries are normal with the mean
-P_mm^-1 (P r)_m and the precision P_mm, and the observed values' density is the whole one divided by theirs.
"""

import math
from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import Lanes, as_lanes, total, where
from enumix.numerics.matrices import cholesky, row_product, solve
from enumix.parts.gaussian.draws import invert_root
from enumix.parts.gaussian.scoring import Derivatives, Scores

NEGLIGIBLE = 1e-12  # of a person in a class


class Factors(NamedTuple):
    """What follows from `theta`, in scalars or in lanes. Where classes share a matrix, it stands at the first class."""

    cells: Array  # (indicators, indicators) the column of `theta` that holds each covariance
    pooled: int  # how many classes have one matrix: all, or 1
    whiteners: Array  # (classes, indicators, indicators) the upper-triangular U with U U' the precision
    precisions: Array  # likewise
    centres: Array  # (classes, indicators + 1) U' times the means, and then det U


class Gaps(NamedTuple):
    """One person's missing values, in scalars or in lanes."""

    which: Array  # (indicators + 1,) their indicators
    root: Array  # (indicators, indicators) of their precision
    vectors: Array  # (5, indicators) the values, 0 in the gaps; -(P r)_m; the gaps' values; their noise; U' values


class Moments(NamedTuple):
    """Of the values about 0, with the missing ones filled in."""

    sizes: Array  # (classes,)
    sums: Array  # (classes, indicators)
    products: Array  # (classes, indicators, indicators) over the classes that share a matrix, at the first of them
    lanes: Array  # (indicators + 1, indicators) lanes: room for the products, and for sixteen persons' values


@step
def factorise(theta: Lanes, cells: Array, pooled: int, whiteners: Lanes, precisions: Lanes, centres: Lanes) -> None:
    size = len(cells)
    for g in range(len(theta)):
        whitener, precision = whiteners[g - g % pooled], precisions[g - g % pooled]
        if g % pooled == 0:
            for i in range(size):
                for j in range(i + 1):
                    precision[i, j] = theta[g, cells[i, j]]
            cholesky(precision, size, precision)
            invert_root(precision, whitener)
            for i in range(size):
                for j in range(i + 1):
                    precision[i, j] = precision[j, i] = row_product(whitener, i, whitener, j, size)
        centres[g, size] = 1.0
        for j in range(size):
            centres[g, j] = _whitened(whitener, theta[g], j)
            centres[g, size] *= whitener[j, j]


@step
def _whitened(whitener: Lanes, values: Lanes, j: int) -> Lanes:
    result = values[0] * whitener[0, j]
    for k in range(1, j + 1):
        result += values[k] * whitener[k, j]
    return result


@step
def whiten(whitener: Lanes, values: Lanes, result: Lanes) -> None:
    for j in range(len(whitener)):
        result[j] = _whitened(whitener, values, j)


@step
def squared_distance(whitened: Lanes, centre: Lanes) -> Lanes:
    result = double(0.0)
    for j in range(len(centre) - 1):
        result += (whitened[j] - centre[j]) * (whitened[j] - centre[j])
    return result


@step
def find_gaps(values: Array, place: int, which: Array) -> int:
    count = 0
    for j in range(len(values)):
        which[count] = j
        count += math.isnan(values[j, place])
    return count


@step
def fill_gaps(mean: Lanes, precision: Lanes, which: Array, root: Lanes, vectors: Lanes) -> tuple[Lanes, Lanes]:
    """Set the values of one or more gaps. Without noise, the log density gains the first result less log(second)."""
    person, linear, filled, count = vectors[0], vectors[1], vectors[2], len(which)
    for a in range(count):
        row = precision[which[a]]
        entry = row[0] * (mean[0] - person[0])
        for k in range(1, len(row)):
            entry += row[k] * (mean[k] - person[k])
        linear[a] = filled[a] = entry
        for b in range(a + 1):
            root[a, b] = row[which[b]]
    cholesky(root, count, root)
    solve(root, filled, vectors[3], count)
    gain, determinant = linear[0] * filled[0], root[0, 0]
    for a in range(1, count):
        gain, determinant = gain + linear[a] * filled[a], determinant * root[a, a]
    return 0.5 * gain, determinant


@step
def load_person(values: Array, place: int, gaps: Gaps) -> int:
    for j in range(len(values)):
        gaps.vectors[0, j], gaps.vectors[3, j] = 0.0 if math.isnan(values[j, place]) else values[j, place], 0.0
    return find_gaps(values, place, gaps.which)


@subroutine
def fill_own_gaps(theta: Array, factors: Factors, g: int, gaps: Gaps, count: int) -> float:
    """For the loaded person in class g. Returns the gain in log density."""
    precision = factors.precisions[g - g % factors.pooled]
    gain, determinant = fill_gaps(theta[g], precision, gaps.which[:count], gaps.root, gaps.vectors)
    return gain - math.log(determinant)


@step
def load_block(values: Array, block: int, result: Lanes) -> None:
    for j in range(len(values)):
        value = as_lanes(values[j])[block]
        result[j] = where(value == value, value, 0.0)


@subroutine
def refresh(theta: Array, factors: Factors) -> None:
    factorise(theta, factors.cells, factors.pooled, factors.whiteners, factors.precisions, factors.centres)


@subroutine
def add_log_density(scores: Scores, theta: Array, factors: Factors, gaps: Gaps, room: Array, density: Array) -> None:
    """`room` is `Moments.lanes`."""
    refresh(theta, factors)
    values, whitened, size = as_lanes(room)[0], as_lanes(room)[1], len(scores.values)
    for first in range(0, len(density), factors.pooled):
        log_determinant = math.log(factors.centres[first, size])
        for block in range(len(as_lanes(scores.constants))):
            load_block(scores.values, block, values)
            whiten(factors.whiteners[first], values, whitened)
            constant = as_lanes(scores.constants)[block] + log_determinant
            for g in range(first, first + factors.pooled):
                as_lanes(density[g])[block] += constant - 0.5 * squared_distance(whitened, factors.centres[g])
    for place in scores.incomplete:
        count = load_person(scores.values, place, gaps)
        for g in range(len(density)):
            density[g, place] += fill_own_gaps(theta, factors, g, gaps, count)


@subroutine
def set_moments(scores: Scores, members: Array, pooled: int, moments: Moments) -> None:
    """With 0 in the gaps."""
    size, lanes = len(scores.values), as_lanes(moments.lanes)
    values = lanes[size]
    for g in range(len(members)):
        weights, number = as_lanes(members[g]), double(0.0)
        for block in range(len(weights)):
            number += weights[block]
        moments.sizes[g] = total(number)
        for j in range(size):
            column, own = as_lanes(scores.values[j]), double(0.0)
            for block in range(len(weights)):
                own += where(column[block] == column[block], weights[block] * column[block], 0.0)
            moments.sums[g, j] = total(own)
    for first in range(0, len(members), pooled):
        for i in range(size):
            for j in range(i + 1):
                lanes[i, j] = 0.0
        for block in range(len(as_lanes(scores.constants))):
            weight = double(0.0)
            for g in range(first, first + pooled):
                weight += as_lanes(members[g])[block]
            load_block(scores.values, block, values)
            for i in range(size):
                weighted, row = weight * values[i], lanes[i]
                for j in range(i + 1):
                    row[j] += weighted * values[j]
        for i in range(size):
            for j in range(i + 1):
                moments.products[first, i, j] = moments.products[first, j, i] = total(lanes[i, j])


@step
def _add_filled(gaps: Gaps, count: int, weight: float, sums: Array, products: Array) -> None:
    person, filled = gaps.vectors[0], gaps.vectors[2]
    for a in range(count):
        i, weighted = gaps.which[a], weight * filled[a]
        sums[i] += weighted
        for k in range(len(sums)):
            products[i, k] += weighted * person[k]
            products[k, i] += weighted * person[k]
        for b in range(count):
            products[i, gaps.which[b]] += weighted * filled[b]


@step
def add_expected_gaps(scores: Scores, theta: Array, factors: Factors, gaps: Gaps, members: Array, to: Moments) -> None:
    """EM's expectation: the gaps' conditional means, and their covariance P_mm^-1, a column at a time."""
    for place in scores.incomplete:
        count, column = load_person(scores.values, place, gaps), gaps.vectors[1]
        for g in range(len(members)):
            weight, products = members[g, place], to.products[g - g % factors.pooled]
            if weight > NEGLIGIBLE:
                fill_own_gaps(theta, factors, g, gaps, count)
                _add_filled(gaps, count, weight, to.sums[g], products)
                for a in range(count):
                    for b in range(count):
                        column[b] = weight * (a == b)
                    solve(gaps.root, column, gaps.vectors[3], count)
                    for b in range(count):
                        products[gaps.which[a], gaps.which[b]] += column[b]


@step
def add_drawn_gaps(
    scores: Scores, theta: Array, factors: Factors, gaps: Gaps, members: Array, to: Moments, rng: np.random.Generator
) -> None:
    """A draw of the missing values, given the class."""
    for place in scores.incomplete:
        count = load_person(scores.values, place, gaps)
        for a in range(count):
            gaps.vectors[3, a] = rng.standard_normal()
        for g in range(len(members)):
            if members[g, place]:
                fill_own_gaps(theta, factors, g, gaps, count)
                _add_filled(gaps, count, 1.0, to.sums[g], to.products[g - g % factors.pooled])


@step
def centre_products(theta: Array, first: int, pooled: int, moments: Moments) -> float:
    """Turn the products of the classes that share a matrix into those about their means. Returns their size."""
    persons, products = 0.0, moments.products[first]
    for g in range(first, first + pooled):
        mean, sums, size = theta[g], moments.sums[g], moments.sizes[g]
        persons += size
        for i in range(len(products)):
            for j in range(len(products)):
                products[i, j] += size * mean[i] * mean[j] - sums[i] * mean[j] - mean[i] * sums[j]
    return persons


@subroutine
def set_derivatives(
    scores: Scores, theta: Array, factors: Factors, members: Array, room: Array, to: Derivatives
) -> None:
    """With 0 in the gaps. `room` is `Moments.lanes`."""
    values, size = as_lanes(room)[0], len(scores.values)
    for g in range(len(members)):
        weights, precision = as_lanes(members[g]), factors.precisions[g - g % factors.pooled]
        for i in range(size):
            for j in range(size):
                to.precisions[g, i, j] = precision[i, j]
        for block in range(len(weights)):
            load_block(scores.values, block, values)
            for j in range(size):
                values[j] = weights[block] * (theta[g, j] - values[j])
            for i in range(size):
                derivative = as_lanes(to.first[i])[block] if g else double(0.0)
                for j in range(size):
                    derivative += precision[i, j] * values[j]
                as_lanes(to.first[i])[block] = derivative


@step
def add_gap_derivatives(
    scores: Scores,
    theta: Array,
    factors: Factors,
    gaps: Gaps,
    members: Array,
    to: Derivatives,
    rng: np.random.Generator | None,
) -> None:
    """Put the missing values into the derivatives: their conditional means or, with `rng`, a draw."""
    for place in scores.incomplete:
        count = load_person(scores.values, place, gaps)
        if rng is not None:
            for a in range(count):
                gaps.vectors[3, a] = rng.standard_normal()
        for g in range(len(members)):
            if members[g, place] > NEGLIGIBLE:
                fill_own_gaps(theta, factors, g, gaps, count)
                for a in range(count):
                    for j in range(len(to.first)):
                        to.first[j, place] -= (
                            members[g, place] * to.precisions[g, gaps.which[a], j] * gaps.vectors[2, a]
                        )
