"""Lazy reading of a library."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, overload

import h5py
import numpy as np

from ...runtime import UserError, register_input, suggest_alternative
from ..lazy import LazySequence
from ..readers.limits import MIN_SAMPLE_COUNT, check_recording_values
from ..record import Record, find_channel, get_unit
from ..recording import Recording
from ..spool import concatenate_blocks, iterate_block_slices
from .layout import FORMAT_VERSION, HDF5_ERRORS, decode_attributes, get_parts_directory
from .selection import matches_condition

MAX_LISTED_VALUE_COUNT = 8  # per attribute, in the message about an empty selection


class Library(Sequence[Record]):
    """A sequence of the records of a library file, each read on access. A slice is a `Library` too.

    >>> outer = Library("lib.h5").select(label="outer", rpm=1797)
    >>> outer[0].signals["acceleration"]

    Args:
        path: The HDF5 file.
        ids: The records to include, such as "000003"; by default all, in order.

    Attributes:
        attrs: The root attributes of the file.

    Raises:
        UserError: The file is missing, unfinished, corrupt, not a library, or of a newer format version.
    """

    def __init__(self, path: str | Path, ids: Sequence[str] | None = None) -> None:
        self.path = Path(path)
        register_input(self.path)
        self._file = _open_library_file(self.path)
        with self._translate_hdf5_errors():
            self.attrs = decode_attributes(self._file.attrs)
            self._records = self._file["records"]
            self.ids = sorted(self._records, key=lambda name: (len(name), name)) if ids is None else list(ids)

    def __len__(self) -> int:
        return len(self.ids)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Record | Self:
        if isinstance(index, slice):
            return self._create_view(self.ids[index])
        register_input(self.path)  # the file may have been opened before the current run
        with self._translate_hdf5_errors():
            group = self._records[self.ids[index]]
            signals = {name: dataset[()] for name, dataset in group.items()}
            return Record(signals, decode_attributes(group.attrs))

    def get_attributes(self, index: int, *keys: str) -> dict[str, Any]:
        """Return the attributes of record `index` (all, or those among `keys`) without reading its signals."""
        with self._translate_hdf5_errors():
            stored = self._records[self.ids[index]].attrs
            return decode_attributes({key: stored[key] for key in keys if key in stored} if keys else stored)

    def get_shapes(self, index: int) -> dict[str, tuple[int, ...]]:
        """Return the shape of each signal of record `index`."""
        with self._translate_hdf5_errors():
            return {name: dataset.shape for name, dataset in self._records[self.ids[index]].items()}

    def select(self, /, **conditions: Any) -> Self:
        """Return the records whose attributes satisfy all `conditions`.

        Args:
            conditions: For each attribute, a value, a list of alternatives, or a predicate such as
                `lambda rpm: rpm > 900`. `label="inner"` selects every single inner defect, of any size.

        Raises:
            UserError: No record has one of the attributes.
        """
        rows = [self.get_attributes(index, *conditions) for index in range(len(self))]
        for key in conditions:
            if rows and not any(key in row for row in rows):
                raise UserError(
                    f"{self.path} has no attribute '{key}': {suggest_alternative(key, self.get_attributes(0))}"
                )
        return self._create_view(
            [
                record_id
                for record_id, row in zip(self.ids, rows, strict=True)
                if all(key in row and matches_condition(row[key], conditions[key]) for key in conditions)
            ]
        )

    def get_record_name(self, index: int) -> str:
        """Return the name of record `index` in messages and reports, such as `lib.h5:000003`."""
        return f"{self.path}:{self.ids[index]}"

    def recording(self, index: int, channel: int | str = 0) -> Recording:
        """Read one acceleration channel of record `index`, in m/s². `channel` is an index or a sensor name.

        Raises:
            UserError: The channel does not exist, or its samples are too few or not finite.
        """
        with self._translate_hdf5_errors():
            group = self._records[self.ids[index]]
            acceleration = group["acceleration"]
            channel = find_channel(channel, group.attrs, str(self.path))
            channel_count, sample_count = acceleration.shape
            if not 0 <= channel < channel_count:
                raise UserError(f"{self.path} has no channel {channel}: use 0 to {channel_count - 1}")
            attributes = self.get_attributes(index, "fs", "rpm", "label", "bearing", "load")
            check_recording_values(attributes["fs"], attributes["rpm"], None)
            blocks = list(iterate_block_slices(sample_count))
            samples = concatenate_blocks(acceleration[channel, block] for block in blocks)
            if sample_count < MIN_SAMPLE_COUNT or not all(
                np.isfinite(samples[block]).all() for block in blocks
            ):
                raise UserError(
                    f"{self.get_record_name(index)} needs at least {MIN_SAMPLE_COUNT} samples, all finite"
                )
            tachometer = group.get("tachometer")
            return Recording(
                samples=samples,
                fs=attributes["fs"],
                name=self.get_record_name(index),
                rpm=attributes["rpm"],
                bearing=attributes.get("bearing"),
                load=attributes.get("load"),
                label=str(attributes["label"]),
                unit=get_unit(group.attrs),
                tachometer=tachometer
                and concatenate_blocks(tachometer[..., block].ravel() for block in blocks),
            )

    def recordings(self, channel: int | str = 0) -> Sequence[Recording]:
        """Return `recording(index, channel)` for every record, each read on access."""
        return LazySequence(range(len(self)), self.recording, channel)

    def close(self) -> None:
        """Close the file, which this library shares with its selections and slices."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple:
        return type(self), (self.path, self.ids)

    def __copy__(self) -> Self:
        # The default would use __reduce__, and so open the file again.
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self))
        return duplicate

    def __repr__(self) -> str:
        return f"<Library {self.path}: {len(self)} records>"

    def _create_view(self, ids: list[str]) -> Self:
        view = copy.copy(self)
        view.ids = ids
        return view

    @contextmanager
    def _translate_hdf5_errors(self) -> Iterator[None]:
        try:
            yield
        except HDF5_ERRORS as error:
            raise UserError(
                f"{self.path} is an incomplete or corrupt library ({error}): regenerate it"
            ) from error


def open_selection(path: str | Path, where: Mapping[str, Any]) -> Library:
    """Open the library `path`, restricted to the records that satisfy `where`, as in `Library.select`.

    Raises:
        UserError: The library cannot be opened, or `where` selects no record.
    """
    library = Library(path)
    if not where:
        return library
    if selection := library.select(**where):
        return selection
    available = [f"{key} is {_format_distinct_values(library, key)}" for key in where]
    raise UserError(f"no record of {path} matches all of `where`: {'; '.join(available)}")


def _format_distinct_values(library: Library, key: str) -> str:
    values = list(
        dict.fromkeys(str(library.get_attributes(index, key).get(key)) for index in range(len(library)))
    )
    return ", ".join(values[:MAX_LISTED_VALUE_COUNT]) + (
        ", …" if len(values) > MAX_LISTED_VALUE_COUNT else ""
    )


def _open_library_file(path: Path) -> h5py.File:
    if path.is_dir():
        raise UserError(f"{path} is a directory: specify a library file")
    if not path.exists() and get_parts_directory(path).is_dir():
        raise UserError(
            f"{path} is not finished: wait for its run, or resume it with the same command; "
            f"the completed records can be read from the directory {get_parts_directory(path)}"
        )
    if not path.is_file():
        raise UserError(f"{path}: no such file")
    try:
        file = h5py.File(path, "r")
        version = decode_attributes(file.attrs).get("format_version")
    except HDF5_ERRORS as error:
        raise UserError(
            f"{path} cannot be opened as HDF5: it is truncated or not a library ({error})"
        ) from error
    if not isinstance(version, int | float):
        raise UserError(f"{path} is not a Ballpass library: it has no numeric format_version")
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has library format version {version}, newer than this release's {FORMAT_VERSION}: "
            "upgrade Ballpass"
        )
    return file
