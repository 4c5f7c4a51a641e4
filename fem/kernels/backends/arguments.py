"""Kernel arguments as 64-bit words in device memory: packing on the host, and unpacking in the kernel.

An argument is a C-contiguous array, a number, or a tuple or named tuple of arguments. An array is its
address followed by its shape.
"""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_WORD = ir.IntType(64)


def flatten_arguments(arguments: tuple[Any, ...]) -> list[Any]:
    """Return the arrays and numbers in the nested `arguments`, in order."""
    leaves = []
    for argument in arguments:
        if isinstance(argument, tuple):
            leaves += flatten_arguments(argument)
        else:
            leaves.append(argument)
    return leaves


def pack_arguments(leaves: list[Any], get_address: Callable[[np.ndarray], int]) -> list[int]:
    """Return the words of flattened arguments, given the device address of each array."""
    words: list[int] = []
    for leaf in leaves:
        if isinstance(leaf, np.ndarray):
            words += (get_address(leaf), *leaf.shape)
        elif isinstance(leaf, float | np.floating):
            words.append(int(np.float64(leaf).view(np.int64)))
        else:
            words.append(int(leaf))
    return words


def define_unpacking(argument_types: Any, cast_address: Callable[[Any, Any], Any]) -> Any:
    """Return an intrinsic that reads a tuple of `argument_types` from the words at an address.

    `cast_address(builder, address)` emits the conversion of an integer to a pointer.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.bitcast(cast_address(builder, values[0]), _WORD.as_pointer())

        def load_words() -> Iterator[Any]:
            for index in count():
                word = builder.load(builder.gep(start, [_WORD(index)]))
                word.set_metadata("invariant.load", builder.module.add_metadata([]))
                yield word

        words = load_words()

        def unpack(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [unpack(item) for item in kind])
            if isinstance(kind, types.Array):
                data = cast_address(builder, next(words))
                return emit_array(context, builder, kind, data, [next(words) for _ in range(kind.ndim)])
            if isinstance(kind, types.Float):
                return context.cast(
                    builder, builder.bitcast(next(words), ir.DoubleType()), types.float64, kind
                )
            return context.cast(builder, next(words), types.int64, kind)

        return unpack(argument_types)

    return intrinsic(lambda typing, address: (argument_types(types.int64), lower))


def emit_array(
    context: Any, builder: Any, array_type: Any, data: Any, shape: list[Any], step: int = 1
) -> Any:
    """Emit an array of `array_type` in C order that views every `step`-th item from the pointer `data`."""
    array = context.make_array(array_type)(context, builder)
    item_size = _WORD(context.get_abi_sizeof(context.get_data_type(array_type.dtype)))
    strides = [_WORD(item_size.constant * step)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    context.populate_array(
        array,
        data=builder.bitcast(data, array.data.type),
        shape=cgutils.pack_array(builder, shape),
        strides=cgutils.pack_array(builder, strides),
        itemsize=item_size,
        meminfo=None,
    )
    return array._getvalue()
