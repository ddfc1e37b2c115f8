"""Sums over the rows of tables that have a column for each of four classes. One instruction adds a row."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from enumix.numerics.arrays import Array
from enumix.numerics.jit import step, subroutine

TOGETHER = 4  # classes

_TABLE = types.Array(types.float64, 2, "C")
_ROW = ir.VectorType(ir.DoubleType(), TOGETHER)


@intrinsic
def _add_row(typing: Any, target: Any, i: Any, source: Any, j: Any) -> Any:
    """target[i] += source[j]. Written as a loop it would stay scalar, since the two might overlap."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        tables = (context.make_array(_TABLE)(context, builder, table).data for table in values[::2])
        rows = zip(tables, values[1::2], strict=True)
        to, of = (builder.gep(builder.bitcast(table, _ROW.as_pointer()), [row]) for table, row in rows)
        builder.store(builder.fadd(builder.load(to, align=8), builder.load(of, align=8)), to, align=8)

    return types.none(_TABLE, types.intp, _TABLE, types.intp), lower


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
