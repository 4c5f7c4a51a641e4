"""The level of a spectrum between its peaks."""

import math

import numpy as np

# A quantile below the median is not raised by dense peaks. The scale converts it to the median of
# Rayleigh-distributed noise amplitudes.
AMPLITUDE_QUANTILE = 1 / 3
AMPLITUDE_SCALE = 1.3


def estimate_noise_floor(
    spectrum: np.ndarray, width: int, quantile: float | None, centre_shift: float = 0
) -> np.ndarray:
    """Reduce each block of `width` bins to one level, and interpolate linearly between the block centres.

    Args:
        spectrum: Amplitudes, powers or their logarithms, of shape (..., bin_count).
        width: Bins per block.
        quantile: The quantile of a block that is its level, or None for its mean.
        centre_shift: Offset of the interpolation nodes from the block centres, from 0 to 1 bin.
            It is part of the definition of a stored model's features.

    Returns:
        The floor, in the shape and unit of `spectrum`.
    """
    *leading_shape, bin_count = spectrum.shape
    width = min(width, bin_count)
    blocks = spectrum[..., : bin_count // width * width].reshape(*leading_shape, -1, width)
    if quantile is None:
        levels = blocks.mean(axis=-1)
    else:
        rank = int(round(quantile * width, 6))
        levels = np.partition(blocks, rank, axis=-1)[..., rank]
    first_node = (width - 1) / 2 + centre_shift
    first_bin = math.ceil(first_node)
    fractions = (np.arange(width, dtype=np.float32) + (first_bin - first_node)) / width
    nodes = levels.take(np.arange(-1, levels.shape[-1] + 2), axis=-1, mode="clip")[..., None]
    ramps = nodes[..., :-1, :] * (1 - fractions) + nodes[..., 1:, :] * fractions
    return ramps.reshape(*leading_shape, -1)[..., width - first_bin :][..., :bin_count]


def estimate_amplitude_floor(amplitude: np.ndarray, width: int) -> np.ndarray:
    """Return the median noise amplitude under the peaks of `amplitude` (..., bin_count). It is positive.

    `width` is the number of bins per block, as in `estimate_noise_floor`.
    """
    floor = AMPLITUDE_SCALE * estimate_noise_floor(amplitude, width, AMPLITUDE_QUANTILE)
    return np.maximum(floor, np.finfo(np.float32).tiny ** 0.5)
