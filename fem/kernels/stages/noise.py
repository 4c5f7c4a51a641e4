"""Counter-based noise. It depends on its arguments alone, so the time step does not change it."""

import math

import numpy as np

from ..physics.interpolation import compute_dot_product, compute_spline_weights, standardize_uniform_sum
from ..state import MAX_ELEMENT_COUNT

# Each quantity has one stream for each rolling element, from this one on.
ROUGHNESS_STREAM = 0
SPIN_AXIS_STREAM = MAX_ELEMENT_COUNT
SLIP_STREAM = 2 * MAX_ELEMENT_COUNT
_STREAM_COUNT = 4 * MAX_ELEMENT_COUNT
_MASK = 0xFFFF
KNOT_DEVIATION = 1.348  # independent knots with this deviation give a quadratic B-spline of unit variance


def draw_normal(seed: int, stream: int, knot: int) -> float:
    """Return a nearly normal value of unit variance, from the four 16-bit fields of a SplitMix64 hash."""
    bits = np.uint64(seed) + np.uint64(knot * _STREAM_COUNT + stream) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    word = np.int64(bits ^ (bits >> np.uint64(31)))
    total = (word & _MASK) + (word >> 16 & _MASK) + (word >> 32 & _MASK) + (word >> 48 & _MASK)
    return standardize_uniform_sum(total * (1 / _MASK))


def sample_smooth_noise(seed: int, stream: int, position: float) -> float:
    """Return a smooth random process of unit variance at `position`, which is measured in knots."""
    knot = math.floor(position)
    knots = (
        draw_normal(seed, stream, knot),
        draw_normal(seed, stream, knot + 1),
        draw_normal(seed, stream, knot + 2),
    )
    return KNOT_DEVIATION * compute_dot_product(knots, compute_spline_weights(position - knot))
