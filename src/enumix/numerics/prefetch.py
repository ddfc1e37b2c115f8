"""Asking the processor for memory before it is needed, where the accesses follow no pattern that it would see."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Begin to bring an item of a flat array into the second-level cache. The index may lie past the end."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        for_reading, second_level, of_data = map(ir.IntType(32), (0, 2, 1))
        arguments = address, for_reading, second_level, of_data
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)
        return context.get_dummy_value()

    return types.none(array, types.intp), lower
