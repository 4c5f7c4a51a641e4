"""Monitoring of a set of dated recordings.

| Stage                                   | Module                       |
|-----------------------------------------|------------------------------|
| measure each recording                  | measurement, cache           |
| evaluate each point, in order of date   | baseline, findings, tracking |
| compare the points                      | sources                      |
| report                                  | report, figures              |
"""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from ...runtime import UserError, map_jobs
from ...signals.bearings import parse_orders
from ...signals.datasets.discovery import Entry, list_set
from ...signals.datasets.manifest import ManifestRow
from ...signals.readers.options import RecordingValues
from ...signals.recording import Recording
from .cache import MeasurementCache
from .measurement import Measurement, measure_recording
from .result import Observation, PointStatus
from .sources import attribute_sources
from .tracking import TRACKING, PointTracker
from .zones import get_zone, parse_machine_class

MAX_RECORDING_COUNT = 200_000
VERDICT_INTERVAL = timedelta(
    hours=6
)  # in a denser history, a recording without a sign of a fault gets no verdict
DEFAULT_POINT = "unnamed point"
# 2025-03-14, 20250314T1030 or 2004.02.12.10.32.39
_FILE_DATE_PATTERN = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-._]?(\d\d)[-._]?(\d\d)"
    # Digits after the date are a time only if they are a valid one, and no unit follows.
    r"(?:[-._ T]?([01]\d|2[0-3])[-._:h]?([0-5]\d)(?:[-._:m]?([0-5]\d))?(?![-_ ]?(?i:rpm|k?hz)))?(?!\d)"
)


@dataclass(frozen=True, eq=False)
class _Job:
    """A recording to measure. `measure` takes `needs_verdict`, and is None if the machine is stated to be stopped."""

    name: str
    date: datetime
    point: str
    machine: str | None
    machine_class: str | None
    load: float | None
    measure: Callable[[bool], Measurement] | None


def monitor(
    source: str | Path | Iterable[Recording],
    *,
    bearing: str | Sequence[str] | None = None,
    rpm: float | None = None,
    fs: float | None = None,
    channel: str | int | None = None,
    unit: str | None = None,
    sensitivity: str | None = None,
    machine_class: str | None = None,
    jobs: int | None = None,
) -> list[PointStatus]:
    """Follow each measurement point over its dated recordings. The parameters only supply missing values.

    Args:
        source: A manifest with the columns `date` and `point`; a directory with one subdirectory per point
            and dates in the file names; or `Recording` objects with a `date`, which are not cached.
        bearing: The bearing, or all those near the sensor. Without it, only overall levels are monitored.
        rpm: The shaft speed, within 10%.
        fs: The sampling rate in Hz.
        channel: The name or index of the channel, where a file has several.
        unit: The unit of a file's samples, such as "g" or "V".
        sensitivity: The sensor's sensitivity for samples in volts, such as "100mV/g".
        machine_class: The ISO 20816-3 group and support, such as "group2-rigid".
        jobs: The number of threads; by default one per core.

    Returns:
        One status per point, in the order of `source`. An unreadable recording is skipped, and has an `error`.

    Raises:
        UserError: A parameter or the manifest is invalid, a date is missing, or there are over 200,000 recordings.
    """
    bearings = (bearing,) if isinstance(bearing, str) else tuple(dict.fromkeys(bearing or ()))
    for specification in bearings:
        parse_orders(specification)
    machine_class = parse_machine_class(machine_class) if machine_class else None
    values = RecordingValues(fs, rpm, None, channel, unit, sensitivity)
    if isinstance(source, str | Path):
        job_list = _list_file_jobs(Path(source), values, bearings, machine_class)
    else:
        job_list = _list_recording_jobs(list(source), values, bearings, machine_class)
    histories: dict[tuple[str, str | None], list[_Job]] = {}
    for job in job_list:
        histories.setdefault((job.point, job.machine), []).append(job)
    for history in histories.values():
        history.sort(key=lambda job: (job.date, job.name))
    scheduled = {job for history in histories.values() for job in _schedule_verdicts(history)}
    results = map_jobs(lambda job: _run_job(job, job in scheduled), job_list, "Monitoring", jobs=jobs)
    observations = dict(zip(job_list, results, strict=True))
    return attribute_sources(
        map_jobs(partial(_track_point, observations), list(histories.values()), jobs=jobs)
    )


def _schedule_verdicts(history: list[_Job]) -> list[_Job]:
    """Return the first job, and each that is `VERDICT_INTERVAL` or more after the last one returned."""
    scheduled = history[:1]
    for job in history:
        if job.date - scheduled[-1].date >= VERDICT_INTERVAL:
            scheduled.append(job)
    return scheduled


def _track_point(observations: dict[_Job, Observation], history: list[_Job]) -> PointStatus:
    """The recordings that follow a detected fault get a verdict too, so that they can confirm it."""
    tracker = PointTracker()
    follow_up_count = 0
    for job in history:
        observation = observations[job]
        measurement = observation.measurement
        if follow_up_count > 0 and measurement and measurement.fault_peaks and measurement.verdict is None:
            observation = _run_job(job, needs_verdict=True)
            measurement = observation.measurement
        has_fault = measurement and any(peak.is_detected for peak in measurement.fault_peaks)
        follow_up_count = TRACKING.window_length if has_fault else follow_up_count - 1
        tracker.add_observation(observation)
    return tracker.get_status(job.point, job.machine, job.machine_class)


def _check_count(recording_count: int) -> None:
    if not 0 < recording_count <= MAX_RECORDING_COUNT:
        raise UserError(
            f"the set has {recording_count:,} recordings, outside the limits of 1 to {MAX_RECORDING_COUNT:,}: "
            "monitor fewer machines or dates in one run"
        )


def _list_file_jobs(
    path: Path, values: RecordingValues, bearings: tuple[str, ...], machine_class: str | None
) -> list[_Job]:
    entries = list_set(path, **asdict(values), as_defaults=True)
    _check_count(len(entries))
    cache = MeasurementCache()

    def measure_entry(entry: Entry, row: ManifestRow, needs_verdict: bool) -> Measurement:
        record_name = entry.name.removeprefix(str(row.path))
        parameters = (record_name, row.values, values, bearings, needs_verdict)
        return cache.get_or_compute(
            row.path, parameters, lambda: measure_recording(entry.read(), bearings, needs_verdict)
        )

    rows = [(entry, entry.row) for entry in entries if entry.row]
    # A class that one row states applies to its whole machine, or else to its point.
    classes = {
        row.machine or row.point: parse_machine_class(row.machine_class)
        for _, row in rows
        if row.machine_class
    }
    is_directory = path.is_dir()
    jobs = {}
    for entry, row in rows:
        date = row.date or _parse_file_date(row.path)
        point = row.point or (
            row.path.relative_to(path).parts[0] if is_directory and row.label else DEFAULT_POINT
        )
        # A row that is listed twice must not confirm itself.
        jobs[entry.name, row.values.channel, date, point, row.machine] = _Job(
            name=entry.name,
            date=date,
            point=point,
            machine=row.machine,
            machine_class=parse_machine_class(row.machine_class)
            if row.machine_class
            else classes.get(row.machine or row.point, machine_class),
            load=row.load,
            measure=None if row.is_stopped else partial(measure_entry, entry, row),
        )
    return list(jobs.values())


def _list_recording_jobs(
    recordings: list[Recording], values: RecordingValues, bearings: tuple[str, ...], machine_class: str | None
) -> list[_Job]:
    _check_count(len(recordings))
    for name in ("fs", "channel", "unit", "sensitivity"):
        if getattr(values, name) is not None:
            raise UserError(f"`{name}` applies to files, not to Recording objects: omit it")
    jobs = []
    for recording in recordings:
        if (date := recording.date) is None:
            raise UserError(f"{recording.name} has no date: set Recording.date")
        measure = partial(measure_recording, replace(recording, rpm=recording.rpm or values.rpm), bearings)
        jobs.append(
            _Job(
                name=recording.name,
                date=date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date,
                point=recording.point or DEFAULT_POINT,
                machine=recording.machine,
                machine_class=machine_class,
                load=recording.load,
                measure=None if recording.rpm == 0 else measure,
            )
        )
    return jobs


def _parse_file_date(path: Path) -> datetime:
    if match := _FILE_DATE_PATTERN.search(path.name):
        year, month, day, hour, minute, second = map(int, match.groups("0"))
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second)
    raise UserError(
        f"{path} has no date: list it in a manifest with a date column, or put 2025-12-31 in its name"
    )


def _run_job(job: _Job, needs_verdict: bool) -> Observation:
    if job.measure is None:
        return Observation(job.name, job.date, None, skipped="the machine is stopped")
    try:
        measurement = job.measure(needs_verdict)
    except (UserError, OSError) as error:
        return Observation(job.name, job.date, None, skipped="unreadable", error=" ".join(str(error).split()))
    zone = (
        None
        if measurement.sensor_problem
        else get_zone(measurement.levels.velocity_rms_mm_s, job.machine_class)
    )
    return Observation(job.name, job.date, measurement, job.load, zone, measurement.sensor_problem)
