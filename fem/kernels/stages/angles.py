"""Trigonometry without the C library, which a GPU lacks and whose rounding differs between systems."""

import math

import numpy as np

from ..physics.integrators import rotate_vector

_MAX_FRACTION = 1 - 1e-12  # its products with table sizes round to less than those
_DOUBLING_COUNT = 3
_TERM_COUNT = 6  # of each Taylor series; the error is below 1e-12
_ARCTANGENT_TERM_COUNT = 8  # for the same error


def wrap_angle(angle: float) -> float:
    """Return `angle` in rad, less whole revolutions, from -π to π."""
    return angle - math.tau * math.floor(angle * (1 / math.tau) + 0.5)


def compute_revolution_fraction(angle: float) -> float:
    """Return `angle` in revolutions, less whole ones. It is at least 0 and below 1 even if `angle` has diverged."""
    revolutions = angle * (1 / math.tau)
    fraction = revolutions - np.floor(revolutions)
    return fraction if fraction < _MAX_FRACTION else 0.0


def compute_cos_sin(angle: float) -> tuple[float, float]:
    """Return the cosine and the sine of `angle` in rad, in float64."""
    reduced = wrap_angle(angle) * 0.5**_DOUBLING_COUNT
    square = reduced * reduced
    cos = sin = 1.0
    for order in range(2 * _TERM_COUNT, 0, -2):
        cos = 1 - cos * (square * (1 / (order * (order - 1))))
        sin = 1 - sin * (square * (1 / (order * (order + 1))))
    sin *= reduced
    for _ in range(_DOUBLING_COUNT):
        cos, sin = rotate_vector(cos, sin, cos, sin)
    return cos, sin


def compute_arctangent(y: float, x: float) -> float:
    """Return the angle in rad of the non-zero vector (`x`, `y`), from -π to π, as `math.atan2` does."""
    tangent = y / (math.sqrt(x * x + y * y) + abs(x))
    for _ in range(_DOUBLING_COUNT - 1):
        tangent /= 1 + math.sqrt(1 + tangent * tangent)
    series = 0.0
    for order in range(2 * _ARCTANGENT_TERM_COUNT - 1, 0, -2):
        series = 1 / order - series * (tangent * tangent)
    angle = 2**_DOUBLING_COUNT * tangent * series
    if x >= 0:
        return angle
    return (math.pi if y >= 0 else -math.pi) - angle


def compute_arcsine(sine: float) -> float:
    """Return the angle in rad from -π/2 to π/2 that has this `sine`, which is first limited to ±1."""
    return compute_arctangent(sine, math.sqrt(max(1 - sine * sine, 0.0)))
