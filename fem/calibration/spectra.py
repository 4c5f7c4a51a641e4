"""Spectra at the resolution at which a twin is fitted."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, sparse

BIN_WIDTH = 12.5  # Hz, at most; resolves a lightly damped mode at a few hundred Hz
LOWEST_FREQUENCY = 100  # Hz
HIGHEST_FREQUENCY = 0.45  # of the sampling rate; the simulator's anti-alias filter attenuates above this
RELATIVE_CELL_WIDTH = 0.03
LOAD_SPECTRUM_SLOPE = 4  # the power spectrum of a load ramp falls with this power of frequency


@dataclass(frozen=True, eq=False)
class FrequencyGrid:
    """FFT bins, and the overlapping triangular cells that average them.

    A cell spans neighbouring fault harmonics, so that the fit does not depend on where each one falls.

    Attributes:
        fs: The sampling rate in Hz.
        bins: Frequencies in Hz, of shape (bin_count,).
        centres: The cells' centre frequencies in Hz, of shape (cell_count,).
        averaging: The weights, of shape (cell_count, bin_count). Each row sums to 1.
    """

    fs: float
    bins: np.ndarray
    centres: np.ndarray
    averaging: sparse.csr_array

    def compute_cross_spectra(self, signals: np.ndarray) -> np.ndarray:
        """Return Welch's cross-spectral densities of `signals` (count, n), of shape (bin_count, count, count)."""
        size = 2 * (len(self.bins) - 1)
        length = min(size, signals.shape[1])
        window = np.hanning(length + 1)[:-1]
        frames = sliding_window_view(signals, length, axis=1)[:, :: length // 4]
        transforms = fft.rfft((frames - frames.mean(axis=2, keepdims=True)) * window, size).transpose(2, 0, 1)
        products = transforms @ transforms.conj().transpose(0, 2, 1)
        return products * (2 / (self.fs * (window @ window) * frames.shape[1]))

    def smooth_load_spectra(self, spectra: np.ndarray, relative_width: float) -> np.ndarray:
        """Average load `spectra` (bin_count, ...) with a Gaussian whose deviation is `relative_width` × frequency."""
        whitening = np.maximum(self.bins, LOWEST_FREQUENCY)[:, None] ** LOAD_SPECTRUM_SLOPE
        weights = np.exp(
            -0.5
            * (np.log(self.centres / np.maximum(self.bins, LOWEST_FREQUENCY)[:, None]) / relative_width) ** 2
        )
        cells = self.averaging @ (spectra.reshape(len(self.bins), -1) * whitening)
        return (weights @ cells / weights.sum(axis=1, keepdims=True) / whitening).reshape(spectra.shape)

    def compute_cell_density(self, samples: np.ndarray) -> np.ndarray:
        """Return the power spectral density of `samples` (n,) in each cell, in unit²/Hz."""
        return self.averaging @ self.compute_cross_spectra(samples[None])[:, 0, 0].real


def build_frequency_grid(fs: float, harmonic_spacing: float) -> FrequencyGrid:
    """Return the grid for the sampling rate `fs` and for harmonics `harmonic_spacing` apart, both in Hz."""
    bins = fft.rfftfreq(2 ** math.ceil(math.log2(fs / BIN_WIDTH)), 1 / fs)
    edges = [float(LOWEST_FREQUENCY)]
    while edges[-1] < HIGHEST_FREQUENCY * fs:
        edges.append(edges[-1] + max(harmonic_spacing, 2 * BIN_WIDTH, RELATIVE_CELL_WIDTH * edges[-1]))
    weights = np.array([np.interp(bins, corners, [0, 1, 0]) for corners in sliding_window_view(edges, 3)])
    averaging = sparse.csr_array(weights / weights.sum(axis=1, keepdims=True))
    return FrequencyGrid(fs, bins, np.array(edges[1:-1]), averaging)
