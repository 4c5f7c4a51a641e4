"""Limits on the values and sizes that the readers accept."""

from functools import lru_cache

from ...runtime import UserError
from ..bearings import parse_orders

FS_RANGE = (100, 10_000_000)  # Hz
RPM_RANGE = (0.1, 1_000_000)
MAX_ABSOLUTE_SAMPLE = 1e15  # its square, summed over a recording, still fits in float32
MIN_SAMPLE_COUNT = 16  # a shorter array is metadata
MAX_SAMPLE_COUNT = 2**30
MAX_CHANNEL_COUNT = 256
MAX_DECOMPRESSED_BYTES = 2**34
TRUNCATED_MESSAGE = "the file is truncated: save or copy it again"
TREND_TABLE_MESSAGE = "so this is a trend table, not a waveform: export the time waveform of each measurement"

_check_bearing = lru_cache(parse_orders)  # a manifest repeats a few bearings in every row


def check_recording_values(fs: float | None, rpm: float | None, bearing: str | None) -> None:
    """Raise `UserError` if `fs` (Hz) or `rpm` is out of range, or `bearing` is invalid. None is valid."""
    for name, value, (low, high) in (("sampling rate (Hz)", fs, FS_RANGE), ("speed (rpm)", rpm, RPM_RANGE)):
        if value is not None and not low <= value <= high:
            raise UserError(f"a {name} of {value:g} is outside {low:,} to {high:,}")
    if bearing is not None:
        _check_bearing(bearing)


def check_size(byte_count: int, max_bytes: int, description: str) -> None:
    """Raise `UserError` if `byte_count` exceeds `max_bytes`. `description` names the data in the message."""
    if byte_count > max_bytes:
        raise UserError(f"{description} exceeds the limit of {max_bytes >> 20:,} MiB: split the file")
