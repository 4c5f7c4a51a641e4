"""Third-octave band levels, which compare a simulated signal with a measured one."""

import math

import numpy as np

from .spectra import power_spectrum

BANDS_PER_OCTAVE = 3
REFERENCE_FREQUENCY = 1000  # Hz; a band centre by IEC 61260
LOWEST_CENTRE = 250  # Hz; lower bands hold shaft tones, not the response to impacts
HIGHEST_CENTRE = 12_700  # Hz; about the limit of a stud-mounted industrial accelerometer
USABLE_BANDWIDTH = 0.4  # of the sampling rate: the pass band of an anti-alias filter


def list_band_centres(fs: float) -> np.ndarray:
    """Return the centre frequencies in Hz of the bands that lie in the pass band of the sampling rate `fs`."""
    highest = min(HIGHEST_CENTRE, USABLE_BANDWIDTH * fs / 2 ** (0.5 / BANDS_PER_OCTAVE))
    first, last = (
        BANDS_PER_OCTAVE * math.log2(each / REFERENCE_FREQUENCY) for each in (LOWEST_CENTRE, highest)
    )
    return REFERENCE_FREQUENCY * 2 ** (np.arange(round(first), math.floor(last) + 1) / BANDS_PER_OCTAVE)


def compute_band_levels(samples: np.ndarray, fs: float, centres: np.ndarray) -> np.ndarray:
    """Return the level in dB re 1 unit² of `samples` (n,) at `fs` Hz, in the band around each of `centres` in Hz."""
    frequencies, density = power_spectrum(samples, fs)
    is_in_band = np.abs(np.log2(frequencies[1:] / centres[:, None])) < 0.5 / BANDS_PER_OCTAVE
    return 10 * np.log10(is_in_band @ density[1:] * frequencies[1] + np.finfo(float).tiny)


def compute_band_error(first: np.ndarray, second: np.ndarray, fs: float) -> float:
    """Return the RMS difference in dB between the third-octave levels of two signals (n,) sampled at `fs` Hz."""
    centres = list_band_centres(fs)
    difference = compute_band_levels(first, fs, centres) - compute_band_levels(second, fs, centres)
    return float(np.sqrt(np.mean(difference**2)))
