"""The state of one point, updated by one recording at a time, so that it never depends on a later one."""

from collections import Counter, deque
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from statistics import median

from ...signals.labels import HEALTHY
from .baseline import BASELINE, Baseline, IndicatorKey, OperatingCondition
from .findings import Finding, collect_indicators, list_findings
from .measurement import FaultPeak, Measurement
from .result import ALARM, ALERT, NORMAL, Observation, PointStatus


@dataclass(frozen=True)
class TrackingParameters:
    """Counts are of usable recordings, and ratios are of the sustained RMS over its baseline."""

    window_length: int = 3  # a state clears after this many recordings without a finding
    confirmation_count: int = 2  # findings within the window that confirm each other
    fault_vote_count: int = 15  # the latest recordings with a fault, whose majority is reported
    stopped_ratio: float = 0.25  # below this the machine is stopped, unless the signal shows rotation
    stopped_ratio_with_rotation: float = 0.05  # below this it is stopped in any case
    start_ratio: float = 8  # above this, a baseline without evidence of rotation was of a stopped machine


TRACKING = TrackingParameters()


@dataclass
class _Episode:
    """An uninterrupted period of alert or alarm."""

    onset_date: datetime
    alert_date: datetime
    peaks: deque[FaultPeak] = field(default_factory=lambda: deque(maxlen=TRACKING.fault_vote_count))


class PointTracker:
    """Evaluates the observations of one point, which must be added in order of date."""

    def __init__(self) -> None:
        self._history: list[Observation] = []
        self._usable: list[tuple[Observation, Measurement]] = []
        self._baselines: list[Baseline] = []
        self._window: deque[list[Finding]] = deque(maxlen=TRACKING.window_length)
        self._episode: _Episode | None = None
        self._state: str | None = None
        self._reason = "no usable recording"

    def add_observation(self, observation: Observation) -> None:
        """Update the state from `observation`, unless it is skipped or shows a stopped machine."""
        measurement = observation.measurement
        if measurement and not observation.skipped:
            baseline = self._select_baseline(observation, measurement)
            if _is_stopped(measurement, baseline):
                observation = replace(observation, skipped="the machine is stopped", zone=None)
            else:
                observation = replace(observation, limits=baseline.limits)
                self._usable.append((observation, measurement))
                findings = list_findings(
                    measurement, baseline.limits, observation.zone, self._episode is not None
                )
                self._update_state(findings, baseline, observation.date)
                self._update_baseline(baseline, measurement, findings)
        self._history.append(replace(observation, state=self._state, reason=self._reason))

    def get_status(self, point: str, machine: str | None, machine_class: str | None) -> PointStatus:
        """Return the current status, under the specified names. `is_source` is not yet set."""
        reason = self._reason
        if skip_reason := self._history[-1].skipped:
            reason += f"; the latest recording was skipped ({skip_reason})"
        status = PointStatus(
            point=point,
            machine=machine,
            state=self._state,
            reason=reason,
            machine_class=machine_class,
            zone=self._usable[-1][0].zone if self._usable else None,
            history=self._history,
        )
        if not (episode := self._episode):
            return status
        status = replace(status, onset_date=episode.onset_date, alert_date=episode.alert_date)
        if not episode.peaks:
            return status
        votes = Counter((peak.bearing, peak.fault) for peak in reversed(episode.peaks))
        (bearing, fault), _ = votes.most_common(1)[0]
        lengths = [
            measurement.defect_length_mm
            for _, measurement in self._usable[-TRACKING.window_length :]
            if measurement.defect_length_mm and measurement.verdict == fault
        ]
        return replace(
            status,
            fault=fault,
            bearing=bearing,
            fault_hz=[peak.hz for peak in episode.peaks if (peak.bearing, peak.fault) == (bearing, fault)][
                -1
            ],
            defect_length_mm=median(lengths) if lengths else None,
        )

    def _select_baseline(self, observation: Observation, measurement: Measurement) -> Baseline:
        condition = OperatingCondition(
            measurement.rpm, observation.load, measurement.fs, measurement.levels.unit
        )
        baseline = next((each for each in self._baselines if each.condition.matches(condition)), None)
        if baseline and _is_first_start(measurement, baseline):
            self._baselines.remove(baseline)
            baseline = None
        if baseline is None:
            baseline = Baseline(condition)
            self._baselines.append(baseline)
        return baseline

    def _update_state(self, findings: list[Finding], baseline: Baseline, date: datetime) -> None:
        self._window.append(findings)
        is_confirmed = sum(map(bool, self._window)) >= TRACKING.confirmation_count
        if findings and not self._episode and (is_confirmed or any(each.is_conclusive for each in findings)):
            self._episode = _Episode(self._find_onset_date(), date)
        elif self._episode and not any(self._window):
            self._episode = None
            self._baselines = [each for each in self._baselines if not each.is_provisional]
        reason = "; ".join(finding.reason for finding in findings)
        if not self._episode:
            self._state = NORMAL
            if findings:
                self._reason = f"unconfirmed, repeat the measurement: {reason}"
            elif baseline.limits:
                self._reason = "within the limits of its baseline"
            else:
                self._reason = (
                    f"learning the baseline: {baseline.count + 1} of {BASELINE.min_count} recordings"
                )
            return
        self._episode.peaks += [finding.peak for finding in findings if finding.peak][:1]
        alarms = [[each for each in recent if each.state == ALARM] for recent in self._window]
        alarm_count = sum(map(bool, alarms))
        required_count = 1 if self._state == ALARM else TRACKING.confirmation_count
        is_alarm = alarm_count >= required_count or any(each.key == "zone" for each in alarms[-1])
        self._state = ALARM if is_alarm else ALERT
        # A state that is held reports the latest recording that supports it.
        supporting = alarms if is_alarm else self._window
        index = max(index for index, recent in enumerate(supporting) if recent)
        self._reason = "; ".join(finding.reason for finding in self._window[index])
        if index < len(self._window) - 1:
            self._reason = f"in a recent recording, {self._reason}"

    def _find_onset_date(self) -> datetime:
        """Go back from the window's first finding while its strongest indicator is outside the normal scatter.

        With every indicator of that finding, one of them would often be outside by chance.
        """
        offset, findings = next((index, each) for index, each in enumerate(self._window) if each)
        index = len(self._usable) - len(self._window) + offset
        key = max((finding.key for finding in findings), key=partial(self._compute_onset_ratio, index))
        while index > 0 and self._compute_onset_ratio(index - 1, key) > 1:
            index -= 1
        return self._usable[index][0].date

    def _compute_onset_ratio(self, index: int, key: IndicatorKey) -> float:
        """Return the indicator `key` of usable recording `index` over its onset limit, or 0 without either."""
        observation, measurement = self._usable[index]
        limit = observation.limits.get(key)
        return collect_indicators(measurement).get(key, 0) / limit.onset if limit else 0

    def _update_baseline(self, baseline: Baseline, measurement: Measurement, findings: list[Finding]) -> None:
        """A point that is faulty from its first recording still gets a baseline, which shows further growth."""
        if baseline.count < BASELINE.min_count:
            baseline.is_provisional |= self._episode is not None
        elif findings or self._episode:
            return
        baseline.shows_rotation |= measurement.is_rotating
        baseline.add_recording(collect_indicators(measurement))


def _is_stopped(measurement: Measurement, baseline: Baseline) -> bool:
    if (level := baseline.get_level("rms")) is None:
        return False
    ratio = measurement.sustained["rms"] / level
    if measurement.is_rotating:  # a repair can lower the level of a provisional baseline by any factor
        return ratio < TRACKING.stopped_ratio_with_rotation and not baseline.is_provisional
    return ratio < TRACKING.stopped_ratio


def _is_first_start(measurement: Measurement, baseline: Baseline) -> bool:
    """Return whether `baseline` has so far been learnt from a stopped machine."""
    level = baseline.get_level("rms")
    if (
        level is None
        or baseline.shows_rotation
        or measurement.sustained["rms"] < TRACKING.start_ratio * level
    ):
        return False
    return baseline.count < BASELINE.min_count or (measurement.is_rotating and measurement.verdict == HEALTHY)
