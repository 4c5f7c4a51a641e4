"""Envelope order features of a window, independent of speed, geometry, sampling rate and amplitude."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import fft, ndimage

from ...signals.bearings import FaultOrders
from ...signals.labels import FAULT_TYPES
from ...signals.processing.harmonics import find_nearest_bins, sample_spectra, score_harmonic_combs
from ...signals.processing.noise_floor import estimate_noise_floor
from ...signals.processing.spectra import compute_band_envelope, compute_order_spectrum, decimate_envelope

EPSILON = 1e-9


@dataclass(frozen=True)
class EnvelopeOrderParameters:
    """The definition of the 107 features. Stored models depend on every value."""

    band_oversampling: float = 1.5
    samples_per_cycle: int = 4  # of an envelope, at the highest order
    floor_quantile: float = 0.4
    harmonic_count: int = 5
    shaft_harmonic_count: int = 4
    speed_tolerance: float = 0.05  # slip, and error in the stated speed
    speed_count: int = 81
    speed_penalty: float = 0.3  # weight lost at the tolerance
    synchronous_margin: float = 0.02  # of the speed
    shaft_speed_tolerance: float = 0.006  # any wider, and a fault's sidebands match the shaft harmonics
    shaft_speed_count: int = 17
    shaft_neighbour_count: int = 3  # harmonics on each side that predict a shaft harmonic's height
    # Without a bearing, the spectrum is pooled in logarithmic order bins.
    first_bin_order: float = 0.8
    bin_ratio: float = 1.04
    bin_count: int = 90
    generic_max_order: float = 32
    generic_ball_order: float = 5


PARAMETERS = EnvelopeOrderParameters()
# These are part of that definition too, and are written to an exported model's preprocessing file.
BANDS = ((1 / 8, 7 / 8), (1 / 12, 1 / 4), (1 / 4, 1 / 2), (1 / 2, 7 / 8))  # of Nyquist; the widest first
PEAK_SHAPE = np.array([1.5, 0.5, 0, 0, 0, 0.5, 1.5])  # fall in log amplitude in the bins around a peak
FLOOR_WIDTH = 2  # orders
FLOOR_ORDERS = np.array([0.3, 0.6, 1, 1.5, 2.5, 4])  # multiples of the ball order; the last is the reference
HARMONICS = np.arange(1, PARAMETERS.harmonic_count + 1)
SPEEDS = np.linspace(1 - PARAMETERS.speed_tolerance, 1 + PARAMETERS.speed_tolerance, PARAMETERS.speed_count)
SHAFT_SPEEDS = np.linspace(
    1 - PARAMETERS.shaft_speed_tolerance, 1 + PARAMETERS.shaft_speed_tolerance, PARAMETERS.shaft_speed_count
)

_BACKGROUND_FEATURE_NAMES = (
    *(f"shaft_harmonic_{number}" for number in range(1, PARAMETERS.shaft_harmonic_count + 1)),
    *(
        f"{bands}_floor_at_{multiple:g}x_ball_order"
        for bands, multiple in product(("mean_band", "wide_band"), FLOOR_ORDERS[:-1])
    ),
    *(f"{bands}_impulsiveness" for bands in ("wide_band", "mean_band", "max_band")),
)
FAULT_ORDER_FEATURE_NAMES = (
    *(
        f"{fault}_{bands}_{peak}_{number}"
        for fault, bands, peak, number in product(
            FAULT_TYPES,
            ("mean_band", "best_band"),
            ("harmonic", "shaft_sidebands", "cage_sidebands"),
            HARMONICS,
        )
    ),
    *_BACKGROUND_FEATURE_NAMES,
)
SHAFT_ORDER_FEATURE_NAMES = (
    *(
        f"peak_from_order_{PARAMETERS.first_bin_order * PARAMETERS.bin_ratio**index:.2f}"
        for index in range(PARAMETERS.bin_count)
    ),
    *_BACKGROUND_FEATURE_NAMES,
)


@dataclass(frozen=True)
class EnvelopeSpectra:
    """Log envelope order spectra of shape (window_count, band_count, bin_count)."""

    log_peak_ratio: np.ndarray  # above the floor, and at least zero
    log_floor: np.ndarray
    impulsiveness: np.ndarray  # (window_count, band_count); zero for Gaussian noise
    order_step: float


def extract_fault_order_features(windows: np.ndarray, revolutions: float, orders: FaultOrders) -> np.ndarray:
    """Extract the features at a bearing's fault orders.

    Args:
        windows: Samples of shape (window_count, n).
        revolutions: The duration of a window.
        orders: The bearing's fault orders.

    Returns:
        Features of shape (window_count, 107), in the order of `FAULT_ORDER_FEATURE_NAMES`.
    """
    fault_orders = [getattr(orders, fault) for fault in FAULT_TYPES]
    max_order = (PARAMETERS.harmonic_count + 0.5) * max(fault_orders) + FLOOR_WIDTH
    spectra = _compute_envelope_spectra(windows, revolutions, max_order)
    asynchronous = _suppress_shaft_harmonics(spectra)
    combs = [group for order in fault_orders for group in _extract_comb(asynchronous, order, orders.cage)]
    return np.concatenate(combs + _extract_background(spectra, orders.ball), axis=1)


def extract_shaft_order_features(windows: np.ndarray, revolutions: float) -> np.ndarray:
    """Extract the features for an unknown bearing: the highest peak in each logarithmic order bin.

    Args:
        windows: Samples of shape (window_count, n).
        revolutions: The duration of a window.

    Returns:
        Features of shape (window_count, 107), in the order of `SHAFT_ORDER_FEATURE_NAMES`.
    """
    spectra = _compute_envelope_spectra(windows, revolutions, PARAMETERS.generic_max_order)
    edge_orders = PARAMETERS.first_bin_order * PARAMETERS.bin_ratio ** np.arange(PARAMETERS.bin_count + 1)
    edges = _find_bins(spectra, edge_orders)
    peaks = np.maximum.reduceat(spectra.log_peak_ratio.mean(axis=1), edges, axis=1)[:, :-1]
    return np.concatenate([peaks, *_extract_background(spectra, PARAMETERS.generic_ball_order)], axis=1)


def _compute_envelope_spectra(windows: np.ndarray, revolutions: float, max_order: float) -> EnvelopeSpectra:
    transform = fft.rfft(windows, norm="forward")
    size = fft.next_fast_len(math.ceil(PARAMETERS.samples_per_cycle * max_order * revolutions), real=True)
    envelopes, impulsiveness = zip(*(_demodulate(transform, band, size) for band in BANDS), strict=True)
    samples_per_revolution = size / revolutions
    # This is 1 / (2 * revolutions), rounded as in `rfftfreq`, on which the bin counts below depend.
    order_step = 1 / (2 * size * (1 / samples_per_revolution))
    orders = np.arange(int(max_order / order_step)) * order_step
    amplitude = compute_order_spectrum(
        np.stack(envelopes, axis=1), samples_per_revolution, orders, order_step
    )
    levels = np.log(amplitude + EPSILON)
    floor_width = int(FLOOR_WIDTH / order_step)
    floor = estimate_noise_floor(levels, floor_width, PARAMETERS.floor_quantile, centre_shift=0.5)
    return EnvelopeSpectra(np.maximum(levels - floor, 0), floor, np.stack(impulsiveness, axis=1), order_step)


def _demodulate(transform: np.ndarray, band: tuple[float, float], size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a band's envelope over its mean at `size` samples, and its impulsiveness."""
    first_bin, stop_bin = (int(edge * transform.shape[-1]) for edge in band)
    factor = fft.next_fast_len(math.ceil(PARAMETERS.band_oversampling * (stop_bin - first_bin) / size))
    envelope = compute_band_envelope(transform, first_bin, stop_bin, factor * size) + EPSILON
    envelope /= envelope.mean(axis=-1, keepdims=True)
    return decimate_envelope(envelope, factor, "boxcar"), np.log((envelope**2).mean(axis=-1) * np.pi / 4)


def _find_bins(spectra: EnvelopeSpectra, orders: np.ndarray) -> np.ndarray:
    bins = find_nearest_bins(np.maximum(orders, 0), spectra.order_step)
    return np.minimum(bins, spectra.log_floor.shape[-1] - 1)


def _find_shaft_harmonics(spectra: EnvelopeSpectra, speeds: np.ndarray, harmonic_count: int) -> np.ndarray:
    """Return the bins (window_count, harmonic_count) of the strongest shaft comb among `speeds`."""
    mean_band = spectra.log_peak_ratio.mean(axis=1)
    scores = score_harmonic_combs(mean_band, spectra.order_step, speeds, np.ones(harmonic_count))
    return _find_bins(spectra, np.outer(speeds[scores.argmax(axis=1)], np.arange(1, harmonic_count + 1)))


def _suppress_shaft_harmonics(spectra: EnvelopeSpectra) -> EnvelopeSpectra:
    """Subtract the height that adjacent shaft harmonics share.

    Shaft-synchronous impacts raise all of them, and a fault with a near-integer order, such as the
    6203's 3.05 and 4.95, only some.
    """
    heights = spectra.log_peak_ratio
    harmonic_count = int(heights.shape[-1] * spectra.order_step / SPEEDS[-1])
    bins = _find_shaft_harmonics(spectra, SHAFT_SPEEDS, harmonic_count)[:, None]
    neighbours = np.arange(-PARAMETERS.shaft_neighbour_count, PARAMETERS.shaft_neighbour_count + 1) != 0
    peaks = np.take_along_axis(heights, bins, axis=2)
    shared = ndimage.minimum_filter(peaks, footprint=neighbours, mode="mirror", axes=[2])
    synchronous = np.zeros_like(heights)
    for offset, fall in enumerate(PEAK_SHAPE, -(len(PEAK_SHAPE) // 2)):
        np.put_along_axis(synchronous, bins + offset, np.maximum(shared - fall, 0), axis=2)
    return replace(spectra, log_peak_ratio=np.maximum(heights - synchronous, 0))


def _extract_comb(spectra: EnvelopeSpectra, order: float, cage_order: float) -> list[np.ndarray]:
    """Return a fault's harmonics, shaft sidebands and cage sidebands: averaged over bands, then in the best."""
    weights = _compute_speed_weights(order)
    heights = spectra.log_peak_ratio
    scores = weights * score_harmonic_combs(heights, spectra.order_step, SPEEDS * order, HARMONICS**-0.5)
    windows = np.arange(len(scores))
    best_speeds = (scores.mean(axis=1) + scores.max(axis=1)).argmax(axis=1)
    best_bands = scores[windows, :, best_speeds].argmax(axis=1)
    peak_orders = order * HARMONICS[:, None] + np.array([0, -1, 1, -cage_order, cage_order])
    bins = _find_bins(spectra, SPEEDS[best_speeds, None, None] * peak_orders)
    peaks = weights[best_speeds, None, None, None] * heights[windows[:, None, None], :, bins]
    groups = [
        pooled[..., columns].mean(axis=-1)
        for pooled in (peaks.mean(axis=-1), peaks[windows, :, :, best_bands])
        for columns in ([0], [1, 2], [3, 4])
    ]
    # A high harmonic without the first two is a chance match with another series.
    return [np.minimum(group, group[:, :2].max(axis=1, keepdims=True)) for group in groups]


def _compute_speed_weights(order: float) -> np.ndarray:
    """Return, for each of `SPEEDS`, the prior weight that a comb there belongs to the fault at `order`.

    It is zero where an integer order needs a clearly smaller speed error: five vanes pass only 6%
    faster than a 6205's ball defect.
    """
    speed_errors = np.abs(SPEEDS - 1)
    integer_errors = np.abs(SPEEDS * order / np.maximum(np.rint(SPEEDS * order), 1) - 1)
    weights = 1 - PARAMETERS.speed_penalty * (speed_errors / PARAMETERS.speed_tolerance) ** 2
    return weights * (integer_errors > speed_errors - PARAMETERS.synchronous_margin)


def _extract_background(spectra: EnvelopeSpectra, ball_order: float) -> list[np.ndarray]:
    """Return the features that belong to no fault order: shaft harmonics, floor slope and impulsiveness."""
    shaft_bins = _find_shaft_harmonics(spectra, SPEEDS, PARAMETERS.shaft_harmonic_count)
    floor = sample_spectra(spectra.log_floor, ball_order * FLOOR_ORDERS, spectra.order_step)
    slope = floor[..., :-1] - floor[..., -1:]
    impulsiveness = spectra.impulsiveness
    return [
        np.take_along_axis(spectra.log_peak_ratio.mean(axis=1), shaft_bins, axis=1),
        slope.mean(axis=1),
        slope[:, 0],
        np.stack([impulsiveness[:, 0], impulsiveness.mean(axis=1), impulsiveness.max(axis=1)], axis=1),
    ]
