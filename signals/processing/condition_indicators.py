"""Condition indicators: the overall vibration levels that analysts trend."""

import math
from dataclasses import dataclass

import numpy as np

from ..recording import Recording
from .blocks import iterate_blocks
from .spectra import power_spectrum

VELOCITY_BAND_HZ = (10, 1000)  # of ISO 20816-3
LOW_SPEED_VELOCITY_BAND_HZ = (2, 1000)
LOW_SPEED_RPM = 600
VELOCITY_EDGE_BIN = 10  # the least bin index of the band's lower edge, so that little leaks across it
MIN_VELOCITY_CYCLES = 4  # of the band's lower edge
MIN_RELATIVE_RMS = 1e-12  # over the mean; a smaller variation is rounding error


@dataclass(frozen=True)
class ConditionIndicators:
    """Levels of a recording after removing its mean.

    Attributes:
        rms: In `unit`.
        peak: The largest absolute value, in `unit`.
        crest_factor: Peak over RMS, or None for a constant signal.
        kurtosis: 3 for Gaussian noise, or None for a constant signal.
        velocity_rms_mm_s: In the band of `get_velocity_band`, or None if the unit, duration or `fs` rules it out.
        unit: That of the recording, or None if it is unknown.
    """

    rms: float
    peak: float
    crest_factor: float | None
    kurtosis: float | None
    velocity_rms_mm_s: float | None
    unit: str | None


def compute_condition_indicators(recording: Recording) -> ConditionIndicators:
    """Compute the RMS, peak, crest factor, kurtosis and velocity RMS of the whole `recording`."""
    sample_count = len(recording.samples)
    mean = sum(float(block.sum(dtype=float)) for block in iterate_blocks(recording.samples)) / sample_count
    variance = 0.0
    fourth_moment = 0.0
    peak = 0.0
    for block in iterate_blocks(recording.samples):
        squares = np.square(np.subtract(block, mean, dtype=float))
        variance += float(squares.sum()) / sample_count
        fourth_moment += float(np.einsum("i,i", squares, squares)) / sample_count
        peak = max(peak, math.sqrt(squares.max()))
    is_constant = variance <= (MIN_RELATIVE_RMS * mean) ** 2
    return ConditionIndicators(
        rms=math.sqrt(variance),
        peak=peak,
        crest_factor=None if is_constant else peak / math.sqrt(variance),
        kurtosis=None if is_constant else fourth_moment / variance**2,
        velocity_rms_mm_s=_compute_velocity_rms(recording),
        unit=recording.unit,
    )


def get_velocity_band(rpm: float | None) -> tuple[int, int]:
    """Return the band of the velocity RMS in Hz: 10 to 1000, and from 2 if `rpm` is below 600."""
    return LOW_SPEED_VELOCITY_BAND_HZ if rpm and rpm < LOW_SPEED_RPM else VELOCITY_BAND_HZ


def _compute_velocity_rms(recording: Recording) -> float | None:
    low_hz, high_hz = get_velocity_band(recording.rpm)
    if (
        recording.unit != "m/s²"
        or recording.seconds < MIN_VELOCITY_CYCLES / low_hz
        or recording.fs < 2 * high_hz
    ):
        return None
    segment_length = 2 ** math.ceil(math.log2(recording.fs * VELOCITY_EDGE_BIN / low_hz))
    frequencies, density = power_spectrum(recording.samples, recording.fs, segment_length)
    in_band = (frequencies >= low_hz) & (frequencies <= high_hz)
    velocity_density = density[in_band] / (2 * np.pi * frequencies[in_band]) ** 2
    return 1000 * math.sqrt(velocity_density.sum() * frequencies[1])
