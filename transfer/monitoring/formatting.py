"""The status of points as text, for both the terminal and the HTML report."""

from datetime import datetime

from ...signals.bearings import is_estimated
from .result import STATES, PointStatus

UNKNOWN = "-"


def sort_by_severity(statuses: list[PointStatus]) -> list[PointStatus]:
    """Return alarms first, then alerts, points without data and normal points; sources first in each."""
    normal, alert, alarm = STATES
    order = (alarm, alert, None, normal)
    return sorted(statuses, key=lambda status: (order.index(status.state), not status.is_source))


def format_date(date: datetime | None) -> str:
    """Return `date` to the minute, without the time if that is midnight."""
    return date.strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00") if date else UNKNOWN


def format_summary(statuses: list[PointStatus]) -> list[dict[str, str]]:
    """Return one row per point, by heading, without the columns that are empty for all."""
    rows = [_format_row(status) for status in statuses]
    headings = [heading for heading in rows[0] if any(row[heading] != UNKNOWN for row in rows)]
    return [{heading: row[heading] for heading in headings} for row in rows]


def list_notes(status: PointStatus) -> list[str]:
    """Return what limits the monitoring of a point."""
    usable = status.list_usable()
    notes = []
    if skipped_count := len(status.history) - len(usable):
        notes.append(f"{skipped_count} of {len(status.history)} recordings were skipped")
    if usable and usable[-1][1].verdict is None and not usable[-1][1].fault_peaks:
        notes.append("only overall levels are monitored: fault frequencies require the bearing and the speed")
    bearings = {peak.bearing for _, measurement in usable[-1:] for peak in measurement.fault_peaks}
    if estimated := sorted(filter(is_estimated, bearings)):
        notes.append(f"the geometry of {' and '.join(estimated)} is estimated")
    if usable and status.machine_class and not status.zone:
        notes.append(
            "no zone: velocity RMS requires a known unit, 2 kHz sampling, and 0.4 s (2 s below 600 rpm)"
        )
    return notes


def _format_row(status: PointStatus) -> dict[str, str]:
    usable = status.list_usable()
    bearings = {peak.bearing for _, measurement in usable[-1:] for peak in measurement.fault_peaks}
    fault = f"{status.fault} ({status.bearing})" if status.fault and len(bearings) > 1 else status.fault
    return {
        "point": status.title,
        "state": status.state or "no data",
        "fault": fault or UNKNOWN,
        "source": "yes" if status.is_source else status.source_point or UNKNOWN,
        "onset": format_date(status.onset_date),
        "defect length": f"{status.defect_length_mm:.2f} mm" if status.defect_length_mm else UNKNOWN,
        "zone": status.zone or UNKNOWN,
        "latest": format_date(usable[-1][0].date if usable else None),
        "reason": _shorten_reason(status.reason),
    }


def _shorten_reason(reason: str) -> str:
    """A severe fault raises every indicator, so a summary lists only the first two that have risen."""
    clauses = reason.split("; ")
    omitted = [clause for clause in clauses if clause.endswith("times its baseline")][2:]
    return "; ".join(clause for clause in clauses if clause not in omitted)
