"""Seeded 64-bit keys. A key stands for what it was made from, so tables compare keys alone.

Senders choose addresses and ports, so the seed is secret and new in each process. With a million
live keys, a new one collides about once in 10**13.
"""

import secrets
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from elmwatch.compiled import helper

# An array, and always passed as an argument: numba would store a global in its cache on disk.
SEEDS = np.frombuffer(secrets.token_bytes(32), np.uint64).copy()


@helper
def address_key(high: Any, low: Any, seeds: np.ndarray) -> Any:
    return _folded_product(high ^ seeds[0], low ^ seeds[1])


@helper
def joined_key(key: Any, other: Any, seeds: np.ndarray) -> Any:
    return _folded_product(key ^ seeds[2], np.uint64(other) ^ seeds[3])


@helper
def bucket_of(key: Any, buckets: np.ndarray) -> Any:
    """The index of a key's bucket. The number of buckets is a power of two."""
    return key & np.uint64(len(buckets) - 1)


def _fold(_context: Any, _left: Any, _right: Any) -> Any:
    """The two halves of a 128-bit product, XORed: one multiplication mixes every bit."""

    def emit(_context: Any, builder: Any, _signature: Any, factors: Any) -> Any:
        wide, narrow = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(factor, wide) for factor in factors))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), narrow)

    return types.uint64(types.uint64, types.uint64), emit


def _prefetch(_context: Any, array: Any, _index: Any) -> Any:
    """Start loading `array[index]`, so that the wait for memory overlaps other work."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        number = cgutils.int32_t
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_reading, keep_close, as_data = number(0), number(3), number(1)
        for offset in range(0, context.get_abi_sizeof(data.type.pointee), 64):
            line = builder.gep(address, [number(offset)])
            builder.call(function, [line, for_reading, keep_close, as_data])
        return context.get_dummy_value()

    return types.none(array, types.intp), emit


_folded_product: Any = intrinsic(_fold)
prefetch: Any = intrinsic(_prefetch)
