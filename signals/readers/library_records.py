"""Applying the read options to the records of a library."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ...runtime import UserError, log_message
from ..record import DEFAULT_CHANNEL_NAMES, list_channel_names
from ..recording import Recording
from .options import ReadOptions
from .scaling import compute_scale


def get_library_channel(
    channel: str | int | None, allow_unknown: bool, paths: Iterable[Path], record_id: str | None = None
) -> int | str:
    """Return the index or the name of a sensor in the libraries `paths`.

    Args:
        channel: The request. None is sensor 0.
        allow_unknown: A name that no record has is meant for measured inputs of the run, and selects sensor 0.
        paths: The libraries, which are opened only to look up a name.
        record_id: The only record to search; by default all.

    Raises:
        UserError: The name is unknown and `allow_unknown` is false.
    """
    name = "0" if channel is None else str(channel).strip().casefold()
    if name.removeprefix("-").isdecimal():
        return int(name)
    known_names: dict[str, None] = {}
    for names in _read_channel_names(paths, record_id):
        if name in names:
            return name
        known_names |= dict.fromkeys(names)
    if not allow_unknown:
        raise UserError(f"a library has no channel '{channel}': use {', '.join(known_names)} or an index")
    log_message(
        f"a library has no channel '{channel}': reading its {next(iter(known_names), 'first')} sensor"
    )
    return 0


def _read_channel_names(paths: Iterable[Path], record_id: str | None) -> Iterator[list[str]]:
    from ..library import Library

    for path in paths:
        try:
            with Library(path, None if record_id is None else [record_id]) as library:
                for index in range(len(library)):
                    yield list_channel_names(library.get_attributes(index, "channel_names"))
        except UserError:  # reading a record reports the error
            yield list(DEFAULT_CHANNEL_NAMES)


def check_library_scaling(path: Path, options: ReadOptions) -> None:
    """Raise `UserError` if `options` would rescale the library `path`, which is always in m/s²."""
    unit, _ = options.resolve("unit", "m/s²")
    if options.overrides("sensitivity") or compute_scale(unit, None) != 1:
        raise UserError(f"{path} is a library, which is in m/s²: omit `unit` and `sensitivity`")


def read_library_record(path: Path, record_id: str | None, options: ReadOptions) -> Recording:
    """Read one record, or the only one if `record_id` is None.

    The file is opened per record, so that a set of many libraries keeps none open.
    """
    from ..library import Library

    check_library_scaling(path, options)
    with Library(path, None if record_id is None else [record_id]) as library:
        if len(library) != 1:
            raise UserError(f"{path} has {len(library)} records, but one is required: export that record")
        allow_unknown = options.as_defaults and options.manifest.channel is None
        recording = library.recording(
            0, get_library_channel(options.channel, allow_unknown, [path], record_id)
        )
    source = recording.name if record_id is None else None  # listing a set reports conflicts once
    values, origins = options.resolve_all(
        source, fs=recording.fs, rpm=recording.rpm, bearing=recording.bearing
    )
    return replace(recording, **values, origins=origins | {"unit": "file"})
