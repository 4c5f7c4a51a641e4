"""Linear interpolation in the forms that `numpy.interp` lacks."""

import numpy as np


def interpolate_last_axis(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return `values` (..., n) at the non-negative fractional indices `positions`, constant past the end."""
    indices = positions.astype(int)
    fractions = (positions - indices).astype(np.float32)
    lower, upper = (values.take(indices + offset, axis=-1, mode="clip") for offset in (0, 1))
    return lower * (1 - fractions) + upper * fractions


def extrapolate_linearly(x: np.ndarray, known_x: np.ndarray, known_y: np.ndarray) -> np.ndarray:
    """Interpolate as `numpy.interp` does, but continue the first and the last slope beyond `known_x`."""
    first_slope, last_slope = np.diff(known_y)[[0, -1]] / np.diff(known_x)[[0, -1]]
    excess = first_slope * np.minimum(x - known_x[0], 0) + last_slope * np.maximum(x - known_x[-1], 0)
    return np.interp(x, known_x, known_y) + excess
