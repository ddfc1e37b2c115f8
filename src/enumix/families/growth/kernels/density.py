"""One class's normal density with the random effects integrated out, and those effects' conditional distribution.

A person has y = X (means + v) + e, with v ~ N(0, root root') on the first q terms and e ~ N(0, W^-1 / precision). Only
the Gram matrix X'WX and the features of `persons.py` enter. Everything is in lanes: sixteen persons at one `theta` in
the sampler, sixteen draws for one person in the likelihoods. `row` is a class's row of `theta`.
"""

import math

from enumix.families.growth.layout import MAX_TERMS, Layout
from enumix.numerics.functions import double, log
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, scratch
from enumix.numerics.matrices import cholesky, divide_right, row_product

LOG_2PI = math.log(2 * math.pi)
COUNT, SQUARE, CROSS = range(3)  # where the features 1, y'Wy and X'Wy begin
MAX_FEATURES = CROSS + MAX_TERMS + MAX_TERMS * (MAX_TERMS + 1) // 2


@step
def is_usual(layout: Layout) -> bool:
    """Whether this is the usual model: two terms, both random."""
    return layout.p == 2 and layout.q == 2


@step
def as_usual(layout: Layout) -> Layout:
    """The same layout with constant sizes. Code that is handed it compiles to a copy with its small loops unrolled."""
    return Layout(2, 2, layout.slots, layout.residuals, layout.own_covariance, layout.own_variance, layout.free_df)


@step
def covariance_column(layout: Layout, i: int, j: int) -> int:
    return 1 + layout.p + i * layout.q + j


@step
def variance_column(layout: Layout, slot: int) -> int:
    """The column after the last slot is `df`."""
    return 1 + layout.p + layout.q * layout.q + slot


@step
def product_feature(layout: Layout, i: int, j: int) -> int:
    """Where h_i h_j stands, for j <= i."""
    return CROSS + layout.p + ((i * (i + 1)) >> 1) + j


@step
def feature_count(layout: Layout) -> int:
    return product_feature(layout, layout.q, 0)


@step
def covariance_root(row: Lanes, layout: Layout, root: Lanes) -> None:
    """The upper-triangular root, under which the first standardised effect moves the first term alone."""
    last = layout.q - 1
    flipped = scratch(row[0], (MAX_TERMS, MAX_TERMS))
    for i in range(layout.q):
        for j in range(i + 1):
            flipped[i, j] = row[covariance_column(layout, last - i, last - j)]
    cholesky(flipped, layout.q, flipped)
    for i in range(layout.q):
        for j in range(layout.q):
            root[i, j] = flipped[last - i, last - j]


@step
def clear_moments(layout: Layout, gram: Lanes, features: Lanes) -> None:
    features[SQUARE] = 0.0
    for i in range(layout.p):
        features[CROSS + i] = 0.0
        for j in range(layout.p):
            gram[i, j] = 0.0


@step
def add_observation(terms: Lanes, outcome: Lanes, weight: Lanes, layout: Layout, gram: Lanes, features: Lanes) -> None:
    features[SQUARE] += weight * outcome * outcome
    for i in range(layout.p):
        weighted = weight * terms[i]
        features[CROSS + i] += weighted * outcome
        for j in range(layout.p):
            gram[i, j] += weighted * terms[j]


@step
def finish_moments(layout: Layout, features: Lanes) -> None:
    for i in range(layout.q):
        for j in range(i + 1):
            features[product_feature(layout, i, j)] = features[CROSS + i] * features[CROSS + j]


@step
def factor_effects(gram: Lanes, root: Lanes, precision: Lanes, q: int, spread: Lanes) -> Lanes:
    """Set `spread` so that Var(v | y) = spread spread'. Returns det(I + precision root' gram root).

    The covariance is never inverted, so it may be singular.
    """
    inner = scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    loaded = scratch(double(0.0), MAX_TERMS)
    for i in range(q):
        for k in range(q):
            entry = gram[k, 0] * root[0, i]
            for m in range(1, i + 1):
                entry += gram[k, m] * root[m, i]
            loaded[k] = entry * precision
            spread[k, i] = root[k, i]
        for j in range(i + 1):
            entry = double(1.0 if i == j else 0.0)
            for k in range(j + 1):
                entry += loaded[k] * root[k, j]
            inner[i, j] = entry
    cholesky(inner, q, inner)
    divide_right(spread, inner, q, q)
    determinant = double(1.0)
    for i in range(q):
        determinant *= inner[i, i]
    return determinant * determinant


@step
def density_coefficients(
    gram: Lanes, row: Lanes, root: Lanes, precision: Lanes, layout: Layout, spread: Lanes, coefficients: Lanes
) -> None:
    """The log density as a linear function of the features, less the normalising term of the residuals alone."""
    constant = -0.5 * log(factor_effects(gram, root, precision, layout.q, spread))
    fitted = scratch(double(0.0), MAX_TERMS)
    coefficients[SQUARE] = -0.5 * precision
    for i in range(layout.p):
        fitted[i] = gram_product(gram, i, row[1:], layout.p)
        coefficients[CROSS + i] = precision * row[1 + i]
        constant -= 0.5 * coefficients[CROSS + i] * fitted[i]
    for i in range(layout.q):
        for j in range(i + 1):
            entry = row_product(spread, i, spread, j, layout.q) * (precision * precision * (0.5 if i == j else 1.0))
            coefficients[product_feature(layout, i, j)] = entry
            coefficients[CROSS + i] -= entry * fitted[j]
            coefficients[CROSS + j] -= entry * fitted[i]
            constant += entry * fitted[i] * fitted[j]
    coefficients[COUNT] = constant


@step
def log_density(coefficients: Lanes, features: Lanes, layout: Layout) -> Lanes:
    result = coefficients[COUNT] * features[COUNT]
    for f in range(1, feature_count(layout)):
        result += coefficients[f] * features[f]
    return result


@step
def gram_product(gram: Lanes, i: int, vector: Lanes, size: int) -> Lanes:
    """Entry i of gram @ vector, over the first `size` terms."""
    result = gram[i, 0] * vector[0]
    for j in range(1, size):
        result += gram[i, j] * vector[j]
    return result


@step
def squared_error(gram: Lanes, features: Lanes, curve: Lanes, p: int) -> Lanes:
    """The weighted squared error about the coefficients `curve`, summed over the persons that `features` sums."""
    result = features[SQUARE]
    for i in range(p):
        result += curve[i] * (features[COUNT] * gram_product(gram, i, curve, p) - 2.0 * features[CROSS + i])
    return result


@step
def cross_residual(gram: Lanes, features: Lanes, means: Lanes, layout: Layout, residual: Lanes) -> None:
    """The first q entries of X'W(y - X means), summed likewise."""
    for i in range(layout.q):
        residual[i] = features[CROSS + i] - features[COUNT] * gram_product(gram, i, means, layout.p)


@step
def effects_given(residual: Lanes, noise: Lanes, spread: Lanes, precision: Lanes, q: int, effects: Lanes) -> None:
    """v = spread (precision spread' residual + noise): a draw of v | y for standard normal noise, its mean for none."""
    for i in range(q):
        effects[i] = 0.0
    for k in range(q):
        standardised = noise[k]
        for i in range(q):
            standardised += precision * spread[i, k] * residual[i]
        for i in range(q):
            effects[i] += spread[i, k] * standardised
