"""Reading a file of any format into a validated `Recording`."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...runtime import UserError, register_input
from ..recording import Recording
from .contents import FileContents
from .detection import detect_format, is_library_file
from .extraction import describe_signals, extract_recording
from .library_records import read_library_record
from .options import ReadOptions, RecordingValues


def read_recording(
    path: str | Path,
    *,
    fs: float | None = None,
    rpm: float | None = None,
    bearing: str | None = None,
    channel: str | int | None = None,
    label: str | None = None,
    unit: str | None = None,
    sensitivity: str | None = None,
    as_defaults: bool = False,
) -> Recording:
    """Read one channel of a text, LVM, WAV, FLAC, MAT, NPY, NPZ, HDF5, TDMS or UFF file.

    `fs`, `rpm`, `bearing` and `unit` override the file's metadata.

    Args:
        path: A recording, or a library with one record.
        fs: Sampling rate in Hz. Required if the file states none.
        rpm: Shaft speed in revolutions per minute.
        bearing: A designation or specification, as for `parse_orders`.
        channel: A name, a word of a name ("DE"), or an index among the vibration channels.
            Required if the file has several.
        label: The class label.
        unit: Unit of the stored samples, such as "g", "m/s2", "V" or "counts".
        sensitivity: Sensor sensitivity for samples in volts or counts, such as "100mV/g".
        as_defaults: The values are shared with other inputs, so they only supply what the file lacks.

    Returns:
        The recording, with float32 samples of shape (sample_count,), in m/s² if the unit is known.

    Raises:
        UserError: A parameter is invalid, or the file is damaged, ambiguous or not a time signal.
    """
    options = ReadOptions(RecordingValues(fs, rpm, bearing, channel, unit, sensitivity), as_defaults)
    recording = read_file(Path(path), options)
    return replace(recording, label=label or recording.label)


def read_file(path: Path, options: ReadOptions) -> Recording:
    """Implement `read_recording`, with `options` that can include a manifest row."""
    if is_library_file(path):
        register_input(path)
        return replace(read_library_record(path, None, options), name=str(path))
    with _open_contents(path) as contents:
        return extract_recording(contents, str(path), options)


def describe_file(path: Path) -> dict[str, Any]:
    """Return `describe_signals` for the recording `path`."""
    with _open_contents(path) as contents:
        return describe_signals(contents)


@contextmanager
def _open_contents(path: Path) -> Iterator[FileContents]:
    if path.is_dir():
        raise UserError(f"{path} is a directory: specify one file in it")
    if not path.is_file():
        raise UserError(f"{path}: no such file")
    if not path.stat().st_size:
        raise UserError(f"{path} is empty: save or copy it again")
    register_input(path)
    module = importlib.import_module(f".formats.{detect_format(path)}", __package__)
    try:
        with module.open_contents(path) as contents:
            yield contents
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except Exception as error:  # each library raises its own exception types for a damaged file
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise UserError(f"{path} cannot be read ({cause}): save or copy it again") from error
