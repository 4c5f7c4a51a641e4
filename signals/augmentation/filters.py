"""Random transfer paths between a source and a sensor. Signals have the shape (n,)."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from .disturbances import Range

DECIBELS_PER_NEPER = 8.7


@dataclass(frozen=True)
class FilterParameters:
    """A random log gain is linear between evenly spaced knots, whose values are Gaussian."""

    causal_knot_count: tuple[int, int] = (4, 24)
    causal_bin_count: int = 129
    causal_slope: Range = (-0.3, 1.5)  # fall up to the Nyquist frequency, in units of `slope_decibels`
    slope_decibels: float = 5  # the spread in dB at which that unit is one neper
    zero_phase_knot_count: tuple[int, int] = (4, 16)
    zero_phase_log_std: Range = (0, 1)
    high_pass_divisor: int = 24  # the zero-phase filter stops below the Nyquist frequency over this


FILTERS = FilterParameters()


def apply_minimum_phase_filter(samples: np.ndarray, spread_db: float, rng: np.random.Generator) -> np.ndarray:
    """Apply a random causal filter, whose gain has a deviation of up to `spread_db`. The RMS is preserved."""
    knot_count = rng.integers(*FILTERS.causal_knot_count)
    log_gains = rng.normal(0, spread_db / DECIBELS_PER_NEPER * rng.random(), knot_count)
    fall = spread_db / FILTERS.slope_decibels * rng.uniform(*FILTERS.causal_slope)
    log_gains -= np.linspace(0, fall, knot_count)
    cepstrum = fft.irfft(_interpolate_knots(log_gains, FILTERS.causal_bin_count))
    cepstrum[1 : FILTERS.causal_bin_count - 1] *= 2
    cepstrum[FILTERS.causal_bin_count :] = 0
    response = fft.irfft(np.exp(fft.rfft(cepstrum))).astype(np.float32)
    filtered = fft.irfft(fft.rfft(samples) * fft.rfft(response, len(samples)), len(samples))
    return filtered * (samples.std() / filtered.std())


def apply_zero_phase_filter(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Apply a random smooth gain and remove the shaft's low tones. The result has an RMS of 1."""
    transform = fft.rfft(samples)
    log_std = rng.uniform(*FILTERS.zero_phase_log_std)
    log_gains = rng.normal(0, log_std, rng.integers(*FILTERS.zero_phase_knot_count))
    transform *= np.exp(_interpolate_knots(log_gains, len(transform)), dtype=np.float32)
    transform[: len(transform) // FILTERS.high_pass_divisor] = 0
    filtered = fft.irfft(transform, len(samples))
    return filtered / filtered.std()


def apply_resonance(samples: np.ndarray, centre_bin: float, damping_ratio: float) -> np.ndarray:
    """Filter by a double pole at `centre_bin` cycles per signal length. The result has an RMS of 1."""
    detuning = (np.arange(len(samples) // 2 + 1) / centre_bin - 1) / damping_ratio
    filtered = fft.irfft(fft.rfft(samples) / (1 + 1j * detuning) ** 2, len(samples))
    return filtered / filtered.std()


def _interpolate_knots(values: np.ndarray, bin_count: int) -> np.ndarray:
    return np.interp(np.linspace(0, len(values) - 1, bin_count), np.arange(len(values)), values)
