"""The order-tracked envelope spectra and impact autocorrelation of one segment."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from ....signals.bearings import FaultOrders
from ....signals.processing.harmonics import sample_spectra
from ....signals.processing.noise_floor import estimate_amplitude_floor
from ....signals.processing.order_tracking import estimate_relative_speed, resample_by_angle
from ....signals.processing.spectra import Band, compute_order_spectrum
from .envelopes import (
    ENVELOPES,
    EPSILON,
    TONE_SUPPRESSED,
    WIDE_BAND,
    choose_bands,
    compute_squared_envelope,
    prewhiten,
    transform_samples,
)


@dataclass(frozen=True)
class SpectrumParameters:
    """The axes and estimators of `SegmentSpectra`."""

    harmonic_count: int = 5
    frame_revolutions: int = 80  # sets the resolution; a longer segment is averaged
    max_order_factor: float = 1.15  # on the last harmonic, for speed error
    max_order_margin: float = 3  # for sidebands
    samples_per_cycle: float = 3.3  # of an envelope, at the highest order
    envelope_floor_width: float = 2.5  # orders
    tone_floor_width: float = 1
    floor_block_count: int = 100  # of the signal's continuous spectrum, up to the Nyquist frequency
    statistics_stride: int = 3  # envelope samples; closer ones are correlated
    peak_quantile: float = 0.99
    clip_quantile: float = 0.997  # so that a few stray impacts do not raise the whole spectrum

    # Tacholess order tracking is applied only if it sharpens the strongest peaks.
    min_angle_error: float = 0.02  # revolutions
    min_sharpening: float = 1.15
    sharpening_peak_count: int = 8
    min_sharpening_peak_ratio: float = 3

    max_lag: float = 3  # revolutions
    lag_step: float = 1 / 640
    sigma_quantile: float = 0.16  # one standard deviation below the median
    impact_threshold: float = 4.5  # standard deviations above the median
    autocorrelation_prior: float = 30  # a few uncorrelated impacts, so that a chance pair is not periodic


SPECTRA = SpectrumParameters()
ORDER_STEP = 1 / (2 * SPECTRA.frame_revolutions)
HARMONICS = np.arange(1, SPECTRA.harmonic_count + 1)


@dataclass(frozen=True, eq=False)
class SegmentSpectra:
    """Orders are multiples of `shaft_hz`, and spectra have one bin per `ORDER_STEP`.

    A per-band array starts with the axes (2, band_count): `WHITENED` or `TONE_SUPPRESSED`, then the band.
    """

    orders: FaultOrders
    shaft_hz: float  # stated, or the tachometer's mean
    is_speed_measured: bool
    drift: float  # highest over lowest speed, minus 1
    revolution_count: float
    bands: list[Band]
    rms: float
    band_rms: np.ndarray  # (band_count,)
    band_weights: np.ndarray  # (band_count,): the RMS without tones, over that of the wide band
    modulation_depth: np.ndarray  # per band: envelope amplitude over mean envelope
    noise_floor: np.ndarray  # of `modulation_depth`
    tone_peak_ratio: np.ndarray  # the signal's own spectrum over its floor
    tone_amplitude: np.ndarray  # in the unit of the samples
    envelope_peak_ratio: np.ndarray  # per band: the envelope's 99th percentile over its median
    kurtosis: float  # of the wide band after tone suppression; 3 for Gaussian noise
    impact_count: np.ndarray  # (band_count,), after tone suppression
    impact_autocorrelation: np.ndarray  # (band_count, lag_count), per `SPECTRA.lag_step`
    removed_depth: float = 0  # the RMS modulation of the wide band that `remove_fault` has taken out

    @cached_property
    def peak_to_floor_ratio(self) -> np.ndarray:
        """`modulation_depth` over `noise_floor`."""
        return self.modulation_depth / self.noise_floor

    @property
    def dominant_band(self) -> int:
        """The band with the highest power density without tones: that of the main resonance."""
        return int(np.argmax(self.band_weights**2 / np.ptp(self.bands, axis=1)))

    @property
    def resolution(self) -> float:
        """The smallest separation, in orders, at which two peaks are resolved."""
        return 1 / min(self.revolution_count, SPECTRA.frame_revolutions)


def sample_orders(spectra: np.ndarray, orders: np.ndarray | float) -> np.ndarray:
    """Return spectra (..., bin_count) of a `SegmentSpectra` at `orders`, with shape (..., *orders.shape)."""
    return sample_spectra(spectra, orders, ORDER_STEP)


def compute_segment_spectra(
    samples: np.ndarray,
    fs: float,
    shaft_hz: float,
    orders: FaultOrders,
    revolutions: np.ndarray | None = None,
    bands: list[Band] | None = None,
) -> SegmentSpectra:
    """Prewhiten, demodulate and order-track one segment.

    Args:
        samples: The segment, of shape (n,).
        fs: The sampling rate in Hz.
        shaft_hz: The stated shaft frequency, which `revolutions` overrides.
        orders: The bearing's fault orders.
        revolutions: A tachometer's shaft angle at even times from the first sample to the last.
        bands: The demodulation bands in Hz; by default those of `choose_bands`.
    """
    sample_count = fft.prev_fast_len(len(samples), real=True)
    used_fraction = sample_count / len(samples)
    seconds = sample_count / fs
    if revolutions is not None:
        shaft_hz = float(_interpolate_angle(revolutions, used_fraction) - revolutions[0]) / seconds
    max_fault_order = max(orders.inner, orders.ball)
    max_order = SPECTRA.max_order_factor * SPECTRA.harmonic_count * max_fault_order + SPECTRA.max_order_margin
    size = fft.next_fast_len(math.ceil(SPECTRA.samples_per_cycle * max_order * shaft_hz * seconds), real=True)
    bands = bands or choose_bands(fs, max_fault_order * shaft_hz)
    band_bins = [(round(low_hz * seconds), round(high_hz * seconds)) for low_hz, high_hz in bands]

    transform, peak = transform_samples(samples[:sample_count])
    whitened = prewhiten(transform, max_fault_order * shaft_hz * seconds)
    power = np.stack([compute_squared_envelope(whitened, *bins, size) for bins in band_bins], axis=1)
    low_passed = fft.irfft(transform[: size // 3], size, norm="forward")
    taper_length = math.ceil(ENVELOPES.taper_fraction * size)
    signals = np.vstack([low_passed, power.reshape(-1, size)])[:, taper_length:-taper_length]

    if revolutions is None:
        samples_per_revolution = size / (seconds * shaft_hz)
        angle = _estimate_drifting_angle(signals, samples_per_revolution)
    else:
        angle = _interpolate_angle(
            revolutions, np.arange(taper_length, size - taper_length) * used_fraction / size
        )
        samples_per_revolution = (len(angle) - 1) / (angle[-1] - angle[0])
    drift = 0.0
    if angle is not None:
        signals = resample_by_angle(signals, angle)
        speeds = np.diff(angle[:: int(2 * samples_per_revolution)])
        drift = float(speeds.max() / speeds.min() - 1)

    power = signals[1:].reshape(*power.shape[:2], -1)
    quantiles = [0.5, SPECTRA.peak_quantile, SPECTRA.clip_quantile]
    median, high, limit = np.quantile(
        power[..., :: SPECTRA.statistics_stride], quantiles, axis=-1, keepdims=True
    )
    median = median.astype(np.float32) + EPSILON
    envelopes = np.sqrt(np.minimum(power, limit.astype(np.float32)))
    envelopes /= envelopes.mean(axis=-1, keepdims=True) + EPSILON
    modulation_depth = _compute_spectra(envelopes, samples_per_revolution, max_order)
    tones = _compute_spectra(signals[0], samples_per_revolution, max_order)
    impacts = _detect_impacts(np.sqrt(power[TONE_SUPPRESSED] / median[TONE_SUPPRESSED]))
    wide_band = whitened[TONE_SUPPRESSED] * (np.arange(len(transform)) >= band_bins[WIDE_BAND][0])
    return SegmentSpectra(
        orders=orders,
        shaft_hz=float(shaft_hz),
        is_speed_measured=revolutions is not None,
        drift=drift,
        revolution_count=signals.shape[1] / samples_per_revolution,
        bands=bands,
        rms=peak * math.sqrt(2) * float(np.linalg.norm(transform)),
        band_rms=peak * np.array([np.linalg.norm(transform[first:stop]) for first, stop in band_bins]),
        band_weights=_compute_band_weights(transform, band_bins),
        modulation_depth=modulation_depth,
        noise_floor=_estimate_floor(modulation_depth, SPECTRA.envelope_floor_width),
        tone_peak_ratio=tones / _estimate_floor(tones, SPECTRA.tone_floor_width),
        tone_amplitude=peak * tones.astype(float),
        envelope_peak_ratio=np.sqrt(high / median)[..., 0],
        kurtosis=_compute_kurtosis(fft.irfft(wide_band, sample_count, norm="forward")),
        impact_count=np.count_nonzero((impacts[:, 1:] > 1) & (impacts[:, :-1] <= 1), axis=-1),
        impact_autocorrelation=_autocorrelate_impacts(impacts, samples_per_revolution),
    )


def _compute_band_weights(transform: np.ndarray, band_bins: list[tuple[int, int]]) -> np.ndarray:
    amplitudes = np.abs(transform)
    floor = estimate_amplitude_floor(amplitudes, max(len(amplitudes) // SPECTRA.floor_block_count, 1))
    levels = np.array([np.linalg.norm(floor[first:stop]) for first, stop in band_bins]) + EPSILON
    return levels / levels[WIDE_BAND]


def _compute_kurtosis(centred: np.ndarray) -> float:
    squares = centred**2
    return float(np.mean(squares**2, dtype=float) / (np.mean(squares, dtype=float) ** 2 + EPSILON))


def _interpolate_angle(revolutions: np.ndarray, fractions: np.ndarray | float) -> np.ndarray:
    return np.asarray(np.interp(fractions, np.linspace(0, 1, len(revolutions)), revolutions))


def _compute_spectra(signals: np.ndarray, samples_per_revolution: float, max_order: float) -> np.ndarray:
    orders = np.arange(0, max_order, ORDER_STEP)
    return compute_order_spectrum(
        signals, samples_per_revolution, orders, ORDER_STEP, SPECTRA.frame_revolutions
    )


def _estimate_floor(spectra: np.ndarray, width_orders: float) -> np.ndarray:
    return estimate_amplitude_floor(spectra, round(width_orders / ORDER_STEP))


def _estimate_drifting_angle(signals: np.ndarray, samples_per_revolution: float) -> np.ndarray | None:
    """Return the shaft angle, in samples at the mean speed, if tracking it clearly sharpens the peaks.

    `signals` holds the low-passed signal, followed by the squared envelopes.
    """
    envelopes = np.sqrt(signals[1:])
    subsampled = envelopes[:, :: SPECTRA.statistics_stride]
    most_impulsive = int(np.argmax(subsampled.std(axis=1) / (subsampled.mean(axis=1) + EPSILON)))
    wide_bands = [0, len(envelopes) // 2]
    references = np.vstack([signals[0], envelopes[[*wide_bands, most_impulsive]]])
    angle = np.cumsum(estimate_relative_speed(references, samples_per_revolution))
    if np.abs(angle - np.arange(len(angle))).max() < SPECTRA.min_angle_error * samples_per_revolution:
        return None
    candidates = np.stack([references, resample_by_angle(references, angle)])
    spectra = _compute_spectra(candidates, samples_per_revolution, samples_per_revolution / 4)
    ratios = spectra / _estimate_floor(spectra[0], SPECTRA.envelope_floor_width)
    is_peak = (ratios[..., 1:-1] > ratios[..., 2:]) & (ratios[..., 1:-1] > ratios[..., :-2])
    peaks = np.sort(np.where(is_peak, ratios[..., 1:-1], 0), axis=-1)[..., -SPECTRA.sharpening_peak_count :]
    untracked, tracked = np.log(np.maximum(peaks, SPECTRA.min_sharpening_peak_ratio)).mean(axis=-1)
    gains = tracked - untracked
    return angle if gains[1:].max() > math.log(SPECTRA.min_sharpening) and gains.sum() > 0 else None


def _detect_impacts(envelopes: np.ndarray) -> np.ndarray:
    """Return the compressed excess of `envelopes`, which have a median of 1, over the impact threshold."""
    subsampled = envelopes[:, :: SPECTRA.statistics_stride]
    sigma = 1 - np.quantile(subsampled, SPECTRA.sigma_quantile, axis=-1, keepdims=True).astype(np.float32)
    return np.log1p(np.maximum((envelopes - 1) / (sigma + 1e-6) - SPECTRA.impact_threshold, 0))


def _autocorrelate_impacts(impacts: np.ndarray, samples_per_revolution: float) -> np.ndarray:
    """Intermittent impacts smear every spectral peak, but keep their spacing within a burst."""
    size = fft.next_fast_len(
        impacts.shape[-1] + math.ceil(SPECTRA.max_lag * samples_per_revolution), real=True
    )
    lags = np.arange(0, SPECTRA.max_lag, SPECTRA.lag_step) * samples_per_revolution
    products = fft.irfft(np.abs(fft.rfft(impacts, size)) ** 2, size)[:, : int(lags[-1]) + 2]
    indices = np.arange(products.shape[1])
    return np.array(
        [np.interp(lags, indices, row) / (row[0] + SPECTRA.autocorrelation_prior) for row in products]
    )
