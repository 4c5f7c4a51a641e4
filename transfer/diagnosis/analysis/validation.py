"""Checks that a recording can support a verdict. Each `check_` function returns a rejection reason or None."""

from dataclasses import dataclass

import numpy as np

from ....runtime import UserError
from ....signals.bearings import FaultOrders
from ....signals.processing.blocks import iterate_blocks
from ....signals.recording import Recording


@dataclass(frozen=True)
class ValidationLimits:
    """The limits outside which the verdict is `inconclusive`."""

    min_revolutions: int = 12
    recommended_revolutions: int = 50
    min_samples_per_impact: int = 14  # fewer leave no demodulation band above the shaft harmonics
    min_fs: float = 2000  # Hz
    min_fs_for_healthy: float = 5000  # Hz; housings resonate at a few kHz, so a lower rate can miss a fault
    max_clipped_fraction: float = 0.02
    max_constant_fraction: float = 0.25
    min_distinct_values: int = 8
    probe_count: int = 4093  # samples inspected first for distinct values
    min_rms: float = 1e-6  # m/s², far below the noise of any accelerometer


LIMITS = ValidationLimits()


def validate_recording(recording: Recording) -> None:
    """Raise `UserError` unless `recording` has one finite, non-empty channel and a positive `fs` and `rpm`."""
    samples = recording.samples
    if samples.ndim != 1 or not len(samples):
        raise UserError(
            f"{recording.name} has samples of shape {samples.shape}: specify one non-empty channel"
        )
    for name, value in (("fs", recording.fs), ("rpm", recording.rpm)):
        if value is not None and not 0 < value < np.inf:
            raise UserError(f"{recording.name} has {name} = {value}: `{name}` must be finite and positive")
    if not all(np.isfinite(block).all() for block in iterate_blocks(samples)):
        raise UserError(f"{recording.name} contains NaN or infinite samples: remove them or record again")


def check_revolution_count(revolution_count: float) -> str | None:
    """Reject fewer revolutions than resolve the fault orders."""
    if revolution_count >= LIMITS.min_revolutions:
        return None
    return (
        f"too few revolutions: {revolution_count:.3g}; the minimum is {LIMITS.min_revolutions}, "
        f"and {LIMITS.recommended_revolutions} are recommended"
    )


def check_sample_rate(
    fs: float, shaft_hz: float, orders: FaultOrders, min_fs: float = LIMITS.min_fs
) -> str | None:
    """Reject a sampling rate `fs` below `min_fs`, or too low for the highest fault frequency."""
    required_fs = max(min_fs, LIMITS.min_samples_per_impact * max(orders.inner, orders.ball) * shaft_hz)
    if fs >= required_fs:
        return None
    return f"the sampling rate is too low: {fs:,.0f} Hz; this bearing and speed require {required_fs:,.0f} Hz"


def compute_clipped_fraction(samples: np.ndarray) -> float:
    """Return the fraction of `samples` that equal their minimum or maximum."""
    return float(np.count_nonzero((samples == samples.max()) | (samples == samples.min())) / len(samples))


def check_sensor(samples: np.ndarray, unit: str | None) -> str | None:
    """Reject `samples` from a disconnected, saturated or intermittent sensor."""
    probes = samples[:: max(len(samples) // LIMITS.probe_count, 1) | 1]
    if all(len(np.unique(values)) < LIMITS.min_distinct_values for values in (probes, samples)):
        return f"no sensor signal: the samples have fewer than {LIMITS.min_distinct_values} distinct values"
    if unit == "m/s²" and samples.std(dtype=float) < LIMITS.min_rms:
        return f"no sensor signal: the RMS is below {LIMITS.min_rms:g} m/s²"
    if (fraction := compute_clipped_fraction(samples)) > LIMITS.max_clipped_fraction:
        return f"heavy clipping: {fraction:.0%} of the samples are saturated; record with a wider input range"
    changes = np.flatnonzero(np.r_[True, samples[1:] != samples[:-1], True])
    if (fraction := np.diff(changes).max() / len(samples)) > LIMITS.max_constant_fraction:
        return f"sensor dropout: the signal is constant for {fraction:.0%} of the time"
    return None
