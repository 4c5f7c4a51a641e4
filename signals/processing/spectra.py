"""Spectra of a signal and of its envelope, against frequency or shaft order."""

import math
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from .blocks import BLOCK_SIZE, iterate_blocks
from .interpolation import interpolate_last_axis

Band = tuple[float, float]  # Hz

HANN_NOISE_BANDWIDTH = 1.5  # bins
FRAME_DENSITY = 1.7  # frames of an averaged order spectrum per frame length: about 40% overlap
MAX_SINGLE_FRAME_LENGTH = 1.05  # in frames; a second frame would almost repeat the first


def power_spectrum(samples: np.ndarray, fs: float, segment: int = 4096) -> tuple[np.ndarray, np.ndarray]:
    """Estimate the power spectral density by Welch's method, with a Hann window and 50% overlap.

    Args:
        samples: The signal, of shape (n,).
        fs: The sampling rate in Hz.
        segment: Samples per segment.

    Returns:
        Frequencies in Hz and the density in unit²/Hz, each of shape (segment // 2 + 1,).
    """
    segment = min(segment, len(samples))
    power_sum = np.zeros(segment // 2 + 1)
    frame_count = 0
    # Importing scipy.signal for its `welch` would take longer than a diagnosis.
    for block in iterate_blocks(samples, max(BLOCK_SIZE, 2 * segment)):
        frames = sliding_window_view(block, segment)[:: max(segment // 2, 1)]
        power_sum += np.square(amplitude_spectrum(frames, fs)[1], dtype=float).sum(axis=0)
        frame_count += len(frames)
    return fft.rfftfreq(segment, 1 / fs), power_sum / frame_count / 2 / (HANN_NOISE_BANDWIDTH * fs / segment)


def amplitude_spectrum(
    samples: np.ndarray, fs: float, size: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Compute the single-sided amplitude spectrum under a Hann window, after removing the mean.

    Args:
        samples: Signals of shape (..., n).
        fs: The sampling rate in Hz, or in samples per revolution for an order axis.
        size: The FFT length; by default n. A larger value pads with zeros.

    Returns:
        Frequencies (size // 2 + 1,), and peak amplitudes (..., size // 2 + 1) in the unit of `samples`.
    """
    sample_count = samples.shape[-1]
    size = size or sample_count
    window = np.hanning(sample_count + 1)[:-1].astype(np.float32)
    transform = fft.rfft((samples - samples.mean(axis=-1, keepdims=True)) * window, size)
    return fft.rfftfreq(size, 1 / fs), np.abs(transform) * (4 / sample_count)


def compute_order_spectrum(
    signals: np.ndarray,
    samples_per_revolution: float,
    orders: np.ndarray,
    order_step: float,
    frame_revolutions: float | None = None,
) -> np.ndarray:
    """Compute the amplitude spectrum at multiples of the shaft frequency.

    Args:
        signals: Signals or envelopes of shape (..., n), sampled evenly in shaft angle.
        samples_per_revolution: Their sampling rate.
        orders: The orders to evaluate, of shape (order_count,).
        order_step: The FFT is zero-padded to this bin spacing, and interpolated to `orders`.
        frame_revolutions: Average the power of overlapping frames of this length. None uses one frame.

    Returns:
        Peak amplitudes of shape (..., order_count).
    """
    frames = signals
    if frame_revolutions is not None:
        sample_count = signals.shape[-1]
        length = min(sample_count, round(frame_revolutions * samples_per_revolution))
        frame_count = math.ceil(FRAME_DENSITY * (sample_count / length - MAX_SINGLE_FRAME_LENGTH)) + 1
        starts = np.linspace(0, sample_count - length, frame_count).astype(int)
        frames = sliding_window_view(signals, length, axis=-1)[..., starts, :]
    fft_size = fft.next_fast_len(int(samples_per_revolution / order_step), real=True)
    bin_orders, amplitude = amplitude_spectrum(frames, samples_per_revolution, fft_size)
    positions = orders / bin_orders[1]
    amplitude = amplitude[..., : int(positions.max(initial=0)) + 2]
    if frame_revolutions is not None:
        amplitude = np.sqrt(np.mean(amplitude**2, axis=-2))
    # Interpolating orders that are the FFT's own bins would only cost time.
    if len(orders) <= len(bin_orders) and np.allclose(positions, np.arange(len(orders)), rtol=1e-12):
        return amplitude[..., : len(orders)]
    return interpolate_last_axis(amplitude, positions)


def compute_band_envelope(transform: np.ndarray, first_bin: int, stop_bin: int, size: int) -> np.ndarray:
    """Demodulate a band: compute the magnitude of its analytic signal.

    Args:
        transform: `rfft(samples, norm="forward")`, of shape (..., bin_count). It serves every band.
        first_bin: The band's first bin.
        stop_bin: One past its last bin.
        size: Output samples over the duration of the signal; at least the band's bin count.

    Returns:
        The envelope (..., size), in the unit of the samples.
    """
    return 2 * np.abs(fft.ifft(transform[..., first_bin:stop_bin], size, norm="forward"))


def decimate_envelope(values: np.ndarray, factor: int, window: Literal["boxcar", "triangular"]) -> np.ndarray:
    """Reduce a periodic envelope (..., factor * n) to (..., n) by a weighted mean, which stays positive.

    The triangular `window` aliases sharp impacts less than the boxcar.
    """
    groups = values.reshape(*values.shape[:-1], -1, factor)
    if window == "boxcar":
        return groups @ np.full(factor, 1 / factor, np.float32)
    ramp = np.arange(factor, dtype=np.float32) / factor
    return (groups @ (1 - ramp) + np.roll(groups @ ramp, 1, axis=-1)) / factor


def envelope(samples: np.ndarray, fs: float, band: Band | None = None) -> tuple[np.ndarray, float]:
    """Compute the Hilbert envelope of a band.

    Args:
        samples: Signals of shape (..., n).
        fs: The sampling rate in Hz.
        band: The demodulation band in Hz; by default `fs / 12` to `fs / 2`, above shaft and gear tones.

    Returns:
        The envelope (..., m) in the unit of `samples`, and its sampling rate in Hz: twice the bandwidth.
    """
    low_hz, high_hz = band or (fs / 12, fs / 2)
    sample_count = samples.shape[-1]
    first_bin = max(1, round(low_hz * sample_count / fs))
    stop_bin = min(round(high_hz * sample_count / fs), sample_count // 2)
    size = fft.next_fast_len(max(2 * (stop_bin - first_bin), 2))
    transform = fft.rfft(samples, norm="forward")
    return compute_band_envelope(transform, first_bin, stop_bin, size), fs * size / sample_count


def envelope_spectrum(
    samples: np.ndarray, fs: float, band: Band | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Compute the amplitude spectrum of a band's envelope.

    Args:
        samples: Signals of shape (..., n).
        fs: The sampling rate in Hz.
        band: The demodulation band in Hz, with the default of `envelope`.

    Returns:
        Frequencies (m,) in Hz, and peak amplitudes (..., m) in the unit of `samples`.
    """
    values, envelope_fs = envelope(samples, fs, band)
    return amplitude_spectrum(values, envelope_fs, 2 * values.shape[-1])


def envelope_order_spectrum(
    samples: np.ndarray, fs: float, shaft_hz: float, orders: np.ndarray, band: Band | None = None
) -> np.ndarray:
    """Compute the envelope's modulation depth at multiples of the shaft frequency.

    Args:
        samples: Signals of shape (..., n), at constant speed.
        fs: The sampling rate in Hz.
        shaft_hz: The shaft frequency in Hz.
        orders: The orders to evaluate, of shape (order_count,).
        band: The demodulation band in Hz, with the default of `envelope`.

    Returns:
        Amplitude over mean envelope, of shape (..., order_count). It is zero beyond the bandwidth.
    """
    values, envelope_fs = envelope(samples, fs, band)
    samples_per_revolution = envelope_fs / shaft_hz
    order_step = samples_per_revolution / (4 * values.shape[-1])
    amplitude = compute_order_spectrum(values, samples_per_revolution, orders, order_step)
    mean_envelope = np.maximum(values.mean(axis=-1, keepdims=True), np.finfo(np.float32).tiny)
    return np.where(orders <= samples_per_revolution / 2, amplitude / mean_envelope, 0)
