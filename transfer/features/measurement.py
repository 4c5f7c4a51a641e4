"""What diagnosis measures in a recording for transfer learning: its shaft speed, and its evident faults."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...runtime import compute_digest
from ...signals.recording import Recording
from ..diagnosis.shaft_speed import SpeedMeasurement, measure_shaft_speed

SPEED_TOLERANCE = 0.005  # relative; the features' own search covers this, so the stated speed is kept
MIN_POOLED_COUNT = 3  # recordings with one stated speed whose signals determine the true one
MIN_POOLED_AGREEMENT = 0.9  # the fraction of them that must be nearer their median than the stated speed
MAX_ANALYSED_SECONDS = 4  # a longer recording is represented by its centre, if that has enough revolutions
MIN_ANALYSED_REVOLUTIONS = 100
MAX_CACHED_MEASUREMENTS = 2**18


def correct_speed(recording: Recording) -> Recording:
    """Return `recording` with the speed that diagnosis measures.

    Raises:
        UserError: The recording is invalid, or has neither `rpm` nor a regular tachometer.
    """
    rpm = _measure_recording(recording).rpm
    is_confirmed = recording.rpm and abs(rpm / recording.rpm - 1) <= SPEED_TOLERANCE
    return recording if is_confirmed else replace(recording, rpm=rpm)


def detect_faults(recording: Recording) -> tuple[str, ...]:
    """Return the faults that the built-in diagnosis detects, strongest first; none without bearing and speed."""
    return _measure_recording(recording).faults if recording.bearing and recording.rpm else ()


def pool_speeds(
    recordings: Iterable[Recording], advance: Callable[[float], None] = lambda _: None
) -> dict[float, float]:
    """Map each stated speed, in rpm, to the best estimate for a recording that states it and determines none.

    The error of a stated speed, such as a nameplate's, is shared by the recordings that state it. The estimate
    is the median of those that determine their speed or, if they scatter as on a variable-speed machine,
    the stated speed itself. A speed that fewer than `MIN_POOLED_COUNT` recordings test is omitted.
    `advance` is called with 1 after each recording.

    Raises:
        UserError: A recording is invalid.
    """
    groups: defaultdict[float, list[float]] = defaultdict(list)
    for recording in recordings:
        if recording.rpm and (measurement := _measure_recording(recording)).is_determined:
            groups[float(recording.rpm)].append(measurement.rpm)
        advance(1)
    return {
        stated_rpm: _pool_group(stated_rpm, np.array(speeds))
        for stated_rpm, speeds in groups.items()
        if len(speeds) >= MIN_POOLED_COUNT
    }


def apply_pooled_speed(recording: Recording, pooled_speeds: Mapping[float, float]) -> Recording:
    """Return `recording` with its entry of `pool_speeds` as the stated speed.

    It is unchanged if its signal determines a speed, or has a suspected fault that fits the stated speed better.
    """
    stated_rpm = recording.rpm
    if not stated_rpm or (pooled_rpm := pooled_speeds.get(stated_rpm, stated_rpm)) == stated_rpm:
        return recording
    measurement = _measure_recording(recording)
    suspected_rpm = measurement.suspected_rpm or pooled_rpm
    if measurement.is_determined or abs(suspected_rpm - stated_rpm) < abs(suspected_rpm - pooled_rpm):
        return recording
    return replace(recording, rpm=pooled_rpm)


def _pool_group(stated_rpm: float, speeds: np.ndarray) -> float:
    median_rpm = float(np.median(speeds))
    agreement = np.mean(np.abs(speeds - median_rpm) < np.abs(speeds - stated_rpm))
    is_misstated = abs(median_rpm / stated_rpm - 1) > SPEED_TOLERANCE and agreement >= MIN_POOLED_AGREEMENT
    return median_rpm if is_misstated else stated_rpm


def _measure_recording(recording: Recording) -> SpeedMeasurement:
    """The result is cached, since the features, the quality estimate and each variant of a case need it."""
    recording = _crop_centre(recording)
    signals = [values for values in (recording.samples, recording.tachometer) if values is not None]
    metadata = (recording.fs, recording.rpm, recording.bearing, recording.unit, recording.samples.dtype)
    entry = _get_cache_entry(compute_digest(repr(metadata), *(values.tobytes() for values in signals)))
    if not entry:
        entry.append(measure_shaft_speed(recording))
    return entry[0]


@lru_cache(MAX_CACHED_MEASUREMENTS)
def _get_cache_entry(digest: str) -> list[SpeedMeasurement]:
    """The key is a digest, so that the cache holds no samples."""
    return []


def _crop_centre(recording: Recording) -> Recording:
    if recording.tachometer is not None:
        return recording
    seconds = max(MAX_ANALYSED_SECONDS, MIN_ANALYSED_REVOLUTIONS / recording.shaft_hz)
    sample_count = round(seconds * recording.fs)
    start = max(len(recording.samples) - sample_count, 0) // 2
    return replace(recording, samples=recording.samples[start : start + sample_count])
