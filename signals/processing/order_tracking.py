"""Order tracking: the shaft angle from a tachometer or from the signal, and angular resampling."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .interpolation import extrapolate_linearly, interpolate_last_axis
from .noise_floor import estimate_amplitude_floor
from .spectra import amplitude_spectrum


@dataclass(frozen=True)
class TachometerParameters:
    """Pulse detection. Levels are fractions of the signal's range; intervals, of the local median interval."""

    low_level: float = 0.35  # hysteresis, so that noise on an edge adds no pulse
    high_level: float = 0.65
    min_pulse_count: int = 6
    median_length: int = 9  # intervals
    min_interval: float = 0.6  # a pulse that comes sooner is a duplicate
    interval_tolerance: float = 0.1
    min_regular_fraction: float = 0.8  # of the intervals, within the tolerance


@dataclass(frozen=True)
class SpeedTrackingParameters:
    """Tacholess speed tracking."""

    frame_revolutions: int = 12  # frames overlap by half
    floor_width: int = 96  # bins
    noise_peak_ratio: float = 2  # a lower peak-to-floor ratio is noise
    min_order: float = 0.8
    grid_step: float = 0.001  # of log frequency
    max_shift: int = 20  # grid steps between consecutive frames
    shift_penalty: float = 0.25  # log weight lost at `max_shift`
    template_decay: float = 0.9  # per frame


TACHOMETER = TachometerParameters()
TRACKING = SpeedTrackingParameters()


def detect_pulse_times(tachometer: np.ndarray, fs: float) -> np.ndarray:
    """Return the times in s at which `tachometer` (n,), sampled at `fs` Hz, rises through half its range."""
    minimum = tachometer.min()
    level = (tachometer - minimum) / (tachometer.max() - minimum or 1)
    settled = np.flatnonzero((level < TACHOMETER.low_level) | (level > TACHOMETER.high_level))
    is_high = level[settled] > 0.5
    rising_edges = np.flatnonzero(is_high[1:] & ~is_high[:-1])
    before = settled[rising_edges]
    after = settled[rising_edges + 1]
    return (before + (after - before) * (0.5 - level[before]) / (level[after] - level[before])) / fs


def count_pulses(pulse_times: np.ndarray, times: np.ndarray) -> np.ndarray | None:
    """Return the fractional pulse count at each of `times`, correcting missing and duplicate pulses.

    With one pulse per revolution this is the shaft angle. It is None if the pulses are few or irregular.
    """
    if len(pulse_times) < TACHOMETER.min_pulse_count:
        return None
    is_distinct = np.diff(pulse_times) > TACHOMETER.min_interval * _compute_median_intervals(pulse_times)
    pulse_times = pulse_times[np.r_[True, is_distinct]]
    intervals = np.diff(pulse_times) / _compute_median_intervals(pulse_times)
    if np.mean(np.abs(intervals - 1) < TACHOMETER.interval_tolerance) < TACHOMETER.min_regular_fraction:
        return None
    return extrapolate_linearly(times, pulse_times, np.r_[0, np.cumsum(np.maximum(np.round(intervals), 1))])


def _compute_median_intervals(pulse_times: np.ndarray) -> np.ndarray:
    intervals = np.pad(np.diff(pulse_times), TACHOMETER.median_length // 2, mode="reflect")
    return np.median(sliding_window_view(intervals, TACHOMETER.median_length), axis=1)


def estimate_relative_speed(signals: np.ndarray, samples_per_revolution: float) -> np.ndarray:
    """Track the speed without a tachometer.

    A change of speed shifts the whole spectrum along a log-frequency axis, so the spectrum of each
    frame is aligned with a running mean of the preceding ones.

    Args:
        signals: Signals or envelopes of shape (signal_count, n).
        samples_per_revolution: Their approximate mean sampling rate.

    Returns:
        The speed over its mean, of shape (n,). It is 1 for a signal shorter than two frames.
    """
    sample_count = signals.shape[1]
    frame_length = int(TRACKING.frame_revolutions * samples_per_revolution)
    if sample_count < 2 * frame_length:
        return np.ones(sample_count)
    starts = np.linspace(0, sample_count - frame_length, 2 * sample_count // frame_length - 1).astype(int)
    frames = sliding_window_view(signals, frame_length, axis=1)[:, starts]
    orders, amplitude = amplitude_spectrum(frames, samples_per_revolution, 2 * frame_length)
    amplitude = amplitude[..., : len(orders) // 2]
    peak_ratio = amplitude / estimate_amplitude_floor(amplitude, TRACKING.floor_width)
    strengths = np.log(np.maximum(peak_ratio / TRACKING.noise_peak_ratio, 1)).sum(axis=0)
    grid = np.exp(
        np.arange(np.log(TRACKING.min_order), np.log(samples_per_revolution / 4), TRACKING.grid_step)
    )
    strengths = np.array([np.interp(grid, orders[: len(row)], row) for row in strengths]) * np.sqrt(grid)
    log_speeds = TRACKING.grid_step * _align_spectra(strengths)
    speed = np.exp(extrapolate_linearly(np.arange(sample_count), starts + frame_length / 2, log_speeds))
    return speed / speed.mean()


def _align_spectra(spectra: np.ndarray) -> np.ndarray:
    """Return the shift of each of `spectra` (frame_count, bin_count) from the first, in bins."""
    bins = np.arange(spectra.shape[1])
    padded_bins = np.arange(-TRACKING.max_shift, len(bins) + TRACKING.max_shift)
    lags = np.arange(-TRACKING.max_shift, TRACKING.max_shift + 1)
    prior = np.exp(-TRACKING.shift_penalty * (lags / TRACKING.max_shift) ** 2)
    template = spectra[0]
    shifts = [0.0]
    for spectrum in spectra[1:]:
        correlation = np.correlate(np.interp(padded_bins + shifts[-1], bins, spectrum), template) * prior
        best = int(correlation[1:-1].argmax()) + 1
        left, peak, right = correlation[best - 1 : best + 2]
        curvature = 2 * peak - left - right
        lag = lags[best] + np.clip((right - left) / (2 * curvature), -1, 1) if curvature > 0 else 0
        shifts.append(shifts[-1] + lag)
        template = TRACKING.template_decay * template + np.interp(bins + shifts[-1], bins, spectrum)
    return np.array(shifts)


def resample_by_angle(signals: np.ndarray, shaft_angle: np.ndarray) -> np.ndarray:
    """Resample `signals` (..., n) to n even steps of `shaft_angle` (n,), which increases, in any unit."""
    even_angles = np.linspace(shaft_angle[0], shaft_angle[-1], len(shaft_angle))
    return interpolate_last_axis(signals, np.interp(even_angles, shaft_angle, np.arange(len(shaft_angle))))
