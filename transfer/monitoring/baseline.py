"""The normal level and scatter of each indicator of a point, learnt from its past recordings.

The statistics are those of an individuals control chart on logarithms, in their outlier-resistant form.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from .measurement import MIN_AMPLITUDE

type IndicatorKey = str | tuple[str, str]  # an overall indicator, or a bearing and a fault

MOVING_RANGE_SCALE = 1.047  # a normal variable's standard deviation over its median moving range


@dataclass(frozen=True)
class BaselineParameters:
    """Counts are of recordings, and ratios are over the baseline level."""

    min_count: int = 4
    settled_count: int = 20  # from which the level can only fall, so that it never follows slow wear
    max_count: int = 200
    alert_ratio: float = 2  # 6 dB
    alert_std_count: float = 4  # the alert limit is at least this many standard deviations above the level
    alarm_over_alert: float = 2
    onset_ratio: float = 1.1
    onset_std_count: float = 3
    speed_tolerance: float = 0.1  # of log speed, within one operating condition
    load_tolerance: float = 0.25
    sampling_rate_tolerance: float = 0.05


BASELINE = BaselineParameters()


@dataclass(frozen=True, slots=True)
class Limits:
    """The baseline of one indicator and the limits derived from it, in that indicator's unit."""

    level: float
    onset: float  # above this, the indicator has left its normal scatter
    alert: float
    alarm: float


@dataclass(frozen=True)
class OperatingCondition:
    """What must be equal for the levels of two recordings to be comparable. None is unknown."""

    rpm: float | None
    load: float | None
    fs: float
    unit: str | None

    def matches(self, other: "OperatingCondition") -> bool:
        """Return whether `other` is within the tolerances. An unknown speed or load matches any."""
        return self.unit == other.unit and all(
            first is None or second is None or max(first, second) <= min(first, second) * math.exp(tolerance)
            for first, second, tolerance in (
                (self.rpm, other.rpm, BASELINE.speed_tolerance),
                (self.load, other.load, BASELINE.load_tolerance),
                (self.fs, other.fs, BASELINE.sampling_rate_tolerance),
            )
        )


class Baseline:
    """The indicators of one point in one operating condition.

    Attributes:
        condition: That of the first recording.
        limits: For each indicator with enough values. The mapping is replaced on each update, never modified.
        count: The number of recordings learnt.
        shows_rotation: Whether any of them confirms that the shaft was turning.
        is_provisional: Whether any of them was made during an alert or an alarm.
    """

    def __init__(self, condition: OperatingCondition) -> None:
        self.condition = condition
        self.limits: dict[IndicatorKey, Limits] = {}
        self.count = 0
        self.shows_rotation = False
        self.is_provisional = False
        self._logs: dict[IndicatorKey, list[float]] = {}

    def get_level(self, key: IndicatorKey) -> float | None:
        """Return the level of the indicator `key`, even from too few values for limits; None without any."""
        if key in self.limits:
            return self.limits[key].level
        return math.exp(median(self._logs[key])) if key in self._logs else None

    def add_recording(self, values: dict[IndicatorKey, float]) -> None:
        """Learn the indicator `values` of one recording, unless the baseline is complete."""
        if self.count >= BASELINE.max_count:
            return
        self.count += 1
        self.limits = dict(self.limits)
        for key, value in values.items():
            logs = self._logs.setdefault(key, [])
            logs.append(math.log(max(value, MIN_AMPLITUDE)))
            if len(logs) < BASELINE.min_count:
                continue
            level = math.exp(median(logs))
            if len(logs) > BASELINE.settled_count:
                level = min(level, self.limits[key].level)
            # Differences between neighbours measure the scatter without the trend.
            std = MOVING_RANGE_SCALE * median(abs(later - earlier) for earlier, later in pairwise(logs))
            alert = level * max(BASELINE.alert_ratio, math.exp(BASELINE.alert_std_count * std))
            onset = level * max(BASELINE.onset_ratio, math.exp(BASELINE.onset_std_count * std))
            self.limits[key] = Limits(level, onset, alert, alert * BASELINE.alarm_over_alert)
