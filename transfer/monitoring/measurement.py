"""The values that are trended, computed from one recording independently of all others."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from ...signals.bearings import parse_orders
from ...signals.processing.blocks import BLOCK_SIZE, split_evenly
from ...signals.processing.condition_indicators import ConditionIndicators, compute_condition_indicators
from ...signals.processing.noise_floor import estimate_amplitude_floor
from ...signals.processing.spectra import HANN_NOISE_BANDWIDTH, amplitude_spectrum, envelope, power_spectrum
from ...signals.recording import Recording
from ..diagnosis.analysis.validation import LIMITS, check_sensor, compute_clipped_fraction, validate_recording
from ..diagnosis.result import Diagnosis
from ..diagnosis.single import diagnose_recording


@dataclass(frozen=True)
class MeasurementParameters:
    """The definitions of the trended values."""

    block_count: int = 5  # a sustained value is the median over blocks, which ignores a transient
    min_block_length: int = 256  # samples
    high_frequency_hz: float = 1000  # the start of the band above shaft and vane-pass tones
    harmonic_count: int = 3
    frequency_tolerance: float = 0.025  # around a kinematic fault frequency: slip and speed error
    screening_ratio: float = 3.3  # the peak-to-floor ratio at a fault frequency that calls for a verdict
    candidate_count: int = 201
    floor_width: float = 2  # orders
    min_floor_bins: int = 16
    min_fault_cycles: int = 8  # in a recording, for a fault frequency to be measurable
    velocity_line_count: int = 800
    velocity_max_hz: float = 1000
    velocity_max_order: float = 100  # limits the range for a slow shaft, to resolve its harmonics
    band_count: int = 128  # of the acceleration spectrum


MEASUREMENT = MeasurementParameters()
MIN_AMPLITUDE = 1e-30


@dataclass(frozen=True)
class FaultPeak:
    """The envelope spectrum at one fault frequency.

    Attributes:
        bearing: The bearing specification.
        fault: `inner`, `outer`, `ball` or `cage`.
        hz: The frequency with the highest harmonics, near the kinematic one.
        amplitude: The root sum of squares of harmonics 1 to 3, in the recording's unit.
        peak_to_floor_ratio: Their geometric mean over the noise floor. Noise gives 1 to 3.
        is_detected: Whether the verdict of `diagnose` includes this fault.
    """

    bearing: str
    fault: str
    hz: float
    amplitude: float
    peak_to_floor_ratio: float
    is_detected: bool


@dataclass(frozen=True, eq=False, slots=True)
class Spectrum:
    """Levels in dB at frequencies that are evenly spaced from 0 to `max_hz`, in half precision."""

    max_hz: float
    levels_db: np.ndarray

    @property
    def frequencies(self) -> np.ndarray:
        """The frequency of each level in Hz."""
        return np.linspace(0, self.max_hz, len(self.levels_db))


@dataclass(frozen=True, eq=False, slots=True)
class Measurement:
    """The trended values of one recording.

    Attributes:
        fs: The sampling rate in Hz.
        rpm: The stated speed, or else the tachometer's.
        levels: The condition indicators.
        sustained: `rms`, `high_frequency_rms` and `kurtosis`, as medians over blocks of the recording.
        sensor_problem: Why the samples cannot be used, or None.
        verdict: That of `diagnose`, or None without a bearing and a speed, or if it was not needed.
        is_rotating: Whether the verdict is conclusive, which implies a running machine.
        fault_peaks: For each fault frequency of each bearing that the recording is long enough for.
        defect_length_mm: That of `diagnose`.
        velocity_spectrum: RMS velocity per line, in dB re 1 mm/s if the unit is m/s².
        acceleration_spectrum: Power spectral density, in dB re 1 unit²/Hz.
    """

    fs: float
    rpm: float | None
    levels: ConditionIndicators
    sustained: dict[str, float] = field(default_factory=dict)
    sensor_problem: str | None = None
    verdict: str | None = None
    is_rotating: bool = False
    fault_peaks: tuple[FaultPeak, ...] = ()
    defect_length_mm: float | None = None
    velocity_spectrum: Spectrum | None = None
    acceleration_spectrum: Spectrum | None = None


def measure_recording(
    recording: Recording, default_bearings: Sequence[str] = (), needs_verdict: bool = True
) -> Measurement:
    """Compute the trended values. `default_bearings` apply if `recording` specifies no bearing.

    The verdict takes most of the time. Without `needs_verdict`, it is computed only if a fault frequency has a peak.

    Raises:
        UserError: The recording is invalid.
    """
    validate_recording(recording)
    result = Measurement(recording.fs, recording.rpm, compute_condition_indicators(recording))
    spans = split_evenly(len(recording.samples), BLOCK_SIZE)
    excerpt = np.asarray(recording.samples[spans[len(spans) // 2]])
    if problem := _check_signal(excerpt, recording.unit):
        return replace(result, sensor_problem=problem)
    bearings = [recording.bearing] if recording.bearing else default_bearings
    if bearings and (recording.rpm or recording.tachometer is not None):
        if recording.rpm and not needs_verdict:
            result = replace(result, fault_peaks=_measure_fault_peaks(excerpt, recording, bearings, None))
        ratios = [peak.peak_to_floor_ratio for peak in result.fault_peaks]
        if max(ratios, default=math.inf) >= MEASUREMENT.screening_ratio:
            diagnosis = diagnose_recording(recording, bearings=bearings)
            result = replace(
                result,
                rpm=recording.rpm or diagnosis.rpm,
                verdict=diagnosis.verdict,
                is_rotating=diagnosis.confidence is not None,
                defect_length_mm=diagnosis.defect_length_mm,
                fault_peaks=_measure_fault_peaks(excerpt, recording, bearings, diagnosis),
            )
    return replace(
        result,
        sustained=_compute_sustained_indicators(recording),
        velocity_spectrum=_compute_velocity_spectrum(recording),
        acceleration_spectrum=_compute_acceleration_spectrum(recording),
    )


def _check_signal(samples: np.ndarray, unit: str | None) -> str | None:
    """Clipping is accepted: a failing bearing saturates the input, and its levels are then lower bounds."""
    is_clipped = LIMITS.max_clipped_fraction < compute_clipped_fraction(samples)
    if is_clipped:
        samples = samples[(samples > samples.min()) & (samples < samples.max())]
        if len(np.unique(samples)) > LIMITS.min_distinct_values:
            return None
        return "no sensor signal: the samples are constant or saturated"
    return check_sensor(samples, unit)


def _compute_sustained_indicators(recording: Recording) -> dict[str, float]:
    sample_count = len(recording.samples)
    block_length = max(math.ceil(sample_count / MEASUREMENT.block_count), 2 * MEASUREMENT.min_block_length)
    rows = []
    for span in split_evenly(sample_count, min(block_length, BLOCK_SIZE)):
        block = np.asarray(recording.samples[span], dtype=float)
        block = block - block.mean()
        variance = max(float(np.mean(block**2)), MIN_AMPLITUDE**2)
        frequencies, density = power_spectrum(block, recording.fs, MEASUREMENT.min_block_length)
        is_high = frequencies >= min(MEASUREMENT.high_frequency_hz, recording.fs / 4)
        high_frequency_rms = math.sqrt(density[is_high].sum() * frequencies[1])
        rows.append((math.sqrt(variance), high_frequency_rms, np.mean((block**2 / variance) ** 2)))
    return dict(zip(("rms", "high_frequency_rms", "kurtosis"), np.median(rows, axis=0).tolist(), strict=True))


def _measure_fault_peaks(
    samples: np.ndarray, recording: Recording, bearings: Sequence[str], diagnosis: Diagnosis | None
) -> tuple[FaultPeak, ...]:
    """The band is fixed and the signal is not prewhitened, so amplitudes compare across dates and points."""
    # Without a fault, the estimated speed can be further off than the stated one.
    speeds_hz = np.array([rpm / 60 for rpm in (recording.rpm, diagnosis.rpm if diagnosis else None) if rpm])
    if not len(speeds_hz):
        return ()
    values, envelope_fs = envelope(samples, recording.fs)
    frequencies, amplitude = amplitude_spectrum(values, envelope_fs, 2 * len(values))
    floor_width = round(MEASUREMENT.floor_width * speeds_hz[0] / frequencies[1])
    peak_ratio = amplitude / estimate_amplitude_floor(amplitude, max(floor_width, MEASUREMENT.min_floor_bins))
    harmonics = np.arange(1, MEASUREMENT.harmonic_count + 1)
    scales = 1 + MEASUREMENT.frequency_tolerance * np.linspace(-1, 1, MEASUREMENT.candidate_count)
    detected = list(zip(diagnosis.fault_bearings, diagnosis.faults, strict=True)) if diagnosis else []
    # The evidence of a fault type is that of the first bearing that has it.
    fitted_hz = {
        (diagnosis.fault_bearings[diagnosis.faults.index(fault)], fault): diagnosis.evidence[fault].hz
        for _, fault in detected
        if diagnosis
    }
    peaks = []
    for bearing in bearings:
        for fault, order in asdict(parse_orders(bearing)).items():
            key = (bearing, fault)
            cycle_count = order * speeds_hz[0] * len(samples) / recording.fs
            if key not in detected and cycle_count < MEASUREMENT.min_fault_cycles:
                continue
            candidates_hz = np.ravel(fitted_hz.get(key, order * np.outer(speeds_hz, scales)))
            combs_hz = np.outer(candidates_hz, harmonics)
            ratios = np.interp(combs_hz, frequencies, peak_ratio).prod(axis=1) ** (1 / len(harmonics))
            best = ratios.argmax()
            peaks.append(
                FaultPeak(
                    bearing=bearing,
                    fault=fault,
                    hz=float(candidates_hz[best]),
                    amplitude=float(np.linalg.norm(np.interp(combs_hz[best], frequencies, amplitude))),
                    peak_to_floor_ratio=float(ratios[best]),
                    is_detected=key in detected,
                )
            )
    # The verdict's order, strongest first, decides which of two detected faults is reported.
    ranks = {key: rank for rank, key in enumerate(detected)}
    return tuple(sorted(peaks, key=lambda peak: ranks.get((peak.bearing, peak.fault), len(ranks))))


def _compute_velocity_spectrum(recording: Recording) -> Spectrum:
    max_hz = min(MEASUREMENT.velocity_max_hz, recording.fs / 2)
    if recording.rpm:
        max_hz = min(max_hz, MEASUREMENT.velocity_max_order * recording.shaft_hz)
    segment_length = round(recording.fs * MEASUREMENT.velocity_line_count / max_hz)
    frequencies, density = power_spectrum(recording.samples, recording.fs, segment_length)
    frequencies = frequencies[frequencies <= max_hz]
    line_power = density[: len(frequencies)] * HANN_NOISE_BANDWIDTH * recording.fs
    line_power /= min(segment_length, len(recording.samples))
    # The line at 0 Hz has no velocity.
    return _create_spectrum(frequencies, line_power / (2e-3 * np.pi * np.r_[np.inf, frequencies[1:]]) ** 2)


def _compute_acceleration_spectrum(recording: Recording) -> Spectrum:
    return _create_spectrum(*power_spectrum(recording.samples, recording.fs, 2 * MEASUREMENT.band_count))


def _create_spectrum(frequencies: np.ndarray, power: np.ndarray) -> Spectrum:
    return Spectrum(float(frequencies[-1]), (10 * np.log10(power + MIN_AMPLITUDE**2)).astype(np.float16))
