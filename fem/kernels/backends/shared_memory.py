"""Copies of a warp's working arrays in the GPU's shared memory, whose latency is the lowest after registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..state import CACHE_LINE_BYTES
from .arguments import emit_array
from .warp import WARP_PRIMITIVES, WARP_SIZE, emit_instruction

MAX_SHARED_BYTES = 48 * 1024  # of one thread block, on every supported GPU

# Fields of `BearingData` and `Modes`. A constant length lets the compiler prove that two do not overlap.
_SHARED_FIELD_LENGTHS = {"system": 1, "raceways": 2} | dict.fromkeys(
    ("stiffness", "damping", "centring_factor", "displacement", "velocity")
    + ("output_weights", "element_shapes", "tangential_force", "history")
)
_WORD = ir.IntType(32)


def count_shared_bytes(*structures: Any) -> int:
    """Return the shared memory that `copy_to_shared` needs for these named tuples."""
    arrays = (
        getattr(each, name) for each in structures for name in each._fields if name in _SHARED_FIELD_LENGTHS
    )
    return sum(array.nbytes + -array.nbytes % CACHE_LINE_BYTES for array in arrays)


def copy_to_shared(structures: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the named tuples `structures`, with their working arrays in shared memory if the back end has it."""
    return structures


def copy_from_shared(copies: tuple[Any, ...], structures: tuple[Any, ...]) -> None:
    """Write `copies`, from `copy_to_shared`, back to `structures`."""


def _list_shared_fields(tuple_type: Any) -> list[tuple[list[int], Any, int | None]]:
    """Return the position, the array type and the constant length, if any, of each shared field."""
    return [
        ([outer, inner], structure[inner], _SHARED_FIELD_LENGTHS[name])
        for outer, structure in enumerate(tuple_type)
        for inner, name in enumerate(structure.fields)
        if name in _SHARED_FIELD_LENGTHS
    ]


def _emit_copy(builder: Any, target: Any, source: Any, byte_count: Any) -> None:
    target, source = (builder.bitcast(pointer, _WORD.as_pointer()) for pointer in (target, source))
    lane = emit_instruction(builder, "get_lane", cgutils.intp_t)
    word_count = builder.udiv(byte_count, cgutils.intp_t(_WORD.width // 8))
    emit_instruction(builder, "synchronize_warp", _WORD, is_pure=False)
    with cgutils.for_range_slice(builder, lane, word_count, cgutils.intp_t(WARP_SIZE)) as (index, _):
        builder.store(builder.load(builder.gep(source, [index])), builder.gep(target, [index]))
    emit_instruction(builder, "synchronize_warp", _WORD, is_pure=False)


@intrinsic
def _copy_to_shared(typing: Any, structures: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (result,) = values
        pointer = emit_instruction(builder, "get_shared_memory", cgutils.voidptr_t)
        for position, array_type, length in _list_shared_fields(structures):
            array = context.make_array(array_type)(context, builder, builder.extract_value(result, position))
            byte_count = builder.mul(array.itemsize, cgutils.intp_t(length) if length else array.nitems)
            _emit_copy(builder, pointer, array.data, byte_count)
            copy = emit_array(
                context, builder, array_type, pointer, cgutils.unpack_tuple(builder, array.shape)
            )
            result = builder.insert_value(result, copy, position)
            rounded_up = builder.add(byte_count, cgutils.intp_t(CACHE_LINE_BYTES - 1))
            size = builder.and_(rounded_up, cgutils.intp_t(-CACHE_LINE_BYTES))
            pointer = builder.gep(pointer, [size], inbounds=True)
        return result

    return structures(structures), lower


@intrinsic
def _copy_from_shared(typing: Any, copies: Any, structures: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for position, array_type, _ in _list_shared_fields(structures):
            source, target = (
                context.make_array(array_type)(context, builder, builder.extract_value(value, position))
                for value in values
            )
            _emit_copy(builder, target.data, source.data, builder.mul(target.itemsize, target.nitems))
        return context.get_dummy_value()

    return types.none(copies, structures), lower


PRIMITIVES = WARP_PRIMITIVES | {"copy_to_shared": _copy_to_shared, "copy_from_shared": _copy_from_shared}
