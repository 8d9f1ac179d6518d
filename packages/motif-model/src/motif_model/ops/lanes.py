"""Vectors of float32 for numba, which LLVM maps to the registers of whatever CPU it runs on.

numba's own loops keep a running sum in memory. These keep it in registers, several times faster.
Arrays must be contiguous, and offsets count elements from their start. Nothing checks bounds.
A count of lanes is a literal, or a ``Count``, for which numba compiles a kernel anew.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LOOKAHEAD = 12  # how many entries before its use a row is prefetched
CACHED_ELEMENTS = 2**17  # an operand up to this size needs no prefetching
LINE = 16  # the lanes of a cache line

Count = tuple[int, ...]  # its length, which is part of its type, counts lines


def _lanes(count: Any) -> "Lanes":
    return Lanes(LINE * count.count if isinstance(count, types.UniTuple) else count.literal_value)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), lanes.count))


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


def _call(builder: Any, name: str, result: Any, args: list[Any], **flags: Any) -> Any:
    function = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(result, [arg.type for arg in args]),
        f"llvm.{name}.v{args[-1].type.count}f32",
    )
    return builder.call(function, args, **flags)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, args, vector), align=4)

    return _lanes(count)(array, types.intp, count), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, args[2].type), align=4)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for a cache line ahead of its use. Any offset is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, ir.IntType(8))
        read, into_first_level, data = (ir.IntType(32)(value) for value in (0, 3, 1))
        operands = [address, read, into_first_level, data]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), operands
        )

    return types.void(array, types.intp), emit


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        first = builder.insert_element(empty, args[0], ir.IntType(32)(0))
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), empty.type.count), None)
        return builder.shuffle_vector(first, empty, zeros)

    return _lanes(count)(types.float32, count), emit


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "fmuladd", args[0].type, list(args))

    return a(a, a, a), emit


@intrinsic
def zero_unless_positive(_: Any, lanes: Any, test: Any) -> Any:
    """ReLU, if both are the same. A NaN stays a NaN, as in PyTorch."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zeros = ir.Constant(args[0].type, None)
        return builder.select(builder.fcmp_ordered("<=", args[1], zeros), zeros, args[0])

    return lanes(lanes, lanes), emit


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [ir.FloatType()(-0.0), args[0]]
        return _call(builder, "vector.reduce.fadd", ir.FloatType(), operands, fastmath=["reassoc"])

    return types.float32(lanes), emit


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, _, args: getattr(builder, instruction)(*args)

    @overload(operation)
    def choose(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return apply(a, b)

        return implementation if isinstance(a, Lanes) and a == b else None


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
