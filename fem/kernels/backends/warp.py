"""Primitives for CUDA: one value in each thread, and a warp of threads as the lanes of a stage.

numba compiles for the host, where NVIDIA's instructions do not exist. So each is a call of an external
function, which `ptx` defines from `INSTRUCTIONS_IR`.
"""

from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..physics.primitives import Value
from . import scalar

WARP_SIZE = 32

INSTRUCTIONS_IR = """
@shared_memory = external addrspace(3) global [0 x i8], align 64

define i64 @ballpass_get_lane() alwaysinline {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %lane = and i32 %thread, 31
  %result = zext i32 %lane to i64
  ret i64 %result
}
define float @ballpass_shuffle_xor(float %value, i32 %mask) alwaysinline convergent {
  %result = call float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %value, i32 %mask, i32 31)
  ret float %result
}
define double @ballpass_shuffle_xor_double(double %value, i32 %mask) alwaysinline convergent {
  %pair = bitcast double %value to <2 x float>
  %low = extractelement <2 x float> %pair, i32 0
  %high = extractelement <2 x float> %pair, i32 1
  %other_low = call float @ballpass_shuffle_xor(float %low, i32 %mask)
  %other_high = call float @ballpass_shuffle_xor(float %high, i32 %mask)
  %partial = insertelement <2 x float> poison, float %other_low, i32 0
  %other = insertelement <2 x float> %partial, float %other_high, i32 1
  %result = bitcast <2 x float> %other to double
  ret double %result
}
define i32 @ballpass_synchronize_warp() alwaysinline convergent {
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ret i32 0
}
define float @ballpass_approximate_sqrt(float %value) alwaysinline {
  %result = call float @llvm.nvvm.sqrt.approx.ftz.f(float %value)
  ret float %result
}
define double @sqrt(double %value) alwaysinline {
  %result = call double @llvm.sqrt.f64(double %value)
  ret double %result
}
define float @sqrtf(float %value) alwaysinline {
  %result = call float @llvm.sqrt.f32(float %value)
  ret float %result
}
define ptr @ballpass_cast_global_address(i64 %address) alwaysinline {
  %pointer = inttoptr i64 %address to ptr addrspace(1)
  %result = addrspacecast ptr addrspace(1) %pointer to ptr
  ret ptr %result
}
define ptr @ballpass_get_shared_memory() alwaysinline {
  ret ptr addrspacecast (ptr addrspace(3) @shared_memory to ptr)
}
"""


def emit_instruction(builder: Any, name: str, result: ir.Type, *values: Any, is_pure: bool = True) -> Any:
    """Emit a call of the function `name` of `INSTRUCTIONS_IR`. One that is not pure involves the whole warp."""
    symbol = f"ballpass_{name}"
    llvm.add_symbol(symbol, 1)  # the host's linker requires an address; the host never calls it
    function_type = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, function_type, symbol)
    function.attributes.add("nounwind")
    function.attributes.add("readnone" if is_pure else "convergent")
    return builder.call(function, values)


def _define_instruction(name: str, signature: Any, is_pure: bool = True) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = context.get_value_type(signature.return_type)
        return emit_instruction(builder, name, result, *values, is_pure=is_pure)

    if signature.args:
        return intrinsic(lambda typing, value, lane: (signature, lower))
    return intrinsic(lambda typing: (signature, lower))


_get_lane = _define_instruction("get_lane", types.int64())
_shuffle_xor = _define_instruction("shuffle_xor", types.float32(types.float32, types.int32), is_pure=False)
_shuffle_xor_double = _define_instruction(
    "shuffle_xor_double", types.float64(types.float64, types.int32), is_pure=False
)
_synchronize_warp = _define_instruction("synchronize_warp", types.int32(), is_pure=False)


@intrinsic
def _sqrt(typing: Any, value: Any) -> Any:
    """The correctly rounded float32 root would branch, and take several times as long."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if value == types.float32:
            return emit_instruction(builder, "approximate_sqrt", ir.FloatType(), *values)
        return builder.call(builder.module.declare_intrinsic("llvm.sqrt", [values[0].type]), values)

    return value(value), lower


@intrinsic
def _load_quad(typing: Any, array: Any, first: Any) -> Any:
    """Load four float32 values from a flat index that is a multiple of 4, in one instruction."""
    result = types.UniTuple(types.float32, 4)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        quad = builder.load(builder.bitcast(start, ir.VectorType(ir.FloatType(), 4).as_pointer()), align=16)
        items = [builder.extract_element(quad, ir.IntType(32)(index)) for index in range(4)]
        return context.make_tuple(builder, result, items)

    return result(array, types.intp), lower


def _index_vector(first: int) -> int:
    return np.uint64(first + _get_lane())  # type: ignore[return-value]  # unsigned: no test for negative values


def _load(array: np.ndarray, first: int) -> Value:
    return array.flat[first + _get_lane()]


def _store(array: np.ndarray, first: int, value: Value) -> None:
    array.flat[first + _get_lane()] = value


def _gather(array: np.ndarray, offset: int, indices: np.ndarray, first: int) -> Value:
    return array.flat[offset + indices.flat[first + _get_lane()]]


def _reduce_sum(value: Value) -> Value:
    for mask in (16, 8, 4, 2, 1):
        value += _shuffle_xor(value, mask)
    return value


def _sum_over_threads(value: float) -> float:
    for mask in (16, 8, 4, 2, 1):
        value += _shuffle_xor_double(value, mask)
    return value


def _multiply_matrix(
    matrix: np.ndarray, shape: tuple[int, int], vector: np.ndarray, result: np.ndarray, first: int
) -> None:
    row_count, column_count = shape
    for row in range(_get_lane(), row_count, WARP_SIZE):
        a = b = c = d = np.float32(0)
        for start in range(0, column_count, 4):
            # Each lane starts at another column, so that no two read the same bank of shared memory.
            column = start ^ 4 * (row % 8)
            left, right = _load_quad(matrix, row * column_count + column), _load_quad(vector, column)
            a, b, c, d = (
                a + left[0] * right[0],
                b + left[1] * right[1],
                c + left[2] * right[2],
                d + left[3] * right[3],
            )
        result[first + row] = (a + b) + (c + d)


def _is_leader() -> bool:
    return _get_lane() == 0


THREAD_PRIMITIVES = scalar.PRIMITIVES | {"sqrt": _sqrt}
WARP_PRIMITIVES = THREAD_PRIMITIVES | {
    "LANE_COUNT": WARP_SIZE,
    "WIDE_LANE_COUNT": WARP_SIZE,
    "vector_index": _index_vector,
    "load": _load,
    "store": _store,
    "gather": _gather,
    "reduce_sum": _reduce_sum,
    "multiply_matrix": _multiply_matrix,
    "THREAD_COUNT": WARP_SIZE,
    "get_thread": _get_lane,
    "sum_over_threads": _sum_over_threads,
    "is_leader": _is_leader,
    "synchronize_lanes": _synchronize_warp,
}
