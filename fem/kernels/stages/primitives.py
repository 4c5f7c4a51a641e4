"""Lane primitives, defined here for one lane. A back end with more lanes substitutes its own.

A lane is one value of a SIMD vector, or one thread of a CUDA warp. No access is bounds-checked, and
flat indices require a C-contiguous float32 array.
"""

from typing import Any

import numpy as np

from ..physics.primitives import Value

type LaneIndex = Any

LANE_COUNT = 1
WIDE_LANE_COUNT = 1  # of a wide value: two SIMD vectors, or one warp. It mixes with scalars only.
THREAD_COUNT = 1  # that share the lanes: 1 for SIMD vectors, and `LANE_COUNT` for a warp


def vector_index(first: int) -> LaneIndex:
    """Return the index `first` + lane, for a one-dimensional array."""
    return first


def load(array: np.ndarray, first: int) -> Value:
    """Return the value at flat index `first` + lane."""
    return array.flat[first]


def store(array: np.ndarray, first: int, value: Value) -> None:
    """Write `value` at flat index `first` + lane."""
    array.flat[first] = value


def gather(array: np.ndarray, offset: int, indices: np.ndarray, first: int) -> Value:
    """Return the value at flat index `offset` + `indices.flat[first + lane]`; `indices` is int32."""
    return array.flat[offset + indices.flat[first]]


def broadcast(scalar: float) -> Value:
    """Return `scalar` as float32 in every lane."""
    return np.float32(scalar)


def reduce_sum(value: Value) -> Value:
    """Return the sum over all lanes, as a scalar."""
    return value


def reduce_four(a: Value, b: Value, c: Value, d: Value) -> tuple[Value, Value, Value, Value]:
    """Return the sums over all lanes of four values, which is faster than four calls of `reduce_sum`."""
    return reduce_sum(a), reduce_sum(b), reduce_sum(c), reduce_sum(d)


def load_wide(array: np.ndarray, first: int) -> Value:
    """Return the wide value at flat index `first` + lane."""
    return load(array, first)


def store_wide(array: np.ndarray, first: int, value: Value) -> None:
    """Write the wide `value` at flat index `first` + lane."""
    store(array, first, value)


def broadcast_wide(scalar: float) -> Value:
    """Return `scalar` as float32 in every lane of a wide value."""
    return broadcast(scalar)


def multiply_matrix(
    matrix: np.ndarray, shape: tuple[int, int], vector: np.ndarray, result: np.ndarray, first: int
) -> None:
    """Write the product of `matrix` and `vector` to `result` from index `first`, with all lanes.

    `shape` holds the row count, and the column count, which is a multiple of `PADDING_MULTIPLE`. `matrix` must
    have zero rows up to a multiple of `ROW_MULTIPLE`, and `result` may get zeros up to a multiple of `VECTOR_WIDTH`.
    """
    row_count, column_count = shape
    for row in range(row_count):
        total = np.float32(0)
        for column in range(column_count):
            total += matrix[row, column] * vector[column]
        result[first + row] = total


def invalidate_loads() -> None:
    """Keep the compiler from reusing values that were loaded before this call. It emits no instruction."""


def get_thread() -> int:
    """Return this thread's index below `THREAD_COUNT`, by which the threads can share a scalar loop."""
    return 0


def sum_over_threads(value: float) -> float:
    """Return the sum of the float64 `value` of each thread."""
    return value


def is_leader() -> bool:
    """Return whether this thread runs the scalar stages. It is always true where one thread has all lanes."""
    return True


def synchronize_lanes() -> None:
    """Make every lane's stores visible to the others. It does nothing where one thread has all lanes."""
