"""Interpolation of tables and random surface profiles."""

import math

from .primitives import HALF, ONE, TWO, Value, Vector3, cast_like

_INVERSE_DEVIATION = math.sqrt(3)  # of a sum of four values that are uniform from 0 to 1


def interpolate_linear(start: Value, end: Value, fraction: Value) -> Value:
    """Return the value at `fraction` of the interval from `start` to `end`."""
    return start + fraction * (end - start)


def compute_spline_weights(phase: Value) -> Vector3:
    """Return the weights of the previous, current and next knot of a quadratic B-spline at `phase`, from 0 to 1."""
    first = HALF * (ONE - phase) * (ONE - phase)
    last = HALF * phase * phase
    return first, ONE - first - last, last


def compute_dot_product(left: Vector3, right: Vector3) -> Value:
    """Return the scalar product of two triples."""
    return left[0] * right[0] + left[1] * right[1] + left[2] * right[2]


def standardize_uniform_sum(total: Value) -> Value:
    """Return a nearly normal value of unit variance from the sum of four uniform values from 0 to 1."""
    return (total - TWO) * cast_like(total, _INVERSE_DEVIATION)
