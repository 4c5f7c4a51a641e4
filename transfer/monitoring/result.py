"""The result of monitoring, as plain data."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from .baseline import IndicatorKey, Limits
from .measurement import Measurement

STATES = NORMAL, ALERT, ALARM = ("normal", "alert", "alarm")


@dataclass(frozen=True, eq=False, slots=True)
class Observation:
    """One recording of a point, and the point's state on that date.

    Attributes:
        file: The recording's name.
        date: When it was made.
        measurement: Its values, or None if it was not read.
        load: The radial load in N, if stated.
        zone: The ISO 20816-3 zone, "A" to "D", or None.
        skipped: Why it was not evaluated, or None.
        error: Why it could not be read, or None.
        state: `normal`, `alert` or `alarm`, from this and earlier recordings only. None before any is usable.
        reason: The basis of `state`.
        limits: The baseline that it was compared with.
    """

    file: str
    date: datetime
    measurement: Measurement | None
    load: float | None = None
    zone: str | None = None
    skipped: str | None = None
    error: str | None = None
    state: str | None = None
    reason: str = ""
    limits: dict[IndicatorKey, Limits] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        """Return a flat mapping for JSON or CSV. A fault's amplitude is the highest of the bearings."""
        values: dict[str, Any] = {
            "date": self.date.isoformat(),
            "file": self.file,
            "state": self.state,
            "reason": self.reason,
            "skipped": self.skipped,
            "error": self.error,
            "zone": self.zone,
        }
        if measurement := self.measurement:
            values |= {"rpm": measurement.rpm, "verdict": measurement.verdict, **asdict(measurement.levels)}
            values |= {f"sustained_{name}": value for name, value in measurement.sustained.items()}
            values["baseline_rms"] = self.limits["rms"].level if "rms" in self.limits else None
            values["defect_length_mm"] = measurement.defect_length_mm
            for peak in sorted(measurement.fault_peaks, key=lambda peak: (peak.fault, peak.amplitude)):
                values[f"{peak.fault}_amplitude"] = peak.amplitude
        return values


@dataclass(frozen=True, eq=False)
class PointStatus:
    """The current state of one measurement point.

    Attributes:
        point: Its name.
        machine: The machine's name, if stated.
        state: `normal`, `alert` or `alarm`, or None if no recording is usable.
        reason: The basis of `state`.
        onset_date: When the current deviation began, or None if the state is normal.
        alert_date: When it was confirmed, which ended the normal state.
        fault: `inner`, `outer`, `ball` or `cage`, or None if no fault frequency explains the state.
        bearing: The bearing that has `fault`.
        fault_hz: The latest frequency of `fault`.
        is_source: Whether the deviation originates here. False if normal, or if transmitted from another point.
        source_point: The point where it originates.
        defect_length_mm: The median of the latest resolved lengths, or None.
        machine_class: The ISO 20816-3 group and support, if stated.
        zone: The zone of the latest usable recording.
        history: Every recording, by date.
    """

    point: str
    machine: str | None
    state: str | None
    reason: str
    onset_date: datetime | None = None
    alert_date: datetime | None = None
    fault: str | None = None
    bearing: str | None = None
    fault_hz: float | None = None
    is_source: bool = False
    source_point: str | None = None
    defect_length_mm: float | None = None
    machine_class: str | None = None
    zone: str | None = None
    history: list[Observation] = field(default_factory=list, repr=False)

    @property
    def title(self) -> str:
        """The machine and the point."""
        return f"{self.machine} {self.point}" if self.machine else self.point

    def list_usable(self) -> list[tuple[Observation, Measurement]]:
        """Return the observations that were not skipped, each with its measurement."""
        return [(each, each.measurement) for each in self.history if each.measurement and not each.skipped]

    def as_dict(self) -> dict[str, Any]:
        """Return every field, in types that JSON can hold."""
        values = {
            name: value.isoformat() if isinstance(value, datetime) else value
            for name, value in vars(self).items()
        }
        return values | {"history": [observation.as_dict() for observation in self.history]}

    def as_rows(self) -> list[dict[str, Any]]:
        """Return one CSV row per recording."""
        return [{"point": self.point, "machine": self.machine, **each.as_dict()} for each in self.history]
