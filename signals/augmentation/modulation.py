"""Random amplitude and time modulation."""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d


@dataclass(frozen=True)
class ModulationParameters:
    """Random periodic waves and ball-pass variations."""

    table_size: int = 4096  # samples in one period
    max_frequency: float = 0.4  # of the sampling rate
    harmonic_log_std: float = 0.7
    min_relative_power: float = 0.05  # limits the gain of `equalize_impacts`


MODULATION = ModulationParameters()


def draw_harmonic_series(cycles: np.ndarray, amplitudes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sum harmonics 1 to k of the phase `cycles` (n,), with these `amplitudes` (k,) and random phases."""
    phases = np.outer(np.arange(1, len(amplitudes) + 1), cycles) + rng.random((len(amplitudes), 1))
    return amplitudes @ np.cos((2 * np.pi * phases).astype(np.float32))


def draw_periodic_wave(
    cycles: np.ndarray, harmonic_count: int, rolloff: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw a wave with random harmonic amplitudes and an RMS of 1/√2, by table look-up.

    Args:
        cycles: The phase of the fundamental, of shape (n,).
        harmonic_count: The number of harmonics, less those that would alias.
        rolloff: The median amplitude of harmonic k is proportional to k ** -rolloff.
        rng: The random stream.
    """
    frequency = (cycles[-1] - cycles[0]) / len(cycles)
    harmonics = np.arange(1, max(min(harmonic_count, int(MODULATION.max_frequency / frequency)), 1) + 1)
    amplitudes = rng.lognormal(0, MODULATION.harmonic_log_std, len(harmonics)) / harmonics**rolloff
    phasors = np.exp(2j * np.pi * rng.random(len(harmonics)))
    coefficients = np.r_[0, amplitudes * phasors / np.linalg.norm(amplitudes)]
    table = fft.irfft(coefficients, MODULATION.table_size, norm="forward") / 2
    return table.astype(np.float32)[(cycles * MODULATION.table_size).astype(int) % MODULATION.table_size]


def add_timing_jitter(
    samples: np.ndarray, period: float, jitter: float, rng: np.random.Generator
) -> np.ndarray:
    """Model skidding: warp time so that each ball pass, `period` samples long, is early or late.

    `jitter` is the standard deviation of one period, over `period`.
    """
    indices = np.arange(len(samples))
    pass_indices = np.arange(0, len(samples) + period, period)
    steps = rng.normal(0, jitter * period, len(pass_indices))
    delays = np.interp(indices, pass_indices, np.cumsum(steps - steps.mean()))
    upsampled = 2 * fft.irfft(fft.rfft(samples), 2 * len(samples))
    return np.interp(2 * (indices + delays), np.arange(len(upsampled)), upsampled).astype(np.float32)


def equalize_impacts(samples: np.ndarray, period: float) -> np.ndarray:
    """Give impacts `period` samples apart equal power, which removes the cage and shaft sidebands."""
    power = np.diff(samples, prepend=samples[0]) ** 2
    for _ in range(2):
        power = uniform_filter1d(power, round(period))
    return samples * np.sqrt(power.mean() / np.maximum(power, MODULATION.min_relative_power * power.mean()))
