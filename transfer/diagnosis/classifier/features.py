"""The classifier's input for each fault: dimensionless ratios at multiples of that fault's frequency."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....signals.labels import FAULT_TYPES
from ..analysis.envelopes import EPSILON, TONE_SUPPRESSED, WHITENED, WIDE_BAND
from ..analysis.fault_fit import FaultFit
from ..analysis.peaks import (
    compute_autocorrelation_contrast,
    compute_harmonic_proximity,
    compute_log_peak_ratio,
    compute_mains_proximity,
    compute_order_proximity,
)
from ..analysis.segment_analysis import SegmentAnalysis
from ..analysis.spectra import HARMONICS, ORDER_STEP, SegmentSpectra, sample_orders
from ..analysis.speed import SHAFT_HARMONICS, SPEED, SpeedEstimate
from .feature_names import FEATURE_GROUPS


@dataclass(frozen=True)
class FeatureParameters:
    """Scales and clipping ranges, which keep features within what training covered. Stored models fix them."""

    min_depth: float = 0.01  # a modulation depth that is negligible
    floor_power_factor: float = 4  # subtracted from a peak's power, in floor powers
    min_order: float = 1.2  # of the spectrum's total power
    peak_width: float = 1.5  # resolutions
    peak_ratio_range: tuple[float, float] = (1.2, 60)
    envelope_peak_ratio_range: tuple[float, float] = (1.3, 8)
    max_band_edge_ratio: float = 60
    max_impact_count: int = 200
    min_tone_ratio: float = 4
    tone_ratio_range: tuple[float, float] = (2, 3000)
    tone_level_range: tuple[float, float] = (0.05, 100)
    min_support_difference: float = -2
    max_revolution_count: float = 130


FEATURES = FeatureParameters()


class Group(NamedTuple):
    """The values of one entry of `FEATURE_GROUPS`."""

    monotonic: np.ndarray
    context: np.ndarray


def extract_features(analysis: SegmentAnalysis) -> np.ndarray:
    """Return float32 features of shape (4, feature_count): a row per fit, with the columns of `FEATURE_NAMES`."""
    spectra = analysis.spectra
    fits = list(analysis.fits.values())
    strengths = np.array([_compute_strengths(spectra, fit) for fit in fits])
    rows = []
    for index, fit in enumerate(fits):
        # One fault's sidebands can coincide with another's harmonics, so each is compared with the others.
        # FTF modulates most faults, so the cage is no competitor.
        others = [other for other in range(len(FAULT_TYPES)) if other != index]
        competitor = max((fits[other] for other in others), key=lambda other: other.score)
        margins = strengths[index] - strengths[others].max(axis=0)
        groups = {
            "strength": Group(np.r_[strengths[index], margins], np.equal(FAULT_TYPES, fit.fault)),
            "competition": _extract_competition(spectra, fit, competitor),
            "whitened_comb": _extract_comb(spectra, fit, WHITENED),
            "tone_suppressed_comb": _extract_comb(spectra, fit, TONE_SUPPRESSED),
            "autocorrelation": _extract_autocorrelation(spectra, fit),
            "tones": _extract_tones(spectra, fit),
            "speed": _extract_speed(spectra, analysis.speed_estimate, fit),
            "power": _extract_power(spectra, fit),
        }
        monotonic, context = zip(*(groups[name] for name in FEATURE_GROUPS), strict=True)
        rows.append(np.concatenate([*monotonic, *context]))
    return np.array(rows, dtype=np.float32)


def _compute_excess_power(spectra: SegmentSpectra, prewhitening: int, band: int) -> np.ndarray:
    """Return the squared modulation depth that peaks add to the noise floor."""
    floor_power = FEATURES.floor_power_factor * spectra.noise_floor[prewhitening, band] ** 2
    return np.maximum(spectra.modulation_depth[prewhitening, band] ** 2 - floor_power, 0)


def _compute_strengths(spectra: SegmentSpectra, fit: FaultFit) -> np.ndarray:
    fundamental_powers = [
        sample_orders(_compute_excess_power(spectra, prewhitening, band), fit.order)
        for prewhitening, band in enumerate(fit.best_bands)
    ]
    contrast = compute_autocorrelation_contrast(spectra, fit.order).mean(axis=-1).max()
    return np.r_[
        np.log1p(fit.comb_scores.max(axis=1)),
        np.log(np.sqrt(fundamental_powers) + 2 * FEATURES.min_depth),
        np.sqrt(max(contrast, 0)),
    ]


def _extract_competition(spectra: SegmentSpectra, fit: FaultFit, competitor: FaultFit) -> Group:
    """The margin over the strongest other fault, and the proximity to its harmonics and sidebands."""
    harmonics = competitor.order * HARMONICS[:, None]
    sidebands = harmonics + competitor.speed * np.array([-3, -2, -1, 1, 2, 3])
    order = np.array(fit.order)
    proximities = [compute_order_proximity(spectra, orders, order).max() for orders in (harmonics, sidebands)]
    return Group(np.arcsinh([fit.score, fit.score - competitor.score]), np.array(proximities))


def _extract_comb(spectra: SegmentSpectra, fit: FaultFit, prewhitening: int) -> Group:
    """The harmonics and their sidebands in the band with the highest comb score."""
    band = fit.best_bands[prewhitening]
    peak_ratio = spectra.peak_to_floor_ratio[prewhitening, band]
    power = _compute_excess_power(spectra, prewhitening, band)
    harmonics = fit.order * HARMONICS
    cage_order = fit.kinematic_orders.cage * fit.speed * (1 + fit.slip)
    offsets = np.array([fit.speed, 2 * fit.speed, cage_order, 2 * cage_order, fit.order / 2, fit.order / 3])
    sidebands = harmonics[:3, None, None] + np.outer((-1, 1), offsets)
    harmonic_powers = sample_orders(power, harmonics)
    all_powers = power[round(FEATURES.min_order / ORDER_STEP) :]
    min_power = FEATURES.min_depth**2
    total_power = all_powers.sum() * ORDER_STEP / (FEATURES.peak_width * spectra.resolution) + min_power
    impulsiveness = np.log(
        np.clip(spectra.envelope_peak_ratio[prewhitening], *FEATURES.envelope_peak_ratio_range)
    )

    def get_heights(orders: np.ndarray) -> np.ndarray:
        return np.log(np.clip(sample_orders(peak_ratio, orders), *FEATURES.peak_ratio_range))

    monotonic = np.r_[
        get_heights(harmonics),
        np.log(np.sqrt(harmonic_powers.sum()) + FEATURES.min_depth),
        np.sqrt(np.minimum(harmonic_powers.sum() / total_power, 1)),
        np.sqrt(harmonic_powers[:2] / (all_powers.max() + min_power)),
        np.log1p([fit.comb_scores[prewhitening, WIDE_BAND], np.median(fit.comb_scores[prewhitening])]),
        impulsiveness[band],
        np.log(min(spectra.bands[band][1] / (fit.order * spectra.shaft_hz), FEATURES.max_band_edge_ratio)),
    ]
    context = np.r_[
        get_heights(sidebands).mean(axis=(0, 1)),
        get_heights(np.array([fit.speed, cage_order, 2 * cage_order])),
        np.sqrt(np.minimum(sample_orders(power, sidebands[..., :4]).sum(axis=(0, 1)) / total_power, 1)),
        np.sqrt(compute_log_peak_ratio(peak_ratio).mean()),
        impulsiveness[WIDE_BAND],
    ]
    return Group(monotonic, context)


def _extract_autocorrelation(spectra: SegmentSpectra, fit: FaultFit) -> Group:
    contrast = compute_autocorrelation_contrast(spectra, fit.order)
    best_band = int(contrast.mean(axis=-1).argmax())
    values = contrast[[WIDE_BAND, best_band]].ravel()
    impact_count = min(spectra.impact_count[best_band], FEATURES.max_impact_count)
    return Group(np.sign(values) * np.sqrt(np.abs(values)), np.log1p([impact_count]))


def _extract_tones(spectra: SegmentSpectra, fit: FaultFit) -> Group:
    """Separates a defect, which excites every band, from a healthy ball entering the load zone.

    The latter modulates one or two bands, under much stronger tones at the same frequency.
    """
    depths = sample_orders(spectra.modulation_depth, fit.order)
    harmonics = fit.order * HARMONICS
    tone_ratios = sample_orders(spectra.tone_peak_ratio, harmonics)
    amplitudes = sample_orders(spectra.tone_amplitude, harmonics) * (tone_ratios > FEATURES.min_tone_ratio)
    levels = np.linalg.norm(amplitudes) / (spectra.band_rms[[WIDE_BAND, *fit.best_bands]] + EPSILON)
    return Group(
        np.log(np.r_[depths[:, WIDE_BAND], np.median(depths, axis=1)] + 3 * FEATURES.min_depth),
        np.r_[
            np.log(np.clip(tone_ratios, *FEATURES.tone_ratio_range)).mean(),
            np.log(np.clip(levels, *FEATURES.tone_level_range)),
        ],
    )


def _extract_power(spectra: SegmentSpectra, fit: FaultFit) -> Group:
    """How much of the signal's power is modulated, which prewhitening conceals.

    A defect excites the main resonance. Intact elements that enter the load zone modulate only the weak
    bands between and above the resonances, however deeply.
    """
    depths = sample_orders(spectra.modulation_depth, fit.order)
    weighted_depths = np.delete(depths * spectra.band_weights, WIDE_BAND, axis=1).max(axis=1, initial=0)
    ratios = np.r_[
        spectra.band_weights[fit.best_bands],
        depths[:, spectra.dominant_band],
        weighted_depths,
        spectra.removed_depth,
    ]
    return Group(np.empty(0), np.log(ratios + 3 * FEATURES.min_depth))


def _extract_speed(spectra: SegmentSpectra, estimate: SpeedEstimate, fit: FaultFit) -> Group:
    """Whether the shaft harmonics confirm the fit's speed, or explain the fit's peaks as their own."""
    support = estimate.compute_harmonic_support(np.array([fit.speed]))[:, 0].sum(axis=-1)
    # If the fault frequency were shaft harmonic n, the other shaft harmonics would be present too.
    integers = np.arange(2, 2 * fit.order)
    speed_range = SPEED.measured_range if spectra.is_speed_measured else SPEED.stated_range
    integers = integers[np.abs(np.log(fit.order / integers)) <= speed_range]
    is_other_harmonic = SHAFT_HARMONICS % integers[:, None] != 0
    integer_support = (estimate.compute_harmonic_support(fit.order / integers) * is_other_harmonic).sum(
        axis=-1
    )
    harmonics = fit.order * np.array([1, 2, 4])
    penalties = np.r_[
        estimate.support[:, estimate.scores.argmax()] - support,
        np.maximum(integer_support.max(axis=-1, initial=0) - support, FEATURES.min_support_difference),
        compute_harmonic_proximity(spectra, harmonics, fit.speed),
        compute_harmonic_proximity(spectra, harmonics[:1], estimate.speed),
        compute_mains_proximity(spectra, harmonics[:1]),
        abs(fit.slip),
        abs(np.log(fit.speed)),
    ]
    return Group(
        -penalties, np.r_[support, np.log(min(spectra.revolution_count, FEATURES.max_revolution_count))]
    )
