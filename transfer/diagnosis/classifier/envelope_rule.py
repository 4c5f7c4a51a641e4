"""Classical envelope analysis, the reference method of the benchmarks. It does not search for the speed."""

from dataclasses import dataclass

import numpy as np

from ....signals.labels import FAULT_TYPES, HEALTHY
from ....signals.processing.noise_floor import estimate_amplitude_floor
from ....signals.processing.spectra import envelope_spectrum
from ....signals.recording import Recording


@dataclass(frozen=True)
class EnvelopeRuleParameters:
    """Bands are fractions of the Nyquist frequency."""

    bands: tuple[tuple[float, float], ...] = (
        (0.05, 1), (0.05, 0.25), (0.125, 0.375), (0.25, 0.5), (0.375, 0.625), (0.5, 0.75), (0.75, 1)
    )  # fmt: skip
    frequency_tolerance: float = 0.02
    frequency_count: int = 401
    floor_width: float = 2  # orders
    min_floor_bins: int = 8
    threshold: float = 6  # the geometric mean of three harmonics, over the noise floor


RULE = EnvelopeRuleParameters()


def apply_envelope_rule(recording: Recording) -> str:
    """Return the fault whose first three harmonics are highest in any band, or `healthy` below the threshold."""
    scores = dict.fromkeys(FAULT_TYPES, 0.0)
    scales = np.linspace(1 - RULE.frequency_tolerance, 1 + RULE.frequency_tolerance, RULE.frequency_count)
    nyquist = recording.fs / 2
    for low, high in RULE.bands:
        frequencies, amplitude = envelope_spectrum(
            recording.samples, recording.fs, (low * nyquist, high * nyquist)
        )
        floor_width = max(round(RULE.floor_width * recording.shaft_hz / frequencies[1]), RULE.min_floor_bins)
        peak_ratio = amplitude / estimate_amplitude_floor(amplitude, floor_width)
        for fault in FAULT_TYPES:
            harmonics_hz = np.outer(getattr(recording.orders, fault) * recording.shaft_hz * scales, (1, 2, 3))
            heights = np.interp(harmonics_hz, frequencies, peak_ratio)
            scores[fault] = max(scores[fault], np.cbrt(heights.prod(axis=1)).max())
    strongest = max(FAULT_TYPES, key=scores.__getitem__)
    return strongest if scores[strongest] > RULE.threshold else HEALTHY
