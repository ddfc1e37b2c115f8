"""One person's standardised random effects e ~ N(0, I), given residuals r = U e + standard normal noise.

A `table` has a row of lanes for each observation: its r, and then its row of U. The posterior's precision is
I + w U'U, where w multiplies the precision of all the person's residuals. Nothing here inverts the covariance of the
random effects, so it may be singular.
"""

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, log, maximum, minimum
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, mask_bits, sqrt, where
from enumix.parts.growth.layout import Layout

RESIDUAL, LOADING = range(2)  # the columns of a table
MEAN, VARIANCE = range(2)  # the rows of a principal posterior
MOST_SWEEPS = 12  # of Jacobi's rotations


@step
def standardise(
    columns: Lanes, slot: Array, row: Lanes, root: Lanes, scales: Lanes, layout: Layout, table: Lanes
) -> None:
    """From `columns`, the design and then the outcome, for one class. `scales` is 1 / SD for each residual variance."""
    size = layout.p + layout.k
    for t in range(len(table)):
        scale, residual = scales[slot[t] if layout.variances > 1 else 0], columns[t, size]
        for i in range(size):
            residual -= columns[t, i] * row[i]
        table[t, RESIDUAL] = residual * scale
        for k in range(layout.q):
            loading = columns[t, 0] * root[0, k]
            for i in range(1, k + 1):
                loading += columns[t, i] * root[i, k]
            table[t, LOADING + k] = loading * scale


@step
def cross_products(table: Lanes, weights: Lanes | None, q: int, information: Lanes, pull: Lanes) -> Lanes:
    """Set the lower triangle of U'WU, and U'Wr. Returns r'Wr."""
    misfit = double(0.0)
    for i in range(q):
        pull[i] = 0.0
        for j in range(i + 1):
            information[i, j] = 0.0
    for t in range(len(table)):
        weight = double(1.0) if weights is None else weights[t]
        misfit += weight * table[t, RESIDUAL] * table[t, RESIDUAL]
        for i in range(q):
            weighted = weight * table[t, LOADING + i]
            pull[i] += weighted * table[t, RESIDUAL]
            for j in range(i + 1):
                information[i, j] += weighted * table[t, LOADING + j]
    return misfit


@step
def factorise(information: Lanes, weight: Lanes, q: int, factor: Lanes) -> Lanes:
    """The Cholesky factor of I + weight information, with reciprocals on its diagonal. Returns the determinant."""
    determinant = double(1.0)
    for i in range(q):
        for j in range(i + 1):
            entry = weight * information[i, j]
            for k in range(j):
                entry -= factor[i, k] * factor[j, k]
            if j < i:
                factor[i, j] = entry * factor[j, j]
            else:
                pivot = 1.0 + maximum(entry, 0.0)
                factor[i, i] = 1.0 / sqrt(pivot)
                determinant *= pivot
    return determinant


@step
def forward(factor: Lanes, vector: Lanes, q: int) -> Lanes:
    """vector <- factor^-1 vector. Returns its squared length."""
    square = double(0.0)
    for i in range(q):
        for j in range(i):
            vector[i] -= factor[i, j] * vector[j]
        vector[i] *= factor[i, i]
        square += vector[i] * vector[i]
    return square


@step
def backward(factor: Lanes, vector: Lanes, q: int) -> None:
    """vector <- factor^-T vector."""
    for i in range(q - 1, -1, -1):
        for j in range(i + 1, q):
            vector[i] -= factor[j, i] * vector[j]
        vector[i] *= factor[i, i]


@step
def left_over(table: Lanes, t: int, effects: Lanes, q: int) -> Lanes:
    """Observation t's residual after these effects."""
    residual = table[t, RESIDUAL]
    for k in range(q):
        residual -= table[t, LOADING + k] * effects[k]
    return residual


@step
def _turned(one: Lanes, other: Lanes, cos: Lanes, sin: Lanes) -> tuple[Lanes, Lanes]:
    return cos * one + sin * other, cos * other - sin * one


@step
def _rotate(matrix: Lanes, i: int, j: int, q: int, axes: Lanes) -> None:
    """Jacobi's rotation, which clears entry (i, j < i) of a symmetric matrix that is held in its lower triangle."""
    across, half = matrix[i, j], 0.5 * (matrix[i, i] - matrix[j, j])
    length = sqrt(half * half + across * across) + 1e-300
    tangent = across / (half + where(half < 0.0, -length, length))
    cos = 1.0 / sqrt(1.0 + tangent * tangent)
    matrix[i, i], matrix[j, j], matrix[i, j] = matrix[i, i] + tangent * across, matrix[j, j] - tangent * across, 0.0
    for k in range(q):
        axes[k, i], axes[k, j] = _turned(axes[k, i], axes[k, j], cos, tangent * cos)
        if k != i and k != j:
            one, other = (max(i, k), min(i, k)), (max(j, k), min(j, k))
            matrix[one], matrix[other] = _turned(matrix[one], matrix[other], cos, tangent * cos)


@step
def to_principal_axes(information: Lanes, q: int, axes: Lanes, variances: Lanes) -> Lanes:
    """Multiply `axes` by the eigenvectors of U'U, and set the effects' posterior variances along those.

    Returns log det(I + U'U). It uses up `information`, which is U'U.
    """
    for _ in range(MOST_SWEEPS if q > 2 else 1):
        rest = double(0.0)
        for i in range(q):
            for j in range(i):
                rest += abs(information[i, j]) / (1.0 + minimum(abs(information[i, i]), abs(information[j, j])))
                _rotate(information, i, j, q, axes)
        if not mask_bits(rest > 1e-6):  # what this sweep has left is about the square of that
            break
    determinant = double(1.0)
    for k in range(q):
        precision = 1.0 + maximum(information[k, k], 0.0)
        variances[k], determinant = 1.0 / precision, determinant * precision
    return log(determinant)


@step
def replace_if_other(kept: Lanes, matrix: Lanes, size: int) -> bool:
    """Copy the lower triangle of `matrix` to `kept`. Returns whether that changed it."""
    changed = 0
    for i in range(size):
        for j in range(i + 1):
            changed |= mask_bits(kept[i, j] != matrix[i, j])
            kept[i, j] = matrix[i, j]
    return changed != 0
