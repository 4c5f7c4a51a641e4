"""The structure of a library file, and the encoding of a record in it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ...runtime import UserError
from ..record import Record

FORMAT_VERSION = 1
REQUIRED_ATTRIBUTES = ("fs", "rpm", "label")
# The exceptions that h5py raises for a corrupt file.
HDF5_ERRORS = (OSError, KeyError, ValueError, RuntimeError, TypeError, AttributeError)


def format_record_id(index: int) -> str:
    """Return the name of the HDF5 group of record `index`."""
    return f"{index:06d}"


def check_library_name(path: str | Path) -> Path:
    """Return `path`, or raise `UserError` if it lacks an HDF5 suffix.

    Readers select a format by suffix, and the check keeps `force=True` from replacing a study file.
    """
    if Path(path).suffix.lower() not in (".h5", ".hdf5"):
        raise UserError(f"'{path}' must end in .h5 or .hdf5, because a library is an HDF5 file")
    return Path(path)


def get_parts_directory(path: Path) -> Path:
    """Return the directory that holds the completed records of the unfinished library `path`."""
    return path.with_name(f"{path.name}.parts")


def is_library(path: Path) -> bool:
    """Return whether `path` is an HDF5 file with the `format_version` attribute, of any value."""
    try:
        with h5py.File(path, "r") as file:
            return "format_version" in file.attrs
    except HDF5_ERRORS:
        return False


def initialize_library(file: h5py.File, attributes: Mapping[str, Any]) -> None:
    """Write the format version, the root `attributes` and an empty `records` group to an empty file."""
    file.attrs.update(format_version=FORMAT_VERSION, **attributes)
    file.create_group("records")


def store_record(records: h5py.Group, index: int, record: Record) -> None:
    """Write `record` as float32 to the group `records`.

    Raises:
        UserError: The record lacks a required attribute or 2-D acceleration, or has non-finite samples.
    """
    has_attributes = all(record.attrs.get(key) is not None for key in REQUIRED_ATTRIBUTES)
    if not has_attributes or np.ndim(record.signals.get("acceleration", 0)) != 2:
        raise UserError(
            f"record {index} needs acceleration of shape (channels, samples), "
            f"and the attributes {', '.join(REQUIRED_ATTRIBUTES)}"
        )
    group = records.create_group(format_record_id(index))
    for name, signal in record.signals.items():
        samples = np.asarray(signal, np.float32)
        if not np.isfinite(samples).all():
            raise UserError(f"record {index} ({record.attrs['label']}) has NaN or infinity in its {name}")
        group[name] = samples
    group.attrs.update(
        {key: _encode_attribute(value) for key, value in record.attrs.items() if value is not None}
    )


def _encode_attribute(value: Any) -> Any:
    """Every HDF5 reader supports numbers, numeric arrays and strings; other values become JSON strings."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return int(value)
    if isinstance(value, list | tuple) and not all(
        isinstance(entry, int | float | np.number) for entry in value
    ):
        return json.dumps(value)
    return json.dumps(value) if isinstance(value, dict) else value


def decode_attributes(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Convert HDF5 attributes to Python numbers, lists and strings."""
    values = {key: np.asarray(value).tolist() for key, value in attributes.items()}
    return {key: value.decode() if isinstance(value, bytes) else value for key, value in values.items()}
