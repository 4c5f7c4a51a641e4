"""The limits that one recording exceeds."""

from dataclasses import dataclass, replace

from ...signals.bearings.orders import FREQUENCY_NAMES
from .baseline import IndicatorKey, Limits
from .measurement import FaultPeak, Measurement
from .result import ALARM, ALERT

INDICATOR_NAMES = {
    "rms": "RMS",
    "high_frequency_rms": "high-frequency RMS",
    "velocity_rms_mm_s": "velocity RMS",
    "kurtosis": "kurtosis",
}
ZONE_STATES = {"C": ALERT, "D": ALARM}
# Peak-to-floor ratios. Broadband noise also raises a fault's amplitude, but leaves this ratio below 3.
MIN_PEAK_RATIO = 4
CONCLUSIVE_PEAK_RATIO = 6
HYSTERESIS = 0.8  # of the alert limit, which an indicator must fall below to clear


@dataclass(frozen=True)
class Finding:
    """One reason to leave the normal state.

    Attributes:
        state: `alert` or `alarm`.
        reason: The indicator and its value.
        key: The indicator, or "zone".
        is_conclusive: Whether it raises an alert without confirmation by a second recording.
        peak: The fault that it detects.
    """

    state: str
    reason: str
    key: IndicatorKey
    is_conclusive: bool = False
    peak: FaultPeak | None = None


def collect_indicators(measurement: Measurement) -> dict[IndicatorKey, float]:
    """Return the values of `measurement` that are compared with a baseline."""
    values: dict[IndicatorKey, float] = {**measurement.sustained}  # type: ignore[dict-item]
    if measurement.levels.velocity_rms_mm_s is not None:
        values["velocity_rms_mm_s"] = measurement.levels.velocity_rms_mm_s
    for peak in measurement.fault_peaks:
        values[peak.bearing, peak.fault] = peak.amplitude
    return values


def list_findings(
    measurement: Measurement, limits: dict[IndicatorKey, Limits], zone: str | None, is_held: bool
) -> list[Finding]:
    """Compare `measurement` with the baseline's `limits`, and evaluate its verdict and its `zone`.

    `is_held` lowers the alert limits by the hysteresis, for a point that is already in alert or alarm.

    Returns:
        The findings: those with a fault first, strongest first.
    """
    if is_held:
        limits = {key: replace(limit, alert=HYSTERESIS * limit.alert) for key, limit in limits.items()}
    findings = _list_fault_findings(measurement, limits)
    has_fault = bool(findings)
    values = collect_indicators(measurement)
    for key, name in INDICATOR_NAMES.items():
        if key not in values or key not in limits or values[key] <= limits[key].alert:
            continue
        # Kurtosis falls again as damage spreads, so it does not measure severity.
        is_level = key != "kurtosis"
        is_above_alarm = values[key] > limits[key].alarm
        findings.append(
            Finding(
                state=ALARM if is_level and (is_above_alarm or has_fault) else ALERT,
                reason=f"{name} is {values[key] / limits[key].level:.1f} times its baseline",
                key=key,
                # Unlike the sustained levels, velocity includes transients.
                is_conclusive=is_level and is_above_alarm and key in measurement.sustained,
            )
        )
    if zone in ZONE_STATES:
        reason = f"velocity RMS of {measurement.levels.velocity_rms_mm_s:.3g} mm/s is in zone {zone}"
        findings.append(Finding(ZONE_STATES[zone], reason, "zone", is_conclusive=True))
    return findings


def _list_fault_findings(measurement: Measurement, limits: dict[IndicatorKey, Limits]) -> list[Finding]:
    """A verdict needs no baseline. Without a verdict, the highest peak counts if it is distinct and has grown."""
    peaks = [peak for peak in measurement.fault_peaks if peak.is_detected]
    if not peaks:
        candidates = [
            peak
            for peak in measurement.fault_peaks
            if (limit := limits.get((peak.bearing, peak.fault)))
            and peak.amplitude > limit.alert
            and peak.peak_to_floor_ratio >= MIN_PEAK_RATIO
        ]
        peaks = sorted(candidates, key=lambda peak: peak.peak_to_floor_ratio)[-1:]
    findings = []
    for peak in peaks:
        key = (peak.bearing, peak.fault)
        name = FREQUENCY_NAMES[peak.fault]
        reasons = [f"{peak.fault} fault detected at {name}, {peak.hz:.1f} Hz"] if peak.is_detected else []
        if key in limits and peak.amplitude > limits[key].alert:
            reasons.append(f"{name} amplitude is {peak.amplitude / limits[key].level:.1f} times its baseline")
        is_conclusive = peak.is_detected and peak.peak_to_floor_ratio >= CONCLUSIVE_PEAK_RATIO
        findings.append(Finding(ALERT, "; ".join(reasons), key, is_conclusive, peak))
    return findings
