"""Vectors and matrices of size three, as tuples of lanes, so that they stay in registers. Fewer are padded with 0."""

from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes

SIZE = 3

type Vector = tuple[Lanes, Lanes, Lanes]
type Matrix = tuple[Vector, Vector, Vector]  # by rows


@step
def vector_at(values: Lanes, first: int) -> Vector:
    """Three entries of a flat array of lanes or of scalars."""
    return double(values[first]), double(values[first + 1]), double(values[first + 2])


@step
def matrix_at(values: Lanes, first: int) -> Matrix:
    return vector_at(values, first), vector_at(values, first + SIZE), vector_at(values, first + 2 * SIZE)


@step
def zero_vector() -> Vector:
    return double(0.0), double(0.0), double(0.0)


@step
def zero_matrix() -> Matrix:
    return zero_vector(), zero_vector(), zero_vector()


@step
def leading(values: Lanes, size: int) -> Vector:
    """The first `size` entries, at least one."""
    second = double(values[1]) if size > 1 else double(0.0)
    return double(values[0]), second, double(values[2]) if size > 2 else double(0.0)


@step
def put_vector(x: Vector, values: Lanes, first: int) -> None:
    values[first], values[first + 1], values[first + 2] = x


@step
def put_matrix(m: Matrix, values: Lanes, first: int) -> None:
    for i in range(SIZE):
        put_vector(m[i], values, first + SIZE * i)


@step
def dot(x: Vector, y: Vector) -> Lanes:
    return x[0] * y[0] + x[1] * y[1] + x[2] * y[2]


@step
def cross(x: Vector, y: Vector) -> Vector:
    return x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]


@step
def scaled(a: Lanes, x: Vector) -> Vector:
    return a * x[0], a * x[1], a * x[2]


@step
def plus(x: Vector, a: Lanes, y: Vector) -> Vector:
    """x + a y."""
    return x[0] + a * y[0], x[1] + a * y[1], x[2] + a * y[2]


@step
def scaled_matrix(a: Lanes, m: Matrix) -> Matrix:
    return scaled(a, m[0]), scaled(a, m[1]), scaled(a, m[2])


@step
def plus_matrix(m: Matrix, a: Lanes, n: Matrix) -> Matrix:
    """m + a n."""
    return plus(m[0], a, n[0]), plus(m[1], a, n[1]), plus(m[2], a, n[2])


@step
def plus_outer(m: Matrix, x: Vector, y: Vector) -> Matrix:
    """m + x y'."""
    return plus(m[0], x[0], y), plus(m[1], x[1], y), plus(m[2], x[2], y)


@step
def times(m: Matrix, x: Vector) -> Vector:
    return dot(m[0], x), dot(m[1], x), dot(m[2], x)


@step
def transposed(m: Matrix) -> Matrix:
    return (m[0][0], m[1][0], m[2][0]), (m[0][1], m[1][1], m[2][1]), (m[0][2], m[1][2], m[2][2])


@step
def times_transposed(m: Matrix, n: Matrix) -> Matrix:
    """m n'."""
    return times(n, m[0]), times(n, m[1]), times(n, m[2])
