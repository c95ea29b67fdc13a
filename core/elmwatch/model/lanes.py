"""One float32 for each row of a block, as a single value that kernels keep in vector registers.

A neuron has so few inputs that a loop over rows would spend its time starting and storing. With
this type a kernel reads like the formula for one row. Every row takes the same instructions, so
its score cannot depend on the batch around it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import get_item_pointer, get_or_insert_function
from numba.extending import models, overload, register_model

from elmwatch.compiled import kernel

LANES = 64  # rows in a block; a hundred columns of it stay in the first-level cache

_VECTOR = ir.VectorType(ir.FloatType(), LANES)

intrinsic: Any = extending.intrinsic  # callers omit the first parameter, which mypy cannot know


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@kernel
def new_block(height: int) -> np.ndarray:
    """Zeros of shape (height, LANES) that start on a cache line, so that no load straddles two."""
    memory = np.zeros(height * LANES + 16, np.float32)
    skip = (16 - np.int64(memory.ctypes.data) // 4 % 16) % 16
    return memory[skip : skip + height * LANES].reshape((height, LANES))


def _address(context: Any, builder: Any, kind: Any, block: Any, index: Any) -> Any:
    array = context.make_array(kind)(context, builder, block)
    first = get_item_pointer(context, builder, kind, array, [index, index.type(0)])
    return builder.bitcast(first, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, block: Any, index: Any) -> Any:
    """block[index]"""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, block, *values), align=4, typ=_VECTOR)

    return _lanes(block, types.intp), emit


@intrinsic
def store(_: Any, block: Any, index: Any, value: Any) -> Any:
    """block[index] = value"""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, block, *values[:2]), align=4)

    return types.void(block, types.intp, _lanes), emit


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(types.float32), emit


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        signature = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        return builder.call(get_or_insert_function(builder.module, signature, name), values)

    return _lanes(_lanes, _lanes, _lanes), emit


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        signature = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        add_up = get_or_insert_function(builder.module, signature, name)
        return builder.call(add_up, [ir.FloatType()(0), values[0]], fastmath=("reassoc",))

    return types.float32(_lanes), emit


def _define(function: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    """Makes a built-in function of two numbers work lane by lane."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda _, builder, __, values: instruction(builder, *values)

    @overload(function, jit_options={"forceinline": True})
    def for_lanes(left, right):  # type: ignore[no-untyped-def]  # numba compares the signatures
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
# Both give the right-hand value where the left is NaN.
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
