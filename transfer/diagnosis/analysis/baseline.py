"""Suppression of what a healthy recording of the same machine already contained."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....signals.processing.harmonics import sample_spectra
from .envelopes import EPSILON
from .peaks import PEAKS, compute_log_peak_ratio
from .spectra import ORDER_STEP, SPECTRA, SegmentSpectra
from .speed import SPEED


@dataclass(frozen=True)
class BaselineParameters:
    """When a peak counts as unchanged since the baseline."""

    min_growth: float = 2  # 6 dB
    max_unchanged_ratio: float = 1.41
    peak_half_width: float = 1.5  # resolutions
    autocorrelation_margin: float = 1.5
    noise_envelope_peak_ratio: float = 2
    speed_range_factor: float = 1.5  # on the range of one recording's speed search
    speed_count: int = 801
    speed_exponent: float = 2  # a level may rise with this power of the speed
    min_fit_score: float = 3  # before suppression
    min_remaining_fraction: float = 0.4  # of that score, for a fault to be new


BASELINE = BaselineParameters()
GAUSSIAN_KURTOSIS = 3


def suppress_baseline_peaks(spectra: SegmentSpectra, baseline: SegmentSpectra) -> SegmentSpectra:
    """Return `spectra` without the peaks and impacts that `baseline`, in the same bands, had at a similar level.

    A peak may keep either its order or its frequency, so both positions are suppressed.
    """
    scales = {_estimate_speed_ratio(spectra, baseline), baseline.shaft_hz / spectra.shaft_hz}
    # A depth is relative to its band, so the same depth in a stronger band is a larger peak.
    band_growth = np.maximum(spectra.band_rms / (baseline.band_rms + EPSILON), 1)[:, None]
    peaks = np.where(baseline.peak_to_floor_ratio > PEAKS.noise_ratio, baseline.modulation_depth, 0)
    bin_count = spectra.modulation_depth.shape[-1]
    peaks = np.max([_rescale_axis(peaks, bin_count, ORDER_STEP, scale) for scale in scales], axis=0)
    half_width = round(BASELINE.peak_half_width * spectra.resolution / ORDER_STEP)
    padded = np.pad(peaks, [(0, 0), (0, 0), (half_width, half_width)])
    peaks = sliding_window_view(padded, 2 * half_width + 1, axis=-1).max(axis=-1)
    depth = spectra.modulation_depth
    is_in_baseline = depth * band_growth < BASELINE.min_growth * peaks

    lag_count = spectra.impact_autocorrelation.shape[-1]
    autocorrelation = BASELINE.autocorrelation_margin * np.max(
        [
            _rescale_axis(baseline.impact_autocorrelation, lag_count, SPECTRA.lag_step, 1 / scale)
            for scale in scales
        ],
        axis=0,
    )
    autocorrelation = np.where(band_growth < BASELINE.min_growth, autocorrelation, 0)
    peak_ratio = spectra.envelope_peak_ratio
    has_grown = (
        np.maximum(peak_ratio / baseline.envelope_peak_ratio, band_growth[:, 0]) >= BASELINE.min_growth
    )
    return replace(
        spectra,
        modulation_depth=np.where(is_in_baseline, np.minimum(depth, spectra.noise_floor), depth),
        impact_autocorrelation=np.maximum(spectra.impact_autocorrelation - autocorrelation, 0),
        kurtosis=spectra.kurtosis
        if spectra.kurtosis >= BASELINE.min_growth * baseline.kurtosis
        else GAUSSIAN_KURTOSIS,
        envelope_peak_ratio=np.where(
            has_grown, peak_ratio, np.minimum(peak_ratio, BASELINE.noise_envelope_peak_ratio)
        ),
    )


def describe_growth(spectra: SegmentSpectra, baseline: SegmentSpectra) -> str | None:
    """Return how the RMS, overall or in a band, or the kurtosis has doubled since `baseline`, if one has."""
    allowance = max(spectra.shaft_hz / baseline.shaft_hz, 1) ** BASELINE.speed_exponent
    band_ratios = spectra.band_rms / (baseline.band_rms + EPSILON)
    low_hz, high_hz = spectra.bands[band_ratios.argmax()]
    for name, ratio, limit in (
        ("RMS", spectra.rms / (baseline.rms + EPSILON), allowance),
        (f"RMS from {low_hz:,.0f} to {high_hz:,.0f} Hz", band_ratios.max(), allowance),
        ("kurtosis after prewhitening", spectra.kurtosis / (baseline.kurtosis + EPSILON), 1),
    ):
        if ratio >= BASELINE.min_growth * limit:
            return f"the {name} is {ratio:,.1f} times the baseline's"
    return None


def is_unchanged(spectra: SegmentSpectra, baseline: SegmentSpectra) -> bool:
    """Return whether the RMS in every band and the kurtosis are within 3 dB of those of `baseline`."""
    ratios = np.r_[spectra.band_rms, spectra.kurtosis] / (
        np.r_[baseline.band_rms, baseline.kurtosis] + EPSILON
    )
    return bool(np.abs(np.log(ratios + EPSILON)).max() < np.log(BASELINE.max_unchanged_ratio))


def is_explained_by_baseline(raw_score: float, suppressed_score: float) -> bool:
    """Return whether `suppress_baseline_peaks` removed most of a clear fit's score."""
    return (
        raw_score > BASELINE.min_fit_score and suppressed_score < BASELINE.min_remaining_fraction * raw_score
    )


def _rescale_axis(values: np.ndarray, count: int, step: float, scale: float) -> np.ndarray:
    return sample_spectra(values, np.arange(count) * step / scale, step)


def _estimate_speed_ratio(spectra: SegmentSpectra, baseline: SegmentSpectra) -> float:
    """Return the scale of the order axis that best aligns the baseline's peaks with the recording's."""
    current, reference = (
        compute_log_peak_ratio(each.peak_to_floor_ratio.max(axis=(0, 1)))
        + compute_log_peak_ratio(each.tone_peak_ratio)
        for each in (spectra, baseline)
    )
    half_range = BASELINE.speed_range_factor * SPEED.stated_range
    scales = np.exp(np.linspace(-half_range, half_range, BASELINE.speed_count))
    scores = [(current * _rescale_axis(reference, len(current), ORDER_STEP, scale)).sum() for scale in scales]
    return float(scales[np.argmax(scores)])
