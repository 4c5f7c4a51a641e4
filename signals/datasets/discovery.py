"""A set of recordings: one file, a library, a directory or a manifest."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from ...runtime import UserError, log_message, register_input
from ..lazy import LazySequence
from ..readers.detection import detect_format, is_library_file
from ..readers.library_records import check_library_scaling, get_library_channel, read_library_record
from ..readers.options import ReadOptions, RecordingValues, is_conflict
from ..readers.reading import read_file
from ..recording import Recording
from .directories import list_directory
from .manifest import ManifestRow, is_manifest, read_manifest


@dataclass(frozen=True)
class Entry:
    """A recording that has not been read yet.

    Attributes:
        name: The file, or the library and the record's id.
        label: The class label, or None.
        read: Returns the `Recording`, or raises `UserError` if its file is invalid.
        row: Its file and manifest cells, if `list_set` listed it.
    """

    name: str
    label: str | None
    read: Callable[[], Recording]
    row: ManifestRow | None = None


def open_set(
    path: str | Path,
    *,
    fs: float | None = None,
    rpm: float | None = None,
    bearing: str | None = None,
    channel: str | int | None = None,
    unit: str | None = None,
    sensitivity: str | None = None,
    as_defaults: bool = False,
) -> Sequence[Recording]:
    """Return the recordings that `list_set` lists with the same parameters. Each is read on access.

    Raises:
        UserError: The set cannot be listed. Accessing an invalid recording raises it too.
    """
    values = RecordingValues(fs, rpm, bearing, channel, unit, sensitivity)
    return LazySequence(_list_entries(Path(path), values, as_defaults), _read_entry)


def list_set(
    path: str | Path,
    *,
    fs: float | None = None,
    rpm: float | None = None,
    bearing: str | None = None,
    channel: str | int | None = None,
    unit: str | None = None,
    sensitivity: str | None = None,
    as_defaults: bool = False,
) -> list[Entry]:
    """List the recordings of a set without reading them.

    If `path` is one recording, the values override its metadata. Otherwise they supply what a file lacks.
    A manifest's cell overrides both.

    Args:
        path: A recording, a library, a manifest, or a directory (flat, or with one subdirectory per class).
        fs: Sampling rate in Hz.
        rpm: Shaft speed in revolutions per minute.
        bearing: A designation or specification, as for `parse_orders`.
        channel: A channel's name or index; for a library, "vertical", "horizontal" or an index.
        unit: Unit of the stored samples, such as "g" or "V".
        sensitivity: Sensor sensitivity for samples in volts or counts, such as "100mV/g".
        as_defaults: The values are shared with other inputs, so they never override a file,
            and a channel name that a library lacks selects its vertical sensor.

    Raises:
        UserError: A parameter or the manifest is invalid, or the set is empty.
    """
    return _list_entries(
        Path(path), RecordingValues(fs, rpm, bearing, channel, unit, sensitivity), as_defaults
    )


def _list_entries(path: Path, values: RecordingValues, as_defaults: bool) -> list[Entry]:
    register_input(path)
    if path.is_dir() or is_manifest(path):
        rows = list_directory(path) if path.is_dir() else read_manifest(path)
        _report_unused_values(path, rows, values)
        if not as_defaults and all(row.values.channel is None and is_library_file(row.path) for row in rows):
            get_library_channel(values.channel, allow_unknown=False, paths=(row.path for row in rows))
        entries = [entry for row in rows for entry in _list_row(row, ReadOptions(values, True, row.values))]
    elif is_library_file(path) or (detect_format(path) == "hdf5" and not path.exists()):
        entries = _list_library(ManifestRow(path), ReadOptions(values, as_defaults))
    elif path.exists():
        entries = _list_row(ManifestRow(path), ReadOptions(values, as_defaults))
    else:
        raise UserError(f"{path}: no such file or directory")
    if not entries:
        raise UserError(f"{path} has no records")
    return entries


def _report_unused_values(path: Path, rows: list[ManifestRow], values: RecordingValues) -> None:
    for name, value in asdict(values).items():
        if override_count := sum(is_conflict(getattr(row.values, name), value) for row in rows):
            log_message(
                f"{path}: the {name} column overrides `{name}` in {override_count} of {len(rows)} rows"
            )


def _list_row(row: ManifestRow, options: ReadOptions) -> list[Entry]:
    register_input(row.path)
    if is_library_file(row.path):
        try:
            return _list_library(row, options)
        except UserError:
            pass  # reading the entry below reports the error, without stopping the rest of the set
    return [Entry(str(row.path), row.label, partial(_read_row, row, read_file, row.path, options), row)]


def _list_library(row: ManifestRow, options: ReadOptions) -> list[Entry]:
    from ..library import Library

    # Resolved once, so that an invalid or unused request is reported once and not for each record.
    allow_unknown = options.as_defaults and options.manifest.channel is None
    channel = get_library_channel(options.channel, allow_unknown, [row.path])
    options = replace(options, manifest=replace(options.manifest, channel=channel))
    with Library(row.path) as library:
        if missing_count := library.attrs.get("missing"):
            log_message(f"{row.path} is incomplete: {missing_count} of its records failed")
        if len(library) > 1:
            check_library_scaling(row.path, options)
            options = replace(options, as_defaults=True)
        names = [name for name in ("fs", "rpm", "bearing") if options.resolve(name)[0] is not None]
        attributes = [library.get_attributes(index, "label", *names) for index in range(len(library))]
        for name in names:
            requested, _ = options.resolve(name)
            if conflicts := [
                record[name] for record in attributes if is_conflict(record.get(name), requested)
            ]:
                options.resolve_all(f"{row.path}, in {len(conflicts)} record(s),", **{name: conflicts[0]})
        return [
            Entry(
                library.get_record_name(index),
                row.label or attributes[index].get("label"),
                partial(_read_row, row, read_library_record, row.path, record_id, options),
                row,
            )
            for index, record_id in enumerate(library.ids)
        ]


def _read_entry(entry: Entry) -> Recording:
    return entry.read()


def _read_row(row: ManifestRow, read: Callable[..., Recording], *arguments: object) -> Recording:
    if row.is_stopped:
        raise UserError(f"{row.path} has a speed of 0 rpm: remove the rows of a stopped machine")
    recording = read(*arguments)
    return replace(
        recording,
        label=row.label or recording.label,
        date=row.date,
        point=row.point,
        machine=row.machine,
        load=recording.load if row.load is None else row.load,
    )
