"""One class's normal density with the random effects integrated out, and those effects' conditional distribution.

A person has y = X (means + v) + e, with v ~ N(0, root root') on the first q terms and e ~ N(0, W^-1 / precision). Only
the Gram matrix X'WX and the features of `observations.py` enter. Everything is in lanes: sixteen persons at one `theta`
in the sampler, sixteen draws for one person in the likelihoods.
"""

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, scratch
from enumix.numerics.matrices import clear, row_product
from enumix.parts.growth.layout import MAX_TERMS, Layout
from enumix.parts.growth.posterior import factorise, forward, to_principal_axes

COUNT, SQUARE, CROSS = range(3)  # where the features 1, y'Wy and X'Wy begin
MAX_FEATURES = CROSS + MAX_TERMS + MAX_TERMS * (MAX_TERMS + 1) // 2


@step
def product_feature(layout: Layout, i: int, j: int) -> int:
    """Where h_i h_j stands, for j <= i."""
    return CROSS + layout.p + ((i * (i + 1)) >> 1) + j


@step
def feature_count(layout: Layout) -> int:
    return product_feature(layout, layout.q, 0)


@step
def set_moments(
    columns: Lanes,
    weights: Lanes | None,
    precisions: Lanes,
    slot: Array,
    row: Lanes,
    layout: Layout,
    gram: Lanes,
    features: Lanes,
) -> None:
    """One person's X'WX, y'Wy and X'Wy, where y lacks the effects of covariates that `row` holds.

    W is the observations' `weights` times the `precisions`, of which there may be none, one, or one for each slot.
    """
    p, size, square = layout.p, layout.p + layout.k, double(0.0)
    sums, cross = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), (1, MAX_TERMS))
    clear(sums, p, p)
    clear(cross, 1, p)
    for t in range(len(slot)):
        weight, outcome = double(1.0) if weights is None else weights[t], double(columns[t, size])
        if len(precisions):
            weight *= precisions[slot[t] if layout.variances > 1 else 0]
        for i in range(p, size):
            outcome -= columns[t, i] * row[i]
        square += weight * outcome * outcome
        for i in range(p):
            cross[0, i] += weight * columns[t, i] * outcome
            for j in range(i + 1):
                sums[i, j] += weight * columns[t, i] * columns[t, j]
    features[SQUARE] = square
    for i in range(p):
        features[CROSS + i] = cross[0, i]
        for j in range(p):
            gram[i, j] = sums[max(i, j), min(i, j)]


@step
def _information(gram: Lanes, root: Lanes, q: int, inner: Lanes) -> None:
    """The lower triangle of root' gram root, for an upper-triangular root."""
    loaded = scratch(double(0.0), MAX_TERMS)
    for i in range(q):
        for k in range(i + 1):
            loaded[k] = gram[k, 0] * root[0, i]
            for m in range(1, i + 1):
                loaded[k] += gram[k, m] * root[m, i]
        for j in range(i + 1):
            inner[i, j] = loaded[0] * root[0, j]
            for k in range(1, j + 1):
                inner[i, j] += loaded[k] * root[k, j]


@step
def principal_effects(gram: Lanes, root: Lanes, q: int, spread: Lanes, variances: Lanes) -> Lanes:
    """Like `factor_effects` for a precision of 1, but Var(v | y) = spread diag(variances) spread'.

    Another precision would change only the variances.
    """
    inner = scratch(double(0.0), (MAX_TERMS, MAX_TERMS))
    _information(gram, root, q, inner)
    for i in range(q):
        for k in range(q):
            spread[i, k] = root[i, k]
    return to_principal_axes(inner, q, spread, variances)


@step
def factor_effects(gram: Lanes, root: Lanes, precision: Lanes, q: int, spread: Lanes) -> Lanes:
    """Set `spread` so that Var(v | y) = spread spread'. Returns log det(I + precision root' gram root)."""
    inner, loaded = scratch(double(0.0), (MAX_TERMS, MAX_TERMS)), scratch(double(0.0), MAX_TERMS)
    _information(gram, root, q, inner)
    determinant = factorise(inner, precision, q, inner)
    for i in range(q):
        for k in range(q):
            loaded[k] = root[i, k]
        forward(inner, loaded, q)
        for k in range(q):
            spread[i, k] = loaded[k]
    return log(determinant)


@step
def density_coefficients(
    gram: Lanes, means: Lanes, spread: Lanes, precision: Lanes, constant: Lanes, layout: Layout, coefficients: Lanes
) -> None:
    """The log density as a linear function of the features. `constant` is its normalising term."""
    fitted = scratch(double(0.0), MAX_TERMS)
    coefficients[SQUARE] = -0.5 * precision
    for i in range(layout.p):
        fitted[i] = gram_product(gram, i, means, layout.p)
        coefficients[CROSS + i] = precision * means[i]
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
    result = double(features[SQUARE])
    for i in range(p):
        result += curve[i] * (features[COUNT] * gram_product(gram, i, curve, p) - 2.0 * features[CROSS + i])
    return result


@step
def cross_residual(gram: Lanes, features: Lanes, means: Lanes, layout: Layout, residual: Lanes) -> None:
    """The first q entries of X'W(y - X means), summed likewise."""
    for i in range(layout.q):
        residual[i] = features[CROSS + i] - features[COUNT] * gram_product(gram, i, means, layout.p)


@step
def project_residual(gram: Lanes, features: Lanes, means: Lanes, spread: Lanes, layout: Layout, along: Lanes) -> None:
    """along <- spread' times the `cross_residual`."""
    residual = scratch(double(0.0), MAX_TERMS)
    cross_residual(gram, features, means, layout, residual)
    for k in range(layout.q):
        along[k] = 0.0
        for i in range(layout.q):
            along[k] += spread[i, k] * residual[i]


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
