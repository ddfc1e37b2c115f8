"""Sums over the rows of tables that have a column for each of four classes. One instruction adds a row."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from enumix.numerics.arrays import Array
from enumix.numerics.jit import step, subroutine
from enumix.numerics.lanes import WIDTH, LanesType

TOGETHER = 4  # classes

_TABLE = types.Array(types.float64, 2, "C")
_ROW = ir.VectorType(ir.DoubleType(), TOGETHER)
_COLUMNS = types.UniTuple(LanesType(types.float64), TOGETHER)
_BLOCK = ir.VectorType(ir.DoubleType(), WIDTH * TOGETHER)


def _address(context: Any, builder: Any, table: Any, kind: ir.VectorType, index: Any) -> Any:
    """Of one row or block of a table."""
    data = context.make_array(_TABLE)(context, builder, table).data
    return builder.gep(builder.bitcast(data, kind.as_pointer()), [index])


def _shuffled(builder: Any, left: Any, right: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), list(order)))


@intrinsic
def _add_row(typing: Any, target: Any, i: Any, source: Any, j: Any) -> Any:
    """target[i] += source[j]. Written as a loop it would stay scalar, since the two might overlap."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to, of = (_address(context, builder, values[k], _ROW, values[k + 1]) for k in (0, 2))
        builder.store(builder.fadd(builder.load(to, align=8), builder.load(of, align=8)), to, align=8)

    return types.none(_TABLE, types.intp, _TABLE, types.intp), lower


@intrinsic
def columns_of(typing: Any, table: Any, block: Any) -> Any:
    """The four columns of one block of sixteen rows, as a tuple of lanes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = builder.load(_address(context, builder, values[0], _BLOCK, values[1]), align=8)
        columns = [_shuffled(builder, rows, rows, range(k, _BLOCK.count, TOGETHER)) for k in range(TOGETHER)]
        return context.make_tuple(builder, _COLUMNS, columns)

    return _COLUMNS(_TABLE, types.intp), lower


@intrinsic
def set_columns(typing: Any, table: Any, block: Any, columns: Any) -> Any:
    """The inverse of `columns_of`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        each = cgutils.unpack_tuple(builder, values[2])
        halves = [_shuffled(builder, each[k], each[k + 1], range(2 * WIDTH)) for k in (0, 2)]
        rows = _shuffled(
            builder, halves[0], halves[1], [k * WIDTH + row for row in range(WIDTH) for k in range(TOGETHER)]
        )
        builder.store(rows, _address(context, builder, values[0], _BLOCK, values[1]), align=8)

    return types.none(_TABLE, types.intp, _COLUMNS), lower


@step
def clear_rows(table: Array) -> None:
    for i in range(len(table)):
        for k in range(TOGETHER):
            table[i, k] = 0.0


@subroutine
def gather(table: Array, codes: Array, first: int, sums: Array) -> None:
    """Set each row i of `sums` to the sum of the rows of `table` that `codes[:, first + i]` lists."""
    clear_rows(sums)
    for group in range(len(codes)):
        own = codes[group][first:]
        for i in range(len(sums)):
            _add_row(sums, i, table, own[i])


@subroutine
def scatter(table: Array, codes: Array, first: int, counts: Array) -> None:
    """Add each row i of `counts` to the rows of `table` that `codes[:, first + i]` lists."""
    for group in range(len(codes)):
        own = codes[group][first:]
        for i in range(len(counts)):
            _add_row(table, own[i], counts, i)
