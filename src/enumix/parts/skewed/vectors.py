"""Vectors and matrices of size two or three, as tuples of float64 lanes, so that they stay in registers.

A tuple's length is part of its type, so each size is compiled apart, and two effects do not pay for a third. One effect
is padded with 0. `like` is any tuple of the size that is wanted. In memory, there is always room for three.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, LanesType

SIZE = 3
_DOUBLE = LanesType(types.float64)

type Vector = tuple[Lanes, ...]
type Matrix = tuple[Vector, ...]  # by rows


class _Symbol:
    """Lanes while a kernel is being compiled: arithmetic on them writes its instructions."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    def __add__(self, other: "_Symbol") -> "_Symbol":
        return _Symbol(self.builder, self.builder.fadd(self.value, other.value, flags=("contract",)))

    def __mul__(self, other: "_Symbol") -> "_Symbol":
        return _Symbol(self.builder, self.builder.fmul(self.value, other.value, flags=("contract",)))

    def __neg__(self) -> "_Symbol":
        return _Symbol(self.builder, self.builder.fneg(self.value))


def _shape(kind: Any) -> tuple[int, ...]:
    return (kind.count, *_shape(kind.dtype)) if isinstance(kind, types.UniTuple) else ()


def _unrolled(formula: Callable[..., Any]) -> Any:
    """A compiled function of scalars, lanes and tuples of them, from its formula for NumPy arrays."""

    def call(typing: Any, *kinds: Any) -> Any:
        kinds, result = tuple(map(types.unliteral, kinds)), _DOUBLE
        for length in np.shape(formula(*(np.zeros(_shape(kind)) for kind in kinds)))[::-1]:
            result = types.UniTuple(result, length)

        def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            def unpacked(kind: Any, value: Any) -> Any:
                if _shape(kind):
                    return [unpacked(kind.dtype, entry) for entry in cgutils.unpack_tuple(builder, value)]
                return _Symbol(builder, context.cast(builder, value, kind, _DOUBLE))

            def packed(kind: Any, found: Any) -> Any:
                if _shape(kind):
                    return context.make_tuple(builder, kind, [packed(kind.dtype, entry) for entry in found])
                return np.asarray(found).item().value

            arguments = map(unpacked, kinds, cgutils.unpack_tuple(builder, values[0]))
            return packed(result, formula(*map(np.array, arguments)))

        return result(types.StarArgTuple.from_types(kinds)), lower

    call.__name__ = call.__qualname__ = formula.__name__
    return intrinsic(call)


@_unrolled
def dot(x: Array, y: Array) -> Any:
    return x @ y


@_unrolled
def scaled(a: Array, x: Array) -> Array:
    """Of a vector or a matrix."""
    return a * x


@_unrolled
def plus(x: Array, a: Array, y: Array) -> Array:
    """x + a y, for vectors or matrices."""
    return x + a * y


@_unrolled
def plus_outer(m: Array, x: Array, y: Array) -> Array:
    """m + x y'."""
    return m + np.outer(x, y)


@_unrolled
def plus_diagonal(m: Array, a: Array) -> Array:
    m[np.diag_indices_from(m)] += a
    return m


@_unrolled
def times(m: Array, x: Array) -> Array:
    """With a vector or a matrix."""
    return m @ x


@_unrolled
def transposed(m: Array) -> Array:
    return m.T


@_unrolled
def trace(m: Array) -> Any:
    return m.trace()


@_unrolled
def symmetric(m: Array) -> Array:
    """Its lower triangle on both sides, so that the compiler drops the work behind the upper one."""
    return np.where(np.tri(len(m), dtype=bool), m, m.T)


def _cofactor(m: Array, i: int, j: int) -> Any:
    rest = np.delete(np.delete(m, i, axis=0), j, axis=1)
    minor = rest[0, 0] if len(rest) == 1 else rest[0] @ np.array([_cofactor(rest, 0, k) for k in range(len(rest))])
    return -minor if (i + j) % 2 else minor


@_unrolled
def cofactors(m: Array) -> Array:
    return np.array([[_cofactor(m, i, j) for j in range(len(m))] for i in range(len(m))])


@_unrolled
def _cut(x: Array, like: Array) -> Array:
    return x[(slice(len(like)),) * x.ndim]


@step
def _three(values: Lanes, first: int) -> Vector:
    return values[first], values[first + 1], values[first + 2]


@step
def vector_at(values: Lanes, first: int, like: Vector) -> Vector:
    """From a flat array of lanes or of scalars."""
    return _cut(_three(values, first), like)


@step
def matrix_at(values: Lanes, first: int, like: Vector) -> Matrix:
    return _cut((_three(values, first), _three(values, first + SIZE), _three(values, first + 2 * SIZE)), like)


@step
def matrix_of(square: Array, like: Vector) -> Matrix:
    return _cut((_three(square[0], 0), _three(square[1], 0), _three(square[2], 0)), like)


@step
def zero_vector(like: Vector) -> Vector:
    return _cut((0.0, 0.0, 0.0), like)


@step
def zero_matrix(like: Vector) -> Matrix:
    zero = 0.0, 0.0, 0.0
    return _cut((zero, zero, zero), like)


@step
def leading(values: Lanes, size: int, like: Vector) -> Vector:
    """The first `size` entries, at least one."""
    second = double(values[1]) if size > 1 else double(0.0)
    return _cut((double(values[0]), second, double(values[2]) if size > 2 else double(0.0)), like)


@step
def put_vector(x: Vector, values: Lanes, first: int) -> None:
    for i in range(len(x)):
        values[first + i] = x[i]


@step
def put_matrix(m: Matrix, values: Lanes, first: int) -> None:
    for i in range(len(m)):
        put_vector(m[i], values, first + SIZE * i)
