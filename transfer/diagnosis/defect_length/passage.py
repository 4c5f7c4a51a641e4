"""The passage of one rolling element over a defect, averaged over many passages."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

EPSILON = 1e-20


@dataclass(frozen=True)
class PassageParameters:
    """Lengths along the raceway are in rolling element diameters."""

    predictor_seconds: float = 3.5e-4  # the memory of the linear predictor
    predictor_order: tuple[int, int] = (8, 64)
    noise_fraction: float = 1e-4  # of the power, added so that the predictor does not amplify empty bands
    smoothing_length: float = 0.004  # the standard deviation of a Gaussian kernel
    min_smoothing_radians: float = 1.6  # at the residual's RMS frequency, so that a cycle is not an impact
    min_passage_count: int = 12
    max_passage_count: int = 40
    strong_fraction: float = (
        0.4  # of the passages; an inner-race defect is in the load zone for fewer than half
    )
    alignment_count: int = 3
    period_tolerance: float = 0.1  # periods, for the gap between two consecutive passages
    min_periodic_fraction: float = 0.6  # of those gaps


PASSAGE = PassageParameters()


@dataclass(frozen=True, eq=False)
class Passage:
    """Amplitudes over one fault period, as medians over the aligned passages, with a maximum of 1.

    Attributes:
        envelope: Of the signal, in which the gradual entry is visible.
        residual: Of the linear prediction error, which removes ringing and leaves each impact as one peak.
        count: The number of passages.
    """

    envelope: np.ndarray
    residual: np.ndarray
    count: int


def average_passages(samples: np.ndarray, fs: float, period: float, diameter: float) -> Passage | str:
    """Align the strongest passages and average them, with their largest impact at the centre.

    Args:
        samples: The signal, of shape (n,), sampled at `fs` Hz.
        fs: The sampling rate.
        period: The fault period, in samples.
        diameter: The time in which a rolling element travels its own diameter, in samples.

    Returns:
        The average, or why there is none.
    """
    length = int(period)
    max_length = math.ceil((PASSAGE.max_passage_count / PASSAGE.strong_fraction + 4) * period)
    start = max((len(samples) - max_length) // 2, 0)
    signal = samples[start : start + max_length]
    if len(signal) < (PASSAGE.min_passage_count / PASSAGE.strong_fraction + 4) * period:
        return "the recording has too few passages"
    signal = _remove_low_frequencies(signal, max(length // 8, 1))
    order = int(np.clip(PASSAGE.predictor_seconds * fs, *PASSAGE.predictor_order))
    error = _compute_prediction_error(signal, order)
    samples_per_radian = float(np.linalg.norm(error) / (np.linalg.norm(np.diff(error)) + EPSILON))
    smoothing = max(PASSAGE.smoothing_length * diameter, PASSAGE.min_smoothing_radians * samples_per_radian)
    residual = _compute_smoothed_amplitude(error, smoothing)
    centres = _align_passages(residual, _find_strong_passages(residual, length), length)
    gaps = np.diff(np.sort(centres)) / period
    is_periodic = abs(gaps - gaps.round()) < PASSAGE.period_tolerance
    if len(gaps) < PASSAGE.min_passage_count / 2 or is_periodic.mean() < PASSAGE.min_periodic_fraction:
        return "the strongest impacts do not repeat at the fault frequency"
    envelopes = _cut_windows(_compute_smoothed_amplitude(signal, smoothing), centres, length)
    return Passage(
        envelope=_compute_median_curve(envelopes),
        residual=_compute_median_curve(_cut_windows(residual, centres, length)),
        count=len(centres),
    )


def _remove_low_frequencies(samples: np.ndarray, half_width: int) -> np.ndarray:
    """Subtract a moving mean, which holds the shaft harmonics. The result is float32, with a peak of 1."""
    width = 2 * half_width + 1
    sums = np.cumsum(samples, dtype=float)
    signal = samples[half_width + 1 : -half_width] - (sums[width:] - sums[:-width]) / width
    return (signal / max(signal.max(), -signal.min(), EPSILON)).astype(np.float32)


def _cut_windows(values: np.ndarray, centres: np.ndarray, length: int) -> np.ndarray:
    return sliding_window_view(values, length)[centres - length // 2]


def _compute_median_curve(windows: np.ndarray) -> np.ndarray:
    """Unlike a mean, the median is not affected by a minority of misaligned passages."""
    # A vectorised sort is several times faster than np.median.
    columns = np.sort((windows / np.linalg.norm(windows, axis=1, keepdims=True)).T.copy())
    curve = columns[:, len(windows) // 2]
    return curve / curve.max()


def _apply_fir_filter(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Filter causally along the last axis. For these few taps, shifted sums are faster than np.convolve."""
    taps = taps.astype(np.float32)
    result = taps[0] * values
    for lag in range(1, len(taps)):
        result[..., lag:] += taps[lag] * values[..., :-lag]
    return result


def _compute_prediction_error(signal: np.ndarray, order: int) -> np.ndarray:
    """Fit an autoregressive model by the Yule-Walker equations, and return its residual."""
    lags = np.arange(order + 1)
    autocorrelation = np.array(
        [np.einsum("i,i", signal[lag:], signal[: len(signal) - lag]) for lag in lags], float
    )
    autocorrelation[0] = autocorrelation[0] * (1 + PASSAGE.noise_fraction) + EPSILON
    coefficients = np.linalg.solve(autocorrelation[abs(lags[1:, None] - lags[1:])], autocorrelation[1:])
    return _apply_fir_filter(signal, np.r_[1, -coefficients])


def _compute_smoothed_amplitude(signal: np.ndarray, std: float) -> np.ndarray:
    """Unlike a Hilbert envelope, whose tails precede an impact, this spreads it by only 3 `std` samples."""
    half_width = math.ceil(3 * std)
    kernel = np.exp(-0.5 * (np.arange(-half_width, half_width + 1) / std) ** 2)
    power = np.roll(_apply_fir_filter(signal**2, kernel / kernel.sum()), -half_width, axis=-1)
    return np.sqrt(power + EPSILON)


def _find_strong_passages(residual: np.ndarray, length: int) -> np.ndarray:
    """Return the indices of the highest maxima of `residual` that are over half a period apart, highest first."""
    blocks = residual[length : (len(residual) // length - 1) * length].reshape(-1, length)
    peaks = blocks.argmax(axis=1) + length * np.arange(1, len(blocks) + 1)
    heights = residual[peaks]
    is_close = np.diff(peaks) < length / 2
    is_lower = (
        np.r_[is_close & (heights[:-1] <= heights[1:]), False]
        | np.r_[False, is_close & (heights[1:] < heights[:-1])]
    )
    peaks = peaks[~is_lower]
    return peaks[np.argsort(-residual[peaks])][: math.ceil(PASSAGE.strong_fraction * len(blocks))]


def _align_passages(residual: np.ndarray, centres: np.ndarray, length: int) -> np.ndarray:
    """Shift each passage to match the median one, because either of its two impacts can be the larger."""
    size = fft.prev_fast_len(length, real=True)
    for _ in range(PASSAGE.alignment_count):
        windows = np.sqrt(_cut_windows(residual, centres, size))  # so that the weaker impact counts too
        template = _compute_median_curve(windows)
        correlation = fft.irfft(fft.rfft(windows) * fft.rfft(template).conj(), size)
        shifts = (correlation.argmax(axis=1) + size // 2) % size - size // 2
        centres = centres + shifts + template.argmax() - size // 2
        centres = centres[(centres >= length) & (centres < len(residual) - length)]
        if not len(centres):
            break
    return centres
