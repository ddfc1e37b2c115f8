"""`Lanes`: sixteen numbers that compiled code treats as one.

A kernel written as scalar maths on lanes handles sixteen persons, or sixteen draws, per instruction, whatever loops
surround it; the compiler's own vectoriser gives up on small matrices, `exp` and `log`. Lanes take the usual operators,
and a scalar beside them is converted to their type. A comparison gives a mask, for `where`, `&`, `|` and `~`.
"""

import math
import operator
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable
from numba.np.arrayobj import populate_array

from enumix.numerics.arrays import Array

WIDTH = 16

type Lanes = Any  # in annotations: lanes, or an array of them

_SCALARS = (types.Number, types.Boolean)
_INDEX = ir.IntType(32)


def lane_zeros(*shape: int, dtype: Any = np.float64) -> Array:
    """Zeros of shape (*shape, 16) for `as_lanes`, starting on a cache line so that no load straddles two."""
    size = math.prod(shape) * WIDTH
    memory = np.zeros(size + WIDTH, dtype)
    skip = -memory.ctypes.data % 64 // memory.itemsize
    return memory[skip : skip + size].reshape(*shape, WIDTH)


class LanesType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Lanes({element})")

    def unify(self, typingctx: Any, other: Any) -> Any:
        return self if isinstance(other, _SCALARS) else None

    def can_convert_from(self, typingctx: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, _SCALARS) else None


MASK = LanesType(types.boolean)


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.element).get_value_type(), WIDTH))


@lower_cast(types.Number, LanesType)
@lower_cast(types.Boolean, LanesType)
def _broadcast(context: Any, builder: Any, source: Any, target: LanesType, value: Any) -> Any:
    empty = ir.Constant(context.get_value_type(target), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, source, target.element), _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INDEX, WIDTH), None))


def _common(*kinds: Any) -> LanesType | None:
    """The one lanes type among operands that are otherwise scalars."""
    found = {kind for kind in kinds if not isinstance(kind, _SCALARS)}
    return found.pop() if len(found) == 1 and isinstance(next(iter(found)), LanesType) else None


def _is_float(kind: LanesType) -> bool:
    return isinstance(kind.element, types.Float)


def _llvm(builder: Any, name: str, result: Any, *values: Any, flags: tuple[str, ...] = ()) -> Any:
    """Call one of LLVM's vector functions, named for the type of its last argument."""
    signature = ir.FunctionType(result, [value.type for value in values])
    name = f"llvm.{name}.v{WIDTH}{values[-1].type.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values, fastmath=flags)


def _binary(operators: tuple[Any, ...], build: Callable[..., Any], result: LanesType | None = None) -> None:
    def typer(left: Any, right: Any) -> Any:
        kind = _common(left, right)
        return kind and (result or kind)(kind, kind)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return build(builder, signature.args[0], *values)

    for function in operators:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, LanesType, LanesType)(lower)


def _arithmetic(on_floats: str, on_integers: str) -> Callable[..., Any]:
    return lambda builder, kind, left, right: (
        getattr(builder, on_floats)(left, right, flags=("contract",))
        if _is_float(kind)
        else getattr(builder, on_integers)(left, right)
    )


def _comparison(symbol: str) -> Callable[..., Any]:
    def build(builder: Any, kind: LanesType, left: Any, right: Any) -> Any:
        if _is_float(kind):
            return (builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered)(symbol, left, right)
        return (builder.icmp_signed if kind.element.signed else builder.icmp_unsigned)(symbol, left, right)

    return build


_binary((operator.add, operator.iadd), _arithmetic("fadd", "add"))
_binary((operator.sub, operator.isub), _arithmetic("fsub", "sub"))
_binary((operator.mul, operator.imul), _arithmetic("fmul", "mul"))
_binary((operator.truediv, operator.itruediv), _arithmetic("fdiv", "sdiv"))
_binary((operator.and_, operator.iand), lambda builder, kind, a, b: builder.and_(a, b))
_binary((operator.or_, operator.ior), lambda builder, kind, a, b: builder.or_(a, b))
_binary((operator.xor, operator.ixor), lambda builder, kind, a, b: builder.xor(a, b))
_binary((operator.lshift,), lambda builder, kind, a, b: builder.shl(a, b))
_binary((operator.rshift,), lambda builder, kind, a, b: (builder.ashr if kind.element.signed else builder.lshr)(a, b))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _binary((getattr(operator, _name),), _comparison(_symbol), MASK)


def _unary(function: Any, build: Callable[..., Any]) -> None:
    type_callable(function)(lambda context: lambda value: value if isinstance(value, LanesType) else None)
    lower_builtin(function, LanesType)(lambda context, builder, signature, values: build(builder, *values))


_unary(operator.neg, lambda builder, value: builder.fneg(value))
_unary(operator.invert, lambda builder, value: builder.not_(value))
_unary(abs, lambda builder, value: _llvm(builder, "fabs", value.type, value))


@intrinsic
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """`yes` where the mask holds, else `no`. Either may be a scalar; a scalar mask picks whole values."""
    kind = _common(yes, no) or (LanesType(types.float64) if mask == MASK else types.float64)
    return kind(mask, kind, kind), lambda context, builder, signature, values: builder.select(*values)


@intrinsic
def sqrt(typing: Any, value: Any) -> Any:
    """The square root of lanes or of a scalar."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(value, LanesType):
            return _llvm(builder, "sqrt", values[0].type, values[0])
        return builder.call(builder.module.declare_intrinsic("llvm.sqrt", [values[0].type]), values)

    return value(value), lower


def _of_lanes(define: Callable[..., Any]) -> Any:
    """An intrinsic that waits for type inference to find that its first argument is lanes, not a scalar."""

    @wraps(define)
    def checked(typing: Any, value: Any, *others: Any) -> Any:
        return define(typing, value, *others) if isinstance(value, LanesType) else None

    return intrinsic(checked)


@_of_lanes
def total(typing: Any, value: Any) -> Any:
    """The sum of floating-point lanes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = values[0].type.element
        return _llvm(builder, "vector.reduce.fadd", element, element(-0.0), values[0], flags=("reassoc",))

    return value.element(value), lower


@_of_lanes
def largest(typing: Any, value: Any) -> Any:
    """The greatest of floating-point lanes, passing over NaN."""
    return value.element(value), lambda context, builder, signature, values: _llvm(
        builder, "vector.reduce.fmax", values[0].type.element, values[0]
    )


@intrinsic
def mask_bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer with one bit per lane: 0 when it holds nowhere."""
    return types.int64(MASK), lambda context, builder, signature, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(WIDTH)), ir.IntType(64)
    )


@_of_lanes
def lane(typing: Any, value: Any, index: Any) -> Any:
    """One of the sixteen numbers."""
    return value.element(value, types.intp), lambda context, builder, signature, values: builder.extract_element(
        *values
    )


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, ..., 15, as int32."""
    numbers = ir.Constant(ir.VectorType(_INDEX, WIDTH), [_INDEX(index) for index in range(WIDTH)])
    return LanesType(types.int32)(), lambda context, builder, signature, values: numbers


@intrinsic
def convert(typing: Any, value: Any, dtype: Any) -> Any:
    """Lanes of type `dtype` (such as `np.float32`) from other lanes, or from a scalar."""
    target = LanesType(dtype.instance_type)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not isinstance(value, LanesType) or value == target:
            return context.cast(builder, values[0], value, target)
        signed = getattr(value.element, "signed", False)
        wider = getattr(value.element, "bitwidth", 1) < target.element.bitwidth
        if _is_float(value):
            name = ("fpext" if wider else "fptrunc") if _is_float(target) else "fptosi"
        elif _is_float(target):
            name = "sitofp" if signed else "uitofp"
        else:
            name = ("sext" if signed else "zext") if wider else "trunc"
        return getattr(builder, name)(values[0], context.get_value_type(target))

    return target(value, dtype), lower


@_of_lanes
def reinterpret(typing: Any, value: Any, dtype: Any) -> Any:
    """The same bits as another type of the same size."""
    target = LanesType(dtype.instance_type)
    return target(value, dtype), lambda context, builder, signature, values: builder.bitcast(
        values[0], context.get_value_type(target)
    )


@_of_lanes
def polynomial(typing: Any, value: Any, coefficients: Any) -> Any:
    """Horner's rule on a tuple of coefficients, the constant first."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        terms = cgutils.unpack_tuple(builder, values[1])
        result, *rest = (context.cast(builder, term, coefficients.dtype, value) for term in reversed(terms))
        for term in rest:
            result = builder.fadd(builder.fmul(result, values[0], flags=("contract",)), term, flags=("contract",))
        return result

    return value(value, coefficients), lower


def _array(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    """A C-ordered array over memory that something else owns."""
    item = context.get_data_type(kind.dtype)
    strides = [context.get_constant(types.intp, context.get_abi_sizeof(item))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    populate_array(array, builder.bitcast(data, item.as_pointer()), shape, strides, strides[-1], meminfo=None)
    return array._getvalue()


@intrinsic
def as_lanes(typing: Any, array: Any) -> Any:
    """A C-ordered array with its last axis, of length 16, seen as lanes. A flat array becomes its whole sixteens.

    The view does not keep the array alive: take it of a kernel's arguments, not of an array made inside the kernel.
    """
    if array.layout != "C":
        return None
    kind = types.Array(LanesType(array.dtype), max(array.ndim - 1, 1), "C", aligned=False)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        *leading, last = cgutils.unpack_tuple(builder, source.shape)
        return _array(context, builder, kind, source.data, leading or [builder.udiv(last, last.type(WIDTH))])

    return kind(array), lower


@intrinsic(prefer_literal=True)
def scratch(typing: Any, like: Any, shape: Any) -> Any:
    """An unfilled array on the stack, of constant shape, whose items have the type of `like`. Never return it."""
    lengths = tuple(shape) if isinstance(shape, types.BaseTuple) else (shape,)
    if not all(isinstance(length, types.IntegerLiteral) for length in lengths):
        return None
    kind = types.Array(types.unliteral(like), len(lengths), "C", aligned=False)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        for length in lengths:
            item = ir.ArrayType(item, length.literal_value)
        sizes = [context.get_constant(types.intp, length.literal_value) for length in lengths]
        with builder.goto_entry_block():
            data = builder.alloca(item)
        return _array(context, builder, kind, data, sizes)

    return kind(like, shape), lower
