"""A numba type for a vector of floats, by default sixteen float32, and the primitives on it.

Arithmetic mixes vectors with scalars, which are first rounded to the vector's precision. LLVM maps the type onto
the vector unit of any processor; its loop vectoriser cannot do so for these kernels. `physics.primitives` and
`stages.primitives` specify each primitive.
"""

import math
import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

from ..structures import PADDING_MULTIPLE, ROW_MULTIPLE, VECTOR_WIDTH
from . import scalar
from .binding import call_llvm

_FAST_MATH_FLAGS = ["contract", "nnan", "nsz"]  # the last two let LLVM remove products with a constant zero
_LLVM_VECTOR = ir.VectorType(ir.FloatType(), VECTOR_WIDTH)


class VectorType(types.Type):
    """One float of `item_type` in each of `lane_count` lanes."""

    def __init__(self, lane_count: int, item_type: Any = types.float32) -> None:
        super().__init__(f"Vector{lane_count}x{item_type}")
        self.lane_count = lane_count
        self.item_type = item_type

    def unify(self, typing: Any, other: Any) -> Any:
        """Let a variable hold both vectors and scalars of `item_type`."""
        return self if other == self.item_type else None


class MaskType(types.Type):
    """One boolean for each lane of `vector_type`."""

    def __init__(self, vector_type: VectorType) -> None:
        super().__init__(f"MaskOf{vector_type}")
        self.vector_type = vector_type


class VectorIndexType(types.Type):
    """The index of the first of the consecutive values of `vector_type`."""

    def __init__(self, vector_type: VectorType) -> None:
        super().__init__(f"IndexOf{vector_type}")
        self.vector_type = vector_type


_vector = VectorType(VECTOR_WIDTH)
_half_vector = VectorType(VECTOR_WIDTH // 2)
_wide_vector = VectorType(PADDING_MULTIPLE)
register_model(VectorType)(
    lambda manager, kind: models.PrimitiveModel(
        manager, kind, ir.VectorType(manager[kind.item_type].get_value_type(), kind.lane_count)
    )
)
register_model(MaskType)(
    lambda manager, kind: models.PrimitiveModel(
        manager, kind, ir.VectorType(ir.IntType(1), kind.vector_type.lane_count)
    )
)
register_model(VectorIndexType)(lambda manager, kind: models.PrimitiveModel(manager, kind, cgutils.intp_t))


def _shuffle(builder: Any, left: Any, right: Any, order: Iterable[int]) -> Any:
    indices = list(order)
    return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), len(indices))(indices))


def _find_vector_type(*kinds: Any) -> Any:
    """Return the most precise vector type among `kinds`, or None if there is none or their lane counts differ."""
    vector_types = [kind for kind in kinds if isinstance(kind, VectorType)]
    if len({kind.lane_count for kind in vector_types}) != 1:
        return None
    return max(vector_types, key=lambda kind: kind.item_type.bitwidth)


def _convert_value(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    if not isinstance(target, VectorType) or source == target:
        return context.cast(builder, value, source, target)
    llvm_type = context.get_value_type(target)
    if isinstance(source, VectorType):
        return (builder.fptrunc if target.item_type == types.float32 else builder.fpext)(value, llvm_type)
    single = context.cast(builder, value, source, target.item_type)
    first = builder.insert_element(llvm_type(ir.Undefined), single, ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * llvm_type.count)


lower_cast(types.Float, VectorType)(
    lambda context, builder, source, target, value: _convert_value(context, builder, value, source, target)
)


def _lower_on_vectors(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Return a lowering that calls `emit(builder, *arguments)` with every argument broadcast."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target = _find_vector_type(*signature.args) or signature.return_type
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_convert_value(context, builder, *pair, target) for pair in pairs))

    return lower


def _define_operator(operation: Any, emit: Callable[..., Any], is_comparison: bool = False) -> None:
    def infer_type(left: Any, right: Any) -> Any:
        vector_type = _find_vector_type(left, right)
        return MaskType(vector_type) if is_comparison and vector_type else vector_type

    type_callable(operation)(lambda _: infer_type)
    for operands in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(operation, *operands)(_lower_on_vectors(emit))


def _define_arithmetic(name: str, instruction: str) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=_FAST_MATH_FLAGS)

    _define_operator(getattr(operator, name), emit)
    _define_operator(getattr(operator, f"i{name}"), emit)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_arithmetic(_name, _instruction)
_define_operator(operator.gt, lambda builder, *pair: builder.fcmp_ordered(">", *pair), is_comparison=True)
_define_operator(operator.lt, lambda builder, *pair: builder.fcmp_ordered("<", *pair), is_comparison=True)


def _define_function(function: Any, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda value: _find_vector_type(value))
    lower_builtin(function, VectorType)(_lower_on_vectors(emit))


_define_function(operator.neg, lambda builder, value: builder.fneg(value))
_define_function(abs, partial(call_llvm, "fabs"))
_define_function(math.floor, partial(call_llvm, "floor"))


def _is_flat_array(array: Any, dtype: Any = types.float32) -> bool:
    return isinstance(array, types.Array) and array.dtype == dtype and array.layout == "C"


def _get_data_pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _get_vector_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, index, *_ = values
    pointer = _get_data_pointer(context, builder, signature.args[0], array, index)
    vector_type = _find_vector_type(signature.return_type, *signature.args)
    return builder.bitcast(pointer, context.get_value_type(vector_type).as_pointer())


def _find_item_type(array: Any, index: Any) -> VectorType | None:
    return index.vector_type if isinstance(index, VectorIndexType) and _is_flat_array(array) else None


type_callable(operator.getitem)(lambda _: _find_item_type)
type_callable(operator.setitem)(
    lambda _: lambda array, index, value: types.none if _find_item_type(array, index) == value else None
)


@lower_builtin(operator.getitem, types.Array, VectorIndexType)
def _lower_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_get_vector_pointer(context, builder, signature, values), align=4)


@lower_builtin(operator.setitem, types.Array, VectorIndexType, VectorType)
def _lower_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = _get_vector_pointer(context, builder, signature, values)
    set_alias_class(builder.store(values[-1], pointer, align=4), "array item")
    return context.get_dummy_value()


def set_alias_class(instruction: Any, name: str) -> Any:
    """Return the load or store `instruction`, declared not to overlap those of a class with another `name`."""
    module = instruction.module
    offset = cgutils.intp_t(0)
    alias_class = module.add_metadata([name, module.add_metadata(["ballpass"]), offset])
    instruction.set_metadata("tbaa", module.add_metadata([alias_class, alias_class, offset]))
    return instruction


def _define_vector_index(vector_type: VectorType) -> Any:
    return intrinsic(
        lambda typing, first: (
            VectorIndexType(vector_type)(types.intp),
            lambda context, builder, signature, values: values[0],
        )
    )


def _define_load(vector_type: VectorType) -> Any:
    return intrinsic(
        lambda typing, array, first: (
            (vector_type(array, types.intp), _lower_load) if _is_flat_array(array) else None
        )
    )


def _define_broadcast(vector_type: VectorType) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _convert_value(context, builder, values[0], signature.args[0], vector_type)

    return intrinsic(lambda typing, value: (vector_type(value), lower))


@intrinsic
def _store(typing: Any, array: Any, first: Any, value: Any) -> Any:
    is_valid = _is_flat_array(array) and isinstance(value, VectorType)
    return (types.none(array, types.intp, value), _lower_store) if is_valid else None


def _add_halves(builder: Any, vector: Any) -> Any:
    half = vector.type.count // 2
    halves = (_shuffle(builder, vector, vector, range(start, start + half)) for start in (0, half))
    return builder.fadd(*halves, flags=["contract"])


def _add_shuffles(builder: Any, left: Any, right: Any, order: tuple[int, ...], distance: int) -> Any:
    """Return the lanes `order` of the joined vectors, plus the lanes that are `distance` further on."""
    return builder.fadd(
        *(_shuffle(builder, left, right, (lane + shift for lane in order)) for shift in (0, distance))
    )


def _emit_partial_sums(builder: Any, *half_vectors: Any) -> Any:
    """Return eight lanes: one half of the sum of each of four `half_vectors`, then the other half of each."""
    rows = list(half_vectors)
    # Each round interleaves two rows within the 128-bit halves of a register. Adding neighbouring lanes
    # instead would compile to horizontal additions, which are slower.
    for order in (0, 8, 1, 9, 4, 12, 5, 13), (0, 1, 8, 9, 4, 5, 12, 13):
        pairs = zip(rows[::2], rows[1::2], strict=True)
        rows = [_add_shuffles(builder, left, right, order, 2) for left, right in pairs]
    return rows[0]


@intrinsic
def _reduce_four(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    result = types.UniTuple(types.float32, 4)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        half_vectors = (_add_halves(builder, vector) for vector in values)
        sums = _add_halves(builder, _emit_partial_sums(builder, *half_vectors))
        items = [builder.extract_element(sums, ir.IntType(32)(index)) for index in range(len(values))]
        return context.make_tuple(builder, result, items)

    return result(_vector, _vector, _vector, _vector), lower


@intrinsic
def reduce_partially(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Return the sums of four half vectors, each in two parts, for `join_partial_sums`."""
    return _half_vector(*[_half_vector] * ROW_MULTIPLE), _lower_on_vectors(_emit_partial_sums)


@intrinsic
def join_partial_sums(typing: Any, first: Any, second: Any) -> Any:
    """Return the half vector of the eight sums from two calls of `reduce_partially`."""
    return _half_vector(_half_vector, _half_vector), _lower_on_vectors(
        lambda builder, left, right: _add_shuffles(builder, left, right, (0, 1, 2, 3, 8, 9, 10, 11), 4)
    )


_load = _define_load(_vector)
_load_half = _define_load(_half_vector)
_load_wide = _define_load(_wide_vector)
_broadcast = _define_broadcast(_vector)
_broadcast_half = _define_broadcast(_half_vector)
HALF_WIDTH = _half_vector.lane_count
SAMPLES_PER_TILE = HALF_WIDTH


@intrinsic
def _split_wide(typing: Any, value: Any) -> Any:
    result = types.UniTuple(_half_vector, PADDING_MULTIPLE // HALF_WIDTH)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        starts = range(0, PADDING_MULTIPLE, HALF_WIDTH)
        parts = [
            _shuffle(builder, values[0], values[0], range(start, start + HALF_WIDTH)) for start in starts
        ]
        return context.make_tuple(builder, result, parts)

    return result(_wide_vector), lower


def multiply_wide(matrix: Any, first: int, values: Any) -> Any:
    """Return a half vector whose sum is the scalar product of the wide `values` and `matrix` from index `first`."""
    a, b, c, d = _split_wide(values)
    total = a * _load_half(matrix, first)
    total = b * _load_half(matrix, first + HALF_WIDTH) + total
    total = c * _load_half(matrix, first + 2 * HALF_WIDTH) + total
    return d * _load_half(matrix, first + 3 * HALF_WIDTH) + total


def _multiply_row(matrix: Any, row: int, column_count: int, vector: Any) -> Any:
    total = _broadcast_half(-0.0)  # the exact identity of addition
    for column in range(0, column_count, PADDING_MULTIPLE):
        total += multiply_wide(matrix, row * column_count + column, _load_wide(vector, column))
    return total


def _multiply_four_rows(matrix: Any, shape: tuple[int, int], vector: Any, row: int) -> Any:
    row_count, column_count = shape
    if row >= row_count:
        return _broadcast_half(0.0)
    a = _multiply_row(matrix, row, column_count, vector)
    b = c = d = _broadcast_half(0.0)
    if row + 1 < row_count:
        b = _multiply_row(matrix, row + 1, column_count, vector)
        c = _multiply_row(matrix, row + 2, column_count, vector)
        d = _multiply_row(matrix, row + 3, column_count, vector)
    return reduce_partially(a, b, c, d)


def _multiply_matrix(matrix: Any, shape: tuple[int, int], vector: Any, result: Any, first: int) -> None:
    for row in range(0, shape[0], HALF_WIDTH):
        products = join_partial_sums(
            _multiply_four_rows(matrix, shape, vector, row),
            _multiply_four_rows(matrix, shape, vector, row + ROW_MULTIPLE),
        )
        _store(result, first + row, products)


def decimate_tiles(stream: Any, taps: Any, factor: int, samples: Any) -> None:
    """Filter `stream` (channels, columns) at every `factor`-th column, in tiles of `SAMPLES_PER_TILE` `samples`.

    Row i of `taps` (`ROW_MULTIPLE`, columns) is the filter after i × `factor` zeros. Each half of a tile is then a
    matrix product, which needs fewer loads than four scalar products.
    """
    tap_count = taps.shape[1]
    for channel in range(len(samples)):
        for sample in range(0, samples.shape[1], SAMPLES_PER_TILE):
            start = channel * stream.shape[1] + sample * factor
            zero = _broadcast_half(0.0)
            first = second = zero, zero, zero, zero
            for tap in range(0, tap_count, HALF_WIDTH):
                first = _add_products(first, taps, tap, _load_half(stream, start + tap))
                second = _add_products(
                    second, taps, tap, _load_half(stream, start + ROW_MULTIPLE * factor + tap)
                )
            sums = join_partial_sums(reduce_partially(*first), reduce_partially(*second))
            _store(samples, channel * samples.shape[1] + sample, sums)


def _add_products(totals: Any, matrix: Any, column: int, values: Any) -> Any:
    a, b, c, d = totals
    stride = matrix.shape[1]
    return (
        a + values * _load_half(matrix, column),
        b + values * _load_half(matrix, stride + column),
        c + values * _load_half(matrix, 2 * stride + column),
        d + values * _load_half(matrix, 3 * stride + column),
    )


@intrinsic
def _gather(typing: Any, array: Any, offset: Any, indices: Any, first: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array_value, offset_value, indices_value, first_value = values
        data = _get_data_pointer(context, builder, array, array_value, offset_value)
        index_data = _get_data_pointer(context, builder, indices, indices_value, first_value)
        result = _LLVM_VECTOR(ir.Undefined)
        for lane in map(ir.IntType(32), range(VECTOR_WIDTH)):
            index = builder.load(builder.gep(index_data, [lane]))
            result = builder.insert_element(result, builder.load(builder.gep(data, [index])), lane)
        return result

    is_valid = _is_flat_array(array) and _is_flat_array(indices, types.int32)
    return (_vector(array, types.intp, indices, types.intp), lower) if is_valid else None


@intrinsic
def _sqrt(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, values: call_llvm("sqrt", builder, *values)


@intrinsic
def _select(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    vector_type = _find_vector_type(getattr(condition, "vector_type", None), if_true, if_false)
    result_type = vector_type or typing.unify_pairs(if_true, if_false)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(
            values[0], *(_convert_value(context, builder, *pair, result_type) for pair in pairs)
        )

    return result_type(condition, if_true, if_false), lower


@intrinsic
def _cast_like(typing: Any, reference: Any, constant: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _convert_value(context, builder, values[-1], constant, reference)

    return reference(reference, constant), lower


@intrinsic
def _reduce_sum(typing: Any, value: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        while vector.type.count > 1:
            vector = _add_halves(builder, vector)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(value), _lower_on_vectors(emit)


@intrinsic
def _invalidate_loads(typing: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "~{memory}", [], side_effect=True)
        return context.get_dummy_value()

    return types.none(), lower


PRIMITIVES = scalar.PRIMITIVES | {
    "select": _select,
    "sqrt": _sqrt,
    "cast_like": _cast_like,
    "LANE_COUNT": VECTOR_WIDTH,
    "vector_index": _define_vector_index(_vector),
    "load": _load,
    "store": _store,
    "gather": _gather,
    "broadcast": _broadcast,
    "reduce_sum": _reduce_sum,
    "WIDE_LANE_COUNT": PADDING_MULTIPLE,
    "load_wide": _load_wide,
    "store_wide": _store,
    "broadcast_wide": _define_broadcast(_wide_vector),
    "reduce_four": _reduce_four,
    "multiply_matrix": _multiply_matrix,
    "invalidate_loads": _invalidate_loads,
}
# For arithmetic that keeps more values than AVX2 has registers; each full vector would take two.
HALF_WIDTH_PRIMITIVES = PRIMITIVES | {
    "vector_index": _define_vector_index(_half_vector),
    "LANE_COUNT": HALF_WIDTH,
    "load": _load_half,
    "broadcast": _broadcast_half,
}
