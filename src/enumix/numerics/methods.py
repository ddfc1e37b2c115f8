"""Calling one method on each of several named tuples, in compiled code.

This is what lets one kernel serve any list of parts: Numba compiles it anew for each list of types, with every call
inlined.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, cast

from numba.core import cgutils, types
from numba.extending import intrinsic

from enumix.numerics.jit import jit


def on_each(name: str) -> Any:
    """A compiled `call(records, *arguments)`: the `step` of this name of each record that has one, in order.

    It gives the sum of the floats or lanes that they return, or 0.
    """

    def call(typing: Any, records: Any, *arguments: Any) -> Any:
        arguments, calls = tuple(map(types.unliteral, arguments)), []
        for place, record in enumerate(records):
            if hasattr(record.instance_class, name):
                method = types.Dispatcher(getattr(record.instance_class, name))
                calls.append((place, method, typing.resolve_function_type(method, (record, *arguments), {})))
        returned = [signature.return_type for *_, signature in calls if signature.return_type != types.none]
        result = typing.unify_types(types.float64, *returned)

        def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            total = context.cast(builder, context.get_constant(types.float64, 0.0), types.float64, result)
            rest = cgutils.unpack_tuple(builder, values[1], len(arguments))
            for place, method, signature in calls:
                record = builder.extract_value(values[0], place)
                value = context.get_function(method, signature)(builder, [record, *rest])
                if signature.return_type != types.none:
                    total = builder.fadd(total, context.cast(builder, value, signature.return_type, result))
            return total

        return result(records, types.StarArgTuple.from_types(arguments)), lower

    call.__name__ = call.__qualname__ = name
    return intrinsic(call)


def generic[F: Callable[..., Any]](function: F) -> F:
    """A kernel whose first argument is a tuple of records. Its cache follows the modules that define their types."""
    kernel = cache(lambda modules: jit(function, modules))

    @wraps(function)
    def call(records: tuple[Any, ...], *arguments: Any) -> Any:
        return kernel(tuple(type(record).__module__ for record in records))(records, *arguments)

    return cast(F, call)
