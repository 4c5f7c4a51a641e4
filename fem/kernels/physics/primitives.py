"""Arithmetic primitives. These NumPy definitions serve Python callers; each back end substitutes its own."""

from typing import Any

import numpy as np

type Value = Any
type Vector3 = tuple[Value, Value, Value]

ZERO = np.float32(0)
HALF = np.float32(0.5)
ONE = np.float32(1)
TWO = np.float32(2)


def select(condition: Value, if_true: Value, if_false: Value) -> Value:
    """Return `if_true` where `condition` holds, and `if_false` elsewhere. Both are evaluated."""
    return np.where(condition, if_true, if_false)


def sqrt(value: Value) -> Value:
    """Return the correctly rounded square root of `value`."""
    return np.sqrt(value)


def raise_to_fourth_power(value: Value) -> Value:
    """Return `value` to the power of 4. Compiled code squares twice, which may differ in the last bit."""
    return value**4


def cast_like(reference: Value, constant: float) -> Value:
    """Return `constant` in the precision of `reference`, for constants that float32 cannot hold exactly."""
    return np.asarray(reference).dtype.type(constant)


def maximum(left: Value, right: Value) -> Value:
    """Return the greater value, or `right` if either is NaN."""
    return select(left > right, left, right)


def minimum(left: Value, right: Value) -> Value:
    """Return the lesser value, or `right` if either is NaN."""
    return select(left < right, left, right)


def clamp_magnitude(value: Value, limit: Value) -> Value:
    """Return `value` limited to the range from `-limit` to `limit`."""
    return maximum(minimum(value, limit), -limit)
