"""The quad primitives of `stages.full.primitives` for the vector type.

A quad is one 128-bit access. Those of all lanes are transposed to four vectors with shuffles that stay within
128 bits, which is several times faster than gathering each component.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..full_model import QUAD_SIZE, FullModel
from ..structures import VECTOR_WIDTH
from .simd import VectorType

# An element needs more registers than AVX2 has. Using half of each vector halves the spills, and the
# compiler removes the arithmetic on the other half.
_LANE_COUNT = VECTOR_WIDTH // 2
_LLVM_QUAD = ir.VectorType(ir.FloatType(), QUAD_SIZE)
_quad = types.UniTuple(VectorType(VECTOR_WIDTH), QUAD_SIZE)


def _shuffle(builder: Any, left: Any, right: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), len(order))(order))


def _concatenate(builder: Any, parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    halves = [_concatenate(builder, half) for half in (parts[: len(parts) // 2], parts[len(parts) // 2 :])]
    return _shuffle(builder, halves[0], halves[1], list(range(len(parts) * QUAD_SIZE)))


def _transpose(builder: Any, vectors: list[Any]) -> list[Any]:
    """Transpose each 4 × 4 block of four vectors."""

    def combine(left: Any, right: Any, pattern: tuple[int, ...]) -> Any:
        order = [
            block + index % QUAD_SIZE + index // QUAD_SIZE * VECTOR_WIDTH
            for block in range(0, VECTOR_WIDTH, QUAD_SIZE)
            for index in pattern
        ]
        return _shuffle(builder, left, right, order)

    pairs = [
        [combine(vectors[first], vectors[first + 1], pattern) for first in (0, 2)]
        for pattern in ((0, 4, 1, 5), (2, 6, 3, 7))
    ]
    return [
        combine(left, right, pattern) for left, right in pairs for pattern in ((0, 1, 4, 5), (2, 3, 6, 7))
    ]


def _load_quads(context: Any, builder: Any, pointers: list[Any]) -> Any:
    quads = [builder.load(pointer, align=16) for pointer in pointers]
    quads += [_LLVM_QUAD(ir.Undefined)] * (VECTOR_WIDTH - len(quads))
    rows = [_concatenate(builder, quads[row::QUAD_SIZE]) for row in range(QUAD_SIZE)]
    return context.make_tuple(builder, _quad, _transpose(builder, rows))


def _unpack_quads(builder: Any, quad: Any) -> list[Any]:
    rows = _transpose(builder, cgutils.unpack_tuple(builder, quad))
    return [
        _shuffle(builder, row, row, list(range(start, start + QUAD_SIZE)))
        for start in range(0, _LANE_COUNT, QUAD_SIZE)
        for row in rows
    ]


def _get_data(context: Any, builder: Any, signature: Any, values: Any, position: int) -> Any:
    return context.make_array(signature.args[position])(context, builder, values[position]).data


def _list_pointers(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """For the arguments (array, first)."""
    data = builder.bitcast(_get_data(context, builder, signature, values, 0), _LLVM_QUAD.as_pointer())
    first = builder.gep(data, [values[1]])
    return [builder.gep(first, [cgutils.intp_t(lane)]) for lane in range(_LANE_COUNT)]


def _list_indexed_pointers(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """For the arguments (array, indices, first)."""
    data = builder.bitcast(_get_data(context, builder, signature, values, 0), _LLVM_QUAD.as_pointer())
    first = builder.gep(_get_data(context, builder, signature, values, 1), [values[2]])
    rows = [builder.load(builder.gep(first, [cgutils.intp_t(lane)])) for lane in range(_LANE_COUNT)]
    return [builder.gep(data, [builder.zext(row, cgutils.intp_t)]) for row in rows]


@intrinsic
def _load_quad(typing: Any, array: Any, first: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _load_quads(context, builder, _list_pointers(context, builder, signature, values))

    return _quad(array, types.intp), lower


@intrinsic
def _store_quad(typing: Any, array: Any, first: Any, quad: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _list_pointers(context, builder, signature, values)
        for pointer, value in zip(pointers, _unpack_quads(builder, values[-1]), strict=True):
            builder.store(value, pointer, align=16)
        return context.get_dummy_value()

    return types.none(array, types.intp, _quad), lower


@intrinsic
def _gather_quad(typing: Any, array: Any, indices: Any, first: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _load_quads(context, builder, _list_indexed_pointers(context, builder, signature, values))

    return _quad(array, indices, types.intp), lower


@intrinsic
def _scatter_add_quad(typing: Any, array: Any, indices: Any, first: Any, quad: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _list_indexed_pointers(context, builder, signature, values)
        for pointer, value in zip(pointers, _unpack_quads(builder, values[-1]), strict=True):
            builder.store(builder.fadd(builder.load(pointer, align=16), value), pointer, align=16)
        return context.get_dummy_value()

    return types.none(array, indices, types.intp, _quad), lower


@intrinsic
def prefetch_line(typing: Any, array: Any, index: Any) -> Any:
    """Start to load the cache line at the flat `index` of `array`. An index beyond its end is harmless."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.gep(_get_data(context, builder, signature, values, 0), [values[1]])
        # A read, into every level of the data cache.
        arguments = [builder.bitcast(pointer, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))]
        function_type = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(
            cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0"), arguments
        )
        return context.get_dummy_value()

    return types.none(array, types.intp), lower


def _emit_corner_force(model: FullModel, entry: int, force: Any) -> None:
    _scatter_add_quad(model.forces, model.connectivity, entry, force)


def _collect_nodal_force(model: FullModel, first: int) -> Any:
    return _load_quad(model.forces, first)


PRIMITIVES = {
    "LANE_COUNT": _LANE_COUNT,
    "load_quad": _load_quad,
    "store_quad": _store_quad,
    "gather_quad": _gather_quad,
    "emit_corner_force": _emit_corner_force,
    "collect_nodal_force": _collect_nodal_force,
}
