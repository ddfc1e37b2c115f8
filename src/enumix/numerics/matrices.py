"""Small dense matrices, of scalars or of lanes. Each function works on the leading `size` rows and columns."""

from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, sqrt, where


@step
def clear(matrix: Lanes, rows: int, columns: int) -> None:
    for i in range(rows):
        for j in range(columns):
            matrix[i, j] = 0.0


@step
def cholesky(matrix: Lanes, size: int, root: Lanes) -> None:
    """The lower-triangular `root` with root root' = matrix, read from the lower triangle. They may be one array.

    A semidefinite matrix is fine: a direction without variance gives a column of zeros.
    """
    for j in range(size):
        pivot = matrix[j, j]
        noise = 1e-14 * pivot
        for k in range(j):
            pivot -= root[j, k] * root[j, k]
            root[k, j] = 0.0
        alive = pivot > noise
        diagonal = sqrt(where(alive, pivot, 0.0))
        inverse = where(alive, 1.0 / diagonal, 0.0)
        root[j, j] = diagonal
        for i in range(j + 1, size):
            entry = matrix[i, j]
            for k in range(j):
                entry -= root[i, k] * root[j, k]
            root[i, j] = entry * inverse


@step
def divide_right(matrix: Lanes, root: Lanes, rows: int, size: int) -> None:
    """matrix <- matrix root^-T, for a lower-triangular `root`: each row is solved by forward substitution."""
    for j in range(size):
        inverse = where(root[j, j] > 0.0, 1.0 / root[j, j], 0.0)
        for i in range(rows):
            entry = matrix[i, j]
            for k in range(j):
                entry -= matrix[i, k] * root[j, k]
            matrix[i, j] = entry * inverse


@step
def row_product(left: Lanes, i: int, right: Lanes, j: int, size: int) -> Lanes:
    """Entry (i, j) of left right'. `size` is at least 1."""
    result = left[i, 0] * right[j, 0]
    for k in range(1, size):
        result += left[i, k] * right[j, k]
    return result


@step
def solve(root: Lanes, vector: Lanes, noise: Lanes, size: int) -> None:
    """vector <- root^-T (root^-1 vector + noise): with precision root root', a normal's mean and that much noise."""
    for i in range(size):
        for j in range(i):
            vector[i] -= root[i, j] * vector[j]
        vector[i] *= where(root[i, i] > 0.0, 1.0 / root[i, i], 0.0)
    for i in range(size - 1, -1, -1):
        vector[i] += noise[i]
        for j in range(i + 1, size):
            vector[i] -= root[j, i] * vector[j]
        vector[i] *= where(root[i, i] > 0.0, 1.0 / root[i, i], 0.0)
