"""Measures of a spectral peak: its strength, and its proximity to shaft and mains harmonics."""

from dataclasses import dataclass

import numpy as np

from ....signals.processing.harmonics import sample_spectra
from .spectra import SPECTRA, SegmentSpectra


@dataclass(frozen=True)
class PeakParameters:
    """What counts as a peak, and as the same peak."""

    noise_ratio: float = 2.3  # the peak-to-floor ratio that noise reaches
    resolution_factor: float = 1.1  # two peaks coincide within this many resolutions,
    relative_tolerance: float = 0.001  # plus this fraction of their order
    mains_hz: tuple[int, ...] = (50, 60)
    mains_harmonics: tuple[int, ...] = (1, 2, 4, 6)  # those that modulate an envelope
    period_count: int = 4  # of the autocorrelation contrast


PEAKS = PeakParameters()
MAX_EXPONENT = 40  # `exp` is three times slower where it underflows
MAINS_PEAKS_HZ = np.outer(PEAKS.mains_hz, PEAKS.mains_harmonics).ravel()


def compute_log_peak_ratio(peak_to_floor_ratio: np.ndarray) -> np.ndarray:
    """Return a strength that is zero for noise and logarithmic above it, so many peaks outweigh one."""
    return np.log(np.maximum(peak_to_floor_ratio / PEAKS.noise_ratio, 1))


def compute_order_proximity(
    spectra: SegmentSpectra, orders: np.ndarray, others: np.ndarray | float
) -> np.ndarray:
    """Return 1 where `orders` and `others` coincide, falling to 0 as `spectra` resolves them."""
    tolerance = PEAKS.resolution_factor * spectra.resolution + PEAKS.relative_tolerance * orders
    return np.exp(-np.minimum(((orders - others) / tolerance) ** 2, MAX_EXPONENT))


def compute_harmonic_proximity(
    spectra: SegmentSpectra, orders: np.ndarray, fundamental: np.ndarray | float
) -> np.ndarray:
    """Return the proximity of each of `orders` to the nearest multiple of the order `fundamental`."""
    return compute_order_proximity(spectra, orders, np.round(orders / fundamental) * fundamental)


def compute_mains_proximity(spectra: SegmentSpectra, orders: np.ndarray) -> np.ndarray:
    """Return the proximity of each of `orders` to the nearest harmonic of 50 or 60 Hz."""
    return compute_order_proximity(spectra, orders[..., None], MAINS_PEAKS_HZ / spectra.shaft_hz).max(axis=-1)


def compute_autocorrelation_contrast(spectra: SegmentSpectra, orders: np.ndarray | float) -> np.ndarray:
    """Return the impact autocorrelation at 1 to 4 periods of `orders`, minus that at the adjacent half periods.

    The shape is (band_count, *orders.shape, 4).
    """
    lags = np.arange(1, 2 * PEAKS.period_count + 2) / 2 / np.asarray(orders)[..., None]
    values = sample_spectra(spectra.impact_autocorrelation, lags, SPECTRA.lag_step)
    return values[..., 1::2] - np.maximum(values[..., :-1:2], values[..., 2::2])
