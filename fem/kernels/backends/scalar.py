"""Arithmetic primitives for one value at a time. They compile for the CPU and for a CUDA thread."""

import math

from ..physics.primitives import Value


def _select(condition: Value, if_true: Value, if_false: Value) -> Value:
    return if_true if condition else if_false


def _square_twice(value: Value) -> Value:
    square = value * value
    return square * square


def _cast_like(reference: Value, constant: float) -> Value:
    return type(reference)(constant)


PRIMITIVES = {
    "select": _select,
    "sqrt": math.sqrt,
    "raise_to_fourth_power": _square_twice,
    "cast_like": _cast_like,
}
