"""Whether a segment would show a fault: it must hold a running machine's vibration, up to the resonances."""

from dataclasses import dataclass

import numpy as np

from ....signals.processing.spectra import power_spectrum
from .envelopes import EPSILON


@dataclass(frozen=True)
class DetectabilityParameters:
    """Levels are those of the continuous spectrum: the density between the tones in each third-octave band."""

    min_bandwidth_hz: float = 2000  # impacts excite resonances of a few kHz
    min_frequency_hz: float = 200
    usable_fraction: float = 0.8  # of the Nyquist frequency; anti-alias filters attenuate the rest
    resolution_hz: float = 3
    level_quantile: float = 0.25  # of the bins in a band, so that tones do not count
    min_visible_band_count: int = 2
    max_sample_count: int = 2**17
    min_high_band_count: int = 2
    level_tolerance_db: float = 3  # levels within it are equal, plus the error of the estimate
    level_error_db: float = 20  # about three standard deviations, for one degree of freedom
    max_attenuation_db: float = 45  # lower levels are a filter's stopband
    min_running_rms: float = 0.03  # m/s², about the noise of an industrial accelerometer


DETECTABILITY = DetectabilityParameters()


def check_detectability(
    samples: np.ndarray, fs: float, unit: str | None, is_running: bool, has_other_harmonics: bool
) -> str | None:
    """Return why `samples` (n,), at `fs` Hz and in `unit`, cannot support `healthy`, or None if they can.

    `is_running` states that the signal has other evidence of rotation, such as shaft harmonics.
    `has_other_harmonics` states that it has those of another speed, which beating mains tones can imitate.
    """
    limits = DETECTABILITY
    stopped = "no sign of a running machine: there are no shaft harmonics, and {}; check the sensor"
    if not (is_running or has_other_harmonics) and unit == "m/s²" and samples.std() < limits.min_running_rms:
        return stopped.format(f"the RMS is below {limits.min_running_rms} m/s²")
    centres_hz, levels, errors = _compute_band_levels(samples[: limits.max_sample_count], fs)
    high_count = max(int(np.count_nonzero(centres_hz > limits.min_bandwidth_hz)), limits.min_high_band_count)
    high_levels = levels[-high_count:]
    excess = levels - errors - high_levels.min()
    is_white_noise = excess[-high_count:].max() < limits.level_tolerance_db
    is_visible = (levels > levels.max() - limits.max_attenuation_db) & (excess > limits.level_tolerance_db)
    if is_visible.sum() >= limits.min_visible_band_count and (
        is_white_noise or not is_visible[-high_count:].any()
    ):
        return (
            f"the bandwidth is too low: there is only noise above {centres_hz[is_visible].max():,.0f} Hz, "
            f"and {limits.min_bandwidth_hz:,.0f} Hz are required; record acceleration without a low-pass filter"
        )
    is_flat = (levels - errors).max() - (levels + errors).min() < limits.level_tolerance_db
    is_running |= has_other_harmonics and not is_flat
    # White, pink and Brownian noise never rise with frequency, as a structure's response does at a resonance.
    rises = levels - errors - np.minimum.accumulate(levels + errors)
    if not is_running and rises.max() < limits.level_tolerance_db:
        return stopped.format("the spectrum has no resonance")
    return None


def _compute_band_levels(samples: np.ndarray, fs: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centre in Hz, the level in dB and its error in dB of each third-octave band."""
    limits = DETECTABILITY
    segment_length = min(2 ** round(np.log2(fs / limits.resolution_hz)), len(samples))
    frequencies, density = power_spectrum(samples / np.abs(samples).max(), fs, segment_length)
    max_hz = limits.usable_fraction * fs / 2
    min_hz = max(limits.min_frequency_hz, 4 * frequencies[1])
    edges_hz = np.geomspace(min_hz, max_hz, round(3 * np.log2(max_hz / min_hz)) + 2)
    indices = np.searchsorted(frequencies, edges_hz)
    bands = np.split(density[: indices[-1]], indices[:-1])[1:]
    levels = 10 * np.log10(
        np.array([np.quantile(band, limits.level_quantile) for band in bands if len(band)]) + EPSILON
    )
    widths_hz = np.diff(edges_hz)[np.diff(indices) > 0]
    errors = limits.level_error_db / np.sqrt(widths_hz * len(samples) / fs)
    return np.sqrt(edges_hz[1:] * edges_hz[:-1])[np.diff(indices) > 0], levels, errors
