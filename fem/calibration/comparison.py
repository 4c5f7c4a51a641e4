"""How far a simulated signal is from a measured one."""

from dataclasses import dataclass

import numpy as np

from ...signals.processing.condition_indicators import compute_condition_indicators
from ...signals.processing.octave_bands import compute_band_error
from ...signals.processing.spectra import envelope_order_spectrum
from ...signals.recording import Recording

HARMONIC_COUNT = 3
ORDER_OFFSETS = np.linspace(-0.03, 0.03, 13)  # shaft orders searched on each side of a peak
MIN_MODULATION_DEPTH = 0.05  # weaker envelope peaks are noise


@dataclass(frozen=True, eq=False)
class Comparison:
    """A measured recording beside its simulation.

    Attributes:
        measured: The recording, with its fitted speed.
        simulated: The twin's signal for the same defect, speed and load.
        band_error_db: The RMS difference of the third-octave levels.
        rms_error_db: The simulated RMS over the measured.
        kurtosis_ratio: The simulated kurtosis over the measured.
        envelope_error_db: The RMS difference of the modulation depths at the shaft frequency, the fault's
            first harmonics and their first sidebands; None without a raceway defect.
    """

    measured: Recording
    simulated: Recording
    band_error_db: float
    rms_error_db: float
    kurtosis_ratio: float
    envelope_error_db: float | None


def compare_recordings(
    measured: Recording, simulated: Recording, fault_order: float | None = None
) -> Comparison:
    """Compare two recordings of one sampling rate, at the envelope peaks of `fault_order` too if it is given."""
    actual, expected = map(compute_condition_indicators, (simulated, measured))
    envelope_error = None
    if fault_order:
        depth_ratios = _measure_peak_depths(simulated, fault_order) / _measure_peak_depths(
            measured, fault_order
        )
        envelope_error = float(np.sqrt(np.mean((20 * np.log10(depth_ratios)) ** 2)))
    return Comparison(
        measured=measured,
        simulated=simulated,
        band_error_db=compute_band_error(simulated.samples, measured.samples, measured.fs),
        rms_error_db=float(20 * np.log10(actual.rms / expected.rms)),
        kurtosis_ratio=(actual.kurtosis or np.nan) / (expected.kurtosis or np.nan),
        envelope_error_db=envelope_error,
    )


def _measure_peak_depths(recording: Recording, fault_order: float) -> np.ndarray:
    peak_orders = np.r_[1, fault_order - 1, fault_order + 1, fault_order * np.arange(1, HARMONIC_COUNT + 1)]
    orders = (peak_orders[:, None] + ORDER_OFFSETS).ravel()
    depths = envelope_order_spectrum(recording.samples, recording.fs, recording.shaft_hz, orders)
    return np.hypot(depths.reshape(len(peak_orders), -1).max(axis=1), MIN_MODULATION_DEPTH)
