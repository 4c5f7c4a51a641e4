"""Which point is the source, where several measure one fault."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from statistics import median

from .findings import collect_indicators
from .result import PointStatus

FREQUENCY_TOLERANCE = 0.01  # relative, between the fault frequencies or the speeds of two points
COMPARED_COUNT = 5  # the latest recordings, whose median is compared
MAX_DATE_DIFFERENCE = timedelta(days=1)  # between the latest recordings of points whose machine is unknown


@dataclass(frozen=True)
class _Deviation:
    """A point that is not normal, and the values that it is compared by."""

    status: PointStatus
    onset_date: datetime
    last_date: datetime
    rpm: float | None
    fault_amplitude: float
    level_ratio: float  # the sustained RMS over its baseline


def attribute_sources(statuses: list[PointStatus]) -> list[PointStatus]:
    """Return `statuses` with `is_source` and `source_point` set for each point that is not normal."""
    deviations = [_summarize_deviation(status, status.onset_date) for status in statuses if status.onset_date]
    deviations.sort(key=lambda each: (each.fault_amplitude, each.level_ratio), reverse=True)
    sources: dict[str | None, list[_Deviation]] = {}
    updated = {}
    for deviation in deviations:
        status = deviation.status
        candidates = sources.setdefault(status.machine, [])
        if source := next((each.status for each in candidates if _is_source_of(each, deviation)), None):
            reason = f"{status.reason}; stronger at {source.point}"
            updated[status] = replace(status, source_point=source.point, reason=reason)
        else:
            candidates.append(deviation)
            updated[status] = replace(status, is_source=True, source_point=status.point)
    return [updated.get(status, status) for status in statuses]


def _summarize_deviation(status: PointStatus, onset_date: datetime) -> _Deviation:
    recent = [pair for pair in status.list_usable()[-COMPARED_COUNT:] if pair[0].date >= onset_date]
    amplitudes = [
        collect_indicators(measurement).get((status.bearing or "", status.fault or ""), 0)
        for _, measurement in recent
    ]
    ratios = [
        measurement.sustained["rms"] / observation.limits["rms"].level if "rms" in observation.limits else 1
        for observation, measurement in recent
    ]
    observation, measurement = recent[-1]
    return _Deviation(
        status, onset_date, observation.date, measurement.rpm, median(amplitudes), median(ratios)
    )


def _is_source_of(source: _Deviation, other: _Deviation) -> bool:
    """Return whether `other` measures the vibration of `source`, which ranks above it."""
    if source.status.machine is None and abs(source.last_date - other.last_date) > MAX_DATE_DIFFERENCE:
        return False
    if source.status.fault_hz and other.status.fault_hz:
        return source.status.fault == other.status.fault and _is_close(
            source.status.fault_hz, other.status.fault_hz
        )
    if source.status.machine is None and source.rpm and other.rpm and not _is_close(source.rpm, other.rpm):
        return False
    has_earlier_fault = source.status.fault is not None and source.onset_date <= other.onset_date
    return has_earlier_fault or source.level_ratio > other.level_ratio


def _is_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=FREQUENCY_TOLERANCE)
