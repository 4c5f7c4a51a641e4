"""Impacts that belong to no bearing fault. Speeds and orders are multiples of `SegmentSpectra.shaft_hz`."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ....signals.labels import CAGE
from ....signals.processing.harmonics import find_peaks, sample_spectra
from ....signals.processing.interpolation import interpolate_last_axis
from .envelopes import TONE_SUPPRESSED, WIDE_BAND
from .peaks import (
    PEAKS,
    compute_autocorrelation_contrast,
    compute_harmonic_proximity,
    compute_mains_proximity,
    compute_order_proximity,
)
from .segment_analysis import SegmentAnalysis
from .spectra import HARMONICS, ORDER_STEP, SPECTRA, SegmentSpectra, sample_orders
from .speed import SPEED


@dataclass(frozen=True)
class ImpactThresholds:
    """The levels from which impacts count as present."""

    # Shaft-synchronous impacts.
    lag_tolerance: float = 0.01  # revolutions
    lag_count: int = 9
    shaft_autocorrelation: float = 0.3
    shaft_harmonic_count: int = 12
    shaft_depths: tuple[float, float] = (
        0.35,
        0.2,
    )  # tone suppression removes most of exactly periodic impacts

    # Intact elements that enter the load zone.
    ball_pass_score: float = 2  # of the fit at BPFO
    max_ball_pass_depth: float = 0.1  # in the dominant band
    ball_pass_contrast: float = 0.1

    # Periodic impacts at another order.
    peak_to_floor_ratio: float = 8  # of a single peak
    comb_ratio: float = 4.2  # the geometric mean of the first three harmonics
    comb_depth: float = 0.1  # beating tones leave shallower combs
    explained_proximity: float = 0.2
    min_order: float = 1.4  # the cage modulates healthy rolling noise below it
    depth: float = 0.22
    fundamental_fraction: float = 0.7  # the lowest peak with this fraction of the largest depth is reported

    # Irregular impacts.
    kurtosis: float = 10  # Gaussian noise has 3, and the rattle of healthy rollers up to 9
    envelope_peak_ratio: float = 3.5  # noise has 1.5 to 2
    impact_count: int = 8
    rolling_kurtosis: float = 4

    # Impacts locked to the shaft.
    max_lock_denominator: int = 4
    lock_candidate_count: int = 81
    lock_tolerance: float = 0.12  # relative error of an order, per unit of resolution
    min_lock_slip: float = 0.008


THRESHOLDS = ImpactThresholds()


def has_rolling_noise(spectra: SegmentSpectra) -> bool:
    """Return whether there are repeated small impacts, which neither sensor noise nor mains hum has."""
    return bool(
        spectra.kurtosis > THRESHOLDS.rolling_kurtosis
        and spectra.impact_count[WIDE_BAND] >= THRESHOLDS.impact_count
    )


def has_synchronous_impacts(spectra: SegmentSpectra, speed: float) -> bool:
    """Return whether impacts repeat after exactly one revolution at `speed`."""
    lags = (
        np.linspace(1 - THRESHOLDS.lag_tolerance, 1 + THRESHOLDS.lag_tolerance, THRESHOLDS.lag_count) / speed
    )
    autocorrelation = spectra.impact_autocorrelation[WIDE_BAND]
    contrast = sample_spectra(autocorrelation, lags, SPECTRA.lag_step).max() - np.median(autocorrelation)
    harmonics = speed * np.arange(1, THRESHOLDS.shaft_harmonic_count + 1)
    depths = sample_orders(spectra.modulation_depth[:, WIDE_BAND], harmonics).max(axis=-1)
    return bool(contrast > THRESHOLDS.shaft_autocorrelation or (depths > THRESHOLDS.shaft_depths).any())


def describe_unexplained_impacts(analysis: SegmentAnalysis) -> str | None:
    """Return a reason against `healthy` if there are impacts that a healthy machine does not produce."""
    spectra = analysis.spectra
    speed = analysis.speed or 1
    has_ball_pass = _has_ball_pass_modulation(analysis)
    if order := _find_unexplained_order(analysis, has_ball_pass):
        return (
            f"impacts that match no fault: they repeat at {order / speed:.2f} × shaft "
            f"({order * spectra.shaft_hz:.1f} Hz); check the bearing type, the speed and adjacent components"
        )
    contrast = compute_autocorrelation_contrast(spectra, analysis.fits["outer"].order)[WIDE_BAND].mean()
    is_impulsive = (
        spectra.kurtosis > THRESHOLDS.kurtosis
        or spectra.envelope_peak_ratio[TONE_SUPPRESSED, WIDE_BAND] > THRESHOLDS.envelope_peak_ratio
    )
    if (
        is_impulsive
        and spectra.impact_count[WIDE_BAND] >= THRESHOLDS.impact_count
        and not (has_ball_pass and contrast > THRESHOLDS.ball_pass_contrast)
        and not has_synchronous_impacts(spectra, speed)
    ):
        return "impacts that match no fault: they are irregular; repeat with a longer recording"
    return None


def find_locked_order(analysis: SegmentAnalysis, fault: str, is_estimated: bool) -> Fraction | None:
    """Return the ratio of small integers at which the peaks of `fault` are locked to the shaft, if they are.

    Gears and vanes keep such a ratio exactly, and rolling elements do not. It is evidence only if the
    kinematic order is resolved from it, or if that order `is_estimated`.
    """
    spectra = analysis.spectra
    fit = analysis.fits[fault]
    peak_ratio = spectra.peak_to_floor_ratio[fit.select_spectrum()]
    if analysis.speed is None or fault == CAGE:
        return None
    # The fit avoids shaft harmonics, so the frequency is measured again from the peaks themselves.
    candidates = fit.order + spectra.resolution * np.linspace(-1, 1, THRESHOLDS.lock_candidate_count)
    positions = np.outer(candidates, HARMONICS) / ORDER_STEP
    scores = interpolate_last_axis(peak_ratio, positions).sum(axis=1)
    if not _has_comb(peak_ratio[None], candidates[[scores.argmax()]])[0]:
        return None
    # The sidebands of a true fault can outweigh the shaft harmonics, at the speed that would lock it.
    estimate = analysis.speed_estimate
    support = estimate.compute_harmonic_support(np.array([fit.speed])).sum()
    is_distinct = abs(fit.speed / analysis.speed - 1) > SPEED.min_separation
    if is_distinct and support > SPEED.min_support_fraction * estimate.total_support:
        return None
    order = float(candidates[scores.argmax()]) / analysis.speed
    ratio = Fraction(order).limit_denominator(THRESHOLDS.max_lock_denominator)
    if not (spectra.is_speed_measured or estimate.is_detected_without(ratio.numerator)):
        return None  # the speed was fitted to the comb itself, which makes the ratio exact
    tolerance = THRESHOLDS.lock_tolerance * spectra.resolution
    slip = abs(float(ratio) / getattr(fit.kinematic_orders, fault) - 1)
    is_resolved = slip > max(THRESHOLDS.min_lock_slip, 2 * tolerance) or (is_estimated and ratio.is_integer())
    return ratio if is_resolved and abs(order / float(ratio) - 1) < tolerance else None


def _has_ball_pass_modulation(analysis: SegmentAnalysis) -> bool:
    """Return whether there is a comb at BPFO that leaves the main resonance unmodulated, as no defect does."""
    spectra = analysis.spectra
    fit = analysis.fits["outer"]
    depth = sample_orders(spectra.modulation_depth[:, spectra.dominant_band], fit.order).max()
    return bool(fit.score > THRESHOLDS.ball_pass_score and depth < THRESHOLDS.max_ball_pass_depth)


def _find_unexplained_order(analysis: SegmentAnalysis, has_ball_pass: bool) -> float | None:
    """Return the order of a harmonic comb or of a deep modulation that nothing healthy explains."""
    spectra = analysis.spectra
    speed = analysis.speed or 1
    ball_pass_order = analysis.fits["outer"].order
    peak_ratio = spectra.peak_to_floor_ratio[TONE_SUPPRESSED]
    ratios = peak_ratio.max(axis=0)
    is_clear = peak_ratio > THRESHOLDS.comb_ratio
    orders, depths = find_peaks(
        np.where(is_clear, spectra.modulation_depth[TONE_SUPPRESSED], 0).max(axis=0), ORDER_STEP
    )
    # The load on healthy rolling elements varies smoothly, which gives one peak and no comb.
    is_smooth_modulation = (
        compute_order_proximity(spectra, orders, ball_pass_order) > THRESHOLDS.explained_proximity
    )
    proximity = np.maximum(
        compute_harmonic_proximity(spectra, orders, speed), compute_mains_proximity(spectra, orders)
    )
    if has_ball_pass:
        carriers = np.abs(orders + speed * np.arange(-2, 3)[:, None])
        proximity = np.maximum(
            proximity, compute_harmonic_proximity(spectra, carriers, ball_pass_order).max(axis=0)
        )
    is_unexplained = (proximity <= THRESHOLDS.explained_proximity) & (orders > THRESHOLDS.min_order * speed)
    is_deep = (depths > THRESHOLDS.depth) & (sample_orders(ratios, orders) > THRESHOLDS.peak_to_floor_ratio)
    is_deep &= ~is_smooth_modulation
    # In an almost noiseless signal, weak tones beat with the ball-pass tones and leave combs too.
    is_comb = _has_comb(peak_ratio, orders) & (depths > THRESHOLDS.comb_depth) & (not has_ball_pass)
    depths *= is_unexplained & (is_deep | is_comb)
    if not depths.any():
        return None
    return float(orders[np.argmax(depths > THRESHOLDS.fundamental_fraction * depths.max())])


def _has_comb(peak_ratio: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Return whether each of `orders` (n,) has clear harmonics in a band of `peak_ratio` (band_count, bin_count)."""
    ratios = sample_orders(peak_ratio, np.outer(orders, HARMONICS[:3]))
    is_comb = (np.cbrt(ratios.prod(axis=-1)) > THRESHOLDS.comb_ratio) & (
        ratios.min(axis=-1) > PEAKS.noise_ratio
    )
    return is_comb.any(axis=0) & (orders * HARMONICS[2] < ORDER_STEP * peak_ratio.shape[-1])
